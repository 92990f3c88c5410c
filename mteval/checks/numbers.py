"""`number`: a number, date, time or sum of the source that the translation has lost or changed."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from math import isclose
from typing import NamedTuple

import numpy as np

from mteval.checks.base import REMEMBERED, Flaw, Lines, Span, original
from mteval.checks.overlap import worded_alike
from mteval.checks.quantities import KNOWN_LANGUAGES, MONTH, UNITS, Quantity, Value, Weight, read_quantities
from mteval.checks.wordlists import lazy_pattern, load_words
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair
from mteval.corpus.verbatim import blanked

ROUNDING = 0.1
"""How far a length or weight may move when it is converted to another unit."""

MOST_CANDIDATES = 20
"""How many of a line's numbers are tried against each other, so that the work stays linear."""

_MINUS, _MINUS_SAID = (lazy_pattern(load_words("number")["minus"][name], re.I) for name in ("sign", "said"))
_CHARACTER_CODE = lazy_pattern(r"&#\w{1,7};")


class _Asked(NamedTuple):
    """The numbers of a segment's source, or else of its first reference."""

    quantities: list[Quantity]
    negative: list[Span]
    """Those that have a minus sign, which every reference keeps or puts into words."""


def number_lines(lines: Lines) -> Iterator[Flaw]:
    """Each number of the source must be in the translation, by value, and not in another unit.

    One that a sound translation may do without, or that the references do without, counts only if the
    translation has a stray in its place: a number that neither they nor the source have.
    """
    asked, pair = lines.once(_asked), lines.pair
    for position, row in enumerate(lines.rows):
        if row in asked:
            yield from _flaws(
                position, lines.segments[position], asked[row], lines.hypotheses[position], pair
            )


def number_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """Where the other side's translation is worded alike, any number that only it has right counts.

    So does one in digits that only this side has, and that the source and references lack.
    """
    pair = lines.pair
    if not {pair.source, pair.target} <= KNOWN_LANGUAGES:
        return
    settled = lines.having("number") ^ others.having("number")
    for position, hypothesis, segment in lines.where(lines.between(_edited_in_a_number), settled):
        texts = hypothesis, others.hypotheses[position]
        given, beside = (_read(text, pair.target) for text in texts)
        lacking, spare = _unmatched(beside, given)
        if not (lacking or any(quantity.weight is Weight.FIRM for quantity in spare)):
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


def _edited_in_a_number(lines: Lines, others: Lines) -> np.ndarray:
    """Whether each line is worded like the other side's, and has other numbers."""
    edited, language = lines.between(worded_alike).copy(), lines.pair.target
    for position, line, _ in lines.where(edited):
        ours, theirs = _read(line, language), _read(others.hypotheses[position], language)
        edited[position] = [q[:-1] for q in ours] != [q[:-1] for q in theirs]  # All but their spans.
    return edited


def _flaw(position: int, expected: str, hypothesis: str, stray: Quantity | None) -> Flaw:
    if stray is None:
        return Flaw(position, "missing", expected)
    return Flaw(position, "changed", expected, hypothesis[slice(*stray.span)], stray.span)


def _asked(corpus: Corpus) -> dict[int, _Asked]:
    """By row, for the segments that have more than hints of numbers."""
    pair, asked = corpus.pair, {}
    for row, segment in enumerate(corpus.segments):
        text = original(segment)
        quantities = _read(text, pair.source if segment.source else pair.target)
        if any(quantity.weight for quantity in quantities):
            negative = [
                (sign.start(), end)
                for start, end in [quantity.span for quantity in quantities[:MOST_CANDIDATES]]
                if (sign := _MINUS.search(text, max(start - 7, 0), start))
                and all(map(_MINUS_SAID.search, segment.references))
            ]
            asked[row] = _Asked(quantities, negative)
    return asked


@lru_cache(REMEMBERED)
def _read(text: str, language: str) -> list[Quantity]:
    """Digits in placeholders, tags and addresses are left to their own checks, as in `&#39;`."""
    if not (found := read_quantities(text, language)):
        return found
    prose = blanked(text)
    if "&#" in prose:
        prose = _CHARACTER_CODE.sub(lambda code: " " * len(code[0]), prose)
    return found if prose == text else read_quantities(prose, language)


def _flaws(position: int, segment: Segment, numbers: _Asked, hypothesis: str, pair: Pair) -> Iterator[Flaw]:
    asked, given = numbers.quantities, _read(hypothesis, pair.target)
    lacking, spare = ([], []) if _plainly_kept(asked, given) else _unmatched(asked, given)
    known = pair.target in KNOWN_LANGUAGES and (pair.source in KNOWN_LANGUAGES or not segment.source)
    if not lacking:
        if numbers.negative and known and not _MINUS_SAID.search(hypothesis):
            for span in numbers.negative:
                expected = original(segment)[slice(*span)]
                yield Flaw(position, "missing", expected, source_span=span if segment.source else None)
        return
    strays = [quantity for quantity in spare if quantity.weight >= (Weight.LOOSE if known else Weight.FIRM)]
    if known and not strays and all(quantity.weight < Weight.FIRM for quantity in lacking):
        return
    dispensable = set[Quantity]()
    for reference in (_read(text, pair.target) for text in segment.references):
        dispensable |= _absent(_unmatched(asked, reference)[0], reference)
        unsupported = set(_unmatched(reference, given)[1] if strays else ())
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


def _plainly_kept(asked: Sequence[Quantity], given: Sequence[Quantity]) -> bool:
    """Whether each number has an equal that is no other's. That is usual, and quicker to see than to pair."""
    if max(len(asked), len(given)) > MOST_CANDIDATES:
        return False
    claimed: list[Quantity] = []
    for quantity in asked:
        if quantity.weight:
            before = len(claimed)
            for other in given:
                if (
                    other.weight
                    and quantity.readings & other.readings
                    and not _clash(quantity.unit, other.unit)
                ):
                    if other in claimed:
                        return False
                    claimed.append(other)
            if len(claimed) == before:
                return False
    return True


def _stays_in_digits(quantity: Quantity, hypothesis: str) -> bool:
    """Whether the number must be in digits: nobody spells out 1987, unless in Chinese numerals."""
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
    """The `lacking` numbers that `given` has in no form: not as a hint, and not as another number's equal."""
    units = defaultdict(set)
    for quantity in given:
        for reading in quantity.readings:
            units[reading].add(quantity.unit)
    return {q for q in lacking if all(_clash(q.unit, unit) for r in q.readings for unit in units[r])}


@cache
def _clash(unit: str, other: str) -> bool:
    """Whether the units contradict each other, as yen and dollars do, or a month and a count."""
    if unit == other or not (unit and other):
        return False
    return MONTH in (unit, other) or (unit in UNITS and other in UNITS and UNITS[unit][0] == UNITS[other][0])


def _unconverted(lacking: list[Quantity], spare: list[Quantity]) -> tuple[list[Quantity], list[Quantity]]:
    """Both lists, less the numbers that the other has in another unit or in other groups of digits."""
    if not (lacking and spare):
        return lacking, spare
    ours, theirs = lacking[:MOST_CANDIDATES], spare[:MOST_CANDIDATES]
    groups = [([a], [b]) for a in ours for b in theirs if _is_converted(a, b)]
    groups += [([whole], parts) for whole in ours if (parts := _parts_among(whole, theirs))]
    groups += [(parts, [whole]) for whole in theirs if (parts := _parts_among(whole, ours))]
    asked, given = ({quantity for group in groups for quantity in group[side]} for side in (0, 1))
    return [q for q in lacking if q not in asked], [q for q in spare if q not in given]


def _parts_among(whole: Quantity, others: Sequence[Quantity]) -> list[Quantity]:
    if not whole.parts:
        return []
    found = [other for other in others if not other.readings.isdisjoint(whole.parts)]
    return found if all(any(part in other.readings for other in found) for part in whole.parts) else []


def _is_converted(asked: Quantity, given: Quantity) -> bool:
    """Whether `given` is `asked` in another unit, as a year in full, or as a weekday for a date."""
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
    """The stray that most likely stands in its place. With `surely`, it must be the same sort of number."""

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
