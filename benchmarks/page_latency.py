"""The time from a key to the next image, in Chromium, while the model refits.

    labelworth init STUDY --unlabeled FOLDERS_OF_CLASSES --classes A,B,C
    python benchmarks/page_latency.py STUDY ANSWERS [--cold]

The images' folders give the right keys, and the answers stay in the study. With --cold it does
not wait until the model has read the images.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

PACE_MS = 300
TIMER = """
window.times = [];
addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);
new MutationObserver(() => requestAnimationFrame(() => times.push(performance.now() - pressed)))
  .observe(document.getElementById("stage"), { childList: true });
"""


def main(study: Path, answers: int, cold: bool) -> None:
    command = ["labelworth", "label", "--port", "0", "--annotator", "benchmark"]
    server = subprocess.Popen(command, cwd=study, stdout=subprocess.PIPE, text=True)
    try:
        address = re.search(r"http\S+", server.stdout.readline())[0]
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            expect(page.locator("#stage img")).to_be_visible()
            if not cold:
                expect(page.locator("#state")).not_to_contain_text("reading", timeout=3_600_000)
            classes = page.locator("#classes button > :nth-child(2)").all_text_contents()
            page.evaluate(TIMER)
            for _ in range(answers):
                name = page.locator("#name").text_content()
                page.keyboard.press(str(classes.index(Path(name).parent.name) + 1))
                page.wait_for_timeout(PACE_MS)
                expect(page.locator("#name")).not_to_have_text(name)
            median, high, worst = np.percentile(page.evaluate("times"), [50, 95, 100])
            print(f"Median {median:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms.")
            print(
                *(page.locator(part).text_content() for part in ("#state", "#accuracy", "#outlook"))
            )
    finally:
        server.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), "--cold" in sys.argv)
