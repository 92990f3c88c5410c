"""Finding a glossary's terms in a source, narrowly: for the check of that name, and for prompts."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, Implementation

from mteval.corpus.languages import UNSPACED
from mteval.corpus.termbase import Entry
from mteval.corpus.verbatim import blanked
from mteval.grouping import grouped

_LETTERS = re.compile(r"[a-z0-9]{2}")
_WORD_SIGN = re.compile(r"[^\W\u3000-\u9fff]{2}")
_OKURIGANA = re.compile(r"[一-鿿]{2}[ぁ-ゖ]")
_LONG_COMPOUND = re.compile(r"[一-鿿]{3,}")
_CONTEXT = 12
"""The characters on each side of a Japanese term that decide whether it is a word there."""

Span = tuple[int, int]
Candidate = tuple[Sequence[Entry], int, int]
"""A term's entries, and its start and end in the folded source."""


class TermFinder:
    """Finds all its terms in one pass over a source (Aho and Corasick 1975), however many they are."""

    def __init__(self, entries: Sequence[Entry], language: str, words: Callable[[str], list[str]]) -> None:
        """`words` cuts a Japanese text into its words."""
        self._language, self._words = language, words
        by_term = grouped((" ".join(folded(entry.source).split()), entry) for entry in entries)
        by_term.pop("", None)
        if language not in UNSPACED:
            for term, alike in list(by_term.items()):
                if len(term) > 2 and not _is_name(alike[0]):
                    by_term.setdefault(_plural(term), alike)
        self._entries = list(by_term.values())
        self._automaton = AhoCorasick(list(by_term), implementation=Implementation.NoncontiguousNFA)

    def occurring(self, source: str) -> list[Sequence[Entry]]:
        """The entries of each term in `source`, once, in the order of the text."""
        found = (each[0] for each in self.candidates(source) if self.confirmed(source, each))
        return list({entries[0]: entries for entries in found}.values())

    def confirmed(self, source: str, candidate: Candidate) -> Span | None:
        """Where `candidate` stands in `source`, if it is the term there. Slower than finding it."""
        entries, start, end = candidate
        span = _unfolded(source, start, end)
        return span if self._is_meant(entries, source, span) else None

    def candidates(self, source: str) -> list[Candidate]:
        """Whatever is spelt like a term, but for those inside a longer one."""
        text, reached, terms = folded(blanked(source)), 0, list[Candidate]()
        matches = self._automaton.find_matches_as_indexes(text, overlapping=True)
        for term, start, end in sorted(matches, key=lambda match: (match[1], -match[2])):
            if start >= reached and not (self._splits_word(text, start) or self._splits_word(text, end)):
                terms.append((self._entries[term], start, end))
                reached = end
        return terms

    def _splits_word(self, text: str, at: int) -> bool:
        if self._language not in UNSPACED:
            return at > 0 and _WORD_SIGN.match(text, at - 1) is not None
        return at > 0 and _LETTERS.match(text, at - 1) is not None

    def _is_meant(self, entries: Sequence[Entry], source: str, span: Span) -> bool:
        """Whether these characters are the term, and not "it" for "IT", or the 京都 of 東京都."""
        start, end = span
        written = unicodedata.normalize("NFKC", source[start:end])
        if written.islower() and all(_is_name(entry) and not entry.source.islower() for entry in entries):
            return False
        if written.istitle() and all(entry.source.isupper() and len(written) > 1 for entry in entries):
            return False
        if self._language != "ja" or written.isascii():
            return True
        before, after = source[max(start - _CONTEXT, 0) : start], source[end : end + _CONTEXT]
        cuts = {0, *accumulate(map(len, self._words(before + source[start:end] + after)))}
        first = len("".join(before.split()))
        # 手続 is also written 手続き.
        ends = first + len("".join(source[start:end].split())) in cuts or _OKURIGANA.match(source, end - 2)
        # So many kanji do not meet by chance: 小学校長 holds 小学校, though it is cut 小|学校長.
        either = _LONG_COMPOUND.fullmatch(written)
        return bool((first in cuts or ends) if either else (first in cuts and ends))


def _is_name(entry: Entry) -> bool:
    """An abbreviation, or a term that is not translated. Its capitals tell it from an ordinary word."""
    return entry.source.isupper() or entry.targets == (entry.source,)


def _plural(term: str) -> str:
    if term.endswith("y") and term[-2] not in "aeiou":
        return f"{term[:-1]}ies"
    return f"{term}es" if term.endswith(("s", "x", "ch", "sh")) else f"{term}s"


def folded(text: str) -> str:
    """At one width and case, with spaces for hyphens."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return text.replace("-", " ").replace("‐", " ").replace("’", "'")


def _unfolded(text: str, start: int, end: int) -> Span:
    """The characters of `text` that became these of its folded form."""
    if not (lengths := _folded_lengths(text)):
        return start, end
    return bisect_left(lengths, start + 1) - 1, bisect_left(lengths, end + 1) - 1


@lru_cache(maxsize=1)
def _folded_lengths(text: str) -> list[int]:
    """How long each beginning of `text` is once folded; or nothing, where every character stays one."""
    if len(folded(text)) == len(text) and "ﾞ" not in text and "ﾟ" not in text:
        return []
    # A half-width voicing mark joins the kana before it.
    return [0, *accumulate(0 if sign in "ﾞﾟ" else len(folded(sign)) for sign in text)]


def accepted_targets(entries: Sequence[Entry]) -> list[str]:
    return list(dict.fromkeys(target for entry in entries for target in entry.targets))
