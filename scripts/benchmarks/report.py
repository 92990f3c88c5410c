"""Time the HTML report on large test sets, and `mteval history` on a long history.

The runs are the demo's regressed one, with its segments repeated and made distinct. Needs the `test` extra,
and Chromium on PATH.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from itertools import cycle
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from mteval.gate.run import Run, lines_digest, microseconds
from mteval.project.project import find_project
from mteval.project.results import write_results
from mteval.project.runfile import read_run
from mteval.project.store import read_history, store_run


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def mteval(root, *arguments):
    subprocess.run([sys.executable, "-m", "mteval", *arguments], cwd=root, check=True, capture_output=True)


def enlarged(run, count):
    """`run` with `count` segments, of one reference each."""
    lines = [
        replace(
            line,
            segment=str(n),
            source=f"{line.source}{n}",
            references=line.references[:1],
            hypothesis=f"{line.hypothesis} {n}",
            findings=tuple(replace(finding, segment=str(n)) for finding in line.findings),
        )
        for n, line in zip(range(1, count + 1), cycle(run.segments))
    ]
    return Run(replace(run.header, system="large", segments=count, digest=lines_digest(lines)), lines)


def time_report(project, run, count, browser):
    large, path = enlarged(run, count), project.results / f"{count}.html"
    written = seconds(lambda: write_results(project, [large], path))
    page = browser.new_page()
    opened = seconds(lambda: (page.goto(path.as_uri()), page.locator("#table td").first.wait_for()))
    page.select_option("#show", "")
    assert page.text_content("#count").endswith(f"of {count:,}")
    ordered = seconds(lambda: page.get_by_label("Sort by bleu").dispatch_event("click"))
    first, later = (seconds(lambda query=query: page.fill("#search", query)) for query in ("room", "ticket"))
    assert "in all" in page.text_content("#count")
    assert page.locator("#table .text").count()
    print(
        f"{count:,} segments: {path.stat().st_size / 1e6:.1f} MB, written in {written:.2f} s, opens in "
        f"{opened:.2f} s, sorts in {ordered:.2f} s, first search {first:.2f} s, next {later:.2f} s"
    )
    page.close()


def time_history(project, run, count):
    shutil.rmtree(project.history_folder)
    for n in range(count):
        when = run.header.time - timedelta(days=n)
        header = replace(
            run.header,
            id=f"{when:%Y%m%d-%H%M%S}-nightly-travel-{n:06x}",
            time=when,
            sequence=microseconds(when),
        )
        store_run(project, Run(header, run.segments))
    for command in ("history", "report"):
        best = min(seconds(lambda command=command: mteval(project.root, command)) for _ in range(3))
        print(f"mteval {command} over {count:,} runs: {best:.2f} s (the whole process, best of 3)")


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        mteval(folder, "demo", "demo")
        project = find_project(Path(folder) / "demo")
        run = read_run(read_history(project).latest()["nightly", "travel"].path)
        time_history(project, run, 1000)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for count in (20_000, 200_000):
            time_report(project, run, count, browser)
    print("Targets: history under 2 s; 20,000 segments open in under 3 s.")


if __name__ == "__main__":
    main()
