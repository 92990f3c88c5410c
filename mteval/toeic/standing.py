"""A mark's standing: how many people it beats. It needs no certificates."""

import math
from typing import Annotated

import msgspec
import numpy as np

from mteval.stats.fitting import TINY

ROUNDING = 1e-9
"""Marks that differ by less than this are equal."""
_NORMAL_95 = 1.959964
_normal_cdf = np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2)


class Standing(msgspec.Struct, frozen=True):
    """How many of a group have a lower mark.

    The 95% interval is for that count among the same people, on as many other sentences of the same kind.
    """

    beats: int
    of: int
    low: int
    high: int


class Group(msgspec.Struct, frozen=True):
    """Some people's marks, each with its standard error. They are sorted, which hides whose they are."""

    marks: Annotated[tuple[tuple[float, float], ...], msgspec.Meta(min_length=1)]

    def standing(self, mark: float, margin: float) -> Standing:
        """The standing of a mark whose 95% interval is ± `margin`."""
        marks, errors = np.array(self.marks).T
        beats = int((marks < mark - ROUNDING).sum())
        # A mark on other sentences errs as much as this one, so the two differ by √2 times either's error.
        trials = mark - ROUNDING + np.sqrt(2) * np.array([-margin, 0, margin])
        chances = _normal_cdf((trials[:, None] - marks) / (np.abs(errors) + TINY))  # (trials, people)
        counts, doubts = chances.sum(axis=1), np.sqrt((chances * (1 - chances)).sum(axis=1))
        below, _, above = np.hypot(counts - counts[1], _NORMAL_95 * doubts)
        low, high = round(counts[1] - below), round(counts[1] + above)
        return Standing(beats, len(marks), max(min(low, beats), 0), min(max(high, beats), len(marks)))


def group_of(marks: np.ndarray, errors: np.ndarray) -> Group | None:
    pairs = sorted(zip(marks.round(12).tolist(), errors.round(4).tolist(), strict=True))
    return Group(tuple(pairs)) if pairs else None
