"""A whole study from cold: the time and peak memory of each stage, and of each command after it.

    python benchmarks/study.py WORK [-S KEY=VALUE]... [--commands] -- ARGUMENTS OF INIT

WORK must not exist. Memory is what all processes hold at once, without mapped files, which the
system drops as it needs to. The backbones' weights are downloaded beforehand, by any other study.
"""

import argparse
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
from ruamel.yaml import YAML


def held(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            memory = member.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total


def timed(title: str, command: list, folder: Path) -> None:
    """Print a line for the command, and for each DVC stage of a cold one."""
    start, peaks, log = time.perf_counter(), [0], []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = psutil.Popen([*map(str, command)], cwd=folder, **pipes)

    def watch() -> None:
        while process.poll() is None:
            peaks[-1] = max(peaks[-1], held(process))
            time.sleep(0.25)

    def report(name: str, since: float, peak: int) -> None:
        print(f"{name:<24}{time.perf_counter() - since:8.1f} s{peak / 1e9:7.2f} GB", flush=True)

    threading.Thread(target=watch, daemon=True).start()
    stage, since = "DVC's start", start
    for line in process.stdout:
        log.append(line)
        if title == "cold repro" and (found := re.match(r"Running stage '(\w+)'", line)):
            report(f"  {stage}", since, peaks[-1])
            stage, since = found[1], time.perf_counter()
            peaks.append(0)
    if process.wait():
        sys.exit("".join(log[-40:]))
    if since != start:
        report(f"  {stage}", since, peaks[-1])
    report(title, start, max(peaks))


def change(file: Path, settings: list[str]) -> None:
    yaml = YAML()
    document = yaml.load(file)
    for key, value in (setting.split("=", 1) for setting in settings):
        *sections, name = key.split(".")
        document.mlget(sections)[name] = yaml.load(value)
    yaml.dump(document, file)


def commands(work: Path) -> dict[str, list]:
    found = {"plan": ["plan"]}
    for task, runs in pd.read_csv(work / "reports/runs.csv").groupby("study"):
        if data := {"noise": "detection", "active": "classification"}.get(task):
            run, folder = runs["run"].iloc[0], Path("data", data)
            image = folder / pd.read_csv(work / "outputs" / data / "raw/images.csv")["image"][0]
            found |= {
                f"inspect {data}": ["inspect", folder],
                f"convert {data}": ["convert", folder, f"{data}.csv"],
                f"lineage {task}": ["lineage", run],
                f"  --verify {task}": ["lineage", run, "--verify"],
                f"  --image {task}": ["lineage", "--image", image],
                f"predict one {task}": ["predict", run, image, "--out", f"{task}.csv"],
            }
    return found | {"gc": ["gc", "--yes"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("-S", dest="settings", action="append", default=[])
    parser.add_argument("--commands", action="store_true")
    cut = sys.argv.index("--")
    given = parser.parse_args(sys.argv[1:cut])
    timed("init", ["labelworth", "init", given.work, *sys.argv[cut + 1 :]], Path.cwd())
    change(given.work / "params.yaml", given.settings)
    for title in ("cold repro", "idle repro", "idle repro"):
        timed(title, ["dvc", "repro"], given.work)
    for title, arguments in commands(given.work).items() if given.commands else ():
        timed(title, ["labelworth", *arguments], given.work)


if __name__ == "__main__":
    main()
