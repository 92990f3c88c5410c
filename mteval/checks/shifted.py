"""Lines that translate a neighbour's source, as when a model merges two lines of a batch."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from rapidfuzz import fuzz

from mteval.checks.base import Flaw, Lines
from mteval.checks.lengths import deviation, line_lengths, source_lengths
from mteval.checks.overlap import likeness, profiles
from mteval.corpus.corpus import Corpus, Segment

_OFFSETS = (1, -1, 2, -2, 3, -3)
_ALIKE, _MARGIN = 0.25, 0.2
"""A line is like a neighbour's translation, and this much more so than like its own segment's."""
_LIKELY, _RUN, _DOUBT = 2, 16, 0.3
"""Log-likelihood ratios: the evidence needed for one line, for a run, and what a run pays for each line."""
_WEIGHT_OF_LIKENESS, _WORST_MISFIT = 20, 4
_SAME, _MOST_CHARACTERS = 80, 300
"""Two texts say the same if this percentage of their first characters match."""


def shifted_lines(lines: Lines) -> Iterator[Flaw]:
    rows = np.asarray(lines.rows)
    found = _beside(lines, lines.other) if lines.other else _alone(lines)
    excused = lines.having("shifted", "empty", "untranslated", "language")
    for position, offset in found.items():
        if lines.segments[position].id not in excused:
            neighbour = lines.corpus.segments[rows[position] + offset]
            yield Flaw(position, "neighbour", got=neighbour.id, span=(0, len(lines.hypotheses[position])))


def _alone(lines: Lines) -> dict[int, int]:
    """By position, the offset of the segment that the line fits far better than its own."""
    rows, fit, found = np.asarray(lines.rows), _fitter(lines), dict[int, int]()
    referenced = np.array([bool(segment.references) for segment in lines.corpus.segments])
    own_alike, own_fit = fit(rows)
    for offset in _OFFSETS:
        at = (rows + offset).clip(0, len(referenced) - 1)
        alike, their_fit = fit(at)
        evidence = np.where(at == rows + offset, their_fit - own_fit, -np.inf)
        likely = evidence > _LIKELY
        single = (
            likely
            & referenced[rows]
            & referenced[at]
            & (alike > _ALIKE)
            & (alike > 2 * own_alike + _MARGIN / 2)
        )
        copies = [p for p in np.flatnonzero(likely).tolist() if _repeats_neighbour(lines, p, offset)]
        for position in [*np.flatnonzero(single).tolist(), *copies, *_runs(evidence)]:
            if _differ(lines.segments[position], lines.corpus.segments[at[position]]):
                found.setdefault(position, offset)
    return found


def _fitter(lines: Lines) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    ours, length = profiles(lines.hypotheses), line_lengths(lines)
    models, expected = lines.once(_models), lines.once(source_lengths)

    def fit(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each line's likeness to its segment among `rows`, and the log-likelihood of that pairing."""
        alike = likeness(ours, models[rows])
        misfit = np.minimum(deviation(length, expected[rows]) ** 2 / 2, _WORST_MISFIT)
        return alike, _WEIGHT_OF_LIKENESS * alike - np.where(expected[rows] > 0, misfit, 0)

    return fit


def _beside(lines: Lines, others: Lines) -> dict[int, int]:
    """A line that is like the other side's translation of a neighbour, and unlike that of its own segment."""
    rows, ours = np.asarray(lines.rows), profiles(lines.hypotheses)
    theirs = profiles([line or "" for line in others.output])
    own, found = likeness(ours, theirs[rows]), dict[int, int]()
    for offset in _OFFSETS:
        at = (rows + offset).clip(0, len(theirs) - 1)
        alike = np.where(at == rows + offset, likeness(ours, theirs[at]), 0)
        for position in np.flatnonzero((alike > _ALIKE) & (alike > own + _MARGIN)).tolist():
            if _differ(lines.segments[position], lines.corpus.segments[at[position]]):
                found.setdefault(position, offset)
    return _at_fault(lines, others, found) if found else found


def _at_fault(lines: Lines, others: Lines, found: dict[int, int]) -> dict[int, int]:
    """Two outputs that are out of step each look shifted from the other. The one that fits worse is."""
    rows, positions = np.asarray(lines.rows), np.array(sorted(found))
    worse = _fitter(others)(rows)[1] - _fitter(lines)(rows)[1]
    guilty: dict[int, int] = {}
    for run in np.split(positions, np.flatnonzero(np.diff(rows[positions]) > 2) + 1):
        lone_copy = len(run) == 1 and _repeats_neighbour(lines, run[0], found[run[0]])
        if lone_copy or worse[run].sum() > 0:
            guilty |= {position: found[position] for position in run.tolist()}
    return guilty


def _models(corpus: Corpus) -> np.ndarray:
    """The profile of each segment's reference, or else of its source, which shares names and numbers."""
    return profiles([(*segment.references, segment.source)[0] for segment in corpus.segments])


def _runs(evidence: np.ndarray) -> Iterator[int]:
    """The positions in each stretch whose evidence adds up to `_RUN` (Page's cumulative sum)."""
    total = np.concatenate([[0], np.cumsum(evidence.clip(-6, 4) - _DOUBT)])
    height = total - np.minimum.accumulate(total)
    floors = np.append(np.flatnonzero(height == 0), len(height))
    for index in np.unique(np.searchsorted(floors, np.flatnonzero(height >= _RUN))).tolist():
        start, end = floors[index - 1 : index + 1]
        yield from range(start, start + int(height[start:end].argmax()))


def _repeats_neighbour(lines: Lines, position: int, offset: int) -> bool:
    row, line = lines.rows[position] + offset, lines.hypotheses[position]
    return line == lines.output[row] and _differ(lines.segments[position], lines.corpus.segments[row])


def _differ(segment: Segment, neighbour: Segment) -> bool:
    """Whether the two say different things, so that one translation cannot serve for both."""
    texts: Sequence[tuple[str, str]] = [
        (segment.source, neighbour.source),
        *zip(segment.references, neighbour.references, strict=False),
    ]
    ratios = [fuzz.ratio(a[:_MOST_CHARACTERS], b[:_MOST_CHARACTERS]) for a, b in texts if a and b]
    return max(ratios, default=100) < _SAME
