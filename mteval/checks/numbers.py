"""`number`: a number, date, time or sum of the source that the translation has lost or changed."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from math import isclose

from mteval.checks.base import REMEMBERED, Flaw, Lines, original
from mteval.checks.overlap import worded_alike
from mteval.checks.quantities import KNOWN_LANGUAGES, MONTH, UNITS, Quantity, Value, Weight, read_quantities
from mteval.checks.wordlists import load_words
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair
from mteval.corpus.verbatim import blanked

ROUNDING = 0.1
"""How far a length or weight may move when it is converted to another unit."""

MOST_CANDIDATES = 20
"""How many of a line's numbers are tried against each other, so that the work stays linear."""

_MINUS, _MINUS_SAID = (re.compile(load_words("number")["minus"][name], re.I) for name in ("sign", "said"))
_CHARACTER_CODE = re.compile(r"&#\w{1,7};")


def number_lines(lines: Lines) -> Iterator[Flaw]:
    """Each number of the source must be in the translation, by value, and not in another unit.

    One that a sound translation may do without, or that the references do without, counts only if the
    translation has a stray in its place: a number that neither they nor the source have.
    """
    if lines.other:
        yield from _edited_lines(lines, lines.other)
        return
    asked, pair = lines.once(_asked), lines.pair
    for position, row in enumerate(lines.rows):
        if asked[row]:
            segment, hypothesis = lines.segments[position], lines.hypotheses[position]
            yield from _flaws(position, segment, asked[row], hypothesis, pair)


def _edited_lines(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """Where the other side's translation is worded alike, any number that only it has right counts.

    So does one in digits that only this side has, and that the source and references lack.
    """
    pair = lines.pair
    if not {pair.source, pair.target} <= KNOWN_LANGUAGES:
        return
    ours, theirs = lines.having("number"), others.having("number")
    for position, texts in enumerate(zip(lines.hypotheses, others.hypotheses, strict=True)):
        segment = lines.segments[position]
        if not worded_alike(*texts) or (segment.id in ours) != (segment.id in theirs):
            continue
        given, beside = (_read(text, pair.target) for text in texts)
        lacking, spare = _unmatched(beside, given)
        if not (lacking or spare):
            continue
        witnesses = [_read(segment.source, pair.source), *(_read(r, pair.target) for r in segment.references)]
        unsupported, invented = (
            set.intersection(*(set(_unmatched(witness, side)[1]) for witness in witnesses))
            for side in (beside, given)
        )
        for quantity in () if lacking else _absent(spare, [q for some in (beside, *witnesses) for q in some]):
            written = texts[0][slice(*quantity.span)]
            if quantity in invented and quantity.weight is Weight.FIRM and any(map(str.isdecimal, written)):
                yield Flaw(position, "added", got=written, span=quantity.span)
        for quantity in lacking:
            if quantity.weight >= Weight.LOOSE and quantity not in unsupported:
                stray = _replacement(quantity, [q for q in spare if q.weight], surely=False)
                yield _flaw(position, texts[1][slice(*quantity.span)], texts[0], stray)


def _flaw(position: int, expected: str, hypothesis: str, stray: Quantity | None) -> Flaw:
    if stray is None:
        return Flaw(position, "missing", expected)
    return Flaw(position, "changed", expected, hypothesis[slice(*stray.span)], stray.span)


def _asked(corpus: Corpus) -> list[list[Quantity]]:
    """Each segment's numbers: its source's, or else its first reference's. None if all are only hints."""
    pair, asked = corpus.pair, []
    for segment in corpus.segments:
        quantities = _read(original(segment), pair.source if segment.source else pair.target)
        asked.append(quantities if any(quantity.weight for quantity in quantities) else [])
    return asked


@lru_cache(REMEMBERED)
def _read(text: str, language: str) -> list[Quantity]:
    """Digits in placeholders, tags and addresses are left to their own checks, as in `&#39;`."""
    if not (found := read_quantities(text, language)):
        return found
    prose = _CHARACTER_CODE.sub(lambda code: " " * len(code[0]), blanked(text))
    return found if prose == text else read_quantities(prose, language)


def _flaws(
    position: int, segment: Segment, asked: Sequence[Quantity], hypothesis: str, pair: Pair
) -> Iterator[Flaw]:
    given = _read(hypothesis, pair.target)
    lacking, spare = _unmatched(asked, given)
    known = pair.target in KNOWN_LANGUAGES and (pair.source in KNOWN_LANGUAGES or not segment.source)
    if not lacking:
        yield from _lost_minus(position, segment, asked, hypothesis) if known else ()
        return
    strays = [quantity for quantity in spare if quantity.weight >= (Weight.LOOSE if known else Weight.FIRM)]
    dispensable = set[Quantity]()
    for reference in (_read(text, pair.target) for text in segment.references):
        dispensable |= _absent(_unmatched(asked, reference)[0], reference)
        unsupported = set(_unmatched(reference, given)[1])
        strays = [stray for stray in strays if stray in unsupported]
    absent = _absent(lacking, given)
    for quantity in lacking:
        doubts = (quantity.weight < Weight.FIRM) + (quantity in dispensable) + (not known)
        stray = _replacement(quantity, strays, surely=doubts > 1 or quantity not in absent)
        lost = quantity in absent and doubts == (not known and _stays_in_digits(quantity, hypothesis))
        if (stray and (known or doubts < 2)) or lost:
            flaw = _flaw(position, original(segment)[slice(*quantity.span)], hypothesis, stray)
            yield flaw._replace(source_span=quantity.span if segment.source else None)
            if stray:
                strays.remove(stray)


def _lost_minus(position: int, segment: Segment, asked: Sequence[Quantity], line: str) -> Iterator[Flaw]:
    """A number has a minus sign, and the translation has neither one nor a word such as "below"."""
    text = original(segment)
    for start, end in (quantity.span for quantity in asked[:MOST_CANDIDATES]):
        sign = _MINUS.search(text, max(start - 7, 0), start)
        if sign and not _MINUS_SAID.search(line) and all(map(_MINUS_SAID.search, segment.references)):
            span = sign.start(), end
            yield Flaw(position, "missing", text[slice(*span)], source_span=span if segment.source else None)


def _stays_in_digits(quantity: Quantity, hypothesis: str) -> bool:
    """In a language whose number words are unknown: nobody spells out 1987, unless in Chinese numerals."""
    long = not isinstance(quantity.value, str) and quantity.value > 100 and quantity.value % 10 != 0
    return long and set(hypothesis).isdisjoint("一二三四五六七八九")


def _unmatched(asked: Sequence[Quantity], given: Sequence[Quantity]) -> tuple[list[Quantity], list[Quantity]]:
    """Pairs equal numbers off, the surest first. Returns what is left of each side, but for hints."""
    waiting: defaultdict[Value, deque[Quantity]] = defaultdict(deque)
    for quantity in given:
        for reading in quantity.readings if quantity.weight else ():
            waiting[reading].append(quantity)
    lacking, used = [], set()
    for quantity in sorted(asked, key=lambda quantity: (-quantity.weight, len(quantity.readings))):
        equals = [
            other
            for reading in quantity.readings
            for other in islice(waiting.get(reading, ()), MOST_CANDIDATES)
            if not _clash(quantity.unit, other.unit)
        ]
        if quantity.weight <= Weight.IMPLIED:
            used.update(equals)
        elif equals:
            match = max(equals, key=lambda other: _likeness(quantity, other))
            used.add(match)
            for reading in match.readings:
                waiting[reading].remove(match)
        if quantity.weight and not equals:
            lacking.append(quantity)
    if not lacking and len(used) == len(given):
        return [], []
    return _unconverted(sorted(lacking, key=lambda q: q.span), [q for q in given if q not in used])


def _absent(lacking: Sequence[Quantity], given: Sequence[Quantity]) -> set[Quantity]:
    """Those that are not there even as a hint, or as a number that is said once for twice."""
    units = defaultdict(set)
    for quantity in given:
        for reading in quantity.readings:
            units[reading].add(quantity.unit)
    return {q for q in lacking if all(_clash(q.unit, unit) for r in q.readings for unit in units[r])}


def _clash(unit: str, other: str) -> bool:
    """Two units of one thing, as yen and dollars, a.m. and p.m., days and weeks; or a month and a count."""
    if unit == other or not (unit and other):
        return False
    return MONTH in (unit, other) or (unit in UNITS and other in UNITS and UNITS[unit][0] == UNITS[other][0])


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
        return "day" in (asked.unit, given.unit) and given.weight >= Weight.LOOSE
    if "fahrenheit" in (asked.unit, given.unit):
        return asked.unit != given.unit and abs(_celsius(asked) - _celsius(given)) <= 1
    if _clash(asked.unit, given.unit) and asked.unit in UNITS and UNITS.get(given.unit, ("", 0))[1]:
        sizes = asked.value * UNITS[asked.unit][1], given.value * UNITS[given.unit][1]
        return isclose(*sizes, rel_tol=ROUNDING)
    return not asked.unit and 1900 < given.value < 2100 and asked.value == given.value % 100


def _celsius(quantity: Quantity) -> float:
    """Without its sign, as all numbers are read."""
    return abs(float(quantity.value) - 32) / 1.8 if quantity.unit == "fahrenheit" else float(quantity.value)


def _replacement(quantity: Quantity, strays: Sequence[Quantity], *, surely: bool) -> Quantity | None:
    """The stray that most likely stands in its place."""

    def fits(stray: Quantity) -> bool:
        if isinstance(stray.value, str) != isinstance(quantity.value, str):
            return False
        if quantity.weight is Weight.IMPLIED and stray.value == 1:
            return False
        counts = {stray.unit, quantity.unit} <= {"", "other"} and stray.weight is Weight.FIRM
        return not surely or counts or stray.unit == quantity.unit or stray.value == quantity.value

    fitting = filter(fits, strays[:MOST_CANDIDATES])
    return max(fitting, key=lambda stray: _likeness(quantity, stray), default=None)


def _likeness(quantity: Quantity, other: Quantity) -> tuple[bool, bool, Weight]:
    return other.value == quantity.value, other.unit == quantity.unit, other.weight
