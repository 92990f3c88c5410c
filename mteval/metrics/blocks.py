"""A test set in blocks, so that time grows in step with its size and memory hardly grows at all."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Protocol

import numpy as np

from mteval.metrics.base import References

KEPT_BYTES = 256 * 2**20
"""Indexes are kept for the next system up to this size; any beyond it are built again."""
_MAX_CELLS_PER_CHARACTER = 32


class Block(Protocol):
    """A metric's index of the references of a few segments."""

    @property
    def nbytes(self) -> int: ...

    def statistics(self, hypotheses: Sequence[str], segment_of: np.ndarray) -> np.ndarray:
        """(hypotheses, k), where `segment_of` counts from the block's first segment."""
        ...


class Blocks:
    def __init__(self, references: References, build: Callable[[References], Block], characters: int) -> None:
        """Each block, and each batch of hypotheses, has about `characters` characters."""
        self._references, self._build, self._characters = references, build, characters
        self._edges = list(_block_edges(references, characters))
        self._kept: dict[int, Block] = {}
        self._room = KEPT_BYTES
        self._last: tuple[Sequence[str], np.ndarray] | None = None

    def aligned_statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """(segments, k), for one hypothesis per segment. Lines that the last output also had are copied."""
        if self._last is None:
            statistics = self.statistics(hypotheses, np.arange(len(self._references)))
        else:
            known, statistics = self._last[0], self._last[1].copy()
            if rows := [row for row, text in enumerate(hypotheses) if text != known[row]]:
                statistics[rows] = self.statistics([hypotheses[row] for row in rows], np.array(rows))
        self._last = tuple(hypotheses), statistics
        return statistics.copy()

    def statistics(self, hypotheses: Sequence[str], segment_of: np.ndarray) -> np.ndarray:
        """(hypotheses, k), for at least one hypothesis, in any order and any number per segment."""
        order = np.argsort(segment_of, kind="stable")
        texts, segments = [hypotheses[i] for i in order.tolist()], segment_of[order]
        batch_of = np.cumsum([len(text) + 1 for text in texts])
        parts = []
        for first, last in pairwise(self._edges):
            start, stop = segments.searchsorted([first, last])
            if start < stop:
                block = self._block(first, last)
                batches = (batch_of[start:stop] - batch_of[start]) // (2 * self._characters)
                for low, high in pairwise([start, *(start + 1 + np.flatnonzero(np.diff(batches))), stop]):
                    parts.append(block.statistics(texts[low:high], segments[low:high] - first))
        statistics = np.empty((len(order), parts[0].shape[1]), np.int64)
        statistics[order] = np.concatenate(parts)
        return statistics

    def _block(self, first: int, last: int) -> Block:
        if first in self._kept:
            return self._kept[first]
        block = self._build(self._references[first:last])
        self._room -= block.nbytes
        if self._room >= 0:
            self._kept[first] = block
        return block


def _block_edges(references: References, characters: int) -> Iterator[int]:
    """An index has a column per reference, so a segment with very many gets few neighbours."""
    size = width = 0
    yield 0
    for position, row in enumerate(references):
        length = sum(map(len, row)) + len(row)
        size, width = size + length, max(width, len(row))
        if position and (size > characters or size * width > characters * _MAX_CELLS_PER_CHARACTER):
            yield position
            size, width = length, len(row)
    yield len(references)
