"""A system's output on a scale: reading it, marking it, and withholding a score that its faults belie."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from mteval.checks.base import Found
from mteval.checks.registry import FAILED
from mteval.corpus.corpus import Corpus
from mteval.corpus.files import complete, read_output
from mteval.corpus.lists import checked_hypotheses
from mteval.corpus.output import Output
from mteval.errors import InputError
from mteval.io.text import file_names
from mteval.reasons import Note
from mteval.toeic.answers import mark_answers
from mteval.toeic.marker import Marker
from mteval.toeic.placement import P, without_score
from mteval.toeic.scale import Scale
from mteval.toeic.tables import PanelCells

Hypotheses = Sequence[str | Path] | Mapping[str, Sequence[str]]
"""Files with one line per segment, or each system's translations by its name."""

_BREAKAGE = (FAILED, "empty", "untranslated", "repeated", "garbled", "language")
"""The kinds of finding that leave a line no translation at all."""
_MOST_BROKEN = 0.5


def read_outputs(
    hypotheses: Hypotheses | None, corpus: Corpus, encoding: str
) -> tuple[list[Output], tuple[Note, ...]]:
    """Each system's translations of the whole corpus, and the notes on their files."""
    if isinstance(hypotheses, Mapping) and hypotheses:
        outputs = [
            Output(name, checked_hypotheses(lines, corpus.segments, f"hypotheses[{name!r}]"))
            for name, lines in hypotheses.items()
        ]
    else:
        files = hypotheses if isinstance(hypotheses, list | tuple) else ()
        if not files or not all(isinstance(file, str | Path) for file in files):
            raise InputError("`hypotheses` must be a list of files, or a dict of each system's translations.")
        paths = list(map(Path, files))
        read = [complete(read_output(path, corpus, encoding), corpus) for path in paths]
        rows = range(len(corpus.segments))
        outputs = [
            Output(name, output.texts(rows), notes=output.notes)
            for name, output in zip(file_names(paths), read, strict=True)
        ]
    return outputs, (*corpus.notes, *(note for output in outputs for note in output.notes))


def mark_output(scale: Scale, marker: Marker, output: Output) -> tuple[dict[str, float], tuple[Note, ...]]:
    """The mark, by id, of each translated segment that the scale knows, selected or not.

    The scale must have the ids of the marker's corpus, which `Scale.for_corpus` gives it.
    """
    known, segments = {segment.id for segment in scale.segments}, marker.corpus.segments
    pairs = zip(segments, output.hypotheses, strict=True)
    answers = {("", segment.id): text for segment, text in pairs if text is not None and segment.id in known}
    cells = mark_answers(marker, segments, PanelCells(answers))
    return {name: mark for (_, name), mark in cells.values.items()}, cells.notes


def with_faults(placement: P, scale: Scale, marker: Marker, output: Output, found: Found) -> P:
    """`placement` with the share of the scale's segments in which the checks `found` a fault.

    It loses its score if most lines are broken, or if many have faults that the marking cannot see.
    """
    corpus = marker.corpus
    rows = [corpus.rows[segment.id] for segment in scale.segments if segment.id in corpus.rows]
    rows = [row for row in rows if output.tried[row]]
    texts = {corpus.segments[row].id: text for row, text in zip(rows, output.texts(rows), strict=True)}
    empty = {name for name, text in texts.items() if not text.strip()}  # Even if the checks are off.

    def share(kinds: Collection[str]) -> float:
        faulty = {finding.segment for kind in kinds for finding in found.get(kind, ())}
        return len(empty | (faulty & texts.keys())) / len(texts)

    placement = replace(placement, faulty=share(found))
    if share(_BREAKAGE) > _MOST_BROKEN:
        return without_score(placement, "broken")
    segments = [corpus.segments[row] for row in rows]
    if placement.range != "below" and marker.overrates(segments, list(texts.values())):
        unranked = replace(placement, beats=None, standing=None, professionals=None, behind=None)
        return without_score(unranked, "unseen-faults")
    return placement
