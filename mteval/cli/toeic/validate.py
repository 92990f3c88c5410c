"""`mteval toeic validate`: the held-out errors of selection methods, side by side."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
import typer
from msgspec.structs import replace

from mteval.cli.console import print_json, print_table, progress, say, warn
from mteval.cli.options import Json
from mteval.cli.toeic import panels
from mteval.corpus.panel import SelectionSettings
from mteval.errors import InputError
from mteval.io.settings import require_known
from mteval.report.toeic import panel_phrase
from mteval.toeic.calibration import require_length, selection_notes
from mteval.toeic.panel import Panel
from mteval.toeic.selection import SELECTORS
from mteval.toeic.validation import (
    Errors,
    Protocol,
    fit_test,
    folds,
    guessing_error,
    held_out_residuals,
    paper_candidates,
    summarise,
)

_TITLES = {
    "nested": "Nested: segments are selected without the learner who is placed",
    "fixed": "Fixed, which is optimistic: segments are selected on everyone, that learner included",
}


def validate(
    folder: panels.Folder = None,
    method: Annotated[
        list[str] | None, typer.Option(help=f"Repeat for several; by default each of {', '.join(SELECTORS)}.")
    ] = None,
    length: panels.Length = None,
    protocol: Annotated[
        Literal["nested", "fixed", "both"], typer.Option(help="Only nested errors hold for newcomers.")
    ] = "nested",
    lengths: Annotated[
        str | None, typer.Option(metavar="N,N...", help="Also show the error at each of these lengths.")
    ] = None,
    paper_filter: Annotated[
        bool, typer.Option("--paper-filter", help="Count only learners who beat everyone with a lower score.")
    ] = False,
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
    """Compare selection methods by their error on learners who were left out."""
    require_known(method or (), SELECTORS, "method")
    methods, curve = list(dict.fromkeys(method or SELECTORS)), _lengths(lengths)
    options = panels.PanelOptions(
        folder, learners, answers, marks, blank, marking, strict, exam, simulated, encoding
    )
    panel, settings = options.load()
    counted = (
        paper_candidates(panel.marks, panel.scores) if paper_filter else np.ones(len(panel.scores), bool)
    )

    def errors(size: int | None, how: Protocol) -> dict[str, Errors]:
        # `all` has no short form, and stays beside the others as the yardstick.
        each = [replace(settings, method=name, length=None if name == "all" else size) for name in methods]
        return _errors(panel, each, how, counted)

    first: Protocol = "fixed" if protocol == "fixed" else "nested"
    tables = {
        how: errors(length or settings.length, how) for how in (first, "fixed") if protocol in (how, "both")
    }
    by_length = {size: errors(size, first) for size in curve}
    guess = guessing_error(panel.scores, counted)
    if as_json:
        print_json(
            {
                "methods": tables[first],
                "protocol": first,
                "optimistic": first == "fixed",
                "fixed": tables["fixed"] if protocol == "both" else None,
                "by_length": [{"length": size, "methods": table} for size, table in by_length.items()],
                "exam": panel.exam.name,
                "learners": len(panel.learners),
                "left_out": counted.sum(),
                "guessing_error": guess,
                "simulated": panel.simulated,
            }
        )
        return
    whom = f"{counted.sum()} of " * paper_filter + panel_phrase(len(panel.learners), panel.simulated)
    say(f"Errors in {panel.exam.name} points, on {whom} and {len(panel.segments)} segments.")
    say(f"With no test at all, the others' mean score is off by {_figure(guess)}.\n")
    for how, table in tables.items():
        _print_errors(table, _TITLES[how])
    if by_length:
        rows = [
            [name, *(_figure(table[name].mean_error) for table in by_length.values())] for name in methods
        ]
        print_table(
            ["Method", *map(str, by_length)], rows, f"Mean error by length ({first}; `all` keeps its own)"
        )


def _errors(
    panel: Panel, methods: Sequence[SelectionSettings], protocol: Protocol, counted: np.ndarray
) -> dict[str, Errors]:
    table: dict[str, Errors] = {}
    with progress("Validating", len(methods) * len(folds(panel.scores))) as advance:
        for settings in methods:
            require_length(panel, settings)
            selection = fit_test(panel.marks, panel.scores, settings).selection
            for note in selection_notes(settings, selection):
                warn(note)
            residuals = held_out_residuals(panel.marks, panel.scores, settings, protocol, advance)
            table[settings.method] = summarise(residuals[counted], selection, panel.exam)
    return table


def _lengths(text: str | None) -> list[int]:
    parts = (text or "").replace(",", " ").split()
    if not all(part.isdecimal() and len(part) < 10 and int(part) for part in parts):
        raise InputError(f"`--lengths {text}` needs whole numbers above zero, such as `20,40,80`.")
    return sorted(set(map(int, parts)))


def _print_errors(table: Mapping[str, Errors], title: str) -> None:
    rows = [
        [
            name,
            errors.segments,
            *map(_figure, (errors.mean_error, errors.standard_error, errors.min_error, errors.max_error)),
            None if errors.within_69 is None else f"{errors.within_69:.0%}",
        ]
        for name, errors in table.items()
    ]
    print_table(["Method", "Segments", "Mean", "Std. error", "Min", "Max", "Within 69"], rows, title)


def _figure(error: float | None) -> str | None:
    return None if error is None else f"{error:.{1 if error >= 1 else 2}f}"
