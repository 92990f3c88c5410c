"""Lines in another language than the target, and words of one left in a line."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
import pycld2
import regex

from mteval.checks.base import REMEMBERED, Flaw, Lines, Span, referenced
from mteval.checks.texts import Texts, count_matches
from mteval.checks.untranslated import LATIN, in_wrong_script, letters_of, prose, script_of
from mteval.checks.wordlists import any_of, lazy_pattern, load_words
from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair, language_code, language_name

_WORDS = load_words("language")
_GROUP = {code: group for group in _WORDS["groups"] for code in group.split()}
_ENGLISH_GRAMMAR = frozenset(f"{_WORDS['en']['common']} {_WORDS['en']['grammar']}".split())
_SURELY_ENGLISH = lazy_pattern(f" {any_of(_WORDS['en']['common'].split())} ")
_LEAST_SCORE = 450
_NOT_WORDS = regex.compile(r"[^\p{L}\p{M}'’-]+")
_QUOTED = lazy_pattern(
    r"""[(（\[【「『"“‘`«《][^()（）\[\]【】「」『』"“”`«»《》]{1,24}[)）\]】」』"”’`»》]"""
)
_KANA, _HAN = lazy_pattern("[ぁ-ゖァ-ヺ]"), regex.compile("[一-鿿]")
_LOWER_WORD = r"[a-z](?<![!-~].)[a-z]{1,30}(?![!-+\-/-~]|\.\w)"
_LOWER_LETTERS = lazy_pattern("[a-z](?<![A-Za-z].)[a-z]")
_LEFT_IN_JAPANESE = lazy_pattern(rf"{_LOWER_WORD}(?:,? [A-Za-z']{{1,30}}(?![!-+\-/-~]))*")
_ENGLISH_ENDING = lazy_pattern(f"[a-z]{{3}}{any_of(_WORDS['en']['endings'].split())}s?$")


def language_lines(lines: Lines) -> Iterator[Flaw]:
    pair, script, foreign = lines.pair, script_of(lines.pair.target), lines.measured(_has_foreign_letters)
    in_own_script = _not_japanese if pair.target == "ja" else _other_language
    chosen = foreign | lines.measured(_doubtful)
    for position, line, segment in lines.where(chosen, lines.having("leaked", "garbled")):
        flaw = _other_script(position, line, segment, pair) if foreign[position] else None
        flaw = flaw or in_own_script(position, line, segment, pair)
        if flaw and (segment.source or not in_wrong_script(line, segment, script)):
            yield flaw


def language_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """With no reference, the other side's Japanese shows that an English word is no name."""
    if lines.pair.target != "ja":
        return
    excused = lines.having("language", "untranslated", "leaked", "garbled")
    for position, line, _ in lines.where(~lines.expected(referenced) & lines.measured(_doubtful), excused):
        other = others.hypotheses[position]
        if _KANA.search(line) and _KANA.search(other) and (span := _left_over(line, [other])):
            yield _word(position, line, span)


def _has_foreign_letters(texts: Texts) -> np.ndarray:
    return texts.count(_foreign_letters(script_of(texts.language)).findall(" ".join(texts.alphabet))) > 0


def _doubtful(texts: Texts) -> np.ndarray:
    """Whether each line needs a closer look, though it has no foreign script."""
    if texts.language == "ja":
        simplified = texts.count(_simplified_characters().intersection(texts.alphabet)) > 0
        no_kana = texts.count(_KANA.findall(texts.alphabet)) == 0
        return np.asarray(no_kana | simplified | (count_matches(_LOWER_LETTERS, texts.lines) > 0))
    if texts.language == "en":
        return np.array([not _SURELY_ENGLISH.search(line) for line in texts.lines], bool)
    return np.full(len(texts.lines), texts.language in _GROUP)


def _at_home(script: str) -> str:
    return letters_of(f"{script} {LATIN} Common Inherited")


@cache
def _foreign_letters(script: str) -> "regex.Pattern[str]":
    return regex.compile(
        rf"[\p{{L}}--[{_at_home(script)}]][[\p{{L}}\p{{M}}]--[{_at_home(script)}]]*", regex.V1
    )


@lru_cache(REMEMBERED)
def _identified(text: str, expected: str = "") -> tuple[str, float]:
    """The language of the text's words, and the identifier's score, which is near 1,000 for typical text."""
    hint = {"hintLanguage": expected} if expected else {}
    words = _NOT_WORDS.sub(" ", text[:1000])
    _, code, _, score = pycld2.detect(words, isPlainText=True, bestEffort=True, **hint)[2][0]
    return code.partition("-")[0], score


def _other_language(position: int, line: str, segment: Segment, pair: Pair) -> Flaw | None:
    """The line is identified as another language, and is not made of names or of its source's own words."""
    if pair.target != "ja" and pair.target not in _GROUP:
        return None
    # In a short line the identifier leans to English and confuses neighbours, so other targets get its trust.
    expected = "" if pair.target in ("en", "ja") else pair.target
    code, score = _identified(line, expected)
    if _GROUP.get(code) in (None, _GROUP.get(pair.target)) or score < _LEAST_SCORE:
        return None
    if expected and code == "en" and not _SURELY_ENGLISH.search(f" {line.lower()} "):
        return None
    known = set(_NOT_WORDS.split(" ".join((segment.source, *segment.references)).lower()))
    own = [word for word in _NOT_WORDS.split(prose(line)) if word and word.lower() not in known]
    if len(own) < (5 if expected else 3) or sum(word[0].islower() for word in own) < max(2, 0.35 * len(own)):
        return None
    if _identified(" ".join(own), expected)[0] != code:
        return None
    if any(_identified(text, expected)[0] == code for text in segment.references):
        return None
    return Flaw(position, "other", got=language_name(language_code(code)), span=(0, len(line)))


def _other_script(position: int, line: str, segment: Segment, pair: Pair) -> Flaw | None:
    """A word in a foreign script that is neither quoted nor kept by a reference."""
    script, source_script = script_of(pair.target), script_of(pair.source)
    foreign = _foreign_letters(script)
    if any(map(foreign.search, segment.references)):
        return None
    if in_wrong_script(line, segment, script):
        code = _identified(line)[0]
        if code in (pair.source, "un") or (
            foreign.search(segment.source) and _shares_letters(line, segment.source)
        ):
            return None
        return Flaw(position, "other", got=language_name(language_code(code)), span=(0, len(line)))
    quoted = {text[1:-1] for text in _QUOTED.findall(segment.source)}
    for word in foreign.finditer(_unquoted(prose(line))):
        # Emoticons and formulae borrow a letter or two from any alphabet.
        if len(set(word[0])) < (1 if _HAN.match(word[0]) else 2 if word[0] >= "\u3040" else 3):
            continue
        third = _foreign_letters(source_script).match(word[0])
        if not (word[0] in quoted or (third and word[0][:50] in segment.source)):
            return _word(position, line, word.span())
    return None


def _shares_letters(line: str, source: str) -> bool:
    letters = set(filter(str.isalpha, line))
    return len(letters.intersection(source)) >= 0.9 * len(letters)


def _not_japanese(position: int, line: str, segment: Segment, pair: Pair) -> Flaw | None:
    if not _KANA.search(line):
        if not _HAN.search(line):
            return _other_language(position, line, segment, pair)
        if _is_chinese(line, segment):
            return Flaw(position, "other", got=language_name("zh"), span=(0, len(line)))
    if span := _simplified(line, segment):
        return Flaw(position, "simplified", got=line[slice(*span)], span=span)
    if span := _left_over(line, segment.references):
        return None if in_wrong_script(line, segment, script_of("ja")) else _word(position, line, span)
    return None


def _is_chinese(line: str, segment: Segment) -> bool:
    """Of a line with no kana. A Japanese heading may have none, but has no Chinese grammar or full stop."""
    own, han = set(line).difference(*segment.references), len(_HAN.findall(line))
    if segment.source == line or han < 2:
        return False
    signs = len(own.intersection(_WORDS["zh"]["grammar"])) + 2 * len(own & _simplified_characters())
    signs += 2 * (han >= 6 and line.rstrip().endswith(("。", "？", "！")))
    return signs >= 3 or (signs == 2 and _identified(line)[0] != "ja")


@cache
def _simplified_characters() -> frozenset[str]:
    """The everyday characters of China's GB 2312 that Japanese Windows has no code for."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    everyday = b"".join(code for code in codes if code < b"\xd7\xfa").decode("gb2312")
    japanese = everyday.encode("cp932", "ignore").decode("cp932")
    return frozenset(everyday).difference(japanese, _WORDS["zh"]["also_japanese"])


def _simplified(line: str, segment: Segment) -> Span | None:
    if _simplified_characters().isdisjoint(line):
        return None
    found = _simplified_characters().difference(segment.source, *segment.references)
    return next(((at, at + 1) for at, character in enumerate(line) if character in found), None)


def _left_over(line: str, translations: Sequence[str]) -> Span | None:
    """Lower-case words in the Japanese itself: not in code, a name, a quotation or other `translations`."""
    for run in _LEFT_IN_JAPANESE.finditer(_unquoted(line)):
        found = run[0].split()
        lower = [word for word in found if word.islower()]
        if any(found[0] in text.lower() for text in translations):
            continue
        if len(lower) >= 3 and set(lower).intersection(_ENGLISH_GRAMMAR):
            return run.span()
        alone = not line[max(run.start() - 2, 0) : run.start()].strip().isascii() or run.start() == 0
        spaced = line[run.start() - 1 : run.start()] == " " or line[run.end() : run.end() + 1] == " "
        ordinary = _ENGLISH_ENDING.search(run[0]) or (translations and len(run[0]) >= 5 and not spaced)
        if alone and len(lower) == len(found) and ordinary and prose(line)[run.start()] != " ":
            return run.span()
    return None


def _unquoted(text: str) -> str:
    return _QUOTED.sub(lambda quoted: " " * len(quoted[0]), text)


def _word(position: int, line: str, span: Span) -> Flaw:
    return Flaw(position, "word", got=line[slice(*span)][:40], span=span)
