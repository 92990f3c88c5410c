"""How many learners a wanted precision needs, projected from a pilot's scale."""

from bisect import bisect_left
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import asdict

from mteval.errors import InputError
from mteval.io.records import Frame, rows_frame
from mteval.stats.fitting import t_quantile
from mteval.toeic.placement import system_half_width
from mteval.toeic.scale import MIN_LEARNERS, Scale, load_scale
from mteval.toeic.tables import MAX_LEARNERS

_PLANNED_SIZES = {10, 20, 30, 50, 100, 200, 500}


class Precision(msgspec.Struct, frozen=True):
    """The half-widths of 95% intervals, in the exam's points."""

    learners: int
    placement: float
    """For a person. It has a floor, because learners scatter around any line."""
    line: float
    """For the line itself, averaged over the panel's range: how far another panel could move a score."""
    system: float | None
    """For a system in mid-panel, or `None` if unbounded. The number of segments sets its floor."""


class Needed(msgspec.Struct, frozen=True):
    """The fewest learners for each kind of precision; `None` where no panel is large enough."""

    placement: int | None
    line: int | None
    system: int | None


class PanelPlan(msgspec.Struct, frozen=True):
    """A pilot's scale, projected to other numbers of learners."""

    scale: Scale
    sizes: tuple[Precision, ...]
    floor: float
    """The half-width of a placement's interval with the largest panel."""
    needed: Needed | None

    def frame(self) -> Frame:
        """A row per number of learners."""
        return rows_frame({**asdict(size), "simulated": self.scale.simulated} for size in self.sizes)


def plan(scale: Scale | str | Path, *, precision: float | None = None) -> PanelPlan:
    """Project a pilot's scale to other panel sizes, and find how many learners reach ±`precision` points."""
    if precision is not None and not precision > 0:
        raise InputError("`--precision` must be above zero.")
    scale = scale if isinstance(scale, Scale) else load_scale(Path(scale))
    learners = scale.require_scoring().panel.learners
    sizes = tuple(precision_with(scale, size) for size in sorted(_PLANNED_SIZES | {learners}))
    floor = precision_with(scale, MAX_LEARNERS).placement
    return PanelPlan(scale, sizes, floor, learners_needed(scale, precision) if precision else None)


def precision_with(scale: Scale, learners: int) -> Precision:
    """The precision with so many learners like the panel's, if the segments' weights stayed as they are."""
    scoring = scale.require_scoring()
    scatter = scoring.rms_error / np.sqrt(_inflation(scoring.panel.learners - 1))
    margin = t_quantile(learners - 2) * scatter
    return Precision(
        learners,
        float(margin * np.sqrt(_inflation(learners - 1))),
        float(margin * np.sqrt(_inflation(learners) - 1)),
        system_half_width(scale, learners),
    )


def learners_needed(scale: Scale, half_width: float) -> Needed:
    sizes = range(MIN_LEARNERS, MAX_LEARNERS + 1)

    def fewest(kind: str) -> int | None:
        def is_enough(learners: int) -> bool:
            reached = getattr(precision_with(scale, learners), kind)
            return reached is not None and reached <= half_width

        found = bisect_left(sizes, True, key=is_enough)
        return sizes[found] if found < len(sizes) else None

    return Needed(fewest("placement"), fewest("line"), fewest("system"))


def _inflation(learners: int) -> float:
    """A newcomer's expected squared error from a line fitted to so many, over that from the true line."""
    return (1 + 1 / learners) * (learners - 2) / (learners - 3)
