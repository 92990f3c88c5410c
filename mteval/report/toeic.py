"""Placements and the notes on a panel in words, the same in the log and in the report."""

import msgspec

from mteval.reasons import Note
from mteval.report.wording import Sentences
from mteval.toeic.placement import ROUNDING, Placement


def _ignored_columns(note: Note) -> str:
    columns = ", ".join(f"`{name}`" for name in note.figures["columns"])
    return f"{note.subject}: ignored the columns that are no segment: {columns}."


def _not_placed(note: Note) -> str:
    return f"Not placed, having answered none of the selected segments: {', '.join(note.figures['names'])}."


def _floor_missed(note: Note) -> str:
    placement = msgspec.convert(note.figures["placement"], Placement)
    return f"The placement misses `min_toeic` = {note.figures['floor']:g}: {describe(placement)}."


def _points(note: Note) -> str:
    f = note.figures
    interval = "" if f["low"] is None else f" (95% interval {points(f['low'])} to {points(f['high'])})"
    caveats = (
        ", extrapolated beyond the panel" * f["extrapolated"]
        + "; the learners are simulated" * f["simulated"]
    )
    return f"The mark's change is {points(f['delta'])} {f['exam']} points{interval}{caveats}."


SENTENCES: Sentences = {
    "toeic.marked-elsewhere": "The panel was marked elsewhere, so no translation can be placed on its scale.",
    "toeic.floor-missed": _floor_missed,
    "toeic.floor-unplaced": "`min_toeic` is set, but this run could not be placed.",
    "toeic.floor-above-panel": "`min_toeic` = {floor:g} is above every learner, so it was not checked.",
    "toeic.floor-other-exam": "`min_toeic` was not checked, since this scale is of {exam}.",
    "toeic.points": _points,
    "toeic.ignored-columns": _ignored_columns,
    "toeic.no-reference": "Left out {count} that cannot be marked, having no reference: {ids}.",
    "toeic.single-answers": "Segments that only one learner answered get no weight: {left_out} of {total}.",
    "toeic.learners-left-out": "Learners with no answers to compare are left out: {left_out} of {total}.",
    "toeic.kept-all": "No segment met the criterion of `{subject}`, so all were kept.",
    "toeic.too-few-segments": "Only {kept} segments tell the learners apart, so `{subject}` keeps no more.",
    "toeic.uninformative": (
        "This scale's mean error, {error:.3g}, is no better than the {guess:.3g} of "
        "giving everyone the panel's mean score. Its placements say next to nothing."
    ),
    "toeic.not-placed": _not_placed,
}


def describe(placement: Placement) -> str:
    """One phrase for a log, such as `TOEIC 615 (490-740), B1; 30 simulated learners, 255-880`."""
    p = placement
    if p.range == "inside":
        text = f"{p.exam} {p.score:g} ({p.low:g}-{p.high:g})" + (f", {p.band}" if p.band else "")
    else:
        text = f"{p.range} the {p.exam} panel (extrapolated: {points(p.line_score)})"
    text += f"; {panel_phrase(p.learners, p.simulated)}, {p.panel_low:g}-{p.panel_high:g}"
    return "; ".join([text, *caveats(p)])


def caveats(p: Placement) -> list[str]:
    applies = {
        f"from {p.answered} of {p.segments} segments": p.answered < p.segments,
        "answers unlike the learners'": p.unusual,
        "full marks, so it may be higher": p.range == "inside" and p.mark > 1 - ROUNDING,
        "no marks, so it may be lower": p.range == "inside" and p.mark < ROUNDING,
    }
    return [caveat for caveat, holds in applies.items() if holds]


def points(value: float) -> str:
    """An estimate with no more digits than it deserves, on exams with large numbers or small."""
    return f"{value:.0f}" if abs(value) >= 20 else f"{value:.1f}"


def panel_phrase(learners: int, simulated: bool) -> str:
    return f"{learners} {'simulated ' * simulated}learners"
