"""The markings `chrf`, `edit` and `exact`: how far an answer's words overlap with its references."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from mteval.corpus.languages import UNSPACED
from mteval.metrics.chrf import sentence_chrf
from mteval.metrics.tokenizers import words
from mteval.toeic.scale import Marking

OVERLAP = ("chrf", "edit", "exact")

_APOSTROPHES = str.maketrans("", "", "'’‘`´ʼ＇｀")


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


def prepared(marking: Marking, texts: Sequence[str]) -> Sequence[str]:
    """`texts` as `marking` compares them: normalised unless it is strict, and split into words."""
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
