"""Lines that were left untranslated: copies of the source, and text in the wrong script."""

import re
from collections.abc import Sequence
from functools import cache

from mteval.corpus.corpus import Segment

_LATIN = "A-Za-z\u00aa-\u02ff\u1e00-\u1eff\uff21-\uff5a"
_EAST_ASIAN = "\u3005-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_SCRIPTS = {
    "ja zh yue": _EAST_ASIAN,
    "ko": "\u1100-\u11ff\u3130-\u318f\uac00-\ud7af",
    "be bg kk ky mk mn ru sr tg uk": "\u0400-\u052f",
    "ar fa ps ur": "\u0600-\u077f\ufb50-\ufefc",
    "el": "\u0370-\u03ff\u1f00-\u1fff",
    "he yi": "\u0590-\u05ff",
    "hi mr ne": "\u0900-\u097f",
    "bn": "\u0980-\u09ff",
    "ta": "\u0b80-\u0bff",
    "th": "\u0e00-\u0e7f",
    "lo": "\u0e80-\u0eff",
    "bo": "\u0f00-\u0fff",
    "my": "\u1000-\u109f",
    "km": "\u1780-\u17ff",
}
_NOT_LETTERS = re.compile(r"[\W\d_]+")
# Addresses, handles and markup rightly stay as they are in any language.
_VERBATIM = re.compile(r"https?://[!-~]+|[@#][A-Za-z0-9_.]+|<[^<>]{1,200}>")


def untranslated_lines(lines: Sequence[str], segments: Sequence[Segment], language: str) -> list[int]:
    """The positions of the lines that copy their source or are not in `language`'s script.

    A line is excused where a reference does the same, as with a name or an address.
    """
    script = next((letters for codes, letters in _SCRIPTS.items() if language in codes.split()), _LATIN)
    return [
        row
        for row, (line, segment) in enumerate(zip(lines, segments, strict=True))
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
    foreign, share = _foreign(line, script)
    if share < threshold or foreign < least:
        return False
    return all(_foreign(reference, script)[1] < share - threshold / 2 for reference in segment.references)


def _foreign(text: str, script: str) -> tuple[int, float]:
    """The UTF-8 bytes of the letters of other scripts, and their share of all letters."""
    letters = _NOT_LETTERS.sub("", _VERBATIM.sub("", text))
    foreign = len(_runs_of(script).sub("", letters).encode())
    return foreign, foreign / max(len(letters.encode()), 1)


@cache
def _runs_of(script: str) -> re.Pattern[str]:
    return re.compile(f"[{script}]+")


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).casefold()
