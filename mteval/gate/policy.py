"""What counts as a regression: the levels, margins and limits that turn test results into reasons."""

from collections.abc import Callable, Collection, Iterator, Mapping, Set
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from msgspec.structs import asdict

from mteval.checks.base import Finding
from mteval.gate.comparison import MetricResult
from mteval.gate.settings import GateSettings
from mteval.gate.significance import ROUNDING, Paired, estimate, randomization_test
from mteval.reasons import Note, Reason

POWER = 0.8
COLLAPSE = (0.05, 0.25)
"""A collapse is the loss of half the baseline's score, held between these shares of the metric's range."""


@dataclass(frozen=True)
class Rates:
    """A baseline's findings on its own segments, for a test set that changes nightly."""

    segments: int
    having: Mapping[str, Set[str]]
    """By kind, the ids of the segments that have it."""


@dataclass(frozen=True)
class Policy:
    settings: GateSettings = field(default_factory=GateSettings)
    family: int = 1
    """The project's number of gated pairs of system and corpus."""
    enforced: bool = True
    """Whether a fall fails the candidate. For a system with `gate = false`, it is only a note."""
    is_waived: Callable[[Finding], bool] = lambda finding: False
    rates: Rates | None = None
    """If given, findings are tested against these, and metrics are not compared."""


@dataclass(frozen=True)
class Levels:
    """How alpha is spent (Bonferroni)."""

    share: float
    """Alpha in equal shares: one for each gated metric, and one, of at most half, for the checks."""
    metric: float
    """A metric's share, split again among the project's gated pairs of system and corpus."""


def split_alpha(policy: Policy, metrics: int) -> Levels:
    share = policy.settings.alpha / max(metrics + 1, 2)
    return Levels(share, share / policy.family)


def can_reach(level: float, differing: int) -> bool:
    """Whether so few differing units could be significant, were every one of them worse."""
    return 0.5**differing <= level


def judge_metrics(
    paired: Paired, gated: Collection[str], levels: Levels, settings: GateSettings
) -> list[dict[str, MetricResult]]:
    """Test every metric of every candidate. Returns each candidate's results by the measure's name."""
    shuffling, drawing = np.random.default_rng(settings.seed).spawn(2)
    p_worse, p_better = randomization_test(paired, levels.share, levels.metric, shuffling)
    found = estimate(paired, drawing)
    drops = -paired.gains(found.delta)

    def result(candidate: int, m: int) -> MetricResult:
        measure, at = paired.measures[m], (candidate, m)
        margin, drop = settings.margin_of(measure), drops.item(at)
        large = drop > ROUNDING and drop >= margin / measure.span - ROUNDING
        # Chance does not halve a score, so a collapse need not share its level with other pairs.
        collapsed = drop >= np.clip(abs(found.baseline.item(at)) / measure.span / 2, *COLLAPSE)
        level = levels.share if collapsed else levels.metric
        differing = int(paired.changes[:, candidate, paired.columns[m]].any(axis=1).sum())
        detectable = _detectable(found.standard_error.item(at), level, margin)
        return MetricResult(
            baseline=found.baseline.item(at),
            candidate=found.candidate.item(at),
            delta=found.delta.item(at),
            low=found.low.item(at),
            high=found.high.item(at),
            p_value=p_worse.item(at),
            level=level,
            margin=margin,
            detectable=detectable if can_reach(level, differing) else None,
            span=float(measure.span),
            higher_is_better=measure.higher_is_better,
            gated=measure.name in gated,
            regressed=measure.name in gated and large and p_worse.item(at) <= level,
            improved=p_better.item(at) <= levels.share,
        )

    return [
        {measure.name: result(c, m) for m, measure in enumerate(paired.measures)} for c in range(len(drops))
    ]


def _detectable(standard_error: float, level: float, margin: float) -> float:
    """The true drop whose estimate clears both the margin and the level with probability `POWER`."""
    quantile = NormalDist().inv_cdf
    return max(margin, quantile(1 - level) * standard_error) + quantile(POWER) * standard_error


def metric_reasons(metrics: Mapping[str, MetricResult]) -> Iterator[Reason]:
    """A reason for each metric that regressed, and a note for each near miss."""
    for name, result in metrics.items():
        drop = -result.delta if result.higher_is_better else result.delta
        if result.regressed:
            yield Reason("gate.metric-fell", name, figures=asdict(result), effect="regressed")
        elif result.p_value <= result.level:
            yield Note(
                "gate.within-margin" if result.gated else "gate.not-gated", name, figures=asdict(result)
            )
        elif result.gated and result.detectable is None and drop > result.margin:
            yield Note("gate.too-few-differ", name, figures=asdict(result))
