"""`mteval toeic calibrate`: select segments, fit the line, and write the scale."""

import os
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from mteval.cli.console import print_json, print_table, progress, say, warn
from mteval.cli.options import Json
from mteval.cli.toeic import panels
from mteval.corpus.panel import MethodName
from mteval.errors import InputError
from mteval.io.text import read_bytes
from mteval.report.toeic import panel_phrase, points
from mteval.toeic import calibration
from mteval.toeic.placement import half_width
from mteval.toeic.scale import Scale, save_scale
from mteval.toeic.validation import folds

_REASONS = {"unusual": "fails easy segments and passes hard ones", "outlier": "score far from the line"}


def calibrate(
    output: Annotated[Path, typer.Option("--output", "-o", help="The scale file to write, ending in .json.")],
    folder: panels.Folder = None,
    method: Annotated[MethodName | None, typer.Option(help="By default the panel's, or auto.")] = None,
    length: panels.Length = None,
    learners: panels.Learners = None,
    answers: panels.Answers = None,
    marks: panels.Marks = None,
    blank: panels.BlankOption = None,
    marking: panels.MarkingOption = None,
    strict: panels.Strict = False,
    exam: panels.ExamOption = None,
    simulated: panels.Simulated = False,
    encoding: panels.PanelEncoding = None,
    as_json: Json = False,
) -> None:
    """Make a scale from a panel. It names no learner, so it can be committed."""
    _require_replaceable(output)
    options = panels.PanelOptions(
        folder, learners, answers, marks, blank, marking, strict, exam, simulated, encoding
    )
    panel, settings = options.load()
    length = length or (None if method == "all" else settings.length)
    with progress("Validating", len(folds(panel.scores))) as advance:
        result = calibration.calibrate(
            panel, replace(settings, method=method or settings.method, length=length), advance
        )
    scale = result.scale
    if scale.corpus and panel.corpus:
        route = Path(os.path.relpath(panel.corpus.folder.resolve(), output.resolve().parent))
        scale = replace(scale, corpus=replace(scale.corpus, folder=route.as_posix()))
    save_scale(scale, output)

    for note in result.notes:
        warn(note)
    flagged = {
        learner: reasons
        for learner, point in zip(panel.learners, result.points, strict=True)
        if (reasons := [reason for reason in _REASONS if getattr(point, reason)])
    }
    if as_json:
        print_json(
            {
                "selected": scale.selected,
                "mean_error": scale.errors.mean_error,
                "errors": scale.errors,
                "half_width": half_width(scale),
                "line": scale.line,
                "flagged": [{"learner": learner, "reasons": reasons} for learner, reasons in flagged.items()],
                "notes": [*panel.notes, *result.notes],
                "simulated": scale.simulated,
            }
        )
        return
    _print_scale(scale, output)
    if flagged:
        rows = [
            [learner, "; ".join(map(_REASONS.__getitem__, reasons))] for learner, reasons in flagged.items()
        ]
        print_table(
            ["Learner", "Why"], rows, "\nLearners to look at. They count until you remove their rows."
        )


def _require_replaceable(output: Path) -> None:
    """An earlier scale, even a damaged one, is replaced; any other file is not."""
    if not output.is_file():
        return
    start = read_bytes(output)[:100]
    if output.suffix.lower() != ".json" or (start and b'"exam"' not in start):
        raise InputError(f"{output} exists and is no scale, so it is left alone. Name another file.")


def _print_scale(scale: Scale, output: Path) -> None:
    panel, line = scale.panel, scale.line
    say(
        f"Wrote {output}: {len(scale.selected)} of {len(scale.segments)} segments by `{scale.method}`, "
        f"{f'marked by {scale.marking}' if scale.marking else 'marked elsewhere'}.\n"
        f"Panel: {panel_phrase(panel.learners, scale.simulated)}, "
        f"{scale.exam.name} {panel.lowest_score:g}-{panel.highest_score:g}.\n"
        f"Line: {scale.exam.name} = {line.slope:.4g} × mark {'-' if line.intercept < 0 else '+'} "
        f"{abs(line.intercept):.4g}, for marks {panel.lowest_mark:.3f}-{panel.highest_mark:.3f}.\n"
        f"A newcomer's mean error is {points(scale.errors.mean_error)} points; "
        f"a 95% interval is ±{points(half_width(scale))}."
    )
