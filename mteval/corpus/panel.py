"""The settings of a panel: learners with known scores, and how a scale is made from their answers."""

import math
from typing import Literal

from mteval.io.settings import Count, Name, NonNegative, Settings, Share

Blank = Literal["wrong", "not-asked"]
MethodName = Literal[
    "auto", "all", "min-error", "max-correlation", "sugaya", "discrimination", "half-correct", "random"
]


class Exam(Settings, frozen=True, kw_only=True):
    """The scale on which the learners' scores are certified."""

    name: Name
    low: float
    high: float
    step: float

    def __post_init__(self) -> None:
        if not 1e-6 <= self.step <= self.high - self.low < 1e9:
            raise ValueError("an exam needs `low` below `high`, and a positive `step` that fits between them")

    def nearest(self, score: float) -> float:
        """The closest score that a certificate could show."""
        return self._score_at(round(self._steps_to(score)))

    def span(self, low: float, high: float) -> tuple[float, float]:
        """An interval, widened to whole steps and cut off at the exam's ends."""
        return self._score_at(math.floor(self._steps_to(low))), self._score_at(
            math.ceil(self._steps_to(high))
        )

    def _steps_to(self, score: float) -> float:
        return round((score - self.low) / self.step, 6)

    def _score_at(self, steps: int) -> float:
        return float(min(max(round(self.low + steps * self.step, 6), self.low), self.high))


TOEIC = Exam(name="TOEIC", low=10.0, high=990.0, step=5.0)


class SelectionSettings(Settings, frozen=True, kw_only=True):
    """How the segments of a scale are chosen."""

    method: MethodName = "auto"
    length: Count | None = None
    strongest: bool = False
    """Whether `auto`'s short test should tell the strongest learners apart, instead of all of them."""
    min_discrimination: Share = 0.3
    seed: NonNegative = 0


class PanelSettings(SelectionSettings, frozen=True, kw_only=True):
    """The `[panel]` table of corpus.toml. Paths are relative to that file."""

    learners: str | None = None
    """Without it, nobody has a score, and a system gets only its standing among them."""
    answers: str | None = None
    marks: str | None = None
    blank: Blank | None = None
    marking: Name | None = None
    """A marking or a metric; for `answers`, `checked` by default. With `marks`, how they were made."""
    strict: bool = False
    """Mark the strings as they are, so that case, punctuation, spacing and width count."""
    exam: Exam = TOEIC
    simulated: bool = False
    about: str | None = None
    """Who these people are, and their credit. It is shown with every placement."""

    def __post_init__(self) -> None:
        if bool(self.answers) == bool(self.marks):
            raise ValueError("a panel needs exactly one of `answers` and `marks`")
