"""Placements in words, the same in the log and in the report."""

from mteval.toeic.estimates import ROUNDING
from mteval.toeic.placement import Placement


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
