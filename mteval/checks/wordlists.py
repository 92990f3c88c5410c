"""The checks' word lists, which are the TOML files in `data/`, and the making of patterns."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, cast


@cache
def load_words(kind: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{kind}.toml").read_text(encoding="utf-8"))


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """`re.compile`, put off until the pattern is used. Most test sets need few, and compiling is slow."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._arguments), name)
        setattr(self, name, value)
        return value


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of `words`. It is a tree of their letters, which is quick to search with.

    >>> any_of(["ten", "tenth", "two"])
    '(?:t(?:en(?:th)?|wo))'
    """
    return f"(?:{_branches(sorted(set(words))) or '(?!)'})"


def _branches(words: list[str]) -> str:
    branches = []
    for letter, group in groupby(filter(None, words), key=lambda word: word[0]):
        rests = [word[1:] for word in group]
        if len(rests) == 1:
            branches.append(re.escape(letter + rests[0]))
        elif not rests[0]:
            branches.append(f"{re.escape(letter)}(?:{_branches(rests)})?")
        elif rests[0][0] == rests[-1][0]:
            branches.append(re.escape(letter) + _branches(rests))
        else:
            branches.append(f"{re.escape(letter)}(?:{_branches(rests)})")
    return "|".join(branches)


def lowered(text: str) -> str:
    """In lower case, with every character in its place. İ alone would become two."""
    return text.replace("İ", "I").lower()
