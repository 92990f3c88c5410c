"""Marks by overlap with the references, and guards against marks or answers that do not fit a corpus."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import UNSPACED
from mteval.errors import InputError
from mteval.metrics.chrf import sentence_chrf
from mteval.metrics.tokenizers import words
from mteval.toeic.scale import Marking, Scale
from mteval.toeic.tables import PanelCells, PanelTable

OVERLAP = ("chrf", "edit", "exact")

_APOSTROPHES = str.maketrans("", "", "'’‘`´ʼ＇｀")
_FEWEST_ANSWERS, _MOST_TEXTS = 2, 8
_FEWEST_IN_A_ROW = 3
_COMMON_WORD = 200
"""A word in more segments than this does not say which segment an answer is to."""


class _Punctuation(dict[int, str]):
    """A table for `str.translate` that turns punctuation into spaces, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        category = unicodedata.category(chr(code))
        self[code] = " " if category[0] == "P" else "" if category == "Cf" else chr(code)
        return self[code]


_PUNCTUATION = _Punctuation()


def normalise(text: str) -> str:
    """`text` without case, punctuation, character width or repeated spaces. `I'm` stays one word."""
    folded = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).casefold()
    # A line of nothing but punctuation is still an answer, and may be the right one.
    return " ".join(folded.translate(_PUNCTUATION).split() or folded.split())


def mark_texts(
    marking: Marking, answers: Sequence[Sequence[str]], references: Sequence[Sequence[str]]
) -> list[np.ndarray]:
    """The marks of each segment's answers against that segment's references. An empty answer gets 0."""
    answers, references = ([prepared(marking, texts) for texts in side] for side in (answers, references))
    if marking.name == "chrf":
        counts = [len(texts) for texts in answers]
        flat = [text for texts in answers for text in texts]
        scores = sentence_chrf(flat, np.repeat(np.arange(len(counts)), counts), references)
        marks = np.split(np.clip(scores / 100, 0, 1), np.cumsum(counts)[:-1])
    else:
        marks = list(map(_exact if marking.name == "exact" else _edit, answers, references))
    return [mark * [bool(text) for text in texts] for mark, texts in zip(marks, answers, strict=True)]


def require_same_marking(scale: Scale, marks: Collection[float], where: str) -> None:
    """Refuse marks that the scale's marking is most unlikely to have made."""
    if scale.marking is None:
        return
    binary = set(marks) <= {0, 1}
    mismatch = not binary if scale.marking.name == "exact" else set(marks) == {0, 1}
    if mismatch:
        raise InputError(
            f"{where} has {'only 0 and 1' if binary else 'graded marks'}, but the scale was made for the "
            f"marking `{scale.marking}`. Give the translations with `--answers`; or, if these marks were "
            f"made that way, say so with `--marking {scale.marking.name}`."
        )


def prepared(marking: Marking, texts: Sequence[str]) -> Sequence[str]:
    if not marking.strict:
        texts = list(map(normalise, texts))
    if marking.name == "exact":
        return texts if marking.strict else [text.replace(" ", "") for text in texts]
    if marking.language in UNSPACED:
        return [" ".join(tokens) for tokens in words(texts, marking.language)]
    return texts


def _exact(answers: Sequence[str], references: Sequence[str]) -> np.ndarray:
    return np.array([answer in references for answer in answers], dtype=float)


def _edit(answers: Sequence[str], references: Sequence[str]) -> np.ndarray:
    answer_words, reference_words = ([text.split() for text in texts] for texts in (answers, references))
    similarity = cdist(
        answer_words, reference_words, scorer=Levenshtein.normalized_similarity, dtype=np.float64
    )
    return np.asarray(similarity.max(axis=1))


def require_same_numbering(corpus: Corpus, answers: PanelCells[str], path: PanelTable) -> None:
    """Refuse answers that, for several segments in a row, are to the segment a fixed distance away.

    Where ids are line numbers, a line added to the corpus gives the answers to the wrong segments.
    """
    for distance, found in groupby(_distances(corpus, answers), key=lambda pair: pair[1]):
        rows = [row for row, _ in found]
        if distance and len(rows) >= _FEWEST_IN_A_ROW:
            named, meant = (corpus.segments[row].id for row in (rows[0], rows[0] + distance))
            raise InputError(
                f"{path}: the answers to segment `{named}` read like translations of segment `{meant}`, and "
                "those after it are out of step too. Were segments added, removed or moved since? "
                "Restore their order and add new ones at the end, or renumber the answers."
            )


def _distances(corpus: Corpus, answers: PanelCells[str]) -> Iterator[tuple[int, int]]:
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
        if len(given[segment.id]) < _FEWEST_ANSWERS or not segment.references:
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
