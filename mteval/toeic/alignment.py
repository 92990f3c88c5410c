"""Answers name their segments by line number, so a line added to the corpus gives them to the wrong ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.metrics.tokenizers import words
from mteval.toeic.marking import normalise
from mteval.toeic.tables import Cells

_FEWEST_ANSWERS, _MOST_TEXTS = 2, 8
_FEWEST_IN_A_ROW = 3
_COMMON_WORD = 200
"""A word in more segments than this does not say which segment an answer is to."""


def require_aligned(corpus: Corpus, answers: Cells[str], path: Path) -> None:
    """Refuse answers that, for several segments in a row, are to the segment a fixed distance away."""
    for distance, found in groupby(_distances(corpus, answers), key=lambda pair: pair[1]):
        rows = [row for row, _ in found]
        if distance and len(rows) >= _FEWEST_IN_A_ROW:
            named, meant = (corpus.segments[row].id for row in (rows[0], rows[0] + distance))
            raise InputError(
                f"{path}: the answers to segment `{named}` read like translations of segment `{meant}`, and "
                "those after it are out of step too. Were segments added, removed or moved since? "
                "Restore their order and add new ones at the end, or renumber the answers."
            )


def _distances(corpus: Corpus, answers: Cells[str]) -> Iterator[tuple[int, int]]:
    """For each answered segment's row, how far off is one whose references fit over twice as well, or 0."""
    given: dict[str, list[str]] = defaultdict(list)
    for (_, name), text in answers.values.items():
        if text.strip():
            given[name].append(text)
    language = corpus.pair.target
    references = [_vocabulary(segment.references, language) for segment in corpus.segments]
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, vocabulary in enumerate(references):
        for word in vocabulary:
            rows_of[word].append(row)
    rarity = {w: math.log(len(references) / len(r)) for w, r in rows_of.items() if len(r) <= _COMMON_WORD}
    norms = [math.hypot(*(rarity.get(word, 0) for word in vocabulary)) or 1 for vocabulary in references]
    for row, segment in enumerate(corpus.segments):
        if len(given[segment.id]) < _FEWEST_ANSWERS:
            continue
        fits: dict[int, float] = defaultdict(float, {row: 0})
        for word in filter(rarity.__contains__, _vocabulary(given[segment.id], language)):
            for other in rows_of[word]:
                fits[other] += rarity[word] ** 2 / norms[other]
        best = max(fits, key=fits.__getitem__)
        yield row, best - row if fits[best] > 2 * fits[row] else 0


def _vocabulary(texts: Sequence[str], language: str) -> list[str]:
    tokens = words([normalise(text) for text in [*dict.fromkeys(texts)][:_MOST_TEXTS]], language)
    return sorted({word for text in tokens for word in text})
