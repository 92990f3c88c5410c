"""Terms of a glossary that a translation does not use.

A source term is looked for narrowly and its targets broadly, since a false finding blocks a release.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from mteval.checks.base import Flaw, Lines
from mteval.checks.copies import MOST_FLAWS
from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import UNSPACED, Pair
from mteval.corpus.termbase import Entry
from mteval.corpus.terms import Candidate, TermFinder, accepted_targets, folded
from mteval.engines.mecab import surfaces

_JOINERS = re.compile(r"[\s・·]+")
_WORDS = re.compile(r"[^\W_]+|[+#]")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_CONJUGATED = re.compile(
    r"(.*[一-鿿].*?)(?:(する|します|な|だ)|[うくぐすつぬぶむるい])|(.{2,})(?:する|します)"
)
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


class Glossary:
    def __init__(self, entries: Sequence[Entry], pair: Pair, *, preferred: bool) -> None:
        self._pair, self._preferred = pair, preferred
        self._finder = TermFinder(entries, pair.source, surfaces)

    def find(self, lines: Lines) -> Iterator[Flaw]:
        occurrences, empty = lines.once(self._occurrences), lines.having("empty")
        for position, row in enumerate(lines.rows):
            if occurrences[row] and lines.segments[position].id not in empty:
                yield from islice(self._flaws(lines, position, occurrences[row]), MOST_FLAWS)

    def _occurrences(self, corpus: Corpus) -> list[list[Candidate]]:
        return [self._finder.candidates(segment.source) for segment in corpus.segments]

    def _flaws(self, lines: Lines, position: int, terms: Sequence[Candidate]) -> Iterator[Flaw]:
        segment, language, settled = lines.segments[position], self._pair.target, set()
        texts = [lines.hypotheses[position], *segment.references]
        for candidate in terms:
            entries = candidate[0]
            if entries[0] in settled:
                continue
            targets = accepted_targets(entries)
            used = (any(_uses(text, target, language) for target in targets) for text in texts)
            # The translation has the term, or else a reference does without it too.
            if next(used) or not all(used):
                settled.add(entries[0])
            elif span := self._finder.confirmed(segment.source, candidate):
                settled.add(entries[0])
                strict = not (self._preferred or all(entry.preferred for entry in entries))
                if targets == [entries[0].source]:
                    yield Flaw(position, "translated", targets[0], source_span=span, strict=strict)
                else:
                    expected = f"{entries[0].source} → {' | '.join(targets)}"
                    yield Flaw(position, "unused", expected, source_span=span, strict=strict)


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
    return _JOINERS.sub("", folded(text))


@lru_cache(maxsize=4096)
def _unaccented(text: str) -> str:
    return folded(text) if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", folded(text)))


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
