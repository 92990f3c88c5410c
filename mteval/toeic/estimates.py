"""A score as it is reported, by either method: in the exam's steps, and only within the panel's range."""

from typing import Literal

import msgspec

from mteval.corpus.panel import TOEIC, Exam

Range = Literal["inside", "above", "below"]
CEFR_MINIMA = {"A1": 120, "A2": 225, "B1": 550, "B2": 785, "C1": 945}
"""On TOEIC Listening and Reading."""
ROUNDING = 1e-9


class Estimate(msgspec.Struct, frozen=True, kw_only=True):
    """A score with a 95% interval, both in the exam's steps and within its range."""

    name: str
    range: Range
    """Where it lies among the learners. Outside, `score`, `low`, `high` and `band` are `None`."""
    score: float | None
    low: float | None
    high: float | None
    band: str | None
    exam: str
    learners: int
    panel_low: float
    panel_high: float
    """The lowest and highest certified score in the panel."""
    simulated: bool


def estimate(
    name: str,
    exam: Exam,
    where: Range,
    interval: tuple[float, float, float],
    panel: tuple[int, float, float],
    simulated: bool,
) -> Estimate:
    """From an unrounded (score, low, high), and the panel's (size, lowest score, highest score)."""
    score = low = high = None
    if where == "inside":
        score, (low, high) = exam.nearest(interval[0]), exam.span(*interval[1:])
    return Estimate(
        name=name,
        range=where,
        score=score,
        low=low,
        high=high,
        band=band(exam, score),
        exam=exam.name,
        learners=panel[0],
        panel_low=float(panel[1]),
        panel_high=float(panel[2]),
        simulated=simulated,
    )


def range_of(value: float, lowest: float, highest: float) -> Range:
    return "above" if value > highest + ROUNDING else "below" if value < lowest - ROUNDING else "inside"


def band(exam: Exam, score: float | None) -> str | None:
    """The CEFR band of a TOEIC score."""
    if score is None or exam != TOEIC:
        return None
    return next((name for name, least in reversed(CEFR_MINIMA.items()) if score >= least), "below A1")
