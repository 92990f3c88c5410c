"""Lines that translate a neighbour's source, as when a model merges two lines of a batch."""

from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz import fuzz

from mteval.checks.base import Flaw, Lines, referenced
from mteval.checks.lengths import deviation, lengths, source_lengths
from mteval.checks.overlap import likeness, profiles
from mteval.checks.texts import Texts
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
    return _flaws(lines, _alone(lines))


def shifted_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    return _flaws(lines, _beside(lines, others))


def _flaws(lines: Lines, offsets: dict[int, int]) -> Iterator[Flaw]:
    excused = lines.having("shifted", "empty", "untranslated", "language")
    for position, offset in offsets.items():
        if lines.segments[position].id not in excused:
            neighbour = lines.corpus.segments[lines.rows[position] + offset]
            yield Flaw(position, "neighbour", got=neighbour.id, span=(0, len(lines.hypotheses[position])))


def _alone(lines: Lines) -> dict[int, int]:
    """By position, the offset of the segment that the line fits far better than its own."""
    around, found = _around(lines), dict[int, int]()
    has_reference, characters = lines.once(referenced), lines.output.characters
    rows, (alike, fit) = around[0], _fit(lines, around)
    for n, (offset, at) in enumerate(zip(_OFFSETS, around[1:], strict=True), 1):
        evidence = np.where(at == rows + offset, fit[n] - fit[0], -np.inf)
        likely = evidence > _LIKELY
        closer = (alike[n] > _ALIKE) & (alike[n] > 2 * alike[0] + _MARGIN / 2)
        single = likely & has_reference[rows] & has_reference[at] & closer
        as_long = likely & (characters[rows] == characters[at])
        copies = [p for p in np.flatnonzero(as_long).tolist() if _repeats_neighbour(lines, p, offset)]
        for position in [*np.flatnonzero(single).tolist(), *copies, *_runs(evidence)]:
            if _differ(lines.segments[position], lines.corpus.segments[at[position]]):
                found.setdefault(position, offset)
    return found


def _around(lines: Lines) -> np.ndarray:
    """(1 + offsets, lines): each line's own row, then its neighbours', as far as the corpus goes."""
    return np.asarray(np.add.outer([0, *_OFFSETS], lines.index).clip(0, len(lines.corpus.segments) - 1))


def _fit(lines: Lines, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's likeness to the segments `around` it, and the log-likelihood of each pairing."""
    alike = likeness(lines.measured(profiles), lines.once(_models), around)
    expected = lines.once(source_lengths)[around]
    misfit = np.minimum(deviation(lines.measured(lengths), expected) ** 2 / 2, _WORST_MISFIT)
    return alike, _WEIGHT_OF_LIKENESS * alike - np.where(expected > 0, misfit, 0)


def _beside(lines: Lines, others: Lines) -> dict[int, int]:
    """A line that is like the other side's translation of a neighbour, and unlike that of its own segment."""
    around, found = _around(lines), dict[int, int]()
    own, *theirs = likeness(lines.measured(profiles), others.output.analysed(profiles), around)
    for offset, at, alike in zip(_OFFSETS, around[1:], theirs, strict=True):
        closer = (at == around[0] + offset) & (alike > _ALIKE) & (alike > own + _MARGIN)
        for position in np.flatnonzero(closer).tolist():
            if _differ(lines.segments[position], lines.corpus.segments[at[position]]):
                found.setdefault(position, offset)
    return _at_fault(lines, others, found) if found else found


def _at_fault(lines: Lines, others: Lines, found: dict[int, int]) -> dict[int, int]:
    """Two outputs that are out of step each look shifted from the other. The one that fits worse is."""
    rows, positions = lines.index, np.array(sorted(found))
    [worse] = _fit(others, rows[None])[1] - _fit(lines, rows[None])[1]
    guilty: dict[int, int] = {}
    for run in np.split(positions, np.flatnonzero(np.diff(rows[positions]) > 2) + 1):
        lone_copy = len(run) == 1 and _repeats_neighbour(lines, run[0], found[run[0]])
        if lone_copy or worse[run].sum() > 0:
            guilty |= {position: found[position] for position in run.tolist()}
    return guilty


def _models(corpus: Corpus) -> np.ndarray:
    """The profile of each segment's reference, or else of its source, which shares names and numbers."""
    models = [(*segment.references, segment.source)[0] for segment in corpus.segments]
    return profiles(Texts(models, corpus.pair.target))


def _runs(evidence: np.ndarray) -> Iterator[int]:
    """The positions in each stretch whose evidence adds up to `_RUN` (Page's cumulative sum)."""
    total = np.concatenate([[0], np.cumsum(evidence.clip(-6, 4) - _DOUBT)])
    height = total - np.minimum.accumulate(total)
    if height.max() < _RUN:
        return
    floors = np.append(np.flatnonzero(height == 0), len(height))
    for index in np.unique(np.searchsorted(floors, np.flatnonzero(height >= _RUN))).tolist():
        start, end = floors[index - 1 : index + 1]
        yield from range(start, start + int(height[start:end].argmax()))


def _repeats_neighbour(lines: Lines, position: int, offset: int) -> bool:
    row, line = lines.rows[position] + offset, lines.hypotheses[position]
    return line == lines.output.lines[row] and _differ(lines.segments[position], lines.corpus.segments[row])


def _differ(segment: Segment, neighbour: Segment) -> bool:
    """Whether the two say different things, so that one translation cannot serve for both."""
    texts: Sequence[tuple[str, str]] = [
        (segment.source, neighbour.source),
        *zip(segment.references, neighbour.references, strict=False),
    ]
    ratios = [fuzz.ratio(a[:_MOST_CHARACTERS], b[:_MOST_CHARACTERS]) for a, b in texts if a and b]
    return max(ratios, default=100) < _SAME
