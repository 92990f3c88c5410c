"""Texts as arrays of integers, so that NumPy can count their characters, words and n-grams."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

_SYMBOL = np.dtype("<u4")
_GAP = bytes(_SYMBOL.itemsize)
_IS_SOLID = ~np.strings.isspace(np.arange(0x3002, dtype=_SYMBOL).view("<U1"))
"""By code point. The last whitespace is the ideographic space, U+3000."""


@dataclass(frozen=True)
class Symbols:
    """Texts end to end. Each is followed by a gap: one place whose value means nothing."""

    values: np.ndarray
    """(sum of lengths + texts,)"""
    lengths: np.ndarray
    """(texts,)"""


def characters(texts: Sequence[str]) -> Symbols:
    """The characters that chrF counts: each text's code points, without its whitespace."""
    points = code_points("\0".join([*texts, ""]))
    kept = np.flatnonzero(_IS_SOLID.take(points, mode="clip"))
    gaps = kept.searchsorted(np.cumsum(sizes_of(texts) + 1) - 1)
    return Symbols(points.take(kept), np.diff(gaps, prepend=-1) - 1)


class Vocabulary(dict[str, bytes]):
    """Gives each distinct word a number. It maps a chunk of text to its words' numbers, cutting it once."""

    def __init__(self, split: Callable[[str], list[str]], cut: Callable[[str], list[str]]) -> None:
        """`split` turns a text into chunks, and `cut` turns a chunk into words."""
        self._split, self._cut = split, cut
        self._numbers: dict[str, bytes] = {}

    def __missing__(self, chunk: str) -> bytes:
        numbers, packed = self._numbers, b""
        for word in self._cut(chunk):
            packed += numbers.setdefault(word, len(numbers).to_bytes(_SYMBOL.itemsize, "little"))
        self[chunk] = packed
        return packed

    def encode(self, texts: Sequence[str]) -> Symbols:
        split, numbers_of = self._split, self.__getitem__
        packed = [b"".join(map(numbers_of, split(text))) for text in texts]
        numbers = np.frombuffer(_GAP.join([*packed, b""]), _SYMBOL)
        return Symbols(numbers, sizes_of(packed) // _SYMBOL.itemsize)


def sizes_of(items: Sequence[str] | Sequence[bytes]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64, len(items))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), _SYMBOL)
