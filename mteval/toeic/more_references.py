"""More references for a corpus: the paper had 16 a sentence, and most corpora have one.

A sheet of answers that may be right goes out to a person, and those that they approve become references.
"""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import msgspec
import numpy as np
from msgspec.structs import astuple

from mteval.corpus.corpus import CORPUS_FILE, Segment
from mteval.corpus.more_references import COLUMNS, positions_of
from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.io.files import write_atomically
from mteval.io.frames import TableSource, read_frame_or_table
from mteval.io.outputs import TABLES, require_output
from mteval.io.records import Frame, records_frame
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.io.text import read_bytes
from mteval.metrics.chrf import sentence_chrf
from mteval.metrics.tokenizers import words
from mteval.reasons import Note
from mteval.toeic.answers import read_corpus_answers
from mteval.toeic.overlap import normalise
from mteval.toeic.panel import PanelOptions, find_panel, open_corpus, require_shareable
from mteval.toeic.systems import Hypotheses, read_outputs
from mteval.toeic.tables import PanelCells, read_ticks

_APPROVED_FILE = "more-references.csv"
_MOST_WITNESSES = 30
"""How many of a segment's commonest answers each candidate is compared with."""


class Candidate(msgspec.Struct, frozen=True):
    """One distinct answer to a segment, without the names of those who gave it."""

    segment: str
    source: str
    reference: str
    """The segment's first reference."""
    candidate: str
    people: int
    systems: int
    """How many gave it, apart from case, punctuation and spacing."""
    support: float
    """From 0 to 1. It orders a segment's candidates, and is not a probability."""


class Candidates(msgspec.Struct, frozen=True):
    """Answers that may be right: in the corpus's order, and within a segment best supported first."""

    candidates: tuple[Candidate, ...]
    notes: tuple[Note, ...]

    def frame(self) -> Frame:
        """A row per candidate. With a column `approve`, it can go to `approve`."""
        return records_frame(self.candidates, Candidate)


class Approval(msgspec.Struct, frozen=True):
    """What `approve` added to a corpus."""

    path: str
    """The corpus's table of more references."""
    added: int
    known: int
    """How many of the approved candidates were references already."""
    stale_scale: str | None
    """The corpus's scale file, if it must now be made again."""


def references(
    panel: str | Path,
    hypotheses: Hypotheses | None = None,
    *,
    per_segment: int = 5,
    include_withheld: bool = False,
    output: str | Path | None = None,
    **options: Unpack[PanelOptions],
) -> Candidates:
    """List the answers of a corpus's panel, and of systems, that are likeliest to be right."""
    if per_segment < 1:
        raise InputError("`--per-segment` must be at least 1.")
    require_output(Path(output) if output else None, TABLES)
    if output and Path(output).exists():
        raise InputError(f"{output} exists, and may hold someone's approvals. Name another file.")
    corpus, answers = open_corpus(panel), PanelCells[str]({})
    require_shareable(corpus, include_withheld)
    if corpus.settings.panel or options.get("answers") is not None:
        source = find_panel(panel, options)
        if source.settings.answers:
            table, blank = source.table("answers"), source.settings.blank
            answers = read_corpus_answers(table, corpus, None, blank, source.encoding)
    if not answers.values and hypotheses is None:
        raise InputError(f"`{corpus.name}` has no panel's answers to list. Give `--answers`, or outputs.")
    encoding = options.get("encoding") or "utf-8"
    outputs, notes = ([], ()) if hypotheses is None else read_outputs(hypotheses, corpus, encoding)

    given = grouped((name, text) for (_, name), text in answers.values.items())
    found: list[Candidate] = []
    for row, segment in enumerate(corpus.segments):
        texts = given.get(segment.id, []), [output.hypotheses[row] or "" for output in outputs]
        found += best_candidates(segment, *texts, corpus.pair.target, per_segment)
    if output:
        write_table(
            Path(output), ("approve", *Candidate.__struct_fields__), [(None, *astuple(c)) for c in found]
        )
    return Candidates(tuple(found), (*answers.notes, *notes))


def approve(corpus: str | Path, sheet: TableSource, *, encoding: str = "utf-8") -> Approval:
    """Add the candidates whose `approve` is `yes` to the corpus's `more_references`."""
    found = open_corpus(corpus)
    table = read_frame_or_table(sheet, ("approve", "segment", "source", "candidate"), (), encoding)
    rows = [row for row, ticked in enumerate(read_ticks(table, "approve")) if ticked]
    if not rows:
        raise InputError(f"{table.path}: no row is approved. Write `yes` under `approve` in the right ones.")
    texts, added = table.text("candidate"), dict[tuple[str, str], tuple[str, str, str]]()
    for row, position in zip(rows, positions_of(table, found.segments, rows), strict=True):
        segment, text = found.segments[position], texts[row].strip()
        if not text:
            raise InputError(f"{table.where(row)}: the approved candidate is blank.")
        if text not in segment.references:
            added.setdefault((segment.id, _distinct_form(text)), (segment.id, segment.source, text))

    named = found.settings.more_references
    path = found.folder / (named or _APPROVED_FILE)
    if added:
        earlier = read_table(path, COLUMNS, keep_extra=True) if path.exists() else None
        header = list(earlier.columns) if earlier else COLUMNS
        new = [dict(zip(COLUMNS, values, strict=True)) for values in added.values()]
        kept = zip(*earlier.columns.values(), strict=True) if earlier else ()
        write_table(path, header, [*kept, *([values.get(column) for column in header] for values in new)])
        if not named:
            # The key goes at the top of the file, where it is outside every table such as [panel].
            settings = read_bytes(found.folder / CORPUS_FILE).removeprefix(codecs.BOM_UTF8)
            write_atomically(
                found.folder / CORPUS_FILE, f'more_references = "{path.name}"\n'.encode() + settings
            )
    return Approval(str(path), len(added), len(rows) - len(added), found.settings.scale if added else None)


def best_candidates(
    segment: Segment, people: Sequence[str], systems: Sequence[str], language: str, most: int
) -> list[Candidate]:
    """The answers that are no reference yet, best supported first.

    Right translations resemble each other, and wrong ones are wrong in different ways. So support is the mean
    of two likenesses by chrF++: to the nearest reference, and on average to the others' answers.
    """
    answers = [text.strip() for text in (*people, *systems) if text.strip()]
    spellings = grouped((_distinct_form(text), text) for text in answers)
    known = set(map(_distinct_form, (segment.source, *segment.references)))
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

    by_systems = [_distinct_form(text) for text in systems]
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


def _distinct_form(text: str) -> str:
    """What is left of a text once case, punctuation and spacing do not count."""
    return normalise(text).replace(" ", "")


def _tokenized(texts: Sequence[str], language: str) -> list[str]:
    return [" ".join(tokens) for tokens in words(list(map(normalise, texts)), language)]
