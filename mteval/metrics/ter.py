"""TER (Snover et al. 2006), by sacrebleu's search for shifts. Lower is better, and it can exceed 100.

A segment's statistics are [fewest edits to any reference, mean length of the references].
"""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import lib_ter

from mteval.errors import InputError
from mteval.io.progress import Advance
from mteval.metrics.base import References, reference_signature, require_one_each
from mteval.metrics.tokenizers import Tokenizer
from mteval.stats.measure import Measure

# Beside these, TER keeps its own words: whatever lies between spaces.
_FOR_SPACED_TEXT = frozenset({"13a", "intl", "none"})
MAX_WORD_PAIRS = 10_000_000  # Time and memory grow with the product of the two lengths.
_Alignment = tuple[int, str]


class Ter:
    def __init__(self, references: References, tokenizer: Tokenizer, advance: Advance) -> None:
        segmented = tokenizer.signature not in _FOR_SPACED_TEXT
        self._split = tokenizer.split if segmented else str.split
        self._references, self._advance = references, advance
        # A candidate shares most lines with its baseline.
        self._counted: dict[tuple[int, str], tuple[float, float]] = {}
        tokenization = f"{tokenizer.signature}+tercom" if segmented else "tercom"
        signature = reference_signature(references, f"case:lc|tok:{tokenization}|norm:no|punct:yes|asian:no")
        self.measure = Measure("ter", signature, ter_score, span=100, higher_is_better=False)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        require_one_each(hypotheses, len(self._references))
        for key in enumerate(hypotheses):
            if key not in self._counted:
                self._counted[key] = self._count(*key)
            self._advance(1)
        return np.array([self._counted[key] for key in enumerate(hypotheses)], float)

    def _count(self, segment: int, hypothesis: str) -> tuple[float, float]:
        words, *references = (
            [word.lower() for word in self._split(text)] for text in (hypothesis, *self._references[segment])
        )
        if len(words) * (longest := max(map(len, references))) > MAX_WORD_PAIRS:
            raise InputError(
                f"Segment number {segment + 1} is too long for TER: {len(words):,} words times "
                f"{longest:,} in its reference is over the limit of {MAX_WORD_PAIRS:,}. "
                "Split it, or leave `ter` out."
            )
        edits = min(count_edits(words, reference) for reference in references)
        return edits, sum(map(len, references)) / len(references)


def count_edits(words: list[str], reference: list[str]) -> int:
    """What `lib_ter.translation_edit_rate` gives, without its beam search for every candidate shift."""
    if not reference:
        return len(words)
    beam = lib_ter.BeamEditDistance(reference)
    aligned, shifts, tried = beam(words), 0, 0
    while True:
        # The beam's distance is never below the true one. So if the shift that is best by true distance
        # is as good by the beam's, it is the one that the beam would have chosen.
        gain, shifted, total = lib_ter._shift(
            words, reference, _true_distance(words, aligned, reference), tried
        )
        if gain <= 0 or total >= lib_ter._MAX_SHIFT_CANDIDATES:
            return shifts + aligned[0]
        realigned = beam(shifted)
        if realigned[0] != aligned[0] - gain:
            gain, shifted, _ = lib_ter._shift(words, reference, beam, tried)
            if gain <= 0:
                return shifts + aligned[0]
            realigned = beam(shifted)
        words, aligned, shifts, tried = shifted, realigned, shifts + 1, total


def _true_distance(
    current: list[str], aligned: _Alignment, reference: list[str]
) -> Callable[[list[str]], _Alignment]:
    """Stands in for the beam. Only the current words need their trace of edits."""
    return lambda words: aligned if words is current else (Levenshtein.distance(words, reference), "")


def ter_score(totals: np.ndarray) -> np.ndarray:
    """Edits per 100 reference words: (..., 2) -> (...)."""
    edits, length = totals[..., 0], totals[..., 1]
    return 100 * np.where(length > 0, edits / np.where(length > 0, length, 1), edits > 0)
