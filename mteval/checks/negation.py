"""`negation`: a translation that has lost a negation, or added one."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from html import unescape
from typing import NamedTuple

import numpy as np

from mteval.checks.base import REMEMBERED, Flaw, Lines, Span, of_references
from mteval.checks.overlap import worded_alike
from mteval.checks.texts import Texts, count_matches
from mteval.checks.wordlists import lazy_pattern, load_words, lowered
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair

_WORDS = load_words("negation")

CONTEXT, MOST_COMPARED = 5, 20
"""To mark the right one of several negations: the characters compared around each, and how many are tried."""

_PARTICLE = lazy_pattern(r"([A-Z][a-z]{1,20} )[Nn]o(?= [A-Z])")
"""The の of a Japanese name, as in Michi no Eki."""
_ENTITY = lazy_pattern(r"&#?\w{2,6};[a-z]{0,2}")


class _Negations:
    """The negations of one text."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self._language = text, language
        patterns, self._matches = _patterns(language), []
        if patterns.rough.search(_readable(text)):
            self._matches = list(patterns.marked.finditer(_readable(_without_particles(text))))
        self.explicit = [match.span() for match in self._matches if match.lastindex]
        self.count = len(self.explicit)

    @cached_property
    def words(self) -> set[str]:
        """The first letters of words such as "unable" and 禁止, which another text may spell out."""
        marked = {match.start() for match in self._matches}
        words = _patterns(self._language).implicit.finditer(lowered(self.text))
        return {word[0][:4] for word in words if word.start() not in marked}

    @cached_property
    def implicit(self) -> set[str]:
        """The `words`, and the first letters of its idioms."""
        return self.words | {match[0][:4] for match in self._matches if not match.lastindex}

    def outnumber(self, other: "_Negations") -> bool:
        surplus = self.count - other.count
        return surplus > 0 and (not other.implicit or surplus > len(other.implicit - self.implicit))

    def distance(self, witness: "_Negations") -> float:
        """How many negations apart they are. One that the witness may have put implicitly counts half."""
        surplus = self.count - witness.count
        return abs(surplus) - min(max(surplus, 0), len(witness.implicit - self.implicit)) / 2


_negations = lru_cache(REMEMBERED)(_Negations)


def negation_lines(lines: Lines) -> Iterator[Flaw]:
    """The translation has more negations than every reference, or fewer, and the source sides with them."""
    pair = lines.pair
    if pair.target not in _WORDS:
        return
    agreed = (lines.expected(_reference_counts) == lines.measured(_rough_counts)[:, None]).any(axis=1)
    for position, hypothesis, segment in lines.where(~agreed):
        own, *references = (_negations(text, pair.target) for text in (hypothesis, *segment.references))
        if any(own.count == reference.count for reference in references):
            continue
        source = _source_negations(segment, pair)
        if own.count > references[0].count:
            # The source's idioms excuse nothing: "must not" for なければならない is a classic fault.
            unsupported = not source or own.count > source.count + len(source.words)
            wrong = unsupported and all(own.outnumber(reference) for reference in references)
        else:
            wrong = (not source or source.count > own.count) and all(r.outnumber(own) for r in references)
        if wrong:
            yield _flaw(position, own, references[0], source)


def negation_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """Of two translations that differ in a negation, the one that the source and references side against.

    Unless the two are worded alike, the other must have just the source's negations, and be nearer to every
    reference too.
    """
    pair, settled = lines.pair, lines.having("negation") ^ others.having("negation")
    if pair.target not in _WORDS:
        return
    alike = lines.between(worded_alike)
    differ = lines.measured(_rough_counts) != others.measured(_rough_counts)
    for position, hypothesis, segment in lines.where(differ, settled):
        own, other = _negations(hypothesis, pair.target), _negations(others.hypotheses[position], pair.target)
        source = _source_negations(segment, pair)
        if not (alike[position] or (source and source.count == other.count)):
            continue
        if not (own.outnumber(other) or other.outnumber(own)):
            continue
        witnesses = [_negations(text, pair.target) for text in segment.references]
        witnesses += [source] if source else []
        against = [own.distance(witness) - other.distance(witness) for witness in witnesses]
        if sum(against) > 0 if alike[position] else min(against) >= 1:
            yield _flaw(position, own, other, source)


def _flaw(position: int, own: _Negations, right: _Negations, source: _Negations | None) -> Flaw:
    if own.count > right.count:
        span = _odd_one(own, right)
        return Flaw(position, "added", got=own.text[slice(*span)], span=span)
    source_span = source.explicit[0] if source and source.count == 1 else None
    return Flaw(position, "lost", got=right.text[slice(*_odd_one(right, own))], source_span=source_span)


def _odd_one(more: _Negations, fewer: _Negations) -> Span:
    """The first negation that the other text does not have in the same words."""
    for start, end in more.explicit[:MOST_COMPARED]:
        if more.text[max(start - CONTEXT, 0) : end + CONTEXT] not in fewer.text:
            return start, end
    return more.explicit[0]


def _source_negations(segment: Segment, pair: Pair) -> _Negations | None:
    return _negations(segment.source, pair.source) if segment.source and pair.source in _WORDS else None


def _reference_counts(corpus: Corpus) -> np.ndarray:
    return of_references(corpus, _rough_counts)


def _rough_counts(texts: Texts) -> np.ndarray:
    """Negations, idioms and all. They are quick to count, and settle most lines."""
    lines = texts.lines if texts.language == "ja" else list(map(_readable, texts.lines))
    return count_matches(_patterns(texts.language).rough, lines)


def _without_particles(text: str) -> str:
    return _PARTICLE.sub(r"\1__", text) if " no " in text or " No " in text else text


def _readable(text: str) -> str:
    """In lower case, and with `can&#39;t` as "can't". Every word keeps its place."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: unescape(entity[0]).ljust(len(entity[0])), text)
    return lowered(text)


class _Patterns(NamedTuple):
    rough: re.Pattern[str]
    marked: re.Pattern[str]
    """Idioms, and explicit negations, which end in an empty group."""
    implicit: re.Pattern[str]


@cache
def _patterns(language: str) -> _Patterns:
    words = _WORDS[language]
    marked = "|".join([*words["idioms"], *(f"{pattern}()" for pattern in words["explicit"])])
    whole, ending = ("{}", "{}") if language == "ja" else (r"\b(?=\w)(?:{})\b", r"(?:{})\b")
    patterns = ending.format(words["rough"]), whole.format(marked), whole.format("|".join(words["implicit"]))
    return _Patterns(*map(lazy_pattern, patterns))
