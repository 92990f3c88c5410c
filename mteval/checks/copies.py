"""Comparing what a translation has copied with what its source holds."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from mteval.checks.base import Flaw, Lines, Span, original
from mteval.checks.wordlists import lazy_pattern
from mteval.corpus.corpus import Segment

MOST_FLAWS = 20
"""The most flaws of one kind that are reported for one line."""

_EXCUSABLE = ("missing", "added")
"""A reference may do without something, or add it. That is no excuse for mangling it."""

_WIDE = lazy_pattern("[！-～]")


class Piece(NamedTuple):
    """A placeholder, tag or address. Those that mean the same have one `key`, however they are written."""

    key: str
    text: str
    span: Span


def flaw(problem: str, wanted: Piece | None, given: Piece | None) -> Flaw:
    """A flaw about these pieces. `unexcused` gives it its position."""
    expected, source_span = (wanted.text, wanted.span) if wanted else ("", None)
    got, span = (given.text, given.span) if given else ("", None)
    return Flaw(0, problem, expected, got, span, source_span)


def copied_by_references(text: str, segment: Segment) -> bool:
    return bool(segment.references) and all(text in reference for reference in segment.references)


def narrowed(text: str) -> str:
    """With ASCII in place of its full-width forms."""
    return _WIDE.sub(lambda sign: chr(ord(sign[0]) - 0xFEE0), text)


def surplus(pieces: Sequence[Piece], others: Sequence[Piece], *, counted: bool) -> list[Piece]:
    """The `pieces` that have no counterpart. Unless `counted`, one counterpart serves all that are alike."""
    if not counted:
        keys = {other.key for other in others}
        return list({piece.key: piece for piece in pieces if piece.key not in keys}.values())
    left, unmatched = Counter(other.key for other in others), []
    for piece in pieces:
        left[piece.key] -= 1
        if left[piece.key] < 0:
            unmatched.append(piece)
    return unmatched


def differences(missing: Sequence[Piece], added: Sequence[Piece]) -> Iterator[Flaw]:
    """What is added while something is missing is taken to stand in its place."""
    for wanted, given in zip_longest(missing, added):
        yield flaw("changed" if wanted and given else "missing" if wanted else "added", wanted, given)


def unexcused(
    lines: Lines, positions: Iterable[int], compare: Callable[[str, str], Iterable[Flaw]]
) -> Iterator[Flaw]:
    """The flaws of `compare(source, translation)` in these lines, but for those that a reference shares.

    Where a reference stands in for the source, what it lacks may be right, so additions are no flaw.
    """
    empty = lines.having("empty")
    for position in positions:
        segment = lines.segments[position]
        flaws = list(compare(original(segment), lines.hypotheses[position]))
        if not segment.source:
            flaws = [each._replace(source_span=None) for each in flaws if each.problem != "added"]
        if not flaws or segment.id in empty:
            continue
        excused = {
            _identity(shared)
            for reference in segment.references
            for shared in compare(original(segment), reference)
            if shared.problem in _EXCUSABLE
        }
        kept = (each._replace(position=position) for each in flaws if _identity(each) not in excused)
        yield from islice(kept, MOST_FLAWS)


def _identity(flaw: Flaw) -> tuple[str, str]:
    return flaw.expected, flaw.got
