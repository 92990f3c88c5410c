"""BLEU (Papineni et al. 2002), with sacrebleu's counts and default smoothing.

A segment's statistics are [hypothesis length, reference length, matches 1..4, totals 1..4].
"""

from collections.abc import Sequence

import numpy as np

from mteval.corpus.symbols import Vocabulary
from mteval.metrics.base import References, reference_signature
from mteval.metrics.blocks import BlockScorer
from mteval.metrics.ngrams import NgramIndex, ngram_totals
from mteval.metrics.tokenizers import Tokenizer
from mteval.reasons import Note
from mteval.stats.measure import Measure

ORDERS = 4
_BLOCK_CHARACTERS = 2**17


class Bleu(BlockScorer):
    def __init__(self, references: References, tokenizer: Tokenizer, name: str = "bleu") -> None:
        settings = f"case:mixed|eff:no|tok:{tokenizer.signature}|smooth:exp"
        self.measure = Measure(name, reference_signature(references, settings), bleu_score, span=100)
        vocabulary = Vocabulary(tokenizer.split, tokenizer.cut)
        super().__init__(references, lambda block: _BleuBlock(block, vocabulary), _BLOCK_CHARACTERS)


def bleu_score(totals: np.ndarray) -> np.ndarray:
    """From 0 to 100: (..., 10) -> (...). It is 0 without any match, or without any 4-gram."""
    length, reference_length = totals[..., 0], totals[..., 1]
    matches, ngrams = totals[..., 2 : 2 + ORDERS], totals[..., 2 + ORDERS :]
    scorable = (matches[..., 0] > 0) & (ngrams[..., -1] > 0)
    # The k-th order without a match counts as 1 / 2^k of a match.
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches <= 0, axis=-1))
    log_precision = np.log(smoothed / np.maximum(ngrams, 1)).mean(axis=-1)
    log_brevity_penalty = np.minimum(1 - reference_length / np.maximum(length, 1), 0)
    return np.where(scorable, 100 * np.exp(log_precision + log_brevity_penalty), 0.0)


def short_line_notes(measure: Measure, statistics: np.ndarray, name: str) -> list[Note]:
    """BLEU is 0, however good the output, if none of its lines is long enough to hold a 4-gram."""
    if measure.score is bleu_score and statistics[:, 0].any() and not statistics[:, -1].any():
        return [Note("corpus.short-lines", measure.name, figures={"name": name, "words": ORDERS})]
    return []


class _BleuBlock:
    def __init__(self, references: References, vocabulary: Vocabulary) -> None:
        self._index = NgramIndex(references, vocabulary.encode, ORDERS, pooled=True)
        self.nbytes = self._index.nbytes

    def statistics(
        self, hypotheses: Sequence[str], segment_of: np.ndarray, round_of: np.ndarray
    ) -> np.ndarray:
        lengths, matches = self._index.match(hypotheses, segment_of, round_of)
        closest = _closest(lengths, self._index.lengths[segment_of])
        return np.column_stack([lengths, closest, matches[:, 0], ngram_totals(lengths, ORDERS)])


def _closest(lengths: np.ndarray, reference_lengths: np.ndarray) -> np.ndarray:
    """The nearest reference length, and the shorter in a tie: (n,), (n, references) -> (n,)."""
    aim = lengths[:, None] - 0.25
    distance = np.where(reference_lengths < 0, np.inf, np.abs(reference_lengths - aim))
    closest: np.ndarray = reference_lengths[np.arange(len(lengths)), distance.argmin(axis=1)]
    return closest
