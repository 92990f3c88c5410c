"""Texts as arrays of integers, so that one kernel counts n-grams of characters and of words."""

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
    """Code points, without whitespace."""
    points = np.frombuffer("\0".join([*texts, ""]).encode("utf-32-le", "surrogatepass"), _SYMBOL)
    kept = np.flatnonzero(_IS_SOLID.take(points, mode="clip"))
    gaps = kept.searchsorted(np.cumsum(_lengths(texts) + 1) - 1)
    return Symbols(points.take(kept), np.diff(gaps, prepend=-1) - 1)


class Vocabulary(dict[str, bytes]):
    """Numbers words as they come. It maps a chunk of text to its words' numbers, so each is cut only once."""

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
        return Symbols(
            np.frombuffer(_GAP.join([*packed, b""]), _SYMBOL), _lengths(packed) // _SYMBOL.itemsize
        )


def _lengths(items: Sequence[str] | Sequence[bytes]) -> np.ndarray:
    return np.fromiter(map(len, items), np.int64, len(items))
