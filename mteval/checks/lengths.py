"""How long a translation should be, as a whole and sentence by sentence.

Lengths are in the characters of an English text that says as much. The weights of Japanese and the spread
were fitted to people's translations, in both directions. Other languages have rough weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, product

import numpy as np

from mteval.checks.base import REMEMBERED, Lines, Span
from mteval.checks.scanning import PLANE, totals
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair
from mteval.corpus.sentences import split_sentences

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
_MOST_SENTENCES = 24
"""The rest of a longer text is aligned as one piece, so that the time stays linear."""


@dataclass(frozen=True)
class Sizes:
    """Each is (lines,)."""

    length: np.ndarray
    excess: np.ndarray
    """How far the length is above what the source and references suggest, in standard deviations."""
    under: np.ndarray
    """Whether the line is clearly shorter than its source and every reference."""
    over: np.ndarray
    """Whether it is clearly longer than them all."""


@dataclass(frozen=True)
class Alignment:
    cost: float
    dropped: Span | None
    """A sentence of the original that has no counterpart."""
    extra: Span | None
    """A sentence of the translation that has none."""


def sizes(lines: Lines) -> Sizes:
    expected, spread, least, most = lines.once(_expectations)[:, np.asarray(lines.rows)]
    length = line_lengths(lines)
    excess = np.log((length + _PADDING) / (expected + _PADDING)) / spread
    return Sizes(length, excess, length < 0.88 * least, length > 1.15 * most)


def line_lengths(lines: Lines) -> np.ndarray:
    return np.asarray(lines.analysed(lengths)[np.asarray(lines.rows)])


def lengths(texts: Sequence[str], language: str) -> np.ndarray:
    wordiness = next((factor for codes, factor in _WORDINESS.items() if language in codes.split()), 1)
    return np.asarray(totals(texts, _weights()) / (100 * wordiness))


@cache
def _weights() -> np.ndarray:
    """By code point, in hundredths."""
    weights = np.full(PLANE, 100, np.int32)
    for (first, last), weight in _WEIGHTS.items():
        weights[first : last + 1] = round(100 * weight)
    return weights


def _variance(length: float) -> float:
    """Of the logarithm of the ratio of two translations' lengths."""
    return 0.0144 + 1 / (length + _PADDING)


def deviation(length: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """In standard deviations, for a sentence of middling length."""
    return np.asarray(np.log((length + _PADDING) / (expected + _PADDING)) / 0.2)


def source_lengths(corpus: Corpus) -> np.ndarray:
    """The length that each source suggests for its translation."""
    return np.asarray(_GROWTH * lengths([segment.source for segment in corpus.segments], corpus.pair.source))


def _expectations(corpus: Corpus) -> np.ndarray:
    """(4, segments): the expected length, its spread, and the least and most that any text suggests."""
    texts = [text for segment in corpus.segments for text in segment.references]
    references = iter(lengths(texts, corpus.pair.target).tolist())
    doubt = 1 if {corpus.pair.source, corpus.pair.target} == {"ja", "en"} else 1.15
    rows = []
    for segment, source in zip(corpus.segments, source_lengths(corpus).tolist(), strict=True):
        known = [next(references) for _ in segment.references] + [source] * bool(source) or [0]
        expected = sum(known) / len(known)
        spread = math.sqrt(_variance(expected)) * (0.8 if len(known) > 1 else 1) * doubt
        rows.append((expected, spread, min(known), max(known)))
    return np.array(rows).T


def originals(segment: Segment, pair: Pair) -> list[tuple[str, str]]:
    """The source, if there is one, and the references, each with its language."""
    texts = [(segment.source, pair.source), *((text, pair.target) for text in segment.references)]
    return [(text, language) for text, language in texts if text]


@lru_cache(REMEMBERED)
def align(original: str, original_language: str, line: str, language: str) -> Alignment:
    """The likeliest pairing of the two texts' sentences, by their lengths."""
    (cuts, sums), (line_cuts, line_sums) = _sentences(original, original_language), _sentences(line, language)
    growth = 1 if original_language == language else _GROWTH
    best: dict[tuple[int, int], tuple[float, Span | None, Span | None]] = {(0, 0): (0, None, None)}
    for i, j in product(range(len(sums)), range(len(line_sums))):
        paths = []
        for (taken, given), prior in _BEADS.items():
            if taken <= i and given <= j:
                cost, dropped, extra = best[i - taken, j - given]
                if not given:
                    dropped = cuts[i - 1], cuts[i]
                elif not taken:
                    extra = line_cuts[j - 1], line_cuts[j]
                else:
                    cost += _mismatch(
                        growth * (sums[i] - sums[i - taken]), line_sums[j] - line_sums[j - given]
                    )
                paths.append((cost + prior, dropped, extra))
        if paths:
            best[i, j] = min(paths, key=lambda path: path[0])
    cost, dropped, extra = best[len(sums) - 1, len(line_sums) - 1]
    # The whole counts too, since people split and merge sentences more freely than they change the length.
    return Alignment(cost + _mismatch(growth * sums[-1], line_sums[-1]), dropped, extra)


def _mismatch(expected: float, length: float) -> float:
    return math.log((length + _PADDING) / (expected + _PADDING)) ** 2 / (2 * _variance(expected))


@lru_cache(REMEMBERED)
def _sentences(text: str, language: str) -> tuple[list[int], list[float]]:
    """The position of each boundary, and the length of the text before it."""
    pieces = split_sentences(text, language)
    if len(pieces) > _MOST_SENTENCES:
        pieces[_MOST_SENTENCES:] = ["".join(pieces[_MOST_SENTENCES:])]
    return [0, *accumulate(map(len, pieces))], [0, *accumulate(lengths(pieces, language).tolist())]
