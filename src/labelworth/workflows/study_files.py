"""Merging this release's `dvc.yaml`, `params.yaml` and `.gitignore` into a study's own.

A merge only adds what the study lacks, so the user's values, stages and comments are kept.
"""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml as pyyaml
from ruamel.yaml import YAML, CommentedSeq, YAMLError

from labelworth.atomic import write_bytes
from labelworth.errors import LabelworthError
from labelworth.locations import TEMPLATE

UPGRADE_ADVICE = "The study's dvc.yaml is out of date. Run `labelworth upgrade`."
PIPELINE, PARAMS, GITIGNORE = "dvc.yaml", "params.yaml", ".gitignore"

VERSION_KEY = "pipeline_version"

Merge = Callable[[Any, Any], Iterator[str]]
"""Adds to the first document what the second, the template, has more. Yields each addition."""


def is_outdated(directory: Path) -> bool:
    """Whether the study's `dvc.yaml` has an earlier `pipeline_version`, or lacks a stage."""
    # Every command calls this, and libyaml parses ten times as fast as the round-trip loader.
    loader = getattr(pyyaml, "CSafeLoader", pyyaml.SafeLoader)
    try:
        stages, expected = (
            pyyaml.load((parent / PIPELINE).read_bytes(), loader).get("stages", {})
            for parent in (directory, TEMPLATE)
        )
    except pyyaml.YAMLError as error:
        raise LabelworthError(f"{PIPELINE} is not valid YAML: {error}") from error
    return bool(expected.keys() - stages.keys()) or _get_version(stages) < _get_version(expected)


def _get_version(stages: Any) -> int:
    return stages["check"].get("meta", {}).get(VERSION_KEY, 1)


def update_files(directory: Path) -> list[str]:
    """Update the study in `directory`, and return a paragraph for each file that changed."""
    updates = {
        GITIGNORE: _merge_gitignore(directory / GITIGNORE),
        PARAMS: _merge_yaml(directory / PARAMS, _merge_params),
    }
    if is_outdated(directory):  # last, since its version marks the upgrade as complete
        updates[PIPELINE] = _merge_yaml(directory / PIPELINE, _merge_pipeline)
    lines = []
    for name, (content, additions) in updates.items():
        if additions:
            write_bytes(directory / name, content)
            lines.append("\n  ".join([f"Updated {name}:", *additions]))
    return lines


def _merge_gitignore(file: Path) -> tuple[bytes, list[str]]:
    content = file.read_bytes() if file.exists() else b""
    rules = [line for line in (TEMPLATE / GITIGNORE).read_bytes().splitlines() if line]
    missing = [rule for rule in rules if rule[:1] != b"#" and rule not in content.splitlines()]
    lines = [content, b"# Added by labelworth upgrade", *missing, b""]
    return b"\n".join(lines), [rule.decode() for rule in missing]


def _merge_yaml(file: Path, merge: Merge) -> tuple[bytes, list[str]]:
    yaml, stream = YAML(), io.BytesIO()
    yaml.width, yaml.preserve_quotes = 100, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    try:
        document = yaml.load(file) or yaml.map()
    except YAMLError as error:
        raise LabelworthError(f"{file.name} is not valid YAML: {error}") from error
    additions = list(merge(document, yaml.load(TEMPLATE / file.name)))
    yaml.dump(document, stream)
    return stream.getvalue(), additions


def _merge_params(section: Any, template: Any, prefix: str = "") -> Iterator[str]:
    for index, (key, value) in enumerate(template.items()):
        if key not in section:
            token = template.ca.items.get(key, [None] * 3)[2]
            comment = token.value.partition("\n")[0] if token else ""
            # The next section's heading is attached to the last key, which must stay last.
            section.insert(min(index, max(len(section) - 1, 0)), key, value, comment or None)
            yield prefix + key
        elif isinstance(value, dict) and isinstance(section[key], dict):
            yield from _merge_params(section[key], value, f"{prefix}{key}.")


def _merge_pipeline(pipeline: Any, template: Any) -> Iterator[str]:
    stages = pipeline.setdefault("stages", {})
    for name, expected in template["stages"].items():
        if name not in stages:
            stages[name] = expected
            yield f"the stage {name}"
            continue
        for field in ("deps", "params"):
            for item in expected.get(field, []):
                if item not in stages[name].setdefault(field, []):
                    _append_item(stages[name][field], item)
                    yield f"{name}: {item} in {field}"
        for change in _merge_outputs(stages[name].setdefault("outs", []), expected["outs"]):
            yield f"{name}: {change}"
    if _get_version(stages) < (version := _get_version(template["stages"])):
        if "meta" not in stages["check"]:
            stages["check"].insert(1, "meta", {})
        stages["check"]["meta"][VERSION_KEY] = version
        yield f"{VERSION_KEY} {version}"


def _merge_outputs(outputs: list[Any], template: list[Any]) -> Iterator[str]:
    indices = {_parse_output(output)[0]: index for index, output in enumerate(outputs)}
    for expected in template:
        path, expected_flags = _parse_output(expected)
        if path not in indices:
            _append_item(outputs, expected)
            yield f"{path} in outs"
            continue
        flags = _parse_output(outputs[indices[path]])[1]
        if expected_flags.get("cache", True) and not flags.get("cache", True):
            del flags["cache"]
            outputs[indices[path]] = {path: flags} if flags else path
            yield f"{path} versioned by DVC, not Git"


def _append_item(sequence: list[Any], item: Any) -> None:
    sequence.append(item)
    if isinstance(sequence, CommentedSeq):  # a longer flow sequence would wrap anywhere
        sequence.fa.set_block_style()


def _parse_output(output: Any) -> tuple[str, dict[str, Any]]:
    """Return the path and the flags of an entry in `outs`."""
    return (output, {}) if isinstance(output, str) else next(iter(output.items()))
