"""Parts of the test set: documents, tags and ranges of length, and the results on them."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from mteval.corpus.corpus import Segment
from mteval.gate.comparison import Slice, SliceChange
from mteval.gate.significance import Paired, estimate
from mteval.grouping import grouped

MOST_TAGS = 50

FEWEST_FOR_INTERVAL = 20
"""With fewer units than this, a bootstrap interval is much too narrow."""


def document_units(segments: Sequence[Segment]) -> np.ndarray | None:
    """A number for each segment's document, or `None` if none has one. A segment without is its own unit."""
    if all(segment.document is None for segment in segments):
        return None
    first_rows: dict[str, int] = {}
    documents = enumerate(segment.document for segment in segments)
    return np.array([row if name is None else first_rows.setdefault(name, row) for row, name in documents])


def rows_by_tag(segments: Sequence[Segment]) -> dict[str, np.ndarray]:
    """The rows of each tag, largest first."""
    rows = grouped((segment.tag, row) for row, segment in enumerate(segments) if segment.tag is not None)
    return {tag: np.array(rows[tag]) for tag in sorted(rows, key=lambda tag: -len(rows[tag]))}


def rows_by_length(segments: Sequence[Segment]) -> dict[str, np.ndarray]:
    """The shortest, middle and longest third, by the source or else by the first reference."""
    lengths = np.array([len(segment.source or "".join(segment.references[:1])) for segment in segments])
    ordered = np.sort(lengths)
    edges = sorted({0, *(int(ordered[(len(ordered) - 1) * third // 3]) for third in (1, 2, 3))})
    parts = [np.flatnonzero((lengths > low) & (lengths <= high)) for low, high in pairwise(edges)]
    return {f"{lengths[rows].min()}-{lengths[rows].max()} characters": rows for rows in parts}


def slice_results(
    paired: Paired, parts: Mapping[str, np.ndarray], units: np.ndarray | None, seed: int
) -> list[list[Slice]]:
    """For each candidate, its result on each part. `units` is as for `Paired.merged`."""
    results: list[list[Slice]] = [[] for _ in range(paired.changes.shape[1])]
    for name, rows in parts.items():
        part = paired.take(rows).merged(None if units is None else units[rows])
        found = estimate(part, np.random.default_rng(seed))
        enough = len(part.baseline) >= FEWEST_FOR_INTERVAL
        for candidate, slices in enumerate(results):
            metrics = {
                measure.name: SliceChange(
                    baseline=found.baseline.item(candidate, m),
                    candidate=found.candidate.item(candidate, m),
                    delta=found.delta.item(candidate, m),
                    low=found.low.item(candidate, m) if enough else None,
                    high=found.high.item(candidate, m) if enough else None,
                )
                for m, measure in enumerate(paired.measures)
            }
            slices.append(Slice(name=name, segments=len(rows), metrics=metrics))
    return results
