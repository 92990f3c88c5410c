"""What counts as a regression: the levels, margins and limits that turn test results into reasons."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np
from msgspec.structs import asdict

from mteval.gate.comparison import KindResult, MetricResult
from mteval.gate.settings import GateSettings
from mteval.gate.significance import ROUNDING, Paired, estimate, randomization_test, shuffles_for
from mteval.reasons import Note, Reason
from mteval.stats.resampling import sign_test

POWER = 0.8
FEWEST_BROKEN = 6
"""Fewer newly broken segments of a kind fail only through a hard limit."""
COLLAPSE = (0.05, 0.25)
"""A collapse is the loss of half the baseline's score, held between these shares of the metric's range."""


@dataclass(frozen=True)
class Policy:
    settings: GateSettings = field(default_factory=GateSettings)
    family: int = 1
    """The project's number of gated pairs of system and corpus."""
    enforced: bool = True
    """Otherwise a fall is news but no failure, as for a system with `gate = false`."""


@dataclass(frozen=True)
class Levels:
    """How alpha is spent (Bonferroni)."""

    share: float
    """One for each gated metric, and one for the checks."""
    metric: float
    """A metric's share, split again among the project's gated pairs of system and corpus."""


@dataclass(frozen=True)
class Changes:
    """The ids of the segments that gained one kind of fault, and of those that lost it."""

    broken: Sequence[str]
    mended: Sequence[str]
    unpaired: Sequence[str]
    """They have the fault, and the baseline has no translation of them: only a hard limit counts these."""


def split_alpha(policy: Policy, metrics: int) -> Levels:
    share = policy.settings.alpha / (metrics + 1)
    return Levels(share, share / policy.family)


def can_reach(level: float, differing: int) -> bool:
    """Whether so few differing units could be significant, were every one of them worse."""
    return 0.5**differing <= level


def judge_metrics(
    paired: Paired, gated: Collection[str], levels: Levels, settings: GateSettings
) -> list[dict[str, MetricResult]]:
    """For each candidate, by the measure's name."""
    shuffling, drawing = np.random.default_rng(settings.seed).spawn(2)
    p_worse, p_better = randomization_test(paired, shuffles_for(levels.metric), shuffling)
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


def judge_checks(
    changes: Mapping[str, Changes], levels: Levels, settings: GateSettings, improved: bool
) -> dict[str, tuple[KindResult, tuple[str, ...]]]:
    """By kind, the result and the segments that count against the candidate.

    `improved` says that every metric is significantly better: then shorter lines are terser, not cut.
    """
    results, noisy = {}, sum(map(_is_noisy, changes.values()))
    for kind, change in changes.items():
        limit = settings.max_new.get(kind)
        against = (*change.broken, *(() if limit is None else change.unpaired))
        if not (against or change.mended):
            continue
        p_value = sign_test(len(change.broken), len(change.mended))
        level = levels.share / noisy if _is_noisy(change) else levels.share
        significant = len(change.broken) >= FEWEST_BROKEN and p_value <= level
        excused = kind == "truncated" and improved
        result = KindResult(
            broken=len(against),
            mended=len(change.mended),
            p_value=p_value,
            level=level,
            limit=limit,
            regressed=(significant and not excused) or (limit is not None and len(against) > limit),
        )
        results[kind] = result, against
    return results


def _is_noisy(changes: Changes) -> bool:
    """Whether a kind comes and goes. Such kinds raise the false alarms, so they divide the checks' share."""
    broken, mended = len(changes.broken), len(changes.mended)
    return broken > 0 and mended > 0 and broken + mended >= FEWEST_BROKEN


def check_reasons(results: Mapping[str, tuple[KindResult, tuple[str, ...]]]) -> Iterator[Reason]:
    """A reason for each kind that regressed, and a note for any other that broke more than it mended."""
    for kind, (result, segments) in results.items():
        if result.regressed:
            yield Reason("gate.broken", kind, segments, asdict(result), effect="regressed")
        elif result.broken > result.mended:
            yield Note("gate.few-broken", kind, segments, asdict(result))
