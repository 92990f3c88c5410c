"""Each system's accuracy and score, and the differences between systems and between conditions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import msgspec

from mteval.stats.clustered import (
    Estimate,
    accuracy,
    accuracy_interval,
    contrast,
    weighted_accuracy,
    weighted_contrast,
)
from mteval.stats.holm import holm
from mteval.toefl.conversion import Conversion, suits_paper
from mteval.toefl.designs import Design
from mteval.toefl.responses import Answer
from mteval.toefl.waves import Arm, Waves, tally

ALPHA = 0.05
FEW_CLUSTERS = 5


class Relative(msgspec.Struct, frozen=True):
    """An accuracy as a share of the control's under the same condition. None where a bound is unknown."""

    share: float
    low: float | None
    high: float | None


class Scored(msgspec.Struct, frozen=True, kw_only=True):
    """An accuracy in percent and its score, each with a 95% interval. `low` and `high` bound `score`.

    The bounds are None where there is only one reader, or one passage that stands for all.
    """

    accuracy: float
    accuracy_low: float | None
    accuracy_high: float | None
    score: float
    low: float | None
    high: float | None
    extrapolated: bool
    band: str | None


class SystemResult(Scored, frozen=True):
    """One system's result under one condition."""

    name: str
    condition: str | None
    readers: int
    passages: int
    answers: int
    relative_to_control: Relative | None


class TestedDifference(msgspec.Struct, frozen=True, kw_only=True):
    """`a` less `b`, in points of accuracy.

    The interval is this pair's own. `p_value` and `significant` are corrected for the number of pairs.
    A pair that cannot be tested has no interval and no `p_value`.
    """

    a: str
    b: str
    condition: str | None = None
    delta: float
    low: float | None
    high: float | None
    p_value: float | None
    significant: bool


class ConditionEffect(TestedDifference, frozen=True, kw_only=True):
    """One system under the conditions `a` and `b`."""

    system: str
    improvement: float | None
    """By how many percent the score under `a` exceeds that under `b`, as in the paper's Table 4."""


@dataclass(frozen=True)
class Evidence:
    """A study's answers, from which accuracies and their differences are estimated.

    Estimates come from the readers who were `kept` after trimming. Trimming narrows their spread but not
    the real uncertainty, so no standard error is taken below the one that `everyone` gives.
    """

    kept: Waves
    everyone: Waves
    fixed: bool = False
    """Whether the results are for these passages alone, so that readers are the only sample."""

    @staticmethod
    def of(
        answers: Sequence[Answer], design: Design | None, fixed: bool, trimmed: Collection[str] = ()
    ) -> "Evidence":
        everyone = Waves(tally(answers), design)
        kept = Waves(tally([a for a in answers if a.reader not in trimmed]), design) if trimmed else everyone
        return Evidence(kept, everyone, fixed)

    def accuracy(self, arm: Arm) -> Estimate:
        def within(waves: Waves) -> Estimate:
            if self.fixed or arm not in waves.first_arms:
                return weighted_accuracy(waves.cells, waves.weights[arm], fixed=self.fixed)
            return accuracy(waves.first_cells, waves.first_arms[arm])

        return self._from_both(within)

    def contrast(self, a: Arm, b: Arm, weight_b: float = 1.0) -> Estimate:
        def within(waves: Waves) -> Estimate:
            if self.fixed or not {a, b} <= waves.first_arms.keys():
                sides = waves.weights[a], waves.weights[b]
                return weighted_contrast(waves.cells, *sides, weight_b, fixed=self.fixed)
            return contrast(waves.first_cells, waves.first_arms[a], waves.first_arms[b], weight_b)

        return self._from_both(within)

    def _from_both(self, within: Callable[[Waves], Estimate]) -> Estimate:
        kept = within(self.kept)
        return kept if self.kept is self.everyone else kept.no_surer_than(within(self.everyone))

    def best_first(self) -> list[Arm]:
        return sorted(self.kept.weights, key=lambda arm: (arm.condition, -self.accuracy(arm).value))

    def control_accuracy(self, condition: str, control: str | None) -> float | None:
        arm = Arm(condition, control or "")
        return _percent(self.accuracy(arm).value) if arm in self.kept.weights else None


def scored(estimate: Estimate, conversion: Conversion, control_accuracy: float | None) -> Scored:
    """Convert an estimate. It gets a band only if the control shows that the conversion fits the study."""
    converted = conversion.convert(_percent(estimate.value))
    low, high = (conversion.convert(_percent(end)) for end in accuracy_interval(estimate))
    bounded = estimate.freedom > 0
    return Scored(
        accuracy=converted.percent,
        accuracy_low=low.percent if bounded else None,
        accuracy_high=high.percent if bounded else None,
        score=converted.score,
        low=low.score if bounded else None,
        high=high.score if bounded else None,
        extrapolated=converted.extrapolated,
        band=converted.band if suits_paper(control_accuracy) else None,
    )


def system_results(evidence: Evidence, control: str | None, conversion: Conversion) -> list[SystemResult]:
    return [_system_result(evidence, arm, control, conversion) for arm in evidence.best_first()]


def _system_result(evidence: Evidence, arm: Arm, control: str | None, conversion: Conversion) -> SystemResult:
    own = evidence.kept.readings_of(arm)
    figures = scored(evidence.accuracy(arm), conversion, evidence.control_accuracy(arm.condition, control))
    return SystemResult(
        name=arm.system,
        condition=arm.condition or None,
        **msgspec.structs.asdict(figures),
        relative_to_control=_relative(evidence, arm, Arm(arm.condition, control or "")),
        readers=len(set(own.reader)),
        passages=len(set(own.passage)),
        answers=int(own.asked.sum()),
    )


def _relative(evidence: Evidence, arm: Arm, control: Arm) -> Relative | None:
    """A ratio with its delta-method interval, which holds only while the control is clearly above 0."""
    if (
        arm == control
        or control not in evidence.kept.weights
        or not (base := evidence.accuracy(control)).value
    ):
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
    value = {arm: _percent(evidence.accuracy(arm).value) for arm in evidence.kept.weights}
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
    raw = {pair: p for pair, gap in zip(pairs, gaps, strict=True) if (p := gap.p_value) is not None}
    corrected = dict(zip(raw, holm(list(raw.values())), strict=True))
    return [
        TestedDifference(
            a=a.system,
            b=b.system,
            condition=a.condition or None,
            delta=_percent(gap.value),
            low=_percent(max(-1, gap.value - gap.margin)) if gap.freedom else None,
            high=_percent(min(1, gap.value + gap.margin)) if gap.freedom else None,
            p_value=corrected.get((a, b)),
            significant=corrected.get((a, b), 1) <= ALPHA,
        )
        for (a, b), gap in zip(pairs, gaps, strict=True)
    ]


def _percent(share: float) -> float:
    """Rounded, so that 55 of 100 is not just outside a table that starts at 55."""
    return round(100.0 * share, 9)
