"""Make docs/images/report.png from the demo's report. Needs the `test` extra, and Chromium on PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGE = Path(__file__).parents[1] / "docs/images/report.png"
WIDTH = 1240


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        subprocess.run([sys.executable, "-m", "mteval", "demo", folder], check=True, capture_output=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 900})
        page.goto((Path(folder) / "results/report.html").as_uri())
        last = page.locator(".alarm").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + 12}
        page.screenshot(path=IMAGE, full_page=True, clip=clip)
    print(f"Wrote {IMAGE}")


if __name__ == "__main__":
    main()
