"""What the `toeic` commands show: each result as sentences and tables, in order."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mteval.report.toeic import caveats, panel_phrase, points
from mteval.toeic.placement import PanelEstimate, PlacementDifference, half_width
from mteval.toeic.results import (
    NamedCalibration,
    PairedPlacements,
    PanelPlan,
    Placements,
    ScaleSegments,
    Validation,
)
from mteval.toeic.validation import Errors


class TitledTable(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str


Blocks = Iterator[str | TitledTable]

_PROTOCOLS = {
    "nested": "Nested: segments are selected without the learner who is placed",
    "fixed": "Fixed, which is optimistic: segments are selected on everyone, that learner included",
}
_FLAGS = {"unusual": "fails easy segments and passes hard ones", "outlier": "score far from the line"}


def show_validation(result: Validation) -> Blocks:
    whom = panel_phrase(result.learners, result.simulated)
    if result.left_out < result.learners:
        whom = f"{result.left_out} of {whom}"
    yield f"Errors in {result.exam} points, on {whom} and {result.segments} segments."
    yield f"With no test at all, the others' mean score is off by {_error(result.guessing_error)}.\n"
    yield _errors(result.methods, _PROTOCOLS[result.protocol])
    if result.fixed:
        yield _errors(result.fixed, _PROTOCOLS["fixed"])
    if curve := result.by_length:
        rows = [
            [name, *(_error(table[name].mean_error) for table in curve.values())] for name in result.methods
        ]
        title = f"Mean error by length ({result.protocol}; `all` keeps its own)"
        yield TitledTable(["Method", *map(str, curve)], rows, title)


def show_calibration(result: NamedCalibration, output: Path) -> Blocks:
    scale, panel, line = result.scale, result.scale.panel, result.scale.line
    yield (
        f"Wrote {output}: {len(scale.selected)} of {len(scale.segments)} segments by `{scale.method}`, "
        f"{f'marked by {scale.marking}' if scale.marking else 'marked elsewhere'}.\n"
        f"Panel: {panel_phrase(panel.learners, scale.simulated)}, "
        f"{scale.exam.name} {panel.lowest_score:g}-{panel.highest_score:g}.\n"
        f"Line: {scale.exam.name} = {line.slope:.4g} × mark {'-' if line.intercept < 0 else '+'} "
        f"{abs(line.intercept):.4g}, for marks {panel.lowest_mark:.3f}-{panel.highest_mark:.3f}.\n"
        f"A newcomer's mean error is {points(scale.errors.mean_error)} points; "
        f"a 95% interval is ±{points(half_width(scale))}."
    )
    if rows := [[name, "; ".join(_FLAGS[flag] for flag in flags)] for name, flags in result.flagged.items()]:
        yield TitledTable(
            ["Learner", "Why"], rows, "\nLearners to look at. They count until you remove their rows."
        )


def show_placements(result: Placements) -> Blocks:
    scale, panel = result.scale, result.scale.panel
    yield TitledTable(
        ["Name", "Mark", scale.exam.name, "95% interval", "CEFR", ""],
        [
            [p.name, f"{p.mark:.3f}", *_estimate(p, p.line_score), "; ".join(caveats(p))]
            for p in result.placements
        ],
        f"Estimates from {panel_phrase(panel.learners, scale.simulated)} "
        f"with {scale.exam.name} {panel.lowest_score:g}-{panel.highest_score:g}; not official scores",
    )
    if rows := [[name, *_difference(gap)] for name, gap in result.differences.items()]:
        yield TitledTable(
            ["Name", "Difference", "95% interval", ""], rows, f"Less {result.against}, paired by segment"
        )


def show_paired(result: PairedPlacements) -> Blocks:
    yield TitledTable(
        ["System", "Winning rate", result.exam.name, "95% interval", "CEFR", "Learners", "Segments"],
        [
            [c.name, f"{c.winning_rate:.1%}", *_estimate(c, c.line_score), c.learners, c.segments]
            for c in result.placements
        ],
        f"Paired comparison with {'simulated ' * result.simulated}learners; not official scores",
    )


def show_segments(result: ScaleSegments, output: Path | None) -> Blocks:
    if output:
        yield f"Wrote {len(result.rows)} segments to {output}."
        return
    columns = [name for name in result.rows[0] if name != "simulated"]
    yield TitledTable(
        [name.capitalize() for name in columns],
        [[f"{row[c]:.4f}" if isinstance(row[c], float) else row[c] for c in columns] for row in result.rows],
        f"From {panel_phrase(result.scale.panel.learners, result.scale.simulated)}",
    )


def show_plan(result: PanelPlan, precision: float | None) -> Blocks:
    scale = result.scale
    yield TitledTable(
        ["Learners", "A placement", "The line"],
        [[size.learners, f"±{points(size.placement)}", f"±{points(size.line)}"] for size in result.sizes],
        f"95% intervals in {scale.exam.name} points, "
        f"projected from {panel_phrase(scale.panel.learners, scale.simulated)}",
    )
    yield (
        "Learners with one mark differ in score, so no panel takes a placement below "
        f"±{points(result.floor)}. That needs more segments or references, or fresher certificates."
    )
    if needed := result.needed:
        for what, count in (("A placement", needed.placement), ("The line", needed.line)):
            yield f"{what} to ±{precision:g}: {f'about {count} learners' if count else 'out of reach'}."


def _errors(methods: Mapping[str, Errors], title: str) -> TitledTable:
    rows = [
        [
            name,
            errors.segments,
            *map(_error, (errors.mean_error, errors.standard_error, errors.min_error, errors.max_error)),
            None if errors.within_69 is None else f"{errors.within_69:.0%}",
        ]
        for name, errors in methods.items()
    ]
    return TitledTable(["Method", "Segments", "Mean", "Std. error", "Min", "Max", "Within 69"], rows, title)


def _error(error: float | None) -> str | None:
    return None if error is None else f"{error:.{1 if error >= 1 else 2}f}"


def _estimate(estimate: PanelEstimate, line_score: float | None) -> list[str | None]:
    """The cells of the score, its interval and its band."""
    if estimate.range == "inside":
        return [f"{estimate.score:g}", f"{estimate.low:g}-{estimate.high:g}", estimate.band]
    line = None if line_score is None else f"(extrapolated: {points(line_score)})"
    return [f"{estimate.range} the panel", line, None]


def _difference(gap: PlacementDifference) -> list[str | None]:
    interval = None if gap.low is None or gap.high is None else f"{points(gap.low)} to {points(gap.high)}"
    return [points(gap.delta), interval, "extrapolated" * gap.extrapolated]
