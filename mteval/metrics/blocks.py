"""Indexing references a block of segments at a time, so that time stays linear and memory stays small."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from mteval.corpus.symbols import sizes_of
from mteval.metrics.base import References
from mteval.metrics.ngrams import run_edges

KEPT_BYTES = 256 * 2**20
"""Indexes are kept for the next system up to this size; any beyond it are built again."""
_WORKING_BYTES = 16 * 2**20
_MAX_CELLS_PER_CHARACTER = 32


class Block(Protocol):
    """A metric's index of the references of a few segments."""

    @property
    def nbytes(self) -> int: ...

    def statistics(
        self, hypotheses: Sequence[str], segment_of: np.ndarray, round_of: np.ndarray
    ) -> np.ndarray:
        """(hypotheses, k). `segment_of` counts from the block's first; see `NgramIndex.match` for rounds."""
        ...


class BlockScorer:
    """The base of BLEU and chrF, each of which supplies its own kind of `Block`."""

    def __init__(self, references: References, build: Callable[[References], Block], characters: int) -> None:
        """Each block, and each batch of hypotheses, has about `characters` characters."""
        self._references, self._build, self._characters = references, build, characters
        self._sizes = np.array([sum(map(len, row)) + len(row) for row in references])
        self._edges = list(_block_edges(references, self._sizes.tolist(), characters))
        self._kept: dict[int, Block] = {}
        self._room = KEPT_BYTES
        self._last: tuple[Sequence[str], np.ndarray] | None = None
        # Once it has freed a block this large, glibc keeps as much spare memory (see mallopt(3)). Otherwise
        # each batch's arrays are handed back to the system and paged in again, which costs a third more.
        np.empty(_WORKING_BYTES, np.uint8)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """(segments, k), for one hypothesis per segment. Lines that the last output also had are copied."""
        if self._last is None:
            statistics = self.statistics_for(hypotheses, np.arange(len(self._references)))
        else:
            known, statistics = self._last[0], self._last[1].copy()
            if rows := [row for row, text in enumerate(hypotheses) if text != known[row]]:
                statistics[rows] = self.statistics_for([hypotheses[row] for row in rows], np.array(rows))
        self._last = tuple(hypotheses), statistics
        return statistics.copy()

    def statistics_for(self, hypotheses: Sequence[str], segment_of: np.ndarray) -> np.ndarray:
        """(hypotheses, k), for one or more hypotheses in any order. `segment_of` gives each one's segment."""
        round_of = _earlier_repeats(segment_of)
        block_of = np.searchsorted(self._edges, segment_of, side="right") - 1
        order = np.lexsort((round_of, block_of))
        texts = [hypotheses[row] for row in order.tolist()]
        segment_of, round_of, block_of = segment_of[order], round_of[order], block_of[order]
        read = np.cumsum(sizes_of(texts) + 1)
        parts = []
        for start, stop in _runs(block_of):
            first, last = self._edges[block_of[start]], self._edges[block_of[start] + 1]
            block = self._block(first, last)
            # A batch's memory grows with its text, and with its rounds, each of which meets every reference.
            load = read[start:stop] - read[start] + round_of[start:stop] * self._sizes[first:last].sum()
            for low, high in start + _runs(load // (2 * self._characters)):
                rounds = round_of[low:high] - round_of[low]
                parts.append(block.statistics(texts[low:high], segment_of[low:high] - first, rounds))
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


def _earlier_repeats(values: np.ndarray) -> np.ndarray:
    """How many times each value has come before: [5, 2, 5, 5] -> [0, 0, 1, 2]."""
    order = np.argsort(values, kind="stable")
    counts = np.bincount(values)
    repeats = np.empty_like(order)
    repeats[order] = np.arange(len(values)) - np.repeat(counts.cumsum() - counts, counts)
    return repeats


def _runs(values: np.ndarray) -> np.ndarray:
    """The start and stop of each run of equal values: (runs, 2)."""
    edges = run_edges(values)
    return np.column_stack([edges[:-1], edges[1:]])


def _block_edges(references: References, lengths: Sequence[int], characters: int) -> Iterator[int]:
    """Results have a column per reference, so a segment with very many gets few neighbours."""
    size = width = 0
    yield 0
    for position, (row, length) in enumerate(zip(references, lengths, strict=True)):
        size, width = size + length, max(width, len(row))
        if position and (size > characters or size * width > characters * _MAX_CELLS_PER_CHARACTER):
            yield position
            size, width = length, len(row)
    yield len(references)
