"""Figures for docs/measurements.md: recall on a real glossary, and time as terms and lines grow.

Usage: MTEVAL_DATA=... python -m scripts.benchmarks.glossary
"""

import os
import random
import time
from pathlib import Path

from mteval.checks.base import Lines
from mteval.checks.glossary import Glossary
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import Pair
from mteval.corpus.termbase import Entry, read_glossary
from mteval.io.text import read_lines
from scripts.benchmarks.faults.strict import glossary_planter

PAIR = Pair("ja", "en")


def flaws(glossary, segments, lines):
    corpus = plain_corpus("", PAIR, segments)
    return list(glossary.find(Lines(corpus, range(len(lines)), segments, lines)))


def show_recall(entries, sources, references, rng):
    """A fault is caught if it has a finding that the undamaged line lacks."""
    glossary = Glossary(entries, PAIR, preferred=False)
    plant = glossary_planter([(entry.source, entry.targets[0]) for entry in entries])
    for referenced in (False, True):
        segments = [Segment("", s, (r,) * referenced) for s, r in zip(sources, references, strict=True)]
        known = {(flaw.position, flaw.expected) for flaw in flaws(glossary, segments, references)}
        damaged = [plant(*line, PAIR, rng) for line in zip(segments, references, strict=True)]
        found = flaws(glossary, segments, [text or "" for text in damaged])
        caught = {f.position for f in found if damaged[f.position] and (f.position, f.expected) not in known}
        print(
            f"{'With' if referenced else 'Without'} references: {len(caught)} of {sum(map(bool, damaged))} "
            f"planted faults; {len(dict(known))} of {len(sources)} of people's lines depart from the glossary"
        )


def show_speed(entries, sources, references, rng):
    signs = sorted(set("".join(sources)) - {" "})
    for terms in (5_000, 50_000):
        invented = (Entry("".join(rng.choices(signs, k=5)), ("term",)) for _ in range(terms - len(entries)))
        entries_now, started = [*entries, *invented], time.process_time()
        glossary = Glossary(entries_now, PAIR, preferred=False)
        print(f"{terms:,} terms: built in {time.process_time() - started:.3f} s")
        shapes = {"2,000 lines": ((sources * 2)[:2000], (references * 2)[:2000])}
        for size in (25_000, 100_000):
            shapes[f"a line of {size:,}"] = (
                [(" ".join(sources) * 9)[:size]],
                [(" ".join(references) * 9)[:size]],
            )
        for shape, (texts, lines) in shapes.items():
            started = time.process_time()
            flaws(glossary, [Segment("", text, ()) for text in texts], lines)
            print(f"  {shape}: {time.process_time() - started:.3f} s")


if __name__ == "__main__":
    folder = Path(os.environ["MTEVAL_DATA"], "mtpedocs-ja-en")
    texts = read_lines(folder / "source.txt"), read_lines(folder / "ref.A.txt")
    for show in (show_recall, show_speed):
        show(read_glossary(folder / "glossary.csv", PAIR), *texts, random.Random(0))
