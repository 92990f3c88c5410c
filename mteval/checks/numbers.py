"""`number`: a number, date, time or sum of the source that the translation has lost or changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose

from mteval.checks.base import Flaw, Lines
from mteval.checks.quantities import KNOWN_LANGUAGES, UNITS, Quantity, Value, Weight, read_quantities
from mteval.checks.verbatim import blanked
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair

ROUNDING = 0.1
"""How far a length or weight may move when it is converted to another unit."""

MOST_CANDIDATES = 20
"""How many of a line's numbers are tried against each other, so that the work stays linear."""


def number_lines(lines: Lines) -> Iterator[Flaw]:
    """Each number of the source must be in the translation, by value, and not in another unit.

    One that a sound translation may do without, or that the references do without, counts only if the
    translation has a number in its place that neither they nor the source have.
    """
    asked, pair = lines.once(_asked), lines.pair
    for position, row in enumerate(lines.rows):
        if asked[row]:
            yield from _flaws(
                position, lines.segments[position], asked[row], lines.hypotheses[position], pair
            )


def _asked(corpus: Corpus) -> list[list[Quantity]]:
    """Each segment's numbers: its source's, or else its first reference's. None if all are only hints."""
    pair, asked = corpus.pair, []
    for segment in corpus.segments:
        quantities = _read(_original(segment), pair.source if segment.source else pair.target)
        asked.append(quantities if any(quantity.weight for quantity in quantities) else [])
    return asked


def _original(segment: Segment) -> str:
    return segment.source or next(iter(segment.references), "")


def _read(text: str, language: str) -> list[Quantity]:
    return read_quantities(blanked(text), language)


def _flaws(
    position: int, segment: Segment, asked: Sequence[Quantity], hypothesis: str, pair: Pair
) -> Iterator[Flaw]:
    given = _read(hypothesis, pair.target)
    lacking, spare = _unmatched(asked, given)
    if not lacking:
        return
    lacking, spare = _unconverted(lacking, spare)
    references = [_read(reference, pair.target) for reference in segment.references]
    strays, dispensable = {quantity for quantity in spare if quantity.weight}, set[Quantity]()
    for reference in references:
        strays &= set(_unmatched(reference, given)[1])
        dispensable.update(_unconverted(*_unmatched(asked, reference))[0])
    known = pair.target in KNOWN_LANGUAGES and (pair.source in KNOWN_LANGUAGES or not segment.source)
    unused = [quantity for quantity in spare if quantity in strays and (known or _is_firm(quantity))]
    elsewhere = {reading for quantity in given for reading in quantity.readings}
    for quantity in lacking:
        doubts = (not _is_firm(quantity)) + (quantity in dispensable) + (not known)
        repeated = not elsewhere.isdisjoint(quantity.readings)
        stray = _replacement(quantity, unused)
        same = stray is not None and not quantity.readings.isdisjoint(stray.readings)
        if (stray and (doubts < 2 or (same and quantity not in dispensable))) or not (doubts or repeated):
            expected = _original(segment)[slice(*quantity.span)]
            source_span = quantity.span if segment.source else None
            if stray:
                got = hypothesis[slice(*stray.span)]
                yield Flaw(position, "changed", expected, got, stray.span, source_span)
                unused.remove(stray)
            else:
                yield Flaw(position, "missing", expected, source_span=source_span)


def _is_firm(quantity: Quantity) -> bool:
    return quantity.weight is Weight.FIRM


def _unmatched(asked: Sequence[Quantity], given: Sequence[Quantity]) -> tuple[list[Quantity], list[Quantity]]:
    """Pairs equal numbers off, the surest first. Returns what is left of each side, but for hints asked."""
    waiting: defaultdict[Value, list[Quantity]] = defaultdict(list)
    for quantity in given:
        for reading in quantity.readings:
            waiting[reading].append(quantity)
    lacking, used = [], set()
    for quantity in sorted(asked, key=lambda quantity: (-quantity.weight, len(quantity.readings))):
        equals = [other for reading in quantity.readings for other in waiting[reading][:MOST_CANDIDATES]]
        equals = [other for other in equals if not _clash(quantity.unit, other.unit)]
        if not quantity.weight:
            used.update(equals)
        elif equals:
            match = max(equals, key=lambda o: (o.unit == quantity.unit, o.value == quantity.value, o.weight))
            used.add(match)
            for reading in match.readings if match.weight else ():
                waiting[reading].remove(match)
        else:
            lacking.append(quantity)
    return sorted(lacking, key=lambda q: q.span), [quantity for quantity in given if quantity not in used]


def _clash(unit: str, other: str) -> bool:
    """Two units of one thing: yen and dollars, a.m. and p.m., days and weeks."""
    return unit != other and unit in UNITS and other in UNITS and UNITS[unit][0] == UNITS[other][0]


def _unconverted(lacking: list[Quantity], spare: list[Quantity]) -> tuple[list[Quantity], list[Quantity]]:
    """Each side without what the other has in another unit, or with its digits grouped differently."""
    ours, theirs = lacking[:MOST_CANDIDATES], spare[:MOST_CANDIDATES]
    groups = [([a], [b]) for a in ours for b in theirs if _is_converted(a, b)]
    groups += [([whole], parts) for whole in ours if (parts := _parts_among(whole, theirs))]
    groups += [(parts, [whole]) for whole in theirs if (parts := _parts_among(whole, ours))]
    asked, given = ({quantity for group in groups for quantity in group[side]} for side in (0, 1))
    return [q for q in lacking if q not in asked], [q for q in spare if q not in given]


def _parts_among(whole: Quantity, others: Sequence[Quantity]) -> list[Quantity]:
    found = [other for other in others if not other.readings.isdisjoint(whole.parts)]
    return found if all(any(part in other.readings for other in found) for part in whole.parts) else []


def _is_converted(asked: Quantity, given: Quantity) -> bool:
    """The same in another unit, a year written in full, or a day of the week for a day of the month."""
    if isinstance(asked.value, str) or isinstance(given.value, str):
        return "day" in (asked.unit, given.unit) and bool(given.weight)
    if _clash(asked.unit, given.unit) and UNITS[given.unit][1]:
        sizes = asked.value * UNITS[asked.unit][1], given.value * UNITS[given.unit][1]
        return isclose(*sizes, rel_tol=ROUNDING)
    return not asked.unit and 1900 < given.value < 2100 and asked.value == given.value % 100


def _replacement(quantity: Quantity, strays: Sequence[Quantity]) -> Quantity | None:
    """The stray that most likely stands in its place."""
    alike = (
        s for s in strays[:MOST_CANDIDATES] if isinstance(s.value, str) == isinstance(quantity.value, str)
    )
    return max(
        alike, key=lambda s: (s.value == quantity.value, s.unit == quantity.unit, s.weight), default=None
    )
