"""`mteval toeic`: validate, calibrate and use a scale."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from click import Choice, FloatRange, IntRange, argument, option
from msgspec.structs import asdict

from mteval import toeic
from mteval.cli import options
from mteval.cli.console import print_result, progress
from mteval.cli.main import Commands
from mteval.cli.options import file, flag, folder, repeated, together
from mteval.corpus.panel import Blank, MethodName
from mteval.errors import InputError
from mteval.io.outputs import FIGURES, PAGES, require_output
from mteval.report import toeic_tables as tables
from mteval.report.wording import sentence
from mteval.toeic.placement import system_half_width

app = Commands()

_METHODS = get_args(MethodName)

_corpus = argument("corpus", type=Path, help="A corpus folder.")
_scale = argument("scale", type=Path, help="A file from `mteval toeic calibrate`.")
_hypotheses = argument(
    "hypotheses", nargs=-1, type=Path, metavar="[HYP]...", help="Outputs, one line per segment of the corpus."
)
_answers = together(
    file("--answers", help="A table of translations, long or wide."),
    option("--blank", type=Choice(get_args(Blank)), help="What a blank cell of a wide table means."),
)
_marks = file("--marks", help="A table of marks from 0 to 1, long or wide.")
_system_marks = file("--system-marks", help="A table of marks whose `learner` column names systems.")
_encoding = option("--encoding", metavar="NAME", help="The files' encoding. Default: the corpus's, or UTF-8.")
_panel = together(
    argument("panel", type=Path, required=False, help="A corpus folder."),
    file("--learners", help="A table with the columns learner and score, if any have one."),
    _answers,
    _marks,
    option(
        "--marking",
        metavar="NAME",
        help="checked (the default), meaning, chrf, edit, exact, or a metric of the project.",
    ),
    flag("--strict", help="Let case, punctuation, spacing and width count."),
    options.exam,
    flag("--simulated", help="Label the panel as simulated."),
    _encoding,
)
_short_test = together(
    option("--length", type=IntRange(1), metavar="N", help="Keep this many segments: a short test."),
    flag("--strongest", help="Choose the short test to tell the strongest apart."),
)
_moved_corpus = folder("--corpus", help="The scale's corpus folder, if it is not where it was.")
_table = file("--output", "-o", help="Write a CSV or xlsx table.")
_figure = file("--figure", help="Also draw the result, as SVG or PNG.")
_include_withheld = flag("--include-withheld", help="List the text of a restricted corpus.")


@app.command
@_panel
@repeated("--method", "methods", metavar="NAME", help=f"Repeat for more. Default: {', '.join(_METHODS)}.")
@_short_test
@option(
    "--protocol",
    type=Choice(["nested", "fixed", "both"]),
    default="nested",
    help="Only nested errors hold for new learners; fixed ones are optimistic.",
)
@option("--lengths", metavar="N,N...", help="Also show the error at each of these lengths.")
@flag("--paper-filter", help="Count only learners who beat everyone with a lower score.")
@_figure
@options.as_json
def validate(lengths: str | None, figure: Path | None, as_json: bool, **given: Any) -> None:
    """Compare the methods of selecting segments.

    Each is judged by its error on learners who were left out.
    """
    require_output(figure, FIGURES)
    result = toeic.validate(**given, lengths=_lengths(lengths), track=progress)
    if figure:
        toeic.figure(result).save(figure)
    fields = {key: value for key, value in asdict(result).items() if key not in ("segments", "notes")} | {
        "optimistic": result.protocol == "fixed",
        "by_length": [{"length": size, "methods": table} for size, table in result.by_length.items()],
    }
    print_result(tables.show_validation(result), fields, as_json, result.notes)


@app.command
@file("--output", "-o", required=True, help="The scale file to write, ending in .json.")
@_panel
@option("--method", type=Choice(_METHODS), help="Default: the panel's, or auto.")
@_short_test
@_figure
@options.as_json
def calibrate(output: Path, figure: Path | None, as_json: bool, **given: Any) -> None:
    """Make a scale from a panel. It names no learner, so it can be committed."""
    require_output(figure, FIGURES)
    result = toeic.calibrate(**given, output=output, track=progress)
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


@app.command
@_scale
@_hypotheses
@_answers
@_marks
@_system_marks
@option("--marking", metavar="NAME", help="State how `--marks` were made. It must be the scale's marking.")
@_moved_corpus
@flag("--selected-only", help="HYP has lines only for the selected segments.")
@option("--against", metavar="NAME", help="Show differences from this one. Default: the first HYP.")
@_table
@_figure
@file("--statement", metavar="FILE.html", help="Also write a page on each system, for a customer.")
@options.encoding
@options.as_json
def place(
    hypotheses: Sequence[Path], figure: Path | None, statement: Path | None, as_json: bool, **given: Any
) -> None:
    """Place systems or people on a scale.

    Systems are placed from their outputs or marks, and people from their answers or marks.
    """
    reading = [*hypotheses, *(given[name] for name in ("scale", "answers", "marks", "system_marks"))]
    require_output(figure, FIGURES, reading)
    require_output(statement, PAGES, reading)
    result = toeic.place(hypotheses=hypotheses or None, **given, track=progress)
    if figure:
        toeic.figure(result).save(figure)
    if statement:
        toeic.statement(result, statement)
    differences = [
        {"a": name, "b": result.against, **asdict(gap)} for name, gap in result.differences.items()
    ]
    fields = {"placements": result.placements, "differences": differences}
    print_result(tables.show_placements(result), fields, as_json, result.notes)


@app.command
@_panel
@_hypotheses
@file("--judgments", help="A table with the columns system, learner, segment and outcome.")
@_system_marks
@option(
    "--method",
    type=Choice(["all", "sugaya"]),
    default="all",
    help="Count all segments, or those that Sugaya's method selects.",
)
@option(
    "--tie",
    type=FloatRange(0, 1),
    default=0.0,
    metavar="GAP",
    help="Marks that differ by no more than this are a tie.",
)
@options.as_json
def paired(hypotheses: Sequence[Path], as_json: bool, **given: Any) -> None:
    """Place a system by how often it beats each learner.

    Its score is that of the learners whom it beats half the time.
    """
    result = toeic.paired(hypotheses=hypotheses or None, **given, track=progress)
    fields = {"placements": result.placements, "method": given["method"], "simulated": result.simulated}
    print_result(tables.show_paired(result), fields, as_json, result.notes)


@app.command
@_scale
@flag("--selected", help="List only the segments of the test.")
@flag("--sources", help="Add each segment's source text.")
@_include_withheld
@_moved_corpus
@_table
@options.as_json
def segments(output: Path | None, as_json: bool, **given: Any) -> None:
    """List a scale's segments.

    A segment's difficulty is 1 minus the learners' mean mark on it.
    """
    result = toeic.segments(**given, output=output)
    fields = {"segments": result.rows, "simulated": result.scale.simulated}
    print_result(tables.show_segments(result, output), fields, as_json)


@app.command
@_scale
@option("--precision", type=float, metavar="POINTS", help="The wanted half-width of a 95% interval.")
@options.as_json
def plan(scale: Path, precision: float | None, as_json: bool) -> None:
    """Say how many learners a precision needs.

    This projects a pilot's scale to larger panels.
    """
    result = toeic.plan(scale, precision=precision)
    fields = {"sizes": result.sizes, "floor": result.floor, "needed": result.needed}
    print_result(tables.show_plan(result, precision), fields | {"simulated": result.scale.simulated}, as_json)


@app.command
@option(
    "--base-url",
    metavar="URL",
    envvar="MTEVAL_CROWDWSA_URL",
    show_envvar=True,
    help="A copy of its repository, such as a mirror.",
)
@options.as_json
def crowdwsa(base_url: str | None, as_json: bool) -> None:
    """Add a public panel of translators to the project.

    CrowdWSA's 450 sentences and 111 translators are a yardstick with no recruiting.
    """
    result = toeic.crowdwsa(base_url=base_url)
    print_result(tables.show_added(result), result, as_json)


@app.command
@_corpus
@_hypotheses
@file("--output", "-o", required=True, help="The sheet to write: xlsx or CSV.")
@option(
    "--per-segment", type=IntRange(1), default=5, metavar="N", help="List at most this many for a segment."
)
@_include_withheld
@_answers
@_encoding
@options.as_json
def references(corpus: Path, hypotheses: Sequence[Path], output: Path, as_json: bool, **given: Any) -> None:
    """List answers that may be right, for a person to approve.

    They come from learners and from systems.
    """
    result = toeic.references(corpus, hypotheses or None, output=output, **given)
    fields = {"path": str(output), "candidates": len(result.candidates)}
    print_result(tables.show_candidates(result, corpus, output), fields, as_json, result.notes)


@app.command
@_corpus
@argument("sheet", type=Path, help="A sheet from `toeic references`, with `yes` under `approve`.")
@options.encoding
@options.as_json
def approve(as_json: bool, **given: Any) -> None:
    """Add the approved candidates to the corpus's references."""
    result = toeic.approve(**given)
    print_result(tables.show_approval(result), result, as_json)


def _lengths(text: str | None) -> list[int]:
    parts = (text or "").replace(",", " ").split()
    if not all(part.isdecimal() and len(part) < 10 and int(part) for part in parts):
        raise InputError(f"`--lengths {text}` needs whole numbers above zero, such as `20,40,80`.")
    return list(map(int, parts))
