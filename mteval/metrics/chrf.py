"""chrF (Popović 2015) and chrF++ (Popović 2017), with sacrebleu's counts.

A segment's statistics are [hypothesis n-grams, reference n-grams, matches] for each character order and then
each word order, against the one reference that gives it the highest score.
"""

import string
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from mteval.corpus.symbols import Vocabulary, characters
from mteval.metrics.base import References, reference_signature
from mteval.metrics.blocks import BlockScorer
from mteval.metrics.ngrams import NgramIndex, ngram_totals
from mteval.stats.measure import Measure

CHARACTER_ORDERS = 6
BETA = 2
_BLOCK_CHARACTERS = 2**16


class Chrf(BlockScorer):
    def __init__(self, references: References, word_order: int = 0) -> None:
        settings = f"case:mixed|eff:yes|nc:{CHARACTER_ORDERS}|nw:{word_order}|space:no"
        signature = reference_signature(references, settings)
        self.measure = Measure("chrf" + "+" * word_order, signature, chrf_score, span=100)
        vocabulary = Vocabulary(str.split, _detach_punctuation)
        super().__init__(
            references, lambda block: _ChrfBlock(block, vocabulary, word_order), _BLOCK_CHARACTERS
        )


def sentence_chrf(
    hypotheses: Sequence[str], segment_of: ArrayLike, references: References, word_order: int = 2
) -> np.ndarray:
    """Each hypothesis's own score, from 0 to 100, against the best of `references[segment_of[i]]`."""
    segments = np.asarray(segment_of, np.int64)
    if segments.shape != (len(hypotheses),) or ((segments < 0) | (segments >= len(references))).any():
        raise ValueError("`segment_of` must hold one index into `references` for each hypothesis")
    # Each round meets every reference of a block, so a block's segments have about as many hypotheses.
    magnitudes = np.log2(np.bincount(segments)[segments]).astype(int)
    scores = np.zeros(len(hypotheses))
    for magnitude in np.flatnonzero(np.bincount(magnitudes)):
        rows = np.flatnonzero(magnitudes == magnitude)
        used, places = np.unique(segments[rows], return_inverse=True)
        scorer = Chrf([references[segment] for segment in used.tolist()], word_order)
        scores[rows] = chrf_score(scorer.statistics_for([hypotheses[row] for row in rows.tolist()], places))
    return scores


def chrf_score(totals: np.ndarray) -> np.ndarray:
    """From 0 to 100: (..., 3 * orders) -> (...). Only the orders that both sides have are averaged."""
    # The arithmetic is in sacrebleu's order, so that a near tie between references falls the same way.
    precision = recall = orders = np.zeros(totals.shape[:-1])
    for first in range(0, totals.shape[-1], 3):
        in_hypothesis, in_reference, matches = (totals[..., first + n] for n in range(3))
        precision = precision + matches / np.maximum(in_hypothesis, 1)
        recall = recall + matches / np.maximum(in_reference, 1)
        orders = orders + ((in_hypothesis > 0) & (in_reference > 0))
    precision, recall = precision / np.maximum(orders, 1), recall / np.maximum(orders, 1)
    weighted = BETA**2 * precision + recall
    score: np.ndarray = 100 * ((1 + BETA**2) * precision * recall / np.where(weighted > 0, weighted, 1))
    return score


class _ChrfBlock:
    def __init__(self, references: References, vocabulary: Vocabulary, word_order: int) -> None:
        self._indexes = [NgramIndex(references, characters, CHARACTER_ORDERS)]
        if word_order:
            self._indexes.append(NgramIndex(references, vocabulary.encode, word_order))
        self.nbytes = sum(index.nbytes for index in self._indexes)

    def statistics(
        self, hypotheses: Sequence[str], segment_of: np.ndarray, round_of: np.ndarray
    ) -> np.ndarray:
        each = np.concatenate(
            [_counts(index, hypotheses, segment_of, round_of) for index in self._indexes], axis=-1
        )
        if each.shape[1] == 1:
            return each[:, 0]
        scores = np.where(self._indexes[0].lengths[segment_of] < 0, -1, chrf_score(each))
        best: np.ndarray = each[np.arange(len(each)), scores.argmax(axis=1)]
        return best


def _counts(
    index: NgramIndex, hypotheses: Sequence[str], segment_of: np.ndarray, round_of: np.ndarray
) -> np.ndarray:
    """Statistics against every reference: (hypotheses, references, 3 * orders)."""
    lengths, matches = index.match(hypotheses, segment_of, round_of)
    orders = matches.shape[-1]
    in_reference = ngram_totals(index.lengths[segment_of], orders)
    # An order that the reference is too short for does not count against the hypothesis.
    in_hypothesis = ngram_totals(lengths[:, None], orders) * (in_reference > 0)
    return np.stack([in_hypothesis, in_reference, matches], axis=-1).reshape(len(lengths), -1, 3 * orders)


def _detach_punctuation(word: str) -> list[str]:
    """chrF++ detaches one ASCII mark at most, and prefers the last."""
    if len(word) > 1 and word[-1] in string.punctuation:
        return [word[:-1], word[-1]]
    if len(word) > 1 and word[0] in string.punctuation:
        return [word[0], word[1:]]
    return [word]
