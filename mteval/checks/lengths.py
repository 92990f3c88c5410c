"""How long a translation should be, as a whole and sentence by sentence.

Lengths are in the characters of an English text that says as much. The weights of Japanese and the spread
were fitted to people's translations, in both directions. Other languages have rough weights.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple, TypeVar

import numpy as np

from mteval.checks.base import REMEMBERED, Lines, Span, of_references, source_texts
from mteval.checks.texts import Texts
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair
from mteval.corpus.sentences import split_sentences
from mteval.corpus.symbols import code_points

_WEIGHTS = {
    (0x0590, 0x05FF): 1.35,  # Hebrew
    (0x0600, 0x06FF): 1.15,  # Arabic
    (0x1200, 0x137F): 1.65,  # Ethiopic
    (0x3000, 0x3000): 0,  # The wide space, which pads forms
    (0x3001, 0x303F): 1.5,  # Japanese and Chinese punctuation
    (0x3040, 0x30FF): 1.73,  # Kana
    (0x3400, 0x9FFF): 4.1,  # Han
    (0xAC00, 0xD7AF): 2.4,  # Hangul
}
_WORDINESS = {"zh yue": 1.2, "de fr es it el tl my ta km": 1.17, "pt nl ro ca ru pl hu id ms fi bg sw": 1.09}
_GROWTH = 1.07
"""A translation runs a little longer than its original, in either direction."""
_PADDING = 10
"""Added to both lengths of a ratio, since a few characters say little."""

# Gale and Church (1993): the cost of pairing so many of the original's sentences with so many translated.
_BEADS = {(1, 1): 0, (1, 2): 2, (2, 1): 2.3, (1, 3): 4, (3, 1): 4.5, (2, 2): 4.5, (1, 0): 7, (0, 1): 7}
_LONGEST_BEAD = max(map(max, _BEADS))
_MOST_SENTENCES = 24
"""The rest of a longer text is aligned as one piece, so that the time stays linear."""

_Length = TypeVar("_Length", float, np.ndarray)


@dataclass(frozen=True)
class Sizes:
    """How long the lines are, beside what is expected. Each array is (lines,)."""

    length: np.ndarray
    excess: np.ndarray
    """How far the length is above what the source and references suggest, in standard deviations."""
    under: np.ndarray
    """Whether the line is clearly shorter than its source and every reference."""
    over: np.ndarray
    """Whether it is clearly longer than them all."""


@dataclass(frozen=True)
class Alignment:
    """How well a translation's sentences pair with its original's. A lower `cost` is a better fit."""

    cost: float
    dropped: Span | None
    """A sentence of the original that has no counterpart."""
    extra: Span | None
    """A sentence of the translation that has none."""


class _Sentences(NamedTuple):
    cuts: list[int]
    """The position of each boundary, with the text's start and end."""
    runs: list[list[tuple[float, float]]]
    """By boundary, the `_run` of the last 0, 1, 2 and 3 sentences before it."""
    whole: tuple[float, float]


def sizes(lines: Lines) -> Sizes:
    expected, spread, least, most = lines.expected(_expectations).T
    length = lines.measured(lengths)
    excess = np.log((length + _PADDING) / (expected + _PADDING)) / spread
    return Sizes(length, excess, length < 0.88 * least, length > 1.15 * most)


def lengths(texts: Texts) -> np.ndarray:
    hundredths = 100 * texts.characters + texts.totals(_extra_weights())
    return np.asarray(hundredths / (100 * _wordiness(texts.language)))


@cache
def _wordiness(language: str) -> float:
    return next((factor for codes, factor in _WORDINESS.items() if language in codes.split()), 1)


@cache
def _extra_weights() -> np.ndarray:
    """By code point, how much more it weighs than a letter of English, in hundredths."""
    weights = np.zeros(max(last for _, last in _WEIGHTS) + 2, np.int32)
    for (first, last), weight in _WEIGHTS.items():
        weights[first : last + 1] = round(100 * weight) - 100
    return weights


def _variance(length: _Length) -> _Length:
    """Of the logarithm of the ratio of two translations' lengths."""
    variance: _Length = 0.0144 + 1 / (length + _PADDING)
    return variance


def deviation(length: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """In standard deviations, for a sentence of middling length."""
    return np.asarray(np.log((length + _PADDING) / (expected + _PADDING)) / 0.2)


def source_lengths(corpus: Corpus) -> np.ndarray:
    """The length that each source suggests for its translation."""
    return np.asarray(_GROWTH * lengths(source_texts(corpus)))


def _expectations(corpus: Corpus) -> np.ndarray:
    """(segments, 4): the expected length, its spread, and the least and most that any text suggests."""
    source = source_lengths(corpus)
    suggested = np.column_stack([of_references(corpus, lengths), np.where(source > 0, source, np.nan)])
    suggested[np.isnan(suggested).all(axis=1), 0] = 0
    expected, several = np.nanmean(suggested, axis=1), np.isfinite(suggested).sum(axis=1) > 1
    doubt = 1 if {corpus.pair.source, corpus.pair.target} == {"ja", "en"} else 1.15
    spread = np.sqrt(_variance(expected)) * np.where(several, 0.8, 1) * doubt
    return np.column_stack([expected, spread, np.nanmin(suggested, axis=1), np.nanmax(suggested, axis=1)])


def originals(segment: Segment, pair: Pair) -> list[tuple[str, str]]:
    """The source, if there is one, and the references, each with its language."""
    texts = [(segment.source, pair.source), *((text, pair.target) for text in segment.references)]
    return [(text, language) for text, language in texts if text]


@lru_cache(REMEMBERED)
def align(original: str, original_language: str, line: str, language: str) -> Alignment:
    """The likeliest pairing of the two texts' sentences, by their lengths."""
    ours = _sentences(original, original_language, 1 if original_language == language else _GROWTH)
    theirs = _sentences(line, language, 1)
    # costs[i][j] is of the best pairing of the first i and j sentences, and steps[i, j] is its last bead.
    costs = [[math.inf] * len(theirs.cuts) for _ in ours.cuts]
    costs[0][0], steps = 0, {}
    for i, row in enumerate(costs):
        beads = [
            (taken, given, prior, costs[i - taken], *ours.runs[i][taken])
            for (taken, given), prior in _BEADS.items()
            if taken <= i
        ]
        for j, runs in enumerate(theirs.runs):
            for taken, given, prior, earlier, expected, weight in beads:
                if given <= j and (cost := earlier[j - given] + prior) < row[j]:
                    if taken and given:
                        miss = runs[given][0] - expected
                        cost += weight * miss * miss
                    if cost < row[j]:
                        row[j], steps[i, j] = cost, (taken, given)
    # The whole counts too, since people split and merge sentences more freely than they change the length.
    mismatch = ours.whole[1] * (theirs.whole[0] - ours.whole[0]) ** 2
    return Alignment(costs[-1][-1] + mismatch, *_unpaired(steps, ours.cuts, theirs.cuts))


def _unpaired(
    steps: dict[tuple[int, int], tuple[int, int]], cuts: list[int], line_cuts: list[int]
) -> tuple[Span | None, Span | None]:
    """The last sentence of the original, and the last of the translation, that has no counterpart."""
    i, j, dropped, extra = len(cuts) - 1, len(line_cuts) - 1, None, None
    while i or j:
        taken, given = steps[i, j]
        if not (given or dropped):
            dropped = cuts[i - 1], cuts[i]
        if not (taken or extra):
            extra = line_cuts[j - 1], line_cuts[j]
        i, j = i - taken, j - given
    return dropped, extra


@lru_cache(REMEMBERED)
def sentences_of(text: str, language: str) -> list[str]:
    return split_sentences(text, language)


@lru_cache(REMEMBERED)
def _sentences(text: str, language: str, growth: float) -> _Sentences:
    pieces = sentences_of(text, language)
    cuts = [0, *accumulate(map(len, pieces))]
    del cuts[_MOST_SENTENCES + 1 : -1]
    extra = _extra_weights().take(code_points(f" {text}"), mode="clip").cumsum()[cuts].tolist()
    before = [
        growth * (cut + more / 100) / _wordiness(language) for cut, more in zip(cuts, extra, strict=True)
    ]
    runs = [
        [_run(length - before[end - count]) for count in range(min(end, _LONGEST_BEAD) + 1)]
        for end, length in enumerate(before)
    ]
    return _Sentences(cuts, runs, _run(before[-1]))


def _run(length: float) -> tuple[float, float]:
    """The logarithm of a length, and the cost of each squared unit by which its translation's differs."""
    return math.log(length + _PADDING), 1 / (2 * _variance(length))
