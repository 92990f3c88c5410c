"""Lines whose sense has changed for the worse, as the models of `mteval.meaning` read them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mteval.checks.base import Check, Flaw, Lines
from mteval.corpus.sentences import split_sentences
from mteval.meaning.entailment import Entailment, entailment_model
from mteval.meaning.settings import MeaningSettings
from mteval.meaning.similarity import Similarity, similarity_model
from mteval.reasons import Note

if TYPE_CHECKING:
    from mteval.metrics.base import Workspace

CONTRADICTION_RISE = 0.35
"""How much likelier than the other side's a translation must be to contradict the reference."""
PARAGRAPH_RISE = 0.6
"""The same for a line of several sentences, each of which is a chance of a false flag."""
SIMILARITY_FALL = 0.12
"""Without an entailment model: how much less like the reference it must be, on a scale of 0 to 1."""


def meaning_check(settings: MeaningSettings, language: str, workspace: "Workspace") -> Check:
    def find(lines: Lines) -> Iterator[Flaw]:
        if entailment is None:
            return _drifted(lines, similarity_model(settings, workspace))
        return _contradicting(lines, entailment, workspace)

    entailment = entailment_model(settings, language, workspace)
    notes = [] if entailment else [Note("meaning.similarity-alone", "check", figures={"language": language})]
    return Check("meaning", find, needs=frozenset({"references", "baseline"}), notes=notes)


def _both_sides(lines: Lines) -> tuple[list[tuple[str, ...]], list[str]]:
    """References and hypotheses: this side's lines, and then the other's."""
    assert lines.other
    references = [segment.references for segment in lines.segments]
    return references * 2, [*lines.hypotheses, *lines.other.hypotheses]


def _contradicting(lines: Lines, model: Entailment, workspace: "Workspace") -> Iterator[Flaw]:
    references, hypotheses = _both_sides(lines)
    language = lines.pair.target
    with workspace.tracking("Reading changed lines for their meaning", len(hypotheses)):
        found = model.contradictions(references, hypotheses, language, workspace.advance)
    count = len(lines.rows)
    for position, (ours, theirs) in enumerate(zip(found[:count], found[count:], strict=True)):
        other = hypotheses[count + position]
        sentences = max(len(split_sentences(text, language)) for text in (hypotheses[position], other))
        least = PARAGRAPH_RISE if sentences > 1 else CONTRADICTION_RISE
        # An empty line contradicts nothing, but any translation is better.
        if ours.probability - theirs.probability > least and other.strip():
            yield Flaw(position, "contradicts", span=ours.span)


def _drifted(lines: Lines, model: Similarity) -> Iterator[Flaw]:
    ours, theirs = model.similarities(*_both_sides(lines)).score.reshape(2, -1)
    for position, fall in enumerate(theirs - ours):
        if fall > SIMILARITY_FALL and lines.hypotheses[position].strip():
            yield Flaw(position, "drifted")
