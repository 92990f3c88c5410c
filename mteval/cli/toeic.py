"""`mteval toeic`: validate, calibrate and use a scale."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer
from msgspec.structs import asdict
from typer import Argument, Option

from mteval import toeic
from mteval.cli.console import print_result, progress
from mteval.cli.options import Encoding, Json
from mteval.corpus.panel import Blank, MethodName
from mteval.errors import InputError
from mteval.io.outputs import FIGURES, PAGES, require_output
from mteval.report import toeic_tables as tables
from mteval.report.wording import sentence
from mteval.toeic.placement import system_half_width

app = typer.Typer()

Folder = Annotated[Path | None, Argument(metavar="[PANEL]", help="A corpus folder.")]
ScaleFile = Annotated[Path, Argument(metavar="SCALE", help="A file from `mteval toeic calibrate`.")]
Outputs = Annotated[
    list[Path] | None, Argument(metavar="[HYP]...", help="Outputs, one line per segment of the corpus.")
]
Answers = Annotated[Path | None, Option(help="A table of translations, long or wide.")]
Marks = Annotated[Path | None, Option(help="A table of marks from 0 to 1, long or wide.")]
BlankOption = Annotated[Blank | None, Option(help="What a blank cell of a wide table means.")]
Length = Annotated[int | None, Option(min=1, help="Keep this many segments: a short test.")]
CorpusFolder = Annotated[Path | None, Option(help="The scale's corpus folder, if it is not where it was.")]
TableOutput = Annotated[Path | None, Option("--output", "-o", help="Write a CSV or xlsx table.")]
SystemMarks = Annotated[Path | None, Option(help="A table of marks whose `learner` column names systems.")]
Strongest = Annotated[bool, Option("--strongest", help="Choose the short test to tell the strongest apart.")]
FigureOutput = Annotated[Path | None, Option(metavar="FILE", help="Also draw the result, as SVG or PNG.")]
IncludeWithheld = Annotated[bool, Option("--include-withheld", help="List the text of a restricted corpus.")]


def _panel_options(
    *,
    learners: Annotated[
        Path | None, Option(help="A table with the columns learner and score, if any have one.")
    ] = None,
    answers: Answers = None,
    marks: Marks = None,
    blank: BlankOption = None,
    marking: Annotated[
        str | None,
        Option(help="checked (the default), meaning, chrf, edit, exact, or a metric of the project."),
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Let case, punctuation, spacing and width count.")
    ] = False,
    exam: Annotated[
        tuple[str, float, float, float] | None,
        Option(metavar="NAME LOW HIGH STEP", help="Another exam, such as IELTS 0 9 0.5."),
    ] = None,
    simulated: Annotated[bool, Option("--simulated", help="Label the panel as simulated.")] = False,
    encoding: Annotated[
        str | None, Option(help="The tables' encoding; by default the corpus's, or UTF-8.")
    ] = None,
) -> None:
    """The options that name a panel, declared once for the commands that take one."""


def _panel_command(command: Callable[..., None]) -> Callable[..., None]:
    """Register a command whose `**panel` receives the options of `_panel_options`."""
    *own, _ = inspect.signature(command).parameters.values()
    signature = inspect.Signature([*own, *inspect.signature(_panel_options).parameters.values()])
    command.__signature__ = signature  # type: ignore[attr-defined]
    return app.command()(command)


@_panel_command
def validate(
    folder: Folder = None,
    method: Annotated[
        list[str] | None,
        Option(help=f"Repeat for several; by default each of {', '.join(get_args(MethodName))}."),
    ] = None,
    length: Length = None,
    protocol: Annotated[
        Literal["nested", "fixed", "both"],
        Option(help="Only nested errors hold for new learners; fixed ones are optimistic."),
    ] = "nested",
    lengths: Annotated[
        str | None, Option(metavar="N,N...", help="Also show the error at each of these lengths.")
    ] = None,
    paper_filter: Annotated[
        bool, Option("--paper-filter", help="Count only learners who beat everyone with a lower score.")
    ] = False,
    strongest: Strongest = False,
    figure: FigureOutput = None,
    as_json: Json = False,
    **panel: Any,
) -> None:
    """Compare the methods of selecting segments.

    Each is judged by its error on learners who were left out.
    """
    require_output(figure, FIGURES)
    result = toeic.validate(
        folder,
        methods=method or (),
        length=length,
        protocol=protocol,
        lengths=_lengths(lengths),
        paper_filter=paper_filter,
        strongest=strongest,
        track=progress,
        **panel,
    )
    if figure:
        toeic.figure(result).save(figure)
    fields = {key: value for key, value in asdict(result).items() if key not in ("segments", "notes")} | {
        "optimistic": result.protocol == "fixed",
        "by_length": [{"length": size, "methods": table} for size, table in result.by_length.items()],
    }
    print_result(tables.show_validation(result), fields, as_json, result.notes)


@_panel_command
def calibrate(
    output: Annotated[Path, Option("--output", "-o", help="The scale file to write, ending in .json.")],
    folder: Folder = None,
    method: Annotated[MethodName | None, Option(help="By default the panel's, or auto.")] = None,
    length: Length = None,
    strongest: Strongest = False,
    figure: FigureOutput = None,
    as_json: Json = False,
    **panel: Any,
) -> None:
    """Make a scale from a panel. It names no learner, so it can be committed."""
    require_output(figure, FIGURES)
    result = toeic.calibrate(
        folder, method=method, length=length, strongest=strongest, output=output, track=progress, **panel
    )
    if figure:
        toeic.figure(result).save(figure)
    scale, scoring = result.scale, result.scale.scoring
    fields = {
        "selected": scale.selected,
        "mean_error": scoring and scoring.errors.mean_error,
        "errors": scoring and scoring.errors,
        "half_width": scoring and scoring.half_width(),
        "system_half_width": scoring and system_half_width(scale),
        "line": scoring and scoring.line,
        "supported_length": result.supported_length,
        "waves": result.waves,
        "marking": scale.marking,
        "probes": result.probes,
        "flagged": [{"learner": learner, "reasons": flags} for learner, flags in result.flagged.items()],
        "notes": list(map(sentence, result.notes)),
        "simulated": scale.simulated,
    }
    print_result(tables.show_calibration(result, output), fields, as_json, result.notes)


@app.command()
def place(
    scale: ScaleFile,
    hypotheses: Outputs = None,
    answers: Answers = None,
    marks: Marks = None,
    system_marks: SystemMarks = None,
    blank: BlankOption = None,
    marking: Annotated[
        str | None, Option(help="State how `--marks` were made. It must be the scale's marking.")
    ] = None,
    corpus: CorpusFolder = None,
    selected_only: Annotated[
        bool, Option("--selected-only", help="HYP has lines only for the selected segments.")
    ] = False,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Show differences from this one; by default the first HYP.")
    ] = None,
    output: TableOutput = None,
    figure: FigureOutput = None,
    statement: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page on each system, for a customer.")
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Place systems or people on a scale.

    Systems are placed from their outputs or marks, and people from their answers or marks.
    """
    reading = [scale, answers, marks, system_marks, *(hypotheses or ())]
    require_output(figure, FIGURES, reading)
    require_output(statement, PAGES, reading)
    result = toeic.place(
        scale,
        hypotheses or None,
        answers=answers,
        marks=marks,
        system_marks=system_marks,
        blank=blank,
        marking=marking,
        corpus=corpus,
        selected_only=selected_only,
        against=against,
        output=output,
        encoding=encoding,
        track=progress,
    )
    if figure:
        toeic.figure(result).save(figure)
    if statement:
        toeic.statement(result, statement)
    differences = [
        {"a": name, "b": result.against, **asdict(gap)} for name, gap in result.differences.items()
    ]
    fields = {"placements": result.placements, "differences": differences}
    print_result(tables.show_placements(result), fields, as_json, result.notes)


@_panel_command
def paired(
    folder: Folder = None,
    hypotheses: Outputs = None,
    judgments: Annotated[
        Path | None, Option(help="A table with the columns system, learner, segment and outcome.")
    ] = None,
    system_marks: SystemMarks = None,
    method: Annotated[
        Literal["all", "sugaya"], Option(help="Count all segments, or those that Sugaya's method selects.")
    ] = "all",
    tie: Annotated[
        float, Option(min=0, max=1, help="Marks that differ by no more than this are a tie.")
    ] = 0.0,
    as_json: Json = False,
    **panel: Any,
) -> None:
    """Place a system by how often it beats each learner.

    Its score is that of the learners whom it beats half the time.
    """
    result = toeic.paired(
        folder,
        hypotheses or None,
        judgments=judgments,
        system_marks=system_marks,
        method=method,
        tie=tie,
        track=progress,
        **panel,
    )
    fields = {"placements": result.placements, "method": method, "simulated": result.simulated}
    print_result(tables.show_paired(result), fields, as_json, result.notes)


@app.command()
def segments(
    scale: ScaleFile,
    selected: Annotated[bool, Option("--selected", help="List only the segments of the test.")] = False,
    sources: Annotated[bool, Option("--sources", help="Add each segment's source text.")] = False,
    include_withheld: IncludeWithheld = False,
    corpus: CorpusFolder = None,
    output: TableOutput = None,
    as_json: Json = False,
) -> None:
    """List a scale's segments.

    A segment's difficulty is 1 minus the learners' mean mark on it.
    """
    result = toeic.segments(
        scale,
        selected=selected,
        sources=sources,
        include_withheld=include_withheld,
        corpus=corpus,
        output=output,
    )
    fields = {"segments": result.rows, "simulated": result.scale.simulated}
    print_result(tables.show_segments(result, output), fields, as_json)


@app.command()
def plan(
    scale: ScaleFile,
    precision: Annotated[
        float | None, Option(metavar="POINTS", help="The wanted half-width of a 95% interval.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Say how many learners a precision needs.

    This projects a pilot's scale to larger panels.
    """
    result = toeic.plan(scale, precision=precision)
    fields = {"sizes": result.sizes, "floor": result.floor, "needed": result.needed}
    print_result(tables.show_plan(result, precision), fields | {"simulated": result.scale.simulated}, as_json)


@app.command()
def crowdwsa(
    base_url: Annotated[
        str | None,
        Option(
            metavar="URL", envvar="MTEVAL_CROWDWSA_URL", help="A copy of its repository, such as a mirror."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add a public panel of translators to the project.

    CrowdWSA's 450 sentences and 111 translators are a yardstick with no recruiting.
    """
    result = toeic.crowdwsa(base_url=base_url)
    print_result(tables.show_added(result), result, as_json)


@app.command()
def references(
    folder: Annotated[Path, Argument(metavar="CORPUS", help="A corpus folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The sheet to write: xlsx or CSV.")],
    hypotheses: Outputs = None,
    per_segment: Annotated[int, Option(min=1, help="List at most this many for a segment.")] = 5,
    include_withheld: IncludeWithheld = False,
    answers: Answers = None,
    blank: BlankOption = None,
    encoding: Annotated[str | None, Option(help="The files' encoding, such as cp932.")] = None,
    as_json: Json = False,
) -> None:
    """List answers that may be right, for a person to approve.

    They come from learners and from systems.
    """
    result = toeic.references(
        folder,
        hypotheses or None,
        per_segment=per_segment,
        include_withheld=include_withheld,
        output=output,
        answers=answers,
        blank=blank,
        encoding=encoding,
    )
    fields = {"path": str(output), "candidates": len(result.candidates)}
    print_result(tables.show_candidates(result, folder, output), fields, as_json, result.notes)


@app.command()
def approve(
    folder: Annotated[Path, Argument(metavar="CORPUS", help="A corpus folder.")],
    sheet: Annotated[Path, Argument(help="A sheet from `toeic references`, with `yes` under `approve`.")],
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Add the approved candidates to the corpus's references."""
    result = toeic.approve(folder, sheet, encoding=encoding)
    print_result(tables.show_approval(result), result, as_json)


def _lengths(text: str | None) -> list[int]:
    parts = (text or "").replace(",", " ").split()
    if not all(part.isdecimal() and len(part) < 10 and int(part) for part in parts):
        raise InputError(f"`--lengths {text}` needs whole numbers above zero, such as `20,40,80`.")
    return list(map(int, parts))
