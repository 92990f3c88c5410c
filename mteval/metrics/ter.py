"""TER (Snover et al. 2006): word edits and phrase shifts. Lower is better, and it can exceed 100.

A segment's statistics are [fewest edits to any reference, mean length of the references].
The search for shifts is greedy, so its limits and tie-breaks are part of the score. They equal sacrebleu's.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from mteval.errors import InputError
from mteval.io.progress import Advance
from mteval.metrics.base import References, reference_signature
from mteval.metrics.tokenizers import Tokenizer
from mteval.stats.measure import Measure

# Where BLEU uses one of these tokenizers, TER splits only at spaces, as tercom does.
_FOR_SPACED_TEXT = frozenset({"13a", "intl", "none"})
MAX_WORD_PAIRS = 10_000_000  # Time and memory grow with the product of the two lengths.
MAX_PHRASE = 10  # Words that one shift moves.
MAX_DISTANCE = 50  # Between a phrase's position in the hypothesis and in the reference.
MAX_CANDIDATES = 1000  # Shifts considered for one segment, over all rounds.
BAND = 25  # Cells on each side of the edit table's diagonal.
_UNREACHED = 10**9

_Table = list[list[int]]
"""Cell [i][j] holds the edits between the hypothesis's first i words and the reference's first j."""


class _Shift(NamedTuple):
    """Moves `length` words from `start` to the gap before the word at `gap`."""

    start: int
    length: int
    gap: int

    def apply(self, words: str) -> str:
        end = self.start + self.length
        rest = words[: self.start] + words[end:]
        at = self.gap - self.length if self.gap > end else self.gap
        return rest[:at] + words[self.start : end] + rest[at:]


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


def count_edits(hypothesis: list[str], reference: list[str]) -> int:
    """Make the shift that saves most edits until none saves any; then count the shifts and the edits left."""
    if not hypothesis or not reference:
        return len(hypothesis) + len(reference)
    # With one character for each word, slicing, searching and edit distance all run in C.
    letters = {word: chr(number) for number, word in enumerate(dict.fromkeys(reference), 1)}
    words, target = ("".join(letters.get(word, "\0") for word in text) for text in (hypothesis, reference))
    table = _edit_table(words, target, [list(range(len(target) + 1))])
    shifts, budget = 0, MAX_CANDIDATES
    while True:
        candidates = list(islice(_candidates(words, target, table), budget))
        budget -= len(candidates)
        best = _best_shift(words, target, table, candidates) if budget else None
        if best is None:
            return shifts + table[-1][-1]
        words, table = best
        shifts += 1


def _edit_table(words: str, target: str, known: _Table) -> _Table:
    """Complete the table whose first rows are `known`, within a band around its diagonal."""
    slope = len(target) / len(words)
    # A steep diagonal needs a wider band, or one row's cells would not touch the next row's.
    band = math.ceil(slope / 2 + BAND) if slope > 2 * BAND else BAND
    width, table = len(target) + 1, list(known)
    for i in range(len(known), len(words) + 1):
        above, row, word = table[-1], [_UNREACHED] * width, words[i - 1]
        centre = math.floor(i * slope)
        if centre <= band:
            row[0] = i
        first = max(1, centre - band)
        edits = row[first - 1]
        for j in range(first, min(width, centre + band)):
            if above[j] < edits:
                edits = above[j]
            edits += 1
            paired = above[j - 1] + (word != target[j - 1])
            if paired < edits:
                edits = paired
            row[j] = edits
        table.append(row)
    return table


def _align(words: str, target: str, table: _Table) -> tuple[list[bool], list[bool], list[int]]:
    """Which words of each side are matched, and how many of `words` the first j of `target` account for.

    Among equally short paths, walking back: pair two words, else drop one of `words`, else one of `target`.
    """
    i, j = len(words), len(target)
    matched, target_matched, gaps = [False] * i, [False] * j, [0] * (j + 1)
    while i and j:
        same = words[i - 1] == target[j - 1]
        if table[i][j] == table[i - 1][j - 1] + (not same):
            gaps[j] = i
            i, j = i - 1, j - 1
            matched[i] = target_matched[j] = same
        elif table[i][j] == table[i - 1][j] + 1:
            i -= 1
        else:
            gaps[j] = i
            j -= 1
    return matched, target_matched, gaps


def _candidates(words: str, target: str, table: _Table) -> Iterator[_Shift]:
    """Shifts of a phrase towards a place where the reference has it, if each side has an error there."""
    matched, target_matched, gaps = _align(words, target, table)
    for start, place, length in _shared_phrases(words, target):
        end = start + length
        in_place = start < gaps[place + 1] <= end
        if not (in_place or all(matched[start:end]) or all(target_matched[place : place + length])):
            for gap in set(gaps[place : place + length + 1]):
                yield _Shift(start, length, gap)


def _shared_phrases(words: str, target: str) -> Iterator[tuple[int, int, int]]:
    """Each phrase on both sides, as (its start in `words`, its start in `target`, its length)."""
    for start, word in enumerate(words):
        place, stop = max(0, start - MAX_DISTANCE), start + MAX_DISTANCE + 1
        while (place := target.find(word, place, stop)) >= 0:
            for length in range(1, min(MAX_PHRASE, len(words) - start) + 1):
                if not target.startswith(words[start : start + length], place):
                    break
                yield start, place, length
            place += 1


def _best_shift(words: str, target: str, table: _Table, shifts: list[_Shift]) -> tuple[str, _Table] | None:
    """The words and their table after the shift that leaves fewest edits, or None if none saves any.

    Ties go to the longest phrase, then the earliest, then the earliest gap. The band never gives fewer edits
    than the true distance does, which is far cheaper. So only shifts that might win by that get a table.
    """
    hopes = sorted(
        ((Levenshtein.distance(shift.apply(words), target), -shift.length, shift.start, shift.gap), shift)
        for shift in set(shifts)
    )
    best = None
    to_beat: tuple[int, ...] = (table[-1][-1],)
    for hope, shift in hopes:
        if hope >= to_beat:
            break
        shifted = shift.apply(words)
        filled = _edit_table(shifted, target, table[: min(shift.start, shift.gap) + 1])
        if (rank := (filled[-1][-1], *hope[1:])) < to_beat:
            best, to_beat = (shifted, filled), rank
    return best


def ter_score(totals: np.ndarray) -> np.ndarray:
    """Edits per 100 reference words: (..., 2) -> (...)."""
    edits, length = totals[..., 0], totals[..., 1]
    return 100 * np.where(length > 0, edits / np.where(length > 0, length, 1), edits > 0)
