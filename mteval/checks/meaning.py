"""Lines whose sense has changed for the worse, as the models of `mteval.meaning` read them."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np

from mteval.checks.base import Check, Flaw, Lines
from mteval.corpus.codes import span_with_codes
from mteval.corpus.sentences import split_sentences
from mteval.engines.workspace import Workspace
from mteval.meaning.entailment import Entailment, entailment_model
from mteval.meaning.settings import MeaningSettings
from mteval.meaning.similarity import Similarity, similarity_model
from mteval.reasons import Note

T = TypeVar("T")

CONTRADICTION_RISE = 0.35
"""How much likelier than the other side's a translation must be to contradict the reference."""
PARAGRAPH_RISE = 0.6
"""The same for a line of several sentences, each of which is a chance of a false flag."""
SIMILARITY_FALL = 0.12
"""Without an entailment model: how much less like the reference it must be, on a scale of 0 to 1."""

# bfloat16, which only some machines use, moves a probability of contradiction by up to about 0.17, and
# a similarity by 0.001. A line within these margins of its threshold is read again in float32.
_CONTRADICTION_MARGIN = 0.25
_SIMILARITY_MARGIN = 0.005


def meaning_check(settings: MeaningSettings, language: str, workspace: Workspace) -> Check:
    def find(lines: Lines) -> Iterator[Flaw]:
        if entailment is None:
            return _drifted(lines, similarity_model(settings, workspace))
        return _contradicting(lines, entailment, workspace)

    entailment = entailment_model(settings, language, workspace)
    notes = [] if entailment else [Note("meaning.similarity-alone", "check", figures={"language": language})]
    return Check("meaning", find, needs=frozenset({"references", "baseline"}), notes=notes)


def _both_sides(lines: Lines) -> tuple[list[tuple[str, ...]], Sequence[str]]:
    """References and hypotheses, as the metric reads them: this side's lines, and then the other's."""
    assert lines.other
    references = [segment.references for segment in lines.corpus.uncoded_segments(lines.segments)]
    return references * 2, lines.corpus.uncoded([*lines.hypotheses, *lines.other.hypotheses])


def _contradicting(lines: Lines, model: Entailment, workspace: Workspace) -> Iterator[Flaw]:
    references, hypotheses = _both_sides(lines)
    language, count = lines.pair.target, len(lines.rows)
    sentences = [[each.strip() for each in split_sentences(text, language)] for text in hypotheses]
    # A doubtful sentence that both sides share would hide a new fault in another.
    opposite = sentences[count:] + sentences[:count]
    several = [len(sentences[position]) > 1 or len(opposite[position]) > 1 for position in range(count)]
    least = np.where(several, PARAGRAPH_RISE, CONTRADICTION_RISE)
    with workspace.tracking("Reading changed lines for their meaning", len(hypotheses)):
        found = model.contradictions(references, hypotheses, language, workspace.advance, opposite)
        ours, theirs = np.reshape([each.probability for each in found], (2, count))
        near = _near_threshold(ours - theirs - least, _CONTRADICTION_MARGIN)
        again = model.contradictions(
            _at(references, near), _at(hypotheses, near), language, unread=_at(opposite, near), exact=True
        )
    for position, settled in zip(near, again, strict=True):
        found[position] = settled
    for position, (new, old) in enumerate(zip(found[:count], found[count:], strict=True)):
        # An empty line contradicts nothing, but any translation is better.
        if new.probability - old.probability > least[position] and any(opposite[position]):
            span = span_with_codes(lines.hypotheses[position], new.span) if lines.corpus.coded else new.span
            yield Flaw(position, "contradicts", span=span)


def _drifted(lines: Lines, model: Similarity) -> Iterator[Flaw]:
    references, hypotheses = _both_sides(lines)
    found = model.similarities(references, hypotheses)
    ours, theirs = found.reshape(2, -1)  # Views, which follow the changes to `found`.
    near = _near_threshold(theirs - ours - SIMILARITY_FALL, _SIMILARITY_MARGIN)
    found[near] = model.similarities(_at(references, near), _at(hypotheses, near), exact=True)
    for position, fall in enumerate(theirs - ours):
        if fall > SIMILARITY_FALL and lines.hypotheses[position].strip():
            yield Flaw(position, "drifted")


def _near_threshold(excess: np.ndarray, margin: float) -> list[int]:
    """The places in `_both_sides` of the lines whose `excess` over the threshold is within `margin` of 0."""
    return np.flatnonzero(np.tile(abs(excess) < margin, 2)).tolist()


def _at(values: Sequence[T], places: Sequence[int]) -> list[T]:
    return [values[place] for place in places]
