"""How far metrics, and the gate's verdict, agree with people's judgments of the same translations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from mteval.gate.evaluator import Evaluation
from mteval.gate.gating import gate_each
from mteval.gate.policy import Policy
from mteval.gate.ranking import notes_of
from mteval.gate.significance import DRAWS, ROUNDING
from mteval.gate.slices import FEWEST_FOR_INTERVAL
from mteval.gate.verdict import Verdict
from mteval.metrics.base import Measurement
from mteval.reasons import Note
from mteval.stats.measure import Measure
from mteval.stats.resampling import bootstrap_sums

Win = tuple[str, str]
"""The system that people preferred, and then the other."""

PREFERENCE_LEVEL = 0.025
"""One-sided, as in WMT24's ranking."""


@dataclass(frozen=True)
class Agreement:
    """What `mteval.agreement` returns. docs/reference/agreement.md describes the columns."""

    metrics: pd.DataFrame
    """One row for each metric."""
    gate: pd.DataFrame
    """Two rows: the steps to a system that people preferred, and the steps back."""
    steps: pd.DataFrame
    """One row for each of those steps."""
    segments: pd.DataFrame
    """One row for each judged translation: people's score, and each metric's."""
    notes: Sequence[Note] = ()
    """Such as the units that were left out."""


def measure_agreement(
    evaluations: Mapping[str, Evaluation], people: np.ndarray, wins: Sequence[Win], policy: Policy
) -> Agreement:
    """`people` is (systems, segments), in the order of `evaluations`: higher is better, and NaN unjudged."""
    names, evaluator = list(evaluations), next(iter(evaluations.values())).evaluator
    places = np.array([[names.index(name) for name in win] for win in wins], int).reshape(-1, 2)
    judged = systems, rows = np.nonzero(~np.isnan(people))
    segments = {
        "system": [names[system] for system in systems],
        "segment": [evaluator.corpus.segments[row].id for row in rows],
        "people": people[judged],
    }
    figures = []
    for measure in evaluator.measures.values():
        measurements = [evaluation.measurements[measure.name] for evaluation in evaluations.values()]
        scores = np.stack([evaluation.segment_scores(measure.name) for evaluation in evaluations.values()])
        rng = np.random.default_rng(policy.settings.seed)
        correlation = _correlation(scores if measure.higher_is_better else -scores, people, rng)
        figures.append({"metric": measure.name, **correlation, **_order(measure, measurements, places, rng)})
        segments[measure.name] = scores[judged]
    steps = pd.DataFrame(_steps(evaluations, wins, policy), columns=_STEP_COLUMNS)
    notes = notes_of(list(evaluations.values()))
    return Agreement(pd.DataFrame(figures), _gate_counts(steps), steps, pd.DataFrame(segments), notes)


def preferences(names: Sequence[str], people: np.ndarray) -> list[Win]:
    """The pairs of systems that people told apart, by Wilcoxon's signed ranks on the segments of both."""
    wins = []
    for first, second in combinations(range(len(names)), 2):
        gaps = people[first] - people[second]
        gaps = gaps[~np.isnan(gaps) & (gaps != 0)]
        for sign, win in ((1, (names[first], names[second])), (-1, (names[second], names[first]))):
            if len(gaps) > 1 and wilcoxon(sign * gaps, alternative="greater").pvalue < PREFERENCE_LEVEL:
                wins.append(win)
    return wins


def _correlation(scores: np.ndarray, people: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """Pearson's r once each segment's mean is taken from both, so that its difficulty does not count."""
    both = ~np.isnan(scores) & ~np.isnan(people)
    usable = both.sum(axis=0) > 1
    x, y = (_centred(np.where(both, values, np.nan)[:, usable]) for values in (scores, people))
    products = np.stack([x * y, x * x, y * y], axis=-1).sum(axis=0)  # (segments, 3)
    r = float(_pearson(products.sum(axis=0)))
    low = high = np.nan
    if len(products) >= FEWEST_FOR_INTERVAL and not np.isnan(r):
        draws = _pearson(np.concatenate(list(bootstrap_sums(products, DRAWS, rng))))
        low, high = np.nanquantile(draws, [0.025, 0.975])
    return {"segments": len(products), "correlation": r, "correlation_low": low, "correlation_high": high}


def _centred(values: np.ndarray) -> np.ndarray:
    """(systems, segments), less each segment's mean. Exactly 0 where a segment's values are equal."""
    shifted = values - np.nanmin(values, axis=0)
    centred: np.ndarray = np.nan_to_num(shifted - np.nanmean(shifted, axis=0))
    return centred


def _pearson(sums: np.ndarray) -> np.ndarray:
    """Sums of xy, xx and yy to r, or NaN where either never varies: (..., 3) -> (...)."""
    spread = np.sqrt(sums[..., 1] * sums[..., 2])
    r: np.ndarray = np.divide(sums[..., 0], spread, out=np.full(spread.shape, np.nan), where=spread > 0)
    return r


def _order(
    measure: Measure, measurements: Sequence[Measurement], wins: np.ndarray, rng: np.random.Generator
) -> dict[str, float]:
    """How many `wins`, (pairs, 2), the corpus scores agree with. The interval resamples segments."""
    statistics = np.stack([measurement.statistics for measurement in measurements], axis=1)

    def ordered(totals: np.ndarray) -> np.ndarray:
        scores = measure.score(totals.reshape(-1, *statistics.shape[1:]))  # (draws, systems)
        gaps = (scores[:, wins[:, 0]] - scores[:, wins[:, 1]]) / measure.span
        return np.asarray(((gaps if measure.higher_is_better else -gaps) > ROUNDING).sum(axis=1))

    count = int(ordered(statistics.sum(axis=0))[0])
    low = high = np.nan
    if len(statistics) >= FEWEST_FOR_INTERVAL and len(wins):
        sums = bootstrap_sums(statistics.reshape(len(statistics), -1), DRAWS, rng)
        low, high = np.quantile(np.concatenate(list(map(ordered, sums))), [0.025, 0.975], method="nearest")
    return {"pairs": len(wins), "ordered": count, "ordered_low": low, "ordered_high": high}


_STEP_COLUMNS = ["step", "baseline", "candidate", "blocked", "regressed", "improved", "broken"]


def _steps(
    evaluations: Mapping[str, Evaluation], wins: Sequence[Win], policy: Policy
) -> Iterator[list[object]]:
    kinds = {win[::-1]: "upgrade" for win in wins} | dict.fromkeys(wins, "downgrade")
    for baseline, evaluation in evaluations.items():
        if candidates := [name for name in evaluations if (baseline, name) in kinds]:
            verdicts = gate_each(evaluation, [evaluations[name] for name in candidates], policy)
            for name, verdict in zip(candidates, verdicts, strict=True):
                blocked = verdict.status in ("regressed", "error")
                yield [kinds[baseline, name], baseline, name, blocked, *_causes(verdict)]


def _causes(verdict: Verdict) -> list[list[str]]:
    """The metrics that failed the gate, those that improved, and the kinds of check that failed it."""
    metrics, kinds = verdict.figures.metrics, verdict.figures.breakage
    return [
        [name for name, result in metrics.items() if result.regressed],
        [name for name, result in metrics.items() if result.improved],
        [kind for kind, result in kinds.items() if result.regressed],
    ]


def _gate_counts(steps: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for step in ("upgrade", "downgrade"):
        taken = steps[steps["step"] == step]
        blocked, by_metrics = int(taken["blocked"].sum()), sum(map(bool, taken["regressed"]))
        rows.append([step, len(taken), len(taken) - blocked, by_metrics, blocked - by_metrics])
    return pd.DataFrame(rows, columns=["step", "pairs", "passed", "blocked_by_metrics", "blocked_by_checks"])
