"""Finding questions that wording, not understanding, may decide (Tomita et al. 1993, section 5)."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from typing import Literal, NamedTuple

import msgspec
import regex

from mteval.corpus.languages import UNSPACED, language_name
from mteval.io.records import Frame, records_frame
from mteval.reasons import Note
from mteval.toefl.study import Passage, Question, Study, Texts

_FEWEST_FOR_COMMON = 6  # In a study of fewer passages, even a key term can be in most of them.

_LETTER = r"[\p{L}\p{M}]"
_UNSPACED_SCRIPT = r"[\p{Han}〆\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Khmer}\p{Lao}\p{Myanmar}\p{Tibetan}]"
_UNSPACED_PAIR = regex.compile(rf"(?:(?={_UNSPACED_SCRIPT}){_LETTER}){{2}}")
_SPACED_WORD = regex.compile(rf"(?:(?!{_UNSPACED_SCRIPT}){_LETTER}){{2,}}")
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
    """A content word. `start` and `end` locate it in the text's NFKC form."""

    stem: str
    start: int
    end: int


class WordingFinding(msgspec.Struct, frozen=True):
    """Words that may hinder or help the readers of one system on one question."""

    system: str
    passage: str
    question: str
    words: tuple[str, ...]
    decisive: bool
    """Whether one of them is in the question itself or its right option, and not only in wrong options."""


class Audit(msgspec.Struct, frozen=True):
    """The findings on one study. Those of a restricted study have no `words`."""

    study: str
    design: str | None
    """The fingerprint of the frozen design that was read; None for fresh translations."""
    key_terms: list[WordingFinding]
    leaks: list[WordingFinding]
    notes: list[Note]

    def frame(self, table: Literal["key_terms", "leaks"] = "key_terms") -> Frame:
        return records_frame(getattr(self, table), WordingFinding)


def audit_texts(
    study: Study, passages: Sequence[Passage], texts: Mapping[str, Texts], design: str | None = None
) -> Audit:
    key_terms = missing_terms(passages, texts, study.pair.target)
    leaks = leaked_words(passages, texts, study.pair.source)
    notes = [] if passages[0].control else [Note("toefl.terms-unchecked")]
    if study.settings.withhold_text:
        key_terms, leaks = ([msgspec.structs.replace(f, words=()) for f in own] for own in (key_terms, leaks))
        notes.append(Note("toefl.words-withheld", study.name))
    return Audit(study.name, design, key_terms, leaks, notes)


def missing_terms(
    passages: Sequence[Passage], texts: Mapping[str, Texts], language: str
) -> list[WordingFinding]:
    """Terms of a question or its options that the control passage has and a system's passage lacks."""
    counts = Counter(
        stem for p in passages for stem in {t.stem for t in terms(" ".join(p.control), language)}
    )
    common = {stem for stem, count in counts.items() if count > len(passages) / 2 >= _FEWEST_FOR_COMMON / 2}

    def missing_from(passage: Passage, text: str) -> Callable[[str], bool]:
        in_control, in_text = contains(" ".join(passage.control), language), contains(text, language)
        return lambda stem: stem not in common and in_control(stem) and not in_text(stem)

    return _findings(passages, texts, language, missing_from)


def leaked_words(
    passages: Sequence[Passage], texts: Mapping[str, Texts], source_language: str
) -> list[WordingFinding]:
    """Source words that survive into both a system's passage and a question or its options.

    A word that the control keeps too, such as a name or DVD, is no leak: it is the readers' own word.
    """

    def leaked_into(passage: Passage, text: str) -> Callable[[str], bool]:
        in_source, in_control, in_text = (
            contains(each, source_language)
            for each in (" ".join(passage.paragraphs), " ".join(passage.control), text)
        )
        return lambda stem: in_source(stem) and in_text(stem) and not in_control(stem)

    return _findings(passages, texts, source_language, leaked_into)


def _findings(
    passages: Sequence[Passage],
    texts: Mapping[str, Texts],
    language: str,
    test_for: Callable[[Passage, str], Callable[[str], bool]],
) -> list[WordingFinding]:
    """The questions with a term at fault. `test_for` takes a passage and its text, and gives the test."""
    findings = []
    for system, own in texts.items():
        for passage in passages:
            at_fault = test_for(passage, " ".join(own[passage.id]))
            findings += [
                f for q in passage.questions if (f := _finding(system, passage, q, language, at_fault)).words
            ]
    return findings


def _finding(
    system: str, passage: Passage, question: Question, language: str, at_fault: Callable[[str], bool]
) -> WordingFinding:
    found = [
        list(_phrases(part, [term for term in terms(part, language) if at_fault(term.stem)], language))
        for part in (question.text, *question.options)
    ]
    words = tuple(dict.fromkeys(phrase for phrases in found for phrase in phrases))
    return WordingFinding(system, passage.id, question.id, words, bool(found[0] or found[1 + question.key]))


def _phrases(text: str, chosen: Sequence[Term], language: str) -> Iterator[str]:
    """The chosen terms as written, with neighbours joined: a compound is one term to its reader."""
    text, spans = plain(text), list[tuple[int, int]]()
    for _, start, end in chosen:
        if spans and text[spans[-1][1] : start] in ("", "・" if language in UNSPACED else " "):
            start = spans.pop()[0]
        spans.append((start, end))
    return (text[start:end] for start, end in spans)


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def terms(text: str, language: str) -> list[Term]:
    """Nouns for Japanese, pairs of characters for other unspaced languages, and else stemmed words."""
    text = plain(text)
    if language == "ja":
        return list(_nouns(text))
    if language in UNSPACED:
        return [Term(pair[0], *pair.span()) for pair in _UNSPACED_PAIR.finditer(text, overlapped=True)]
    stem, skipped = _stemmer(language), _ENGLISH_STOP_WORDS if language == "en" else ()
    words = (word for word in _SPACED_WORD.finditer(text) if word[0].lower() not in skipped)
    return [Term(stem(word[0].lower()), *word.span()) for word in words]


def contains(text: str, language: str) -> Callable[[str], bool]:
    """A test of whether `text` holds a given stem of `language`."""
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
        is_word = word.isalpha() and (len(word) > 1 or regex.match(r"\p{Ideographic}", word))
        if is_word and morpheme.part_of_speech == "名詞" and morpheme.detail not in _EMPTY_NOUNS:
            # コンピューター and コンピュータ are one word. A suffix is shown, as in 入植地, but not compared.
            stem = word.lower().removesuffix("ー") if len(word) > 3 else word.lower()
            suffixed = following and (following.part_of_speech, following.detail) == ("名詞", "接尾")
            yield Term(stem, start, end + (len(following.surface) if suffixed else 0))


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    import snowballstemmer

    name = language_name(language).lower()
    return cache(snowballstemmer.stemmer(name).stemWord) if name in snowballstemmer.algorithms() else str
