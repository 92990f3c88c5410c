"""How many learners a wanted precision needs, projected from a pilot's scale."""

from bisect import bisect_left

import msgspec
import numpy as np

from mteval.stats.fitting import t_quantile
from mteval.toeic.placement import system_half_width
from mteval.toeic.scale import MIN_LEARNERS, Scale
from mteval.toeic.tables import MAX_LEARNERS


class Precision(msgspec.Struct, frozen=True):
    """The half-widths of 95% intervals, in the exam's points."""

    learners: int
    placement: float
    """Of a person's interval. It has a floor, as learners scatter around any line."""
    line: float
    """Of the line itself, averaged over the panel's range: how far another panel could move a score."""
    system: float | None
    """Of a system in the middle of the panel. Its floor is from the segments. `None` if it has no end."""


class Needed(msgspec.Struct, frozen=True):
    """The fewest learners for each kind of precision; `None` where no panel is large enough."""

    placement: int | None
    line: int | None
    system: int | None


def precision_with(scale: Scale, learners: int) -> Precision:
    """The precision of so many such learners on the same test. Better weights from more are not counted."""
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
