"""The reliability of each marking on real translations. MTEVAL_DATA must name a folder with `crowdwsa`."""

import os
from pathlib import Path

import numpy as np

from mteval.cli.console import print_table
from mteval.corpus.corpus import Segment
from mteval.io.tables import read_table
from mteval.toeic.marking import mark_answers
from mteval.toeic.scale import Marking
from mteval.toeic.tables import Known, as_matrix, read_answers


def crowd_marks(folder, marking):
    table = read_table(folder / "segments.csv", ("segment", "reference"))
    segments = [
        Segment(s, "", (r,)) for s, r in zip(table.ids("segment"), table.text("reference"), strict=True)
    ]
    cells = mark_answers(
        Marking(marking, False, "en"), segments, read_answers(folder / "answers.csv", Known())
    )
    return as_matrix(cells, list(cells.by_learner()), cells.segments)


def reliability(marks):
    """Split-half, of learners with 30 answers or more, on marks centred per segment; 200 random splits."""
    centred = marks - np.nanmean(marks, axis=0)
    rows = [row[~np.isnan(row)] for row in centred if (~np.isnan(row)).sum() >= 30]
    rng = np.random.default_rng(0)
    splits = (
        [[h.mean() for h in np.array_split(rng.permutation(row), 2)] for row in rows] for _ in range(200)
    )
    return np.mean([np.corrcoef(np.transpose(halves))[0, 1] for halves in splits])


def main():
    rows = []
    for marking in ("exact", "edit", "chrf"):
        marks = crowd_marks(Path(os.environ["MTEVAL_DATA"], "crowdwsa"), marking)
        r = reliability(marks)
        rows.append([marking, f"{np.nanmean(marks):.3f}", f"{r:.3f}", f"{r / (1 - r):.2f}"])
    print_table(["Marking", "Mean mark", "r", "r/(1-r)"], rows, "CrowdWSA: split-half reliability")


if __name__ == "__main__":
    main()
