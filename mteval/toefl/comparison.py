"""Each system's accuracy and score, and the differences between systems and between conditions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.stats.clustered import Cells, Estimate, accuracy, accuracy_interval, contrast
from mteval.stats.holm import holm
from mteval.toefl.conversion import Conversion
from mteval.toefl.responses import Answer

ALPHA = 0.05
FEW_CLUSTERS = 5
MAX_ARMS = 100


class Arm(NamedTuple):
    """A system under one condition. Results are by arm, so that conditions are never pooled."""

    condition: str
    system: str


@dataclass(frozen=True)
class Tally:
    """Answers counted by reader and passage. `arms` and `readers` give the codes that `cells` holds."""

    cells: Cells
    arms: dict[Arm, int]
    readers: dict[str, int]


def tally(answers: Sequence[Answer]) -> Tally:
    # Sorting makes every figure independent of the order of the rows.
    asked = sorted(Counter((a.reader, a.passage, a.condition, a.system) for a in answers).items())
    right = Counter((a.reader, a.passage) for a in answers if a.right)
    arms = {arm: code for code, arm in enumerate(sorted({Arm(*cell[2:]) for cell, _ in asked}))}
    if len(arms) > MAX_ARMS:
        raise InputError(
            f"There are {len(arms):,} combinations of system and condition; the limit is {MAX_ARMS}. "
            "Check those two columns."
        )
    readers: dict[str, int] = {}
    passages: dict[str, int] = {}
    rows = [
        (
            readers.setdefault(reader, len(readers)),
            passages.setdefault(passage, len(passages)),
            arms[Arm(condition, system)],
            right[reader, passage],
            count,
        )
        for (reader, passage, condition, system), count in asked
    ]
    return Tally(Cells(*np.array(rows).T.copy()), arms, readers)


class Relative(msgspec.Struct, frozen=True):
    """An accuracy as a share of the control's under the same condition. None where a bound is unknown."""

    share: float
    low: float | None
    high: float | None


class SystemResult(msgspec.Struct, frozen=True, kw_only=True):
    """One system's accuracy and score under one condition. `low` and `high` bound `score`."""

    name: str
    condition: str | None
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    score: float
    low: float
    high: float
    extrapolated: bool
    band: str | None
    relative_to_control: Relative | None
    readers: int
    passages: int
    answers: int


class TestedDifference(msgspec.Struct, frozen=True, kw_only=True):
    """`a` less `b`, in points of accuracy.

    The interval is this pair's own. `p_value` and `significant` are corrected for the number of pairs.
    """

    a: str
    b: str
    condition: str | None = None
    delta: float
    low: float
    high: float
    p_value: float
    significant: bool


class ConditionEffect(TestedDifference, frozen=True, kw_only=True):
    """One system under the conditions `a` and `b`."""

    system: str
    improvement: float | None
    """By how many percent the score under `a` exceeds that under `b`, as in the paper's Table 4."""


@dataclass(frozen=True)
class Evidence:
    """Estimates from the readers who were kept.

    Trimming narrows the spread of the readers but not the uncertainty, so no error is taken below
    the one that everyone gives.
    """

    kept: Tally
    everyone: Tally

    def accuracy(self, arm: Arm) -> Estimate:
        kept, everyone = (accuracy(each.cells, each.arms[arm]) for each in (self.kept, self.everyone))
        return kept.no_surer_than(everyone)

    def contrast(self, a: Arm, b: Arm, weight_b: float = 1.0) -> Estimate:
        kept = contrast(self.kept.cells, self.kept.arms[a], self.kept.arms[b], weight_b)
        if self.kept is self.everyone:
            return kept
        return kept.no_surer_than(
            contrast(self.everyone.cells, self.everyone.arms[a], self.everyone.arms[b], weight_b)
        )

    def best_first(self) -> list[Arm]:
        return sorted(self.kept.arms, key=lambda arm: (arm.condition, -self.accuracy(arm).value))


def system_results(evidence: Evidence, control: str | None, conversion: Conversion) -> list[SystemResult]:
    return [_system_result(evidence, arm, control, conversion) for arm in evidence.best_first()]


def _system_result(evidence: Evidence, arm: Arm, control: str | None, conversion: Conversion) -> SystemResult:
    estimate = evidence.accuracy(arm)
    value, low, high = map(_percent, (estimate.value, *accuracy_interval(estimate)))
    converted = conversion.convert(value)
    own = evidence.kept.cells.where(evidence.kept.cells.system == evidence.kept.arms[arm])
    return SystemResult(
        name=arm.system,
        condition=arm.condition or None,
        accuracy=value,
        accuracy_low=low,
        accuracy_high=high,
        score=converted.score,
        low=conversion.convert(low).score,
        high=conversion.convert(high).score,
        extrapolated=converted.extrapolated,
        band=converted.band,
        relative_to_control=_relative(evidence, arm, Arm(arm.condition, control or "")),
        readers=len(set(own.reader)),
        passages=len(set(own.passage)),
        answers=int(own.asked.sum()),
    )


def _relative(evidence: Evidence, arm: Arm, control: Arm) -> Relative | None:
    """A ratio with its delta-method interval, which holds only while the control is clearly above 0."""
    if arm == control or control not in evidence.kept.arms or not (base := evidence.accuracy(control)).value:
        return None
    share = evidence.accuracy(arm).value / base.value
    gap = evidence.contrast(arm, control, share)
    # A control of few readers looks sure when they happen to agree.
    if gap.freedom + 1 < FEW_CLUSTERS or base.margin > base.value / 2:
        return Relative(share, None, None)
    return Relative(share, max(0.0, share - gap.margin / base.value), share + gap.margin / base.value)


def differences(evidence: Evidence) -> list[TestedDifference]:
    """Every pair of systems under the same condition, the better one first. All pairs are one family."""
    pairs = [(a, b) for a, b in combinations(evidence.best_first(), 2) if a.condition == b.condition]
    return _tested(evidence, pairs)


def condition_effects(evidence: Evidence, conversion: Conversion) -> list[ConditionEffect]:
    """Every system under every two conditions, the better one first: a family of its own."""
    value = {arm: _percent(evidence.accuracy(arm).value) for arm in evidence.kept.arms}
    ranked = sorted(value, key=lambda arm: (arm.system, -value[arm]))
    pairs = [(a, b) for a, b in combinations(ranked, 2) if a.system == b.system]
    effects = []
    for (a, b), tested in zip(pairs, _tested(evidence, pairs), strict=True):
        better, worse = conversion.convert(value[a]).score, conversion.convert(value[b]).score
        figures = msgspec.structs.asdict(tested)
        figures.update(a=a.condition, b=b.condition, condition=None)
        improvement = 100 * (better / worse - 1) if worse > 0 else None
        effects.append(ConditionEffect(**figures, system=a.system, improvement=improvement))
    return effects


def _tested(evidence: Evidence, pairs: Sequence[tuple[Arm, Arm]]) -> list[TestedDifference]:
    gaps = [evidence.contrast(a, b) for a, b in pairs]
    return [
        TestedDifference(
            a=a.system,
            b=b.system,
            condition=a.condition or None,
            delta=_percent(gap.value),
            low=_percent(max(-1, gap.value - gap.margin)),
            high=_percent(min(1, gap.value + gap.margin)),
            p_value=p_value,
            significant=p_value <= ALPHA,
        )
        for (a, b), gap, p_value in zip(pairs, gaps, holm([gap.p_value for gap in gaps]), strict=True)
    ]


def _percent(share: float) -> float:
    """Rounded, so that 55 of 100 is not just outside a table that starts at 55."""
    return round(100.0 * share, 9)
