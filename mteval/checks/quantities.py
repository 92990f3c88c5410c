"""Reading the numbers, dates, times and sums of a text as values, however they are written."""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick

from mteval.checks.base import Span
from mteval.checks.wordlists import any_of, lazy_pattern, load_words, lowered

_WORDS = load_words("number")
UNITS: dict[str, tuple[str, float]] = _WORDS["units"]
_ERAS: dict[str, int] = _WORDS["eras"]

KNOWN_LANGUAGES = frozenset({"en", "ja"})
"""The languages whose number words are known. In any other language, only digits are read."""

MONTH = "calendar-month"

Value = float | str


class Weight(IntEnum):
    """How sure it is that a translation must keep a number."""

    HINT = 0
    """It may be no number at all, as the 一 of 一緒."""
    IMPLIED = 1
    """A word that implies a number, as "twice" and "decade" do."""
    LOOSE = 2
    """A number that a sound translation may do without."""
    FIRM = 3


class Quantity(NamedTuple):
    value: Value
    """As it is written: 3 for 午後3時. A day of the week is its name."""
    readings: frozenset[Value]
    """All that it may be written as: 3 and 15 for 午後3時."""
    weight: Weight
    unit: str = ""
    parts: tuple[float, ...] = ()
    """Its groups of digits, which may be numbers of their own: 4.15 may be a date, and 0430 a time."""
    span: Span = (0, 0)


def read_quantities(text: str, language: str) -> list[Quantity]:
    """The numbers of a text, in its order.

    >>> [(q.value, q.unit) for q in read_quantities("1万5000円と二十五ドル", "ja")]
    [(15000.0, 'yen'), (25.0, 'dollar')]
    """
    return _reader(language if language in KNOWN_LANGUAGES else "other").read(text)


_WORD_TABLES = {"months": Weight.FIRM, "names": Weight.LOOSE, "implied": Weight.IMPLIED, "hints": Weight.HINT}

_DIGITS = (
    r"\d{1,3}(?:(?:[,，]|[ \xa0\u202f](?=\d\d0))\d{3}(?!\d)){1,6}(?:[.．]\d{1,9})?"
    r"|\d{1,24}(?:(?<![.．]\d)(?<![.．]\d\d)[.．]\d{1,9}(?![.．]?\d))?"  # 2024.4.1 has no decimals.
)
_FOREIGN_DIGITS = (
    r"\d{1,3}(?:[,.٬'’ \xa0\u2009\u202f]\d{2,3}(?!\d)){1,6}(?:[.,٫]\d{1,9})?|\d{1,24}(?:[.,٫]\d{1,9})?"
)
_MINUTES = r"(?P<minutes>[:：][0-5０-５]\d(?!\d))?"
_RANGE = re.compile(r" ?(?:[-–—~～〜－、・]|to|and|or|から) ?\W?")
_DATED = re.compile(rf"(?:\b(?:{_WORDS['en']['dating']})|\d\w{{0,2}})[ -]$")
_HUNDREDTHS = re.compile(r"([\d一二三四五六七八九])分(?:([\d一二三四五六七八九])厘)?")
_FOREIGN_SCALES = (1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12)


def _spellings(table: dict[str, Any]) -> dict[str, Any]:
    return {word: meaning for words, meaning in table.items() for word in words.split("|")}


class _Reader:
    """Reads the numbers of one language."""

    def __init__(self, language: str) -> None:
        words = _WORDS[language]
        self.language = language
        self.numerals, self.scales, self.abbreviations = (
            _spellings(words.get(table, {})) for table in ("numerals", "scales", "abbreviations")
        )
        self.before, self.after = (
            _spellings({spelt: unit for unit, spelt in words.get(table, {}).items()})
            for table in ("before", "after")
        )
        self.words = {
            word: Quantity(values[0], frozenset(values), weight, MONTH if table == "months" else "")
            for table, weight in _WORD_TABLES.items()
            for word, values in _spellings(words.get(table, {})).items()
        }
        self.pattern = re.compile(self._pattern())
        self.openings = AhoCorasick([*self.numerals, *self.scales, *self.words, *_all_digits()])
        self.signs = (*self.before, *(f"{sign} " for sign in self.before))
        self.sign = lazy_pattern(rf"(?:(?<![a-z])|(?![a-z]))({any_of(self.before)}) ?$")
        digits = _FOREIGN_DIGITS if language == "other" else _DIGITS
        self.token = re.compile(f"{digits}|half|{any_of([*self.numerals, *self.scales])}")
        self.amount = lru_cache(maxsize=20_000)(self._amount)

    def _pattern(self) -> str:
        scale, word = any_of(self.scales), any_of(self.words)
        if self.language == "en":
            ones = any_of(word for word, value in self.numerals.items() if value < 10)
            part = rf"(?:{_DIGITS}|{any_of(self.numerals)}(?:(?<=ty)[ -]{ones})?\b(?: and a half)?)"
            rest = rf"(?:(?: and)?[ -](?!\d){part}|[ ]{part}(?= {scale}))?"
            number = rf"(?:{part}|{scale}\b)(?:[ -]?{scale}\b{rest}){{0,6}}"
            start, word = r"(?:\b|(?=\d))", rf"{word}\b"
        else:
            digits = _DIGITS if self.language == "ja" else _FOREIGN_DIGITS
            part = rf"(?:{digits}|{any_of(self.numerals)}{{1,12}})"
            number = rf"(?:{part}|{scale})(?: ?{scale}|(?<=[{''.join(self.scales)}]) ?{part}){{0,24}}"
            start = ""
        short = rf"(?:(?<=\d) ?(?P<short>{any_of(self.abbreviations)})(?![a-z]))?"
        after = rf"(?:[ -]?(?P<after>{any_of(self.after)})(?!(?<=[a-z])[a-z])(?P<half>半)?)?"
        return rf"{start}(?:(?P<word>{word})|(?P<number>{number}){_MINUTES}{short}{after})"

    def read(self, text: str) -> list[Quantity]:
        lower, found = lowered(text), list[Quantity]()
        for match in self._matches(lower):
            word, number, minutes, short, after, half = match.groups()
            start, end = match.span()
            if found and start < found[-1].span[1]:
                continue
            if word:
                value, readings, weight, unit, *_ = self.words[word]
                if word.isascii() and weight >= Weight.LOOSE and not _is_date(text, start, end):
                    weight = Weight.HINT
                found.append(Quantity(value, readings, weight, unit, (), (start, end)))
                continue
            signed = lower.endswith(self.signs, 0, start)
            sign = self.sign.search(lower, max(start - 8, 0), start) if signed else None
            in_name = start > 0 and "a" <= lower[start - 1] <= "z" and not sign
            amount = self.amount(sign and sign[1], number, minutes, short, after, half, in_name)
            quantity = Quantity(*amount, (sign.start() if sign else start, end))
            if quantity.unit == "tenths":
                quantity = _percentage(quantity, lower)
            if found and _RANGE.fullmatch(lower, found[-1].span[1], quantity.span[0]):
                found[-1], quantity = _range(found[-1], quantity)
            found.append(quantity)
            if minute := float(minutes[1:]) if minutes else 30.0 if half and after == "時" else 0:
                found.append(Quantity(minute, frozenset({minute}), Weight.FIRM, span=quantity.span))
        return found

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        """`pattern.finditer`, made quick by trying only the places where a digit or a number word begins."""
        # The searcher refuses half of a surrogate pair, which a system's JSON can hold.
        searched = text if text.isascii() else text.encode(errors="replace").decode()
        end = 0
        for start in sorted([hit[1] for hit in self.openings.find_matches_as_indexes(searched, True)]):
            if start >= end and (match := self.pattern.match(text, start)):
                end = match.end()
                yield match

    def _amount(
        self,
        sign: str | None,
        number: str,
        minutes: str | None,
        short: str | None,
        after: str | None,
        half: str | None,
        in_name: bool,
    ) -> tuple[Value, frozenset[Value], Weight, str, tuple[float, ...]]:
        before, unit = self.before.get(sign or "", ""), self.after.get(after or "", "")
        value = self._value(number)
        readings = {value, *_other_readings(value, before, unit, self.language)}
        if short:
            readings.add(value * self.abbreviations[short])
        if half and unit != "oclock":
            value += 0.5
            readings.add(value)
        if self.language == "other":
            readings |= _foreign_readings(number, value)
        parts = _parts(number)
        if before in _ERAS and parts:  # R2.5 is May 2020.
            parts = (_ERAS[before] + parts[0], *parts[1:])
        weight = self._weight(number, value, before, unit, in_name)
        if value < 30 and not parts and (minutes or unit in ("am", "pm", "oclock")):
            readings |= {value % 12, value % 12 + 12}
            unit = _half_of_day(value, before or unit)
        elif UNITS.get(before, ("",))[0] == "money":
            unit = before
        elif not (unit or number[0].isdecimal()):
            unit = "other"  # So that "first" is not January.
        return value, frozenset(map(_exact, readings)), weight, unit, parts

    def _value(self, number: str) -> float:
        """A scale multiplies all that stands between it and the last greater scale."""
        terms: list[tuple[float, float]] = []
        pending: float | None = None
        for token in self.token.findall(number):
            if scale := self.scales.get(token):
                counts = [] if pending is None else [pending]
                while terms and terms[-1][1] <= scale:
                    counts.append(terms.pop()[0])
                terms.append((sum(counts or [1]) * scale, scale))
                pending = None
            elif token in self.numerals:
                shift = 10 if self.language == "ja" else 1  # 二〇二四, but twenty-four.
                pending = (pending or 0.0) * shift + self.numerals[token]
            else:
                pending = (pending or 0.0) + (0.5 if token == "half" else _decimal(token))
        return _exact(sum(term for term, _ in terms) + (pending or 0.0))

    def _weight(self, number: str, value: float, before: str, unit: str, in_name: bool) -> Weight:
        if before == "vague" and not number[0].isdecimal():
            return Weight.HINT
        if unit in (MONTH, "tenths") or before in _ERAS:
            return Weight.FIRM
        if number[0].isdecimal():
            # One and two are often put as "a", "both" or a plural.
            small = value in (0, 1) or (value == 2 and unit == "other") or unit == "school-year"
            return Weight.LOOSE if in_name or small else Weight.FIRM
        if self.language == "en":
            return Weight.LOOSE if value < 3 or number in self.scales or number == "third" else Weight.FIRM
        # Kanji are a number only with a counter, and even then 十分 is "enough" and 一番 is "most".
        if not (unit or before) or (number, unit) == ("十", "minute"):
            return Weight.HINT
        if value == 1:
            return Weight.IMPLIED
        in_doubt = value == 2 or not unit or (unit == "other" and len(number) == 1)  # 麻布十番, 万人.
        return Weight.LOOSE if in_doubt else Weight.FIRM


@cache
def _reader(language: str) -> _Reader:
    return _Reader(language)


@cache
def _all_digits() -> list[str]:
    """Of every script. All are in Unicode's first two planes."""
    characters = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    return re.findall(r"\d", characters)


def _decimal(digits: str) -> float:
    """The last separator is a decimal point, unless three digits follow and it is no lone full stop."""
    *groups, last = re.split(r"(\D)", unicodedata.normalize("NFKC", digits))
    whole = "".join(groups[::2])
    if groups and (len(last) != 3 or (groups[-1] in ".٫" and groups.count(".") < 2)):
        return float(f"{whole}.{last}")
    return float(whole + last)


def _exact(value: float) -> float:
    """Without the error that makes 1.1 × 10⁸ differ from 110 × 10⁶."""
    return value if value < 1e6 and value % 1 == 0 else float(f"{value:.15g}")


def _parts(number: str) -> tuple[float, ...]:
    if re.fullmatch(r"0\d{3}", number):
        return tuple(filter(None, divmod(float(number), 100)))
    groups = re.split(r"[.．]", re.sub("[,，]", "", number))
    groups = groups if len(groups) > 1 else re.split("[,， ]", number)
    return tuple(map(float, groups)) if len(groups) > 1 and all(map(str.isdecimal, groups)) else ()


def _other_readings(value: float, before: str, unit: str, language: str) -> list[float]:
    if before in _ERAS:
        return [_ERAS[before] + value] if value < 100 else []
    if unit == "school-year":  # They are counted afresh in middle and high school.
        return [value + 6, value + 9]
    if value < 100 and "short-year" in (before, unit):
        return [1900 + value, 2000 + value]
    if value < 100 and (unit, language) == ("year", "ja"):  # 30年 may be 1930, 2030 or 平成30年.
        return [1900 + value, 2000 + value, _ERAS["heisei"] + value, _ERAS["reiwa"] + value]
    return []


def _foreign_readings(number: str, value: float) -> set[float]:
    """Its separators may be of either kind, or those of a date, and an unknown word may scale it."""
    groups = re.findall(r"\d+", number)
    values = {value}
    if len(groups) > 1 and number[-1].isdecimal():
        values |= {float("".join(groups)), float(f"{''.join(groups[:-1])}.{groups[-1]}")}
    scaled = {value * scale for value in values for scale in _FOREIGN_SCALES if value < 10_000}
    return values | scaled


def _percentage(tenths: Quantity, text: str) -> Quantity:
    """4割 is 40% or 4 in 10, and 2割8分5厘 is 28.5%, or a batting average of .285."""
    start, end = tenths.span
    percent = float(tenths.value) * 10
    if rest := _HUNDREDTHS.match(text, end):
        percent += unicodedata.numeric(rest[1]) + unicodedata.numeric(rest[2] or "0") / 10
        end = rest.end()
    readings = frozenset({percent, _exact(percent / 100), _exact(percent * 10) if rest else percent})
    return tenths._replace(
        value=percent, readings=readings, parts=(float(tenths.value), 10), span=(start, end)
    )


def _half_of_day(hour: float, stated: str) -> str:
    """Noon and midnight are called both."""
    if hour % 12 == 0 or hour > 24:
        return "oclock"
    return "pm" if hour > 12 else stated if stated in ("am", "pm") else "oclock"


def _range(first: Quantity, last: Quantity) -> tuple[Quantity, Quantity]:
    """The ends of a range share what is written once: 2 to 3 million; 2019-20."""
    if isinstance(first.value, str) or isinstance(last.value, str) or not first.weight:
        return first, last
    if 1000 < first.value < 2100 and first.value % 100 < last.value < 100:
        return first, last._replace(readings=last.readings | {first.value // 100 * 100 + last.value})
    scales = (scale for scale in (10, 100, *_FOREIGN_SCALES) if last.value % (scale / 10) == 0)
    shared = {_exact(first.value * s) for s in scales if last.value / 20 <= first.value * s < last.value}
    return first._replace(readings=first.readings | shared), last


def _is_date(text: str, start: int, end: int) -> bool:
    """Whether the English name of a month or day is one, and not "may", "march" or a person."""
    if text[start:end].lower() not in _WORDS["en"]["ambiguous"]:
        return True
    if text[start].islower():
        return False
    return bool(
        _DATED.search(text[max(start - 8, 0) : start].lower()) or re.match(r"\.? \d", text[end : end + 3])
    )
