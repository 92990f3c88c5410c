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
from mteval.project.records import Run, digest, read_run
from playwright.sync_api import sync_playwright

from mteval.corpus.corpus import load_corpus
from mteval.io.sheets import write_table
from mteval.project.project import find_project
from mteval.project.store import history_folder, read_history, store_run
from mteval.report.page import write_report


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def mteval(root, *arguments):
    subprocess.run([sys.executable, "-m", "mteval", *arguments], cwd=root, check=True, capture_output=True)


def enlarged(project, run, count):
    """`run` with `count` segments, on a corpus of that size with one reference each."""
    segments = load_corpus(project.folder("travel")).segments
    lines, rows = [], []
    for n, (line, segment) in zip(range(1, count + 1), cycle(zip(run.segments, segments, strict=True))):
        lines.append(
            replace(line, segment=str(n), source=f"{line.source}{n}", hypothesis=f"{line.hypothesis} {n}")
        )
        rows.append((str(n), lines[-1].source, segment.references[0]))
    folder = project.root / "corpora/large"
    write_table(folder / "segments.csv", ("segment", "source", "reference"), rows)
    (folder / "corpus.toml").write_text('pair = "ja-en"\ntable = "segments.csv"\n')
    return Run(replace(run.header, corpus="large", segments=count, digest=digest(lines)), lines)


def time_report(project, run, count, browser):
    large, path = enlarged(project, run, count), project.results / f"{count}.html"
    written = seconds(lambda: write_report(find_project(project.root), [large], path))
    page = browser.new_page()
    opened = seconds(lambda: (page.goto(path.as_uri()), page.locator("#table td").first.wait_for()))
    page.select_option("#show", "")
    assert page.text_content("#count").endswith(f"of {count:,}")
    ordered = seconds(lambda: page.get_by_label("Sort by bleu").dispatch_event("click"))
    first, later = (seconds(lambda query=query: page.fill("#search", query)) for query in ("room", "ticket"))
    assert "in all" in page.text_content("#count")
    print(
        f"{count:,} segments: {path.stat().st_size / 1e6:.1f} MB, written in {written:.2f} s, opens in "
        f"{opened:.2f} s, sorts in {ordered:.2f} s, first search {first:.2f} s, next {later:.2f} s"
    )
    page.close()


def time_history(project, run, count):
    shutil.rmtree(history_folder(project))
    for n in range(count):
        when = run.header.time - timedelta(days=n)
        header = replace(run.header, id=f"{when:%Y%m%d-%H%M%S}-nightly-travel-{n:06x}", time=when)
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
