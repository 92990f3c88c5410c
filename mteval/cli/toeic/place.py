"""`mteval toeic place`: put systems or people on a scale."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from mteval.cli.console import print_json, print_table, progress, warn
from mteval.cli.options import Encoding, Json
from mteval.cli.toeic import panels
from mteval.cli.toeic.scales import CorpusFolder, ScaleFile, corpus_of, estimate_cells
from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.io.outputs import TABLES, require_output
from mteval.io.settings import suggest
from mteval.io.sheets import write_table
from mteval.io.text import file_names, read_aligned
from mteval.report.toeic import caveats, panel_phrase, points
from mteval.toeic import placement
from mteval.toeic.alignment import require_aligned
from mteval.toeic.marking import mark_answers, mark_system, require_same_marking
from mteval.toeic.placement import Difference, Placement
from mteval.toeic.scale import Scale, load_scale
from mteval.toeic.tables import Cells, Known, read_answers, read_marks


def place(
    path: ScaleFile,
    hypotheses: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[HYP]...", help="Outputs, one line per segment of the corpus."),
    ] = None,
    answers: panels.Answers = None,
    marks: panels.Marks = None,
    blank: panels.BlankOption = None,
    marking: Annotated[
        str | None, typer.Option(help="State how `--marks` were made. It must be the scale's marking.")
    ] = None,
    folder: CorpusFolder = None,
    selected_only: Annotated[
        bool, typer.Option("--selected-only", help="HYP has lines only for the selected segments.")
    ] = False,
    against: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Show differences from this one; by default the first HYP."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a CSV or xlsx table.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Place systems from their outputs, or people from their answers or marks."""
    if sum(map(bool, (hypotheses, answers, marks))) != 1:
        raise InputError("Give exactly one of: output files, `--answers`, `--marks`.")
    require_output(output, TABLES, [path, answers, marks, *(hypotheses or ())])
    scale = load_scale(path)
    if marking and (scale.marking is None or marking != scale.marking.name):
        raise InputError(
            f"{path} was made for the marking `{scale.marking or 'given elsewhere'}`, not `{marking}`."
        )
    if marks:
        scale = scale.require_corpus(panels.open_corpus(folder)) if folder else scale
        cells = read_marks(marks, Known(segments=[segment.id for segment in scale.segments]), blank, encoding)
        if not marking:
            require_same_marking(scale, list(cells.values.values()), str(marks))
        marked = _people(scale, cells)
    else:
        method = scale.require_marking()
        corpus = corpus_of(scale, path, folder)
        scale = scale.require_corpus(corpus)
        if answers:
            texts = read_answers(
                answers, Known(segments=[segment.id for segment in corpus.segments]), blank, encoding
            )
            require_aligned(corpus, texts, answers)
            with progress("Marking answers", len(texts.values)) as advance:
                marked = _people(scale, mark_answers(method, corpus.segments, texts, advance))
        else:
            marked = _systems(scale, corpus, hypotheses or [], selected_only, encoding)
            against = against or next(iter(marked))

    placements = [placement.place(scale, name, row) for name, row in marked.items()]
    differences = _differences(scale, marked, against) if against else {}
    if output:
        write_table(output, Placement.__struct_fields__, map(msgspec.structs.astuple, placements))
    if as_json:
        pairs = [
            {"a": name, "b": against, **msgspec.structs.asdict(gap)} for name, gap in differences.items()
        ]
        print_json({"placements": placements, "differences": pairs})
        return
    _print_placements(scale, placements)
    if differences:
        rows = [[name, *_difference_cells(gap)] for name, gap in differences.items()]
        print_table(["Name", "Difference", "95% interval", ""], rows, f"Less {against}, paired by segment")


def _systems(
    scale: Scale, corpus: Corpus, paths: Sequence[Path], selected_only: bool, encoding: str
) -> dict[str, dict[str, float]]:
    by_id = {segment.id: segment for segment in corpus.segments}
    segments = [by_id[name] for name in scale.selected] if selected_only else corpus.segments
    return {
        name: mark_system(scale, segments, read_aligned(path, len(segments), encoding))
        for name, path in zip(file_names(paths), paths, strict=True)
    }


def _people(scale: Scale, cells: Cells[float]) -> dict[str, dict[str, float]]:
    """The marks of those who can be placed: one absentee does not hold up a class."""
    for note in cells.notes:
        warn(note)
    selected, rows = set(scale.selected), cells.by_learner()
    marked = {name: row for name, row in rows.items() if not selected.isdisjoint(row)}
    if not marked:
        raise InputError(f"No one has a mark on any of the scale's {len(selected)} selected segments.")
    if absent := [name for name in rows if name not in marked]:
        warn(f"Not placed, having answered none of the selected segments: {', '.join(absent)}.")
    return marked


def _differences(
    scale: Scale, marked: Mapping[str, Mapping[str, float]], against: str
) -> dict[str, Difference]:
    if against not in marked:
        raise InputError(f"`--against {against}` names no one who was placed. {suggest(against, marked)}")
    base = marked[against].keys() & scale.selected
    return {
        name: placement.difference(scale, row, marked[against])
        for name, row in marked.items()
        if name != against and not base.isdisjoint(row)
    }


def _print_placements(scale: Scale, placements: Sequence[Placement]) -> None:
    rows = [
        [
            placed.name,
            f"{placed.mark:.3f}",
            *estimate_cells(placed, placed.line_score),
            "; ".join(caveats(placed)),
        ]
        for placed in placements
    ]
    panel = scale.panel
    title = (
        f"Estimates from {panel_phrase(panel.learners, scale.simulated)} "
        f"with {scale.exam.name} {panel.lowest_score:g}-{panel.highest_score:g}; not official scores"
    )
    print_table(["Name", "Mark", scale.exam.name, "95% interval", "CEFR", ""], rows, title)


def _difference_cells(gap: Difference) -> list[str | None]:
    interval = None if gap.low is None or gap.high is None else f"{points(gap.low)} to {points(gap.high)}"
    return [points(gap.delta), interval, "extrapolated" * gap.extrapolated]
