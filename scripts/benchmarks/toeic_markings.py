"""What each marking gives wrong and reworded answers, and its reliability on real translations.

    python -m scripts.benchmarks.toeic_markings [MARKING...]

MTEVAL_DATA must name a folder with `crowdwsa`, `demetr-ja-en` and the `TEST_SETS`. The sentences of
toeic_markings.tsv are model-written. `meaning` keeps what its models said in the project's cache.
"""

import csv
import os
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from mteval.cli.console import print_table
from mteval.corpus.corpus import Segment
from mteval.corpus.files import plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.io.text import read_lines
from mteval.toeic.answers import mark_answers
from mteval.toeic.marker import open_marker
from mteval.toeic.probes import FAULTS
from mteval.toeic.tables import Known, PanelCells, as_matrix, read_answers

FEWEST_ANSWERS = 30
DEMETR_EDITS = ("negation", "antonym", "numbers_replaced", "shuffled")
TEST_SETS = ("wmt23-ja-en", "flores-ja-en", "flores-en-ja")
OUTPUTS = ("correct", "reversed", "shuffled", "paraphrase")


def read_rows(path, **dialect):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **dialect))


def crowd_marks(folder, marking, fewest=0):
    """(workers, segments), of those with at least `fewest` answers."""
    rows = read_rows(folder / "segments.csv")
    segments = [Segment(row["segment"], row["source"], (row["reference"],)) for row in rows]
    answers = read_answers(folder / "answers.csv", Known()).values
    counts = Counter(worker for worker, _ in answers)
    kept = PanelCells({key: text for key, text in answers.items() if counts[key[0]] >= fewest})
    with open_marker(plain_corpus("crowdwsa", parse_pair("ja-en"), segments), marking) as marker:
        cells = mark_answers(marker, segments, kept)
    return as_matrix(cells, list(cells.by_learner()), cells.segments)


def reliability(marks):
    """Split-half, of learners with 30 answers or more, on marks centred per segment; 200 random splits."""
    centred = marks - np.nanmean(marks, axis=0)
    rows = [row[~np.isnan(row)] for row in centred if (~np.isnan(row)).sum() >= FEWEST_ANSWERS]
    rng = np.random.default_rng(0)
    splits = (
        [[h.mean() for h in np.array_split(rng.permutation(row), 2)] for row in rows] for _ in range(200)
    )
    return np.mean([np.corrcoef(np.transpose(halves))[0, 1] for halves in splits])


def written_rows():
    """Sentences with an answer of each kind. The shuffled one has the reference's own words."""
    rows, rng = read_rows(Path(__file__).with_suffix(".tsv"), delimiter="\t"), random.Random(0)
    for row in rows:
        words = row["reference"].split()
        row["shuffled"] = " ".join(rng.sample(words, len(words)))
    return rows


def shares(rows, marking):
    """Each wrong or reworded output's mean mark, as a share of the correct output's."""
    marks = []
    for pair in sorted({row["pair"] for row in rows}):
        chosen = [row for row in rows if row["pair"] == pair]
        segments = [Segment(str(n), row["source"], (row["reference"],)) for n, row in enumerate(chosen)]
        with open_marker(plain_corpus(pair, parse_pair(pair), segments), marking) as marker:
            marks += marker.marks(segments, [[row[kind] for kind in OUTPUTS] for row in chosen])
    correct, *others = np.mean(marks, axis=0)
    return dict(zip(OUTPUTS[1:], np.divide(others, correct), strict=True))


def demetr_shares(folder, marking):
    """Others' sentences and edits: each kind's mean mark, as a share of the unedited translations'."""
    sources, references, correct = (
        read_lines(folder / name) for name in ("source.txt", "ref.A.txt", "systems/correct.txt")
    )
    segments = [Segment(str(n), sources[n], (text,)) for n, text in enumerate(references)]
    edits, found = read_rows(folder / "edits.tsv", delimiter="\t", quoting=csv.QUOTE_NONE), []
    with open_marker(plain_corpus("demetr", parse_pair("ja-en"), segments), marking) as marker:
        for kind in DEMETR_EDITS:
            chosen = [(int(row["segment"]) - 1, row["translation"]) for row in edits if row["edit"] == kind]
            marks = marker.marks([segments[n] for n, _ in chosen], [[text, correct[n]] for n, text in chosen])
            found.append(np.divide(*np.mean(marks, axis=0)))
    return found


def overrated_shares(folder, pair):
    """The share of lines that `chrf` overrates, of the first 300: in real outputs, and in spoilt ones."""
    sources, references = (read_lines(folder / name)[:300] for name in ("source.txt", "ref.A.txt"))
    segments = [Segment(str(n), sources[n], (text,)) for n, text in enumerate(references)]
    corpus = plain_corpus(folder.name, parse_pair(pair), segments)
    with open_marker(corpus, "chrf") as marker:
        outputs = (read_lines(path)[:300] for path in (folder / "systems").glob("*.txt"))
        real = [marker.overrated_share(segments, lines) for lines in outputs]
        spoilt = ([FAULTS[kind](text, corpus.pair.target) for text in references] for kind in OUTPUTS[1:3])
        return [min(real), max(real), *(marker.overrated_share(segments, lines) for lines in spoilt)]


def main(markings):
    written, table = written_rows(), []
    groups = {"all": written} | {
        value: [row for row in written if row[key] == value]
        for key in ("pair", "reversal")
        for value in dict.fromkeys(row[key] for row in written)
    }
    graded = [name for name in markings if name != "exact"]  # It gives the correct outputs 0 too.
    for marking in graded:
        for name, rows in groups.items():
            table.append([marking, name, *(f"{share:.2f}" for share in shares(rows, marking).values())])
    print_table(["Marking", "Sentences", *OUTPUTS[1:]], table, "Shares of a correct output's mark")

    data = Path(os.environ["MTEVAL_DATA"])
    table = [[m, *(f"{share:.2f}" for share in demetr_shares(data / "demetr-ja-en", m))] for m in graded]
    print_table(["Marking", *DEMETR_EDITS], table, "DEMETR: shares of the unedited translations' mark")

    table = []
    for marking in markings:
        marks = crowd_marks(data / "crowdwsa", marking, FEWEST_ANSWERS)
        r = reliability(marks)
        table.append([marking, f"{np.nanmean(marks):.3f}", f"{r:.3f}", f"{r / (1 - r):.2f}"])
    print_table(["Marking", "Mean mark", "r", "r/(1-r)"], table, "CrowdWSA: split-half reliability")

    if "chrf" in markings:
        table = [
            [name, *(f"{share:.0%}" for share in overrated_shares(data / name, name[-5:]))]
            for name in TEST_SETS
        ]
        columns = ["Test set", "Systems, least", "Systems, most", "Reversed", "Shuffled"]
        print_table(columns, table, "Lines that `chrf` overrates")


if __name__ == "__main__":
    main(sys.argv[1:] or ["exact", "edit", "chrf", "checked"])
