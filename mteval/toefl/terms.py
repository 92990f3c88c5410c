"""The content words of a text, in a form under which their inflections meet."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby, zip_longest
from typing import NamedTuple

from mteval.corpus.languages import UNSPACED, language_name

UNSPACED_SCRIPTS = {
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "IDEOGRAPHIC",
    "THAI",
    "KHMER",
    "LAO",
    "MYANMAR",
    "TIBETAN",
}
# MeCab's kinds of noun that carry no subject: dependent nouns, pronouns, numbers, suffixes and adverbials.
_EMPTY_NOUNS = {"非自立", "代名詞", "数", "接尾", "副詞可能", "特殊"}
_FUNCTION_WORDS = """
about above according after again against all also although am among an and another any are as at be because
been before being below between both but by can could did do does doing done during each either else even
ever every few following for from had has have having he her here hers him his how however if in into is it
its just may me might more most much must many my neither no nor not now of off on once one only onto or
other others our out over own passage same shall she should since so some still such than that the their
them then there these they this those though through to too under until up upon us very was we were what
when where whether which while who whom whose why will with within without would yet you your
"""
_ENGLISH_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


class Term(NamedTuple):
    """`start` and `end` locate the word in `plain(text)`."""

    stem: str
    start: int
    end: int


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


@cache
def script(character: str) -> str:
    return re.split(r"[ -]", unicodedata.name(character, ""))[0]


def terms(text: str, language: str) -> list[Term]:
    """Nouns for Japanese, pairs of characters for other unspaced languages, and else stemmed words."""
    text = plain(text)
    if language == "ja":
        return list(_nouns(text))
    if language in UNSPACED:
        return [
            Term(text[n : n + 2], n, n + 2) for start, end in _runs(text, True) for n in range(start, end - 1)
        ]
    stem = _stemmer(language)
    words = ((text[start:end].lower(), start, end) for start, end in _runs(text, False) if end - start > 1)
    skipped = _ENGLISH_STOP_WORDS if language == "en" else ()
    return [Term(stem(word), start, end) for word, start, end in words if word not in skipped]


def contains(text: str, language: str) -> Callable[[str], bool]:
    """Whether `text` holds the stem of a term of `language`."""
    stems, whole = {term.stem for term in terms(text, language)}, plain(text).lower()
    # MeCab may cut the same word differently beside other neighbours, so a longer one counts wherever it is.
    return lambda stem: stem in stems or (language in UNSPACED and len(stem) > 1 and stem in whole)


def _nouns(text: str) -> Iterator[Term]:
    from mteval.engines.mecab import analyse

    morphemes, end = analyse(text), 0
    for morpheme, following in zip_longest(morphemes, morphemes[1:]):
        word = morpheme.surface
        start = text.find(word, end)
        end = start + len(word)
        # MeCab takes punctuation that it does not know for a noun.
        is_word = word.isalpha() and (len(word) > 1 or script(word) == "CJK")
        if is_word and morpheme.part_of_speech == "名詞" and morpheme.detail not in _EMPTY_NOUNS:
            # コンピューター and コンピュータ are one word. A suffix is shown, as in 入植地, but not compared.
            stem = word.lower().removesuffix("ー") if len(word) > 3 else word.lower()
            suffixed = following and (following.part_of_speech, following.detail) == ("名詞", "接尾")
            yield Term(stem, start, end + (len(following.surface) if suffixed else 0))


def _runs(text: str, unspaced: bool) -> Iterator[tuple[int, int]]:
    """Spans of letters, of the scripts written without spaces or of all the others."""

    def wanted(character: str) -> bool:
        is_letter = unicodedata.category(character)[0] in "LM"
        return is_letter and (script(character) in UNSPACED_SCRIPTS) == unspaced

    end = 0
    for is_wanted, run in groupby(text, wanted):
        start, end = end, end + len(list(run))
        if is_wanted:
            yield start, end


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    import snowballstemmer

    name = language_name(language).lower()
    return cache(snowballstemmer.stemmer(name).stemWord) if name in snowballstemmer.algorithms() else str
