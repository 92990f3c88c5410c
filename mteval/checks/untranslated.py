"""Lines that were left untranslated: copies of the source, and text in the wrong script."""

import re
from collections.abc import Callable
from functools import cache, partial

from mteval.checks.base import Flaw, Lines
from mteval.corpus.corpus import Segment

_LATIN = "Latin"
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
_NOT_LETTERS = re.compile(r"[\W\d_]+")
# Addresses, handles and markup rightly stay as they are in any language.
_VERBATIM = re.compile(r"https?://[!-~]+|[@#][A-Za-z0-9_.]+|<[^<>]{1,200}>")


def untranslated_lines(lines: Lines) -> list[Flaw]:
    """The positions of the lines that copy their source or are not in the target's script.

    A line is excused where a reference does the same, as with a name or an address.
    """
    script = next(
        (letters for codes, letters in _SCRIPTS.items() if lines.pair.target in codes.split()), _LATIN
    )
    return [
        Flaw(row)
        for row, (line, segment) in enumerate(zip(lines.hypotheses, lines.segments, strict=True))
        if (segment.source and _copies_source(line, segment))
        or (not (script is _LATIN and line.isascii()) and _in_wrong_script(line, segment, script))
    ]


def _copies_source(line: str, segment: Segment) -> bool:
    if not 0.8 * len(segment.source) <= len(line) <= 1.25 * len(segment.source):
        return False
    letters = _letters(line)
    if letters != _letters(segment.source) or not _letters(_VERBATIM.sub("", line)):
        return False
    return all(letters != _letters(reference) for reference in segment.references)


def _in_wrong_script(line: str, segment: Segment, script: str) -> bool:
    # Latin names are at home in every script, so there the whole line must be foreign.
    threshold, least = (0.4, 6) if script is _LATIN else (0.9, 3)
    if script is _LATIN and len(line.encode(errors="replace")) - len(line) < least // 2:
        return False
    foreign, share = _foreign(line, script)
    if share < threshold or foreign < least:
        return False
    return all(_foreign(reference, script)[1] < share - threshold / 2 for reference in segment.references)


def _foreign(text: str, script: str) -> tuple[int, float]:
    """The UTF-8 bytes of the letters of other scripts, and their share of all letters."""
    letters = _NOT_LETTERS.sub("", _VERBATIM.sub("", text))
    foreign = len(_remover_of(script)(letters).encode())
    return foreign, foreign / max(len(letters.encode()), 1)


@cache
def _remover_of(scripts: str) -> Callable[[str], str]:
    import regex

    letters = "".join(rf"\p{{Script_Extensions={script}}}" for script in scripts.split())
    return partial(regex.compile(f"[{letters}]+").sub, "")


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()
