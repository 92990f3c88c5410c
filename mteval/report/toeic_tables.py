"""What the `toeic` commands show: each result as sentences and tables, in order."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from mteval.report.blocks import Blocks, TitledTable, filled_table
from mteval.report.toeic import bands, caveats, headline, panel_phrase, points
from mteval.report.wording import counted
from mteval.toeic.placement import Placement, PlacementDifference, system_half_width
from mteval.toeic.scale import Scale
from mteval.toeic.standing import Standing
from mteval.toeic.validation import Errors

if TYPE_CHECKING:  # Each command loads only its own workflow.
    from mteval.toeic.calibration import Calibration
    from mteval.toeic.more_references import Approval, Candidates
    from mteval.toeic.paired_comparison import Crossing, PairedPlacements
    from mteval.toeic.panel_workflows import Validation
    from mteval.toeic.planning import PanelPlan
    from mteval.toeic.probes import Probe
    from mteval.toeic.scale_workflows import Placements, ScaleSegments
    from mteval.toeic.waves import WaveLink
    from mteval.toeic.yardstick import AddedCorpus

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


def show_calibration(result: Calibration, output: Path) -> Blocks:
    scale = result.scale
    yield (
        f"Wrote {output}: {len(scale.selected)} of {len(scale.segments)} segments by `{scale.method}`, "
        f"{f'marked by {scale.marking}' if scale.marking else 'marked elsewhere'}.\n"
        f"Panel: {_panel(scale)}."
    )
    if scoring := scale.scoring:
        line, panel, system = scoring.line, scoring.panel, system_half_width(scale)
        yield (
            f"Line: {scale.exam.name} = {line.slope:.4g} × mark {'-' if line.intercept < 0 else '+'} "
            f"{abs(line.intercept):.4g}, for marks {panel.lowest_mark:.3f}-{panel.highest_mark:.3f}.\n"
            f"A newcomer's mean error is {points(scoring.errors.mean_error)} points. A 95% interval is "
            f"±{points(scoring.half_width())} for a person"
            + ("." if system is None else f", and about ±{points(system)} for a system in mid-panel.")
        )
        if result.supported_length and result.supported_length < len(scale.segments):
            yield f"The panel supports a short test of {result.supported_length} segments or more."
        else:
            yield "The panel supports no shorter test."
    if result.probes:
        columns = ["Answer", "Segments", "Mark", "The reference's", "The learners'"]
        yield TitledTable(
            columns, list(map(_probe, result.probes)), "\nWhat a reference would earn with a fault"
        )
    if result.waves:
        columns = ["Wave", "Learners", "Common segments", "Shift in mark", "95% interval", "Drifted segments"]
        yield TitledTable(columns, list(map(_wave, result.waves)), "\nEach wave against those before it")
    if rows := [[name, "; ".join(_FLAGS[flag] for flag in flags)] for name, flags in result.flagged.items()]:
        yield TitledTable(
            ["Learner", "Why"], rows, "\nLearners to look at. They count until you remove their rows."
        )


def show_placements(result: Placements) -> Blocks:
    scale, rows = result.scale, [_placement(result.scale, p) for p in result.placements]
    title = f"Estimates from {_panel(scale)}" + ("; not official scores" if scale.scoring else "")
    yield filled_table(rows, title)
    if gaps := [[name, *_difference(gap)] for name, gap in result.differences.items()]:
        yield TitledTable(
            ["Name", "Difference", "95% interval", "Note"],
            gaps,
            f"Differences from {result.against}, paired by segment",
        )


def show_paired(result: PairedPlacements) -> Blocks:
    yield TitledTable(
        ["System", "Winning rate", result.exam.name, "95% interval", "CEFR", "Learners", "Segments"],
        [[c.name, f"{c.winning_rate:.1%}", *_estimate(c), c.learners, c.segments] for c in result.placements],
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
        f"From {_panel(result.scale)}",
    )


def show_plan(result: PanelPlan, precision: float | None) -> Blocks:
    scale = result.scale
    yield TitledTable(
        ["Learners", "A system", "A person", "The line"],
        [
            [size.learners, *(w and f"±{points(w)}" for w in (size.system, size.placement, size.line))]
            for size in result.sizes
        ],
        f"95% intervals in {scale.exam.name} points, projected from {_panel(scale)}",
    )
    yield (
        "Learners with one mark differ in score, so no panel takes a person's placement below "
        f"±{points(result.floor)}. That needs more segments or references, or fresher certificates."
    )
    if needed := result.needed:
        counts = {"A system": needed.system, "A person": needed.placement, "The line": needed.line}
        for what, count in counts.items():
            yield f"{what} to ±{precision:g}: {f'about {count} learners' if count else 'out of reach'}."


def show_added(result: AddedCorpus) -> Blocks:
    yield (
        f"Wrote {result.folder}: {result.segments} Japanese sentences, and {result.translations:,} English "
        f"translations by {result.translators} people.\n{result.about}\n"
        "`mteval run --corpus crowdwsa` now says how many of them each ja-en system beats. "
        "If a system's file lists its `corpora`, add `crowdwsa` there."
    )


def show_candidates(result: Candidates, folder: Path, output: Path) -> Blocks:
    segments = counted(len({candidate.segment for candidate in result.candidates}), "segment")
    yield (
        f"Wrote {output}: {counted(len(result.candidates), 'candidate')} for {segments}.\n"
        "Many will be wrong. Write `yes` under `approve` in the right ones, then run:\n"
        f"  mteval toeic approve {folder} {output}"
    )


def show_approval(result: Approval) -> Blocks:
    known = f" The corpus had {result.known} of those approved already." if result.known else ""
    yield f"Added {counted(result.added, 'reference')} to {result.path}.{known}"
    if result.stale_scale:
        yield f"Marks change with the references, so calibrate {result.stale_scale} again."


def _panel(scale: Scale) -> str:
    """Who is behind a scale, as in `30 learners with TOEIC 255-880, 4 professionals`."""
    simulated, parts = "simulated " * scale.simulated, []
    unscored = len(scale.people.marks) if scale.people else 0
    if scale.scoring:
        panel = scale.scoring.panel
        scores = f"{scale.exam.name} {panel.lowest_score:g}-{panel.highest_score:g}"
        parts.append(f"{panel_phrase(panel.learners, scale.simulated)} with {scores}")
        unscored -= panel.learners
    if unscored > 0:
        parts.append(f"{unscored} {simulated}translators{' without a score' if scale.scoring else ''}")
    if scale.professionals:
        parts.append(f"{len(scale.professionals.marks)} {simulated}professionals")
    return ", ".join(parts)


def _placement(scale: Scale, p: Placement) -> dict[str, str | None]:
    """Its cells, by column."""
    score, interval, cefr = (None, None, None) if p.no_score else _estimate(p)
    remarks = [headline(p)] if p.no_score and p.no_score != "no-scores" else []
    return {
        "Name": p.name,
        "Mark": f"{p.mark:.3f}",
        scale.exam.name: score,
        "95% interval": interval,
        "CEFR": cefr,
        "Beats": _standing(p.standing),
        "Professionals beaten": _standing(p.professionals),
        "With a fault": None if p.faulty is None else f"{p.faulty:.1%}",
        "Below the mean": None if p.behind is None else f"{p.behind:.1%}",
        "Note": "; ".join([*remarks, *caveats(p)]),
    }


def _standing(standing: Standing | None) -> str | None:
    return f"{standing.beats} of {standing.of} ({standing.low}-{standing.high})" if standing else None


def _probe(probe: Probe) -> list[str]:
    marks = (probe.mark, probe.reference_mark, probe.learners_mark)
    return [probe.kind, str(probe.segments), *("-" if mark is None else f"{mark:.2f}" for mark in marks)]


def _wave(wave: WaveLink) -> list[object]:
    shift = (
        [None, None] if wave.shift is None else [f"{wave.shift:+.3f}", f"{wave.low:+.3f} to {wave.high:+.3f}"]
    )
    return [wave.wave, wave.learners, wave.common, *shift, len(wave.drifted)]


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


def _estimate(estimate: Placement | Crossing) -> list[str | None]:
    """The cells of the score, its interval and its bands."""
    if estimate.range == "inside":
        return [f"{estimate.score:g}", f"{estimate.low:g}-{estimate.high:g}", bands(estimate)]
    bound = None if estimate.at_least is None else f"at least {estimate.at_least:g}"
    return [f"{estimate.range} the panel", bound, None]


def _difference(gap: PlacementDifference) -> list[str | None]:
    interval = None if gap.low is None or gap.high is None else f"{points(gap.low)} to {points(gap.high)}"
    return [points(gap.delta), interval, "extrapolated" * gap.extrapolated]
