"""The n-gram kernel behind BLEU and chrF: clipped matches of many hypotheses at once. Counts are exact.

The index is a suffix array. Each position in a reference has a key: its segment and the next few symbols,
packed into one integer. Among the sorted keys, a hypothesis's key falls beside the one that shares most of
its beginning, so one search finds its n-grams of every order. Where the alphabet is too large for all orders
to fit in a key, as in Japanese, a further stage goes on from the longest n-grams of the stage before.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from mteval.corpus.symbols import Symbols
from mteval.metrics.base import References

# Codes that match nothing on the other side, so that no n-gram runs over the end of a text.
_UNKNOWN, _END_OF_REFERENCE, _FIRST_CODE = 0, 1, 2
_KEY_BITS = 63


class NgramIndex:
    """The n-grams of some segments' references. Keep it small enough for the processor's cache."""

    def __init__(
        self,
        references: References,
        encode: Callable[[Sequence[str]], Symbols],
        orders: int,
        pooled: bool = False,
    ) -> None:
        """`pooled` merges a segment's references as BLEU does: an n-gram has its highest count in any."""
        self._encode, self._orders = encode, orders
        symbols = encode([reference for row in references for reference in row])
        sizes = np.array([len(row) for row in references])
        present = np.arange(sizes.max()) < sizes[:, None]
        numbers = present.cumsum().reshape(present.shape) - 1
        self.lengths = np.where(present, symbols.lengths[numbers], -1)
        """(segments, references): -1 where a segment has fewer references than another."""
        self._references = np.arange(len(references))[:, None] if pooled else numbers

        self._alphabet = _alphabet(symbols.values)
        codes, bits = self._codes(symbols, _END_OF_REFERENCE), int(self._alphabet.max()).bit_length()
        reference_of = np.repeat(np.arange(sizes.sum()), symbols.lengths + 1)
        prefixes = np.repeat(np.nonzero(present)[0], symbols.lengths + 1)
        self._stages: list[tuple[_Keys, list[_Counts]]] = []
        self.nbytes = self._alphabet.nbytes
        while codes:
            keys = _Keys(prefixes, codes, bits)
            places, _ = keys.nearest(prefixes, codes)
            counts = [_count(keys.ngrams(unread), places, reference_of) for unread in keys.unread]
            if pooled:
                counts = [_pooled(each, first_references=numbers[:, 0]) for each in counts]
            self._stages.append((keys, counts))
            self.nbytes += sum(part.nbytes for part in (keys.sorted, *chain(*counts)))
            prefixes, codes = places, codes[len(counts) :]

    def match(
        self, hypotheses: Sequence[str], segment_of: np.ndarray, round_of: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Lengths (hypotheses,), and clipped matches with each reference (hypotheses, references, orders).

        `round_of` numbers each segment's hypotheses from 0, so that each is clipped by itself.
        """
        symbols = self._encode(hypotheses)
        codes, height = self._codes(symbols, _UNKNOWN), round_of.max() + 1
        prefixes, rounds = (np.repeat(each, symbols.lengths + 1) for each in (segment_of, round_of))
        matches = []
        for keys, counts in self._stages:
            places, difference = keys.nearest(prefixes, codes)
            for unread, each in zip(keys.unread, counts, strict=True):
                found = np.flatnonzero(difference < 2**unread)
                matches.append(each.clipped(places.take(found), rounds.take(found), height))
            if codes := codes[len(counts) :]:
                prefixes = np.where(difference, len(keys.sorted), places)
        return symbols.lengths, np.stack(matches, axis=-1)[round_of[:, None], self._references[segment_of]]

    def _codes(self, symbols: Symbols, end: int) -> list[np.ndarray]:
        """For each order, the code of the last symbol of the n-gram that starts at each position."""
        size = len(symbols.values)
        codes = np.full(size + self._orders, end, np.int64)
        codes[:size] = self._alphabet.take(symbols.values, mode="clip")
        codes[np.cumsum(symbols.lengths + 1) - 1] = end
        return [codes[order : order + size] for order in range(self._orders)]


def ngram_totals(lengths: np.ndarray, orders: int) -> np.ndarray:
    """How many n-grams of each order a text has: (...) -> (..., orders)."""
    totals: np.ndarray = np.maximum(lengths[..., None] - np.arange(orders), 0)
    return totals


def run_edges(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and where the last ends."""
    edges = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return np.flatnonzero(edges)


class _Keys:
    """The references' distinct keys at one stage. Each holds a prefix and as many symbols as fit.

    A prefix is a segment at the first stage, and then the place of a key of the stage before. The number
    after the last prefix stands for any that the references lack.
    """

    def __init__(self, prefixes: np.ndarray, codes: Sequence[np.ndarray], bits: int) -> None:
        prefix_bits = int(prefixes.max() + 1).bit_length()
        self._bits, self._symbols = bits, min(len(codes), (_KEY_BITS - prefix_bits) // bits)
        self.unread = [bits * later for later in reversed(range(self._symbols))]
        """For each order, how many of a key's bits lie beyond its n-gram."""
        ordered = np.sort(self._pack(prefixes, codes))
        self.sorted = ordered.take(run_edges(ordered)[:-1])
        self._first_of_prefix = run_edges(self.sorted >> bits * self._symbols)
        self._search_steps = int(np.diff(self._first_of_prefix).max() - 1).bit_length()

    def ngrams(self, unread: int) -> np.ndarray:
        """The number of the n-gram that each key begins with."""
        begun = self.sorted >> unread
        return np.cumsum(np.diff(begun, prepend=begun[0]) > 0)

    def nearest(self, prefixes: np.ndarray, codes: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """For each position, the place of the key that begins most like its own, and the bits that differ."""
        keys = self._pack(prefixes, codes)
        # A binary search among each prefix's keys. Done for all at once, it beats `searchsorted` threefold.
        places = self._first_of_prefix.take(prefixes)
        for step in reversed(range(self._search_steps)):
            places += (self.sorted[2**step :].take(places, mode="clip") <= keys) << step
        places = np.minimum(places, len(self.sorted) - 1)
        below, above = (self.sorted.take(places + n, mode="clip") ^ keys for n in (0, 1))
        return places + (above < below), np.minimum(above, below)

    def _pack(self, prefixes: np.ndarray, codes: Sequence[np.ndarray]) -> np.ndarray:
        keys = prefixes.astype(np.int64)
        for each in codes[: self._symbols]:
            keys <<= self._bits
            keys |= each
        return keys


class _Counts(NamedTuple):
    """How often each reference has each of its n-grams, for one order."""

    ngram_of_key: np.ndarray
    ngrams: np.ndarray
    """Each reference's distinct n-grams, one reference after another."""
    counts: np.ndarray
    starts: np.ndarray
    """Where each reference's n-grams start. Even an empty reference has one, which begins at its end."""

    def clipped(self, places: np.ndarray, rounds: np.ndarray, height: int) -> np.ndarray:
        """Matches (rounds, references), given the key's place and the round of each n-gram that was found."""
        width = int(self.ngram_of_key[-1]) + 1
        cells = rounds * width + self.ngram_of_key.take(places)
        found = np.bincount(cells, minlength=height * width).reshape(height, width)
        clipped = np.minimum(found.take(self.ngrams, axis=1, mode="clip"), self.counts)
        return np.add.reduceat(clipped, self.starts, axis=1)


def _count(ngram_of_key: np.ndarray, places: np.ndarray, reference_of: np.ndarray) -> _Counts:
    """The counts, given the key's place and the reference at each position."""
    bits = int(ngram_of_key[-1]).bit_length()
    cells = np.sort(_narrow(reference_of << bits | ngram_of_key.take(places)))
    runs = run_edges(cells)
    distinct = cells.take(runs[:-1]).astype(np.int64)
    ngrams, starts = distinct & (2**bits - 1), run_edges(distinct >> bits)[:-1]
    return _Counts(_narrow(ngram_of_key), _narrow(ngrams), _narrow(np.diff(runs)), starts)


def _pooled(each: _Counts, first_references: np.ndarray) -> _Counts:
    """Each n-gram's highest count in any reference. N-grams are numbered segment by segment."""
    highest = np.zeros(int(each.ngram_of_key[-1]) + 1, each.counts.dtype)
    np.maximum.at(highest, each.ngrams, each.counts)
    starts = np.minimum.reduceat(each.ngrams, each.starts[first_references])
    return _Counts(each.ngram_of_key, _narrow(np.arange(len(highest))), highest, starts)


def _alphabet(symbols: np.ndarray) -> np.ndarray:
    """By symbol, a short code. The last entry is unknown, and stands for every higher symbol too."""
    used = np.zeros(int(symbols.max()) + 2, bool)
    used[symbols] = True
    codes = _narrow(np.arange(np.count_nonzero(used)) + _FIRST_CODE)
    alphabet = np.full(len(used), _UNKNOWN, codes.dtype)
    alphabet[used] = codes
    return alphabet


def _narrow(values: np.ndarray) -> np.ndarray:
    """In the smallest signed type that holds them. Fetching the index from memory is much of its cost."""
    return values.astype(np.min_scalar_type(-int(values.max()) - 1))
