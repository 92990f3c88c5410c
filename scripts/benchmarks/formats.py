"""Time and peak memory of reading a large test set in each format, each in a fresh process."""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mteval.corpus.files import load_plain

SOURCE = "Place printer {n} on a flat, clean and dust-free surface, {code}out of direct sunlight."
TARGET = "プリンター{n}は、{code}直射日光の当たらない、平らで清潔なほこりのない場所に置いてください。"
TARGET_SECONDS, TARGET_MIB = 15, 1024


def texts(count, code=""):
    """Every fifth unit has an inline code."""
    for n in range(count):
        yield n, *(text.format(n=n, code=code * (n % 5 == 0)) for text in (SOURCE, TARGET))


def tmx(count):
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4"><header srclang="en"/><body>'
    for n, source, target in texts(count, '<ph x="1">&lt;br/&gt;</ph>'):
        yield (
            f'<tu tuid="u{n}" creationdate="20260101T000000Z"><prop type="x-origin">manual</prop>\n'
            f'<tuv xml:lang="en-US"><seg>{source}</seg></tuv>\n'
            f'<tuv xml:lang="ja-JP"><seg>{target}</seg></tuv></tu>'
        )
    yield "</body></tmx>"


def xliff(count):
    yield '<xliff version="1.2"><file original="manual" source-language="en" target-language="ja"><body>'
    for n, source, target in texts(count, '<x id="1"/>'):
        yield f'<trans-unit id="u{n}"><source>{source}</source><target>{target}</target></trans-unit>'
    yield "</body></file></xliff>"


def po(count):
    return (f'msgid "{source}"\nmsgstr "{target}"\n' for _, source, target in texts(count))


def jsonl(count):
    return (json.dumps({"id": n, "source": source, "target": target}) for n, source, target in texts(count))


def read(path):
    started = time.perf_counter()
    corpus = load_plain("en-ja", [path])
    seconds, usage = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF)
    print(
        f"{path.name:12} {len(corpus.segments):,} units: {seconds:5.1f} s "
        f"({usage.ru_utime + usage.ru_stime:.1f} s of CPU), {usage.ru_maxrss / 1024:,.0f} MiB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=200_000)
    parser.add_argument("--read", type=Path, help="Measure this one file.")
    options = parser.parse_args()
    if options.read:
        read(options.read)
        return
    print(f"The target for a TMX of 200,000 units is {TARGET_SECONDS} s and {TARGET_MIB:,} MiB.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in {"tmx": tmx, "tmx.gz": tmx, "xlf": xliff, "po": po, "jsonl": jsonl}.items():
            path = Path(folder, f"set.{name}")
            with (gzip.open if name.endswith(".gz") else open)(path, "wt", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines(options.units))
            subprocess.run([sys.executable, __file__, "--read", path], check=True)


if __name__ == "__main__":
    main()
