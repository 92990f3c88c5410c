"""Searching all the lines of an output at once, which is many times faster than one by one."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate

import numpy as np
import regex

PLANE = 0x10000
"""The size of a table by code point. Its last entry stands for all the code points beyond."""


def containing(texts: Sequence[str], needles: Iterable[str]) -> set[int]:
    """The positions of the texts that hold any of the needles."""
    encoded = [text.encode(errors="replace") for text in texts]
    whole, ends = b"\n".join(encoded), list(accumulate(len(text) + 1 for text in encoded))
    found = set()
    for needle in map(str.encode, needles):
        at = whole.find(needle)
        while at >= 0:
            found.add(position := bisect(ends, at))
            at = whole.find(needle, ends[position])
    return found


def totals(texts: Sequence[str], table: np.ndarray) -> np.ndarray:
    """(texts,): the sum of a table of integers over each text's code points."""
    points = np.frombuffer(("".join(texts) + " ").encode("utf-32-le", "surrogatepass"), np.uint32)
    bounds = np.cumsum([0, *map(len, texts)])
    sums = np.add.reduceat(table.take(points, mode="clip"), bounds)[:-1]
    return np.where(np.diff(bounds) > 0, sums, 0)


def occurrences(texts: Sequence[str], characters: Iterable[str]) -> np.ndarray:
    """(texts,): `counts` for a long list of characters, which `regex` is slow to search for."""
    table = np.zeros(PLANE, np.int32)
    table[list(map(ord, characters))] = 1
    return totals(texts, table)


def counts(texts: Sequence[str], character_class: str) -> np.ndarray:
    """(texts,): each text's characters in a class of `regex`. Those beyond U+FFFF count as U+FFFF."""
    return totals(texts, _table(character_class))


@cache
def _table(character_class: str) -> np.ndarray:
    table = np.zeros(PLANE, np.int32)
    everything = np.arange(PLANE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    for run in regex.finditer(f"{character_class}+", everything, regex.V1):
        table[run.start() : run.end()] = 1
    return table
