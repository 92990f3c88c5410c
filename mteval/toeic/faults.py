"""What the checks find in a system's output. Unlike a score, this keeps moving above the panel."""

from collections.abc import Collection

from msgspec.structs import replace

from mteval.checks.registry import FAILED, Found
from mteval.corpus.corpus import Corpus
from mteval.corpus.output import Output
from mteval.toeic.placement import P, without_score
from mteval.toeic.scale import Scale

MOST_BROKEN = 0.5
_BREAKAGE = (FAILED, "empty", "untranslated", "repeated", "garbled", "language")
"""The kinds of finding that leave a line no translation at all."""


def with_faults(placement: P, scale: Scale, corpus: Corpus, output: Output, found: Found) -> P:
    """With the share of the scale's segments that have a finding, and with no score if most are broken."""
    rows = [corpus.rows[segment.id] for segment in scale.segments if segment.id in corpus.rows]
    rows = [row for row in rows if output.tried[row]]
    texts = {corpus.segments[row].id: text for row, text in zip(rows, output.texts(rows), strict=True)}
    empty = {name for name, text in texts.items() if not text.strip()}  # Even if the checks are off.

    def share(kinds: Collection[str]) -> float:
        faulty = {finding.segment for kind in kinds for finding in found.get(kind, ())}
        return len(empty | (faulty & texts.keys())) / len(texts)

    placement = replace(placement, faulty=share(found))
    return (
        replace(without_score(placement), no_score="broken") if share(_BREAKAGE) > MOST_BROKEN else placement
    )
