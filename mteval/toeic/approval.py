"""More references: a sheet of candidates goes out to a person, and the approved ones come back."""

import codecs
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import msgspec
from msgspec.structs import astuple

from mteval.corpus.corpus import CORPUS_FILE
from mteval.corpus.more_references import COLUMNS, positions_of
from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.frames import TableSource, read_frame_or_table, records_frame
from mteval.io.outputs import TABLES, require_output
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.io.text import read_bytes
from mteval.reasons import Note
from mteval.toeic.candidates import Candidate, best_candidates, distinct_form
from mteval.toeic.marking import require_same_numbering
from mteval.toeic.panel import PanelOptions, find_panel, open_corpus, require_shareable
from mteval.toeic.tables import Known, PanelCells, read_answers, read_ticks
from mteval.toeic.workflows import Hypotheses, read_outputs

if TYPE_CHECKING:
    from pandas import DataFrame

_APPROVED_FILE = "more-references.csv"


class Candidates(msgspec.Struct, frozen=True):
    """In the corpus's order, and within a segment best supported first."""

    candidates: tuple[Candidate, ...]
    notes: tuple[Note, ...]

    def frame(self) -> "DataFrame":
        """A row per candidate. With a column `approve`, it can go to `approve`."""
        return records_frame(self.candidates, Candidate)


class Approval(msgspec.Struct, frozen=True):
    path: str
    """The corpus's table of more references."""
    added: int
    known: int
    """Approved, but references already."""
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
            table, known = source.table("answers"), Known(segments=corpus.rows).in_corpus(corpus)
            answers = read_answers(table, known, source.settings.blank, source.encoding)
            require_same_numbering(corpus, answers, table)
    if not answers.values and hypotheses is None:
        raise InputError(f"`{corpus.name}` has no panel's answers to list. Give `--answers`, or outputs.")
    encoding = options.get("encoding") or "utf-8"
    outputs, notes = ({}, ()) if hypotheses is None else read_outputs(hypotheses, corpus, encoding)

    given: dict[str, list[str]] = {}
    for (_, name), text in answers.values.items():
        given.setdefault(name, []).append(text)
    found: list[Candidate] = []
    for row, segment in enumerate(corpus.segments):
        texts = given.get(segment.id, []), [lines[row] for lines in outputs.values()]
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
            added.setdefault((segment.id, distinct_form(text)), (segment.id, segment.source, text))

    named = found.settings.more_references
    path = found.folder / (named or _APPROVED_FILE)
    if added:
        earlier = read_table(path, COLUMNS, keep_extra=True) if path.exists() else None
        header = list(earlier.columns) if earlier else COLUMNS
        new = [dict(zip(COLUMNS, values, strict=True)) for values in added.values()]
        kept = zip(*earlier.columns.values(), strict=True) if earlier else ()
        write_table(path, header, [*kept, *([values.get(column) for column in header] for values in new)])
        if not named:
            # A key at the top of the file is outside every table.
            settings = read_bytes(found.folder / CORPUS_FILE).removeprefix(codecs.BOM_UTF8)
            write_atomically(
                found.folder / CORPUS_FILE, f'more_references = "{path.name}"\n'.encode() + settings
            )
    return Approval(str(path), len(added), len(rows) - len(added), found.settings.scale if added else None)
