"""Lines whose sense has changed for the worse, as the models of `mteval.meaning` read them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from mteval.checks.base import Check, Flaw, Lines
from mteval.corpus.codes import span_with_codes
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


def _both_sides(lines: Lines) -> tuple[list[tuple[str, ...]], Sequence[str]]:
    """References and hypotheses, as the metric reads them: this side's lines, and then the other's."""
    assert lines.other
    references = [segment.references for segment in lines.corpus.uncoded_segments(lines.segments)]
    return references * 2, lines.corpus.uncoded([*lines.hypotheses, *lines.other.hypotheses])


def _contradicting(lines: Lines, model: Entailment, workspace: "Workspace") -> Iterator[Flaw]:
    references, hypotheses = _both_sides(lines)
    language, count = lines.pair.target, len(lines.rows)
    sentences = [[each.strip() for each in split_sentences(text, language)] for text in hypotheses]
    # A doubtful sentence that both sides share would hide a new fault in another.
    opposite = sentences[count:] + sentences[:count]
    with workspace.tracking("Reading changed lines for their meaning", len(hypotheses)):
        found = model.contradictions(references, hypotheses, language, workspace.advance, unread=opposite)
    for position, (ours, theirs) in enumerate(zip(found[:count], found[count:], strict=True)):
        several = len(sentences[position]) > 1 or len(opposite[position]) > 1
        least = PARAGRAPH_RISE if several else CONTRADICTION_RISE
        # An empty line contradicts nothing, but any translation is better.
        if ours.probability - theirs.probability > least and any(opposite[position]):
            span = span_with_codes(lines.hypotheses[position], ours.span) if lines.corpus.coded else ours.span
            yield Flaw(position, "contradicts", span=span)


def _drifted(lines: Lines, model: Similarity) -> Iterator[Flaw]:
    ours, theirs = model.similarities(*_both_sides(lines)).reshape(2, -1)
    for position, fall in enumerate(theirs - ours):
        if fall > SIMILARITY_FALL and lines.hypotheses[position].strip():
            yield Flaw(position, "drifted")
