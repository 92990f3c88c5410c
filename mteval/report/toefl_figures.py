"""A reading study's scores and differences as figures, for files and for the report."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mteval.errors import InputError
from mteval.io.outputs import FIGURES, require_output
from mteval.report.figures import Figure, axis_around, draw
from mteval.report.toefl import labelled_score, named, tested_cells

if TYPE_CHECKING:
    from mteval.toefl.scoring import StudyResult

_ROW, _LINE = 44, 17


class _Row(NamedTuple):
    name: str
    figures: str
    value: float
    low: float | None
    high: float | None
    hollow: bool


def scores_figure(result: StudyResult, earlier: Collection[str] = ()) -> Figure:
    """Each system's score. Those named `earlier` are marked as texts that the system no longer gives."""
    roles = {result.control: " (control)" * (result.control != "control")} | dict.fromkeys(
        earlier, " (earlier text)"
    )
    rows = [
        _Row(
            named(each.name, each.condition) + roles.get(each.name, ""),
            labelled_score(each),
            each.score,
            each.low,
            each.high,
            each.name in earlier,
        )
        for each in result.systems
    ]
    scale = "paper-based scale" if result.scale.kind == "toefl.paper-scale" else "the study's own scale"
    return _intervals("TOEFL-style score", f"95% intervals; {scale}; not official", result, rows)


def differences_figure(result: StudyResult) -> Figure | None:
    """None where there is nothing to compare."""
    pairs = [(f"{named(each.a, each.condition)} - {each.b}", each) for each in result.differences]
    pairs += [(f"{each.system}: {each.a} - {each.b}", each) for each in result.condition_effects]
    rows = []
    for name, each in pairs:
        delta, interval, _, verdict = tested_cells(each)
        figures = f"{delta} ({verdict if each.p_value is None else interval})"
        rows.append(_Row(name, figures, each.delta, each.low, each.high, not each.significant))
    key = "95% intervals; filled if significant after correction"
    return _intervals("Differences, in points of accuracy", key, result, rows, 0) if rows else None


def save_figures(result: StudyResult, scores: str | Path | None, differences: str | Path | None) -> None:
    paths = [Path(path) for path in (scores, differences) if path]
    for path in paths:
        require_output(path, FIGURES)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError(f"Both figures would be written to {paths[0]}. Name two files.")
    if differences:
        if not (figure := differences_figure(result)):
            raise InputError("There is only one system, so there are no differences to draw.")
        figure.save(differences)
    if scores:
        scores_figure(result).save(scores)


def _intervals(heading: str, key: str, result: StudyResult, rows: Sequence[_Row], *shown: float) -> Figure:
    caveats = ["For these texts only"] * (result.passages == "fixed") + [
        "Simulated readers"
    ] * result.simulated
    subheadings = [key, *([". ".join(caveats)] if caveats else [])]
    ends = [end for row in rows for end in (row.low, row.value, row.high) if end is not None]
    top = 30 + _LINE * len(subheadings)
    return draw(
        "intervals.svg",
        ". ".join([heading, *caveats, *(f"{row.name}: {row.figures}" for row in rows)]),
        top + _ROW * len(rows) + 26,
        heading=heading,
        subheadings=subheadings,
        rows=rows,
        axis=axis_around([*ends, *shown]),
        top=top,
        step=_ROW,
    )
