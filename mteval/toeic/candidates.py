"""Answers that may deserve to be references: the paper had 16 a sentence, and most corpora have one."""

from collections.abc import Sequence

import msgspec
import numpy as np

from mteval.corpus.corpus import Segment
from mteval.metrics.chrf import sentence_chrf
from mteval.metrics.tokenizers import words
from mteval.toeic.marking import normalise

_MOST_WITNESSES = 30


class Candidate(msgspec.Struct, frozen=True):
    """One distinct answer. It names none of those who gave it."""

    segment: str
    source: str
    reference: str
    """The first of those that the segment has."""
    candidate: str
    people: int
    systems: int
    """How many gave it, apart from case, punctuation and spacing."""
    support: float
    """From 0 to 1. It orders a segment's candidates, and is no probability."""


def best_candidates(
    segment: Segment, people: Sequence[str], systems: Sequence[str], language: str, most: int
) -> list[Candidate]:
    """The answers that are no reference yet, best supported first.

    Right translations resemble each other, and wrong ones are wrong in different ways. So support is the mean
    of two likenesses by chrF++: to the nearest reference, and on average to the others' answers.
    """
    answers = [text.strip() for text in (*people, *systems) if text.strip()]
    spellings: dict[str, list[str]] = {}
    for text in answers:
        spellings.setdefault(distinct_form(text), []).append(text)
    known = set(map(distinct_form, (segment.source, *segment.references)))
    groups = sorted(spellings.items(), key=lambda group: (-len(group[1]), group[0]))
    if not segment.references or known.issuperset(spellings):
        return []

    texts = _tokenized([given[0] for _, given in groups], language)
    witnesses = [[text] for text in texts[:_MOST_WITNESSES]]
    targets = [_tokenized(segment.references, language), *witnesses]
    rows = np.repeat(np.arange(len(targets)), len(texts))
    likeness = sentence_chrf(texts * len(targets), rows, targets).reshape(len(targets), -1) / 100
    counts = np.array([len(given) for _, given in groups[:_MOST_WITNESSES]])
    # (witnesses, answers): nobody backs themselves.
    others = counts[:, None] - np.eye(len(counts), len(texts))
    agreement = (others * likeness[1:]).sum(axis=0) / others.sum(axis=0).clip(1)

    by_systems = [distinct_form(text) for text in systems]
    found = [
        Candidate(
            segment.id,
            segment.source,
            segment.references[0],
            max(sorted(given), key=given.count),
            len(given) - by_systems.count(form),
            by_systems.count(form),
            round(support, 3),
        )
        for (form, given), support in zip(groups, ((likeness[0] + agreement) / 2).tolist(), strict=True)
        if form not in known
    ]
    return sorted(found, key=lambda candidate: -candidate.support)[:most]


def distinct_form(text: str) -> str:
    """What is left of a text once case, punctuation and spacing do not count."""
    return normalise(text).replace(" ", "")


def _tokenized(texts: Sequence[str], language: str) -> list[str]:
    return [" ".join(tokens) for tokens in words(list(map(normalise, texts)), language)]
