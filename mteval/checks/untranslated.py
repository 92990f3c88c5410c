"""Lines that were left untranslated: copies of the source, and text in the wrong script."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import regex

from mteval.checks.base import Flaw, Lines, referenced, source_texts
from mteval.checks.texts import Texts, characters
from mteval.checks.wordlists import lazy_pattern
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.verbatim import blanked

LATIN = "Latin"
_SCRIPTS = {
    "ja zh yue": "Han Hiragana Katakana",
    "ko": "Hangul",
    "be bg kk ky mk mn ru sr tg uk": "Cyrillic",
    "ar fa ps ur": "Arabic",
    "el": "Greek",
    "he yi": "Hebrew",
    "hi mr ne": "Devanagari",
    "bn": "Bengali",
    "ta": "Tamil",
    "th": "Thai",
    "lo": "Lao",
    "bo": "Tibetan",
    "my": "Myanmar",
    "km": "Khmer",
}
_NOT_LETTERS = lazy_pattern(r"[\W\d_]+")
_PLAIN_WORD = lazy_pattern(r"(?<![^\s\"“(])[^\W\d_][a-zß-ž'’]*(?=[,.!?:;\"”)]{0,3}(?:\s|$))")
_HASHTAG = lazy_pattern(r"#[A-Za-z0-9_.]+")


def untranslated_lines(lines: Lines) -> Iterator[Flaw]:
    """A line is excused where a reference does the same, as with a name or an address.

    With no reference, a name or a piece of code may rightly stay, so only running text is at fault.
    """
    for flaw in _left_as_they_were(lines, np.True_):
        line, segment = lines.hypotheses[flaw.position], lines.segments[flaw.position]
        if segment.references or _is_running_text(line, lines.pair.source):
            yield flaw


def untranslated_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """With no reference, a name or a label is at fault too if the other side has translated it."""
    script = script_of(lines.pair.target)
    for flaw in _left_as_they_were(lines, ~lines.expected(referenced)):
        if _is_translated(others.hypotheses[flaw.position], lines.segments[flaw.position], script):
            yield flaw


def _left_as_they_were(lines: Lines, chosen: np.ndarray | np.bool_) -> Iterator[Flaw]:
    """The `chosen` lines that copy their source, or are in the wrong script."""
    script, excused = script_of(lines.pair.target), lines.having("language", "garbled", "leaked")
    size, source_size = lines.measured(characters), lines.expected(_source_sizes)
    as_long = (0.8 * source_size <= size) & (size <= 1.25 * source_size)
    foreign = lines.measured(_may_be_foreign)
    for position, line, segment in lines.where(chosen & (as_long | foreign), lines.having("untranslated")):
        if _copies_source(line, segment):
            yield Flaw(position, "copy", span=(0, len(line)))
        elif foreign[position] and segment.id not in excused and in_wrong_script(line, segment, script):
            yield Flaw(position, "script", span=(0, len(line)))


def _source_sizes(corpus: Corpus) -> np.ndarray:
    return source_texts(corpus).characters


def _may_be_foreign(texts: Texts) -> np.ndarray:
    """A screen for `in_wrong_script`."""
    script, letters = script_of(texts.language), _NOT_LETTERS.sub("", texts.alphabet)
    foreign = texts.count(_remover_of(script)(letters))
    if script is LATIN:
        return foreign > 0
    return np.asarray(texts.count(letters) - foreign <= 0.1 * texts.characters)


def _is_translated(line: str, segment: Segment, script: str) -> bool:
    return (
        bool(_letters(line))
        and not _copies_source(line, segment)
        and not in_wrong_script(line, segment, script)
    )


def _is_running_text(line: str, source_language: str) -> bool:
    text = prose(line)
    if any(map(str.isalpha, _remover_of(LATIN + " Common")(text))):
        return script_of(source_language) is not LATIN or len(_letters(text)) > 3
    plain = _PLAIN_WORD.findall(text)
    if len(" ".join(plain)) < 0.5 * len(" ".join(text.split())):
        return False
    lower = sum(map(str.islower, plain))
    return len(plain) >= 6 or lower >= 2 or (lower == 1 and len(plain) >= 2 and plain[0].istitle())


@cache
def script_of(language: str) -> str:
    """Unicode's names of the scripts in which it is written."""
    return next((scripts for codes, scripts in _SCRIPTS.items() if language in codes.split()), LATIN)


def letters_of(scripts: str) -> str:
    """The inside of a character class of `regex`."""
    return "".join(rf"\p{{Script_Extensions={script}}}" for script in scripts.split())


def prose(text: str) -> str:
    """With spaces in place of what rightly stays as it is in any language."""
    return _HASHTAG.sub(lambda tag: " " * len(tag[0]), blanked(text))


def _copies_source(line: str, segment: Segment) -> bool:
    if not 0.8 * len(segment.source) <= len(line) <= 1.25 * len(segment.source):
        return False
    letters = _letters(line)
    if letters != _letters(segment.source) or not _letters(prose(line)):
        return False
    return all(letters != _letters(reference) for reference in segment.references)


def in_wrong_script(line: str, segment: Segment, script: str) -> bool:
    if script is LATIN and line.isascii():
        return False
    # Latin names are at home in every script, so there the whole line must be foreign.
    threshold, least = (0.4, 6) if script is LATIN else (0.9, 3)
    if script is LATIN and len(line.encode(errors="replace")) - len(line) < least // 2:
        return False
    foreign, share = _foreign(line, script)
    if share < threshold or foreign < least:
        return False
    return all(_foreign(reference, script)[1] < share - threshold / 2 for reference in segment.references)


def _foreign(text: str, script: str) -> tuple[int, float]:
    """The UTF-8 bytes of the letters of other scripts, and their share of all letters."""
    letters = _NOT_LETTERS.sub("", prose(text))
    foreign = len(_remover_of(script)(letters).encode())
    return foreign, foreign / max(len(letters.encode()), 1)


@cache
def _remover_of(scripts: str) -> Callable[[str], str]:
    return partial(regex.compile(f"[{letters_of(scripts)}]+").sub, "")


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()
