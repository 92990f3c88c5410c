"""Terms of a glossary that a translation does not use.

A source term is looked for narrowly and its targets broadly, since a false finding blocks a release.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, islice
from typing import Any

from ahocorasick_rs import AhoCorasick, Implementation

from mteval.checks.base import Flaw, Lines, Span
from mteval.checks.copies import MOST_FLAWS
from mteval.checks.termbase import Entry
from mteval.checks.verbatim import blanked
from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import UNSPACED, Pair

_JOINERS = re.compile(r"[\s・·]+")
_WORDS = re.compile(r"[^\W_]+|[+#]")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_LETTERS = re.compile(r"[a-z0-9]{2}")
_WORD_SIGN = re.compile(r"[^\W\u3000-\u9fff]{2}")
_CONJUGATED = re.compile(
    r"(.*[一-鿿].*?)(?:(する|します|な|だ)|[うくぐすつぬぶむるい])|(.{2,})(?:する|します)"
)
_OKURIGANA = re.compile(r"[一-鿿]{2}[ぁ-ゖ]")
_LONG_COMPOUND = re.compile(r"[一-鿿]{3,}")
_IRREGULAR = dict(
    pair.split(":")
    for pair in """children:child people:person men:man women:woman mice:mouse feet:foot teeth:tooth
    indices:index matrices:matrix criteria:criterion analyses:analysis media:medium leaves:leaf lives:life
    shelves:shelf sent:send built:build made:make paid:pay bought:buy sold:sell held:hold left:leave lost:lose
    found:find kept:keep ran:run took:take taken:take gave:give given:give wrote:write written:write
    chose:choose chosen:choose hid:hide hidden:hide shown:show froze:freeze frozen:freeze""".split()
)
_ENDING, _SHORTEST_ROOT = 2, 3
"""In a language with no rule of its own, a word may change this many last letters, but keeps this many."""
_CONTEXT = 12
"""The characters on each side of a Japanese term that decide whether it is a word there."""


class Glossary:
    """Finds all its terms in one pass over a source (Aho and Corasick 1975), however many they are."""

    def __init__(self, entries: Sequence[Entry], pair: Pair, *, preferred: bool) -> None:
        self._pair, self._preferred = pair, preferred
        by_term: dict[str, list[Entry]] = {}
        for entry in entries:
            by_term.setdefault(" ".join(_folded(entry.source).split()), []).append(entry)
        by_term.pop("", None)
        if pair.source not in UNSPACED:
            for term, alike in list(by_term.items()):
                if len(term) > 2 and not _is_name(alike[0]):
                    by_term.setdefault(_plural(term), alike)
        self._entries = list(by_term.values())
        self._automaton = AhoCorasick(list(by_term), implementation=Implementation.NoncontiguousNFA)

    def find(self, lines: Lines) -> Iterator[Flaw]:
        occurrences, empty = lines.once(self._occurrences), lines.having("empty")
        for position, row in enumerate(lines.rows):
            if occurrences[row] and lines.segments[position].id not in empty:
                yield from islice(self._flaws(lines, position, occurrences[row]), MOST_FLAWS)

    def _occurrences(self, corpus: Corpus) -> list[list[tuple[int, int, int]]]:
        return [self._terms_in(segment.source) for segment in corpus.segments]

    def _terms_in(self, source: str) -> list[tuple[int, int, int]]:
        """Each term's number, start and end in the folded source, but for those inside a longer term."""
        text, reached, terms = _folded(blanked(source)), 0, []
        matches = self._automaton.find_matches_as_indexes(text, overlapping=True)
        for term, start, end in sorted(matches, key=lambda match: (match[1], -match[2])):
            if start >= reached and not (self._splits_word(text, start) or self._splits_word(text, end)):
                terms.append((term, start, end))
                reached = end
        return terms

    def _splits_word(self, text: str, at: int) -> bool:
        if self._pair.source not in UNSPACED:
            return at > 0 and _WORD_SIGN.match(text, at - 1) is not None
        return at > 0 and _LETTERS.match(text, at - 1) is not None

    def _flaws(self, lines: Lines, position: int, terms: Sequence[tuple[int, int, int]]) -> Iterator[Flaw]:
        segment, language, settled = lines.segments[position], self._pair.target, set()
        texts = [lines.hypotheses[position], *segment.references]
        for term, start, end in terms:
            entries = self._entries[term]
            if entries[0] in settled:
                continue
            targets = list(dict.fromkeys(target for entry in entries for target in entry.targets))
            used = (any(_uses(text, target, language) for target in targets) for text in texts)
            # The translation has the term, or else a reference does without it too.
            if next(used) or not all(used):
                settled.add(entries[0])
            elif self._is_meant(entries, segment.source, span := _unfolded(segment.source, start, end)):
                settled.add(entries[0])
                strict = not (self._preferred or all(entry.preferred for entry in entries))
                if targets == [entries[0].source]:
                    yield Flaw(position, "translated", targets[0], source_span=span, strict=strict)
                else:
                    expected = f"{entries[0].source} → {' | '.join(targets)}"
                    yield Flaw(position, "unused", expected, source_span=span, strict=strict)

    def _is_meant(self, entries: Sequence[Entry], source: str, span: Span) -> bool:
        """Whether these characters are the term, and not "it" for "IT", or the 京都 of 東京都."""
        start, end = span
        written = unicodedata.normalize("NFKC", source[start:end])
        if written.islower() and all(_is_name(entry) and not entry.source.islower() for entry in entries):
            return False
        if written.istitle() and all(entry.source.isupper() and len(written) > 1 for entry in entries):
            return False
        if self._pair.source != "ja" or written.isascii():
            return True
        from mteval.engines.mecab import surfaces

        before, after = source[max(start - _CONTEXT, 0) : start], source[end : end + _CONTEXT]
        cuts = {0, *accumulate(map(len, surfaces(before + source[start:end] + after)))}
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


def _folded(text: str) -> str:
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
    if len(_folded(text)) == len(text) and "ﾞ" not in text and "ﾟ" not in text:
        return []
    # A half-width voicing mark joins the kana before it.
    return [0, *accumulate(0 if sign in "ﾞﾟ" else len(_folded(sign)) for sign in text)]


def _uses(text: str, target: str, language: str) -> bool:
    """Whether `text` has `target`, in any case, width and inflection."""
    if language == "en":
        return f" {_words(target)} " in f" {_words(text)} " or f" {_stems(target)} " in f" {_stems(text)} "
    if language in UNSPACED or language == "ko":
        return _unspaced_forms(target).search(_squeezed(text)) is not None
    return _inflected_forms(target).search(_unaccented(text)) is not None


@lru_cache(maxsize=4096)
def _words(text: str) -> str:
    return " ".join(_WORDS.findall(_unaccented(text).replace("&", " and ").replace("'s", "")))


@lru_cache(maxsize=4096)
def _stems(text: str) -> str:
    return " ".join(map(_stem, _words(text).split()))


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    return str(_stemmer().stemWord(_IRREGULAR.get(word, word)))


@cache
def _stemmer() -> Any:
    import snowballstemmer

    return snowballstemmer.stemmer("english")


@lru_cache(maxsize=4096)
def _squeezed(text: str) -> str:
    return _JOINERS.sub("", _folded(text))


@lru_cache(maxsize=4096)
def _unaccented(text: str) -> str:
    return _folded(text) if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", _folded(text)))


@cache
def _unspaced_forms(target: str) -> re.Pattern[str]:
    """保存する is also 保存, 開く is also 開いて, and 저장하다 is also 저장."""
    term = _squeezed(target).removesuffix("하다") or target
    if verb := _CONJUGATED.fullmatch(term):
        return re.compile(re.escape(verb[1] or verb[3]) + ("" if verb[2] or verb[3] else "[ぁ-ゖ]"))
    return re.compile(re.escape(term))


@cache
def _inflected_forms(target: str) -> re.Pattern[str]:
    """Each word by its root, which may also stand inside a compound."""
    roots = (word[: max(len(word) - _ENDING, _SHORTEST_ROOT)] for word in _unaccented(target).split())
    return re.compile(r"\S{0,8}\s*".join(map(re.escape, roots)))
