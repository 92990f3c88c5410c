"""Measuring and searching many texts at once, which is many times faster than one by one."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, MatchKind

from mteval.corpus.symbols import code_points, sizes_of

T = TypeVar("T")


class Texts:
    """Texts in one language, such as an output's lines or a corpus's sources. Each array is (texts,)."""

    def __init__(self, lines: Sequence[str], language: str, known: dict[object, Any] | None = None) -> None:
        """`known` holds earlier results of `analysed` for these same lines, and is added to."""
        self.lines, self.language = lines, language
        self._known = {} if known is None else known

    def analysed(self, analyse: Callable[["Texts"], T]) -> T:
        """`analyse(self)`, worked out once however many rules ask for it."""
        return remembered(self._known, analyse, self)

    @cached_property
    def characters(self) -> np.ndarray:
        return sizes_of(self.lines)

    @cached_property
    def encoded(self) -> list[bytes]:
        """In UTF-8, with A to Z in lower case."""
        return [line.encode("utf-8", "replace").lower() for line in self.lines]

    def containing(self, needles: Iterable[str]) -> np.ndarray:
        """Whether each text holds any of the needles. A to Z match in either case."""
        whole, ends = self._joined
        starts = [start for _, start, _ in _searcher(tuple(needles)).find_matches_as_indexes(whole)]
        return _tally(starts, ends) > 0

    @cached_property
    def alphabet(self) -> str:
        """Each character beyond ASCII that occurs, once. It is far quicker to search than the texts."""
        present = np.zeros(self._table_size, bool)
        present[self._code_points[0]] = True
        present[:128] = False
        return np.flatnonzero(present).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")

    def count(self, letters: Iterable[str]) -> np.ndarray:
        """How many of each text's characters are among these, which come from the `alphabet`."""
        if not (wanted := "".join(letters)):
            return np.zeros(len(self.lines), int)
        table = np.zeros(self._table_size, np.int32)
        table[code_points(wanted)] = 1
        return self.totals(table)

    def totals(self, table: np.ndarray) -> np.ndarray:
        """The sum of a table of integers over each text's code points.

        The table is 0 for ASCII, and its last entry stands for all the code points beyond it.
        """
        points, rows, starts = self._code_points
        totals = np.zeros(len(self.lines), int)
        totals[rows] = np.add.reduceat(table.take(points, mode="clip"), starts, dtype=table.dtype)
        return totals

    @cached_property
    def _joined(self) -> tuple[bytes, np.ndarray]:
        """All the encoded texts, and where each ends."""
        return b"\n".join(self.encoded), np.cumsum(sizes_of(self.encoded) + 1)

    @cached_property
    def _code_points(self) -> tuple[np.ndarray, list[int], np.ndarray]:
        """The joined code points of the texts that are not all ASCII, their rows, and where each starts."""
        rows = [row for row, line in enumerate(self.lines) if not line.isascii()]
        sizes = self.characters[rows]
        return code_points("".join([self.lines[row] for row in rows])), rows, np.cumsum(sizes) - sizes

    @cached_property
    def _table_size(self) -> int:
        return int(self._code_points[0].max(initial=0)) + 1


def remembered(memo: dict[object, Any], analyse: Callable[..., T], *arguments: object) -> T:
    """`analyse(*arguments)`, kept in a `memo` that serves only these arguments."""
    if analyse not in memo:
        memo[analyse] = analyse(*arguments)
    return cast(T, memo[analyse])


def characters(texts: Texts) -> np.ndarray:
    """An analysis for `Lines.measured`: each text's length."""
    return texts.characters


def count_matches(pattern: re.Pattern[str], texts: Sequence[str]) -> np.ndarray:
    """In each text. No match of the pattern may span a line break."""
    starts = [match.start() for match in pattern.finditer("\n".join(texts))]
    return _tally(starts, np.cumsum(sizes_of(texts) + 1))


def _tally(places: Sequence[int], ends: np.ndarray) -> np.ndarray:
    """How many of these places in a joined text fall in each of its parts."""
    return np.bincount(ends.searchsorted(places, "right"), minlength=len(ends))


@cache
def _searcher(needles: tuple[str, ...]) -> BytesAhoCorasick:
    # This kind of match lets the library search with vector instructions.
    return BytesAhoCorasick([needle.encode().lower() for needle in needles], MatchKind.LeftmostFirst)
