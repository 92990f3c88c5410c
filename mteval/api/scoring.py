"""`mteval.score` and `mteval.score_systems`."""

from collections.abc import Mapping, Sequence

from mteval.api.shapes import checked_hypotheses, checked_segments
from mteval.corpus.languages import parse_pair
from mteval.errors import InputError
from mteval.io.settings import convert_settings
from mteval.metrics.base import Score, score_hypotheses
from mteval.metrics.registry import build_metrics
from mteval.metrics.settings import MetricSettings

Metrics = str | Sequence[str] | MetricSettings | None
"""Names of metrics, or whole settings. `None` is BLEU and chrF."""


def score(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str | None]],
    pair: str,
    *,
    metrics: Metrics = None,
    sources: Sequence[str] | None = None,
) -> dict[str, Score]:
    """Corpus scores by metric. `references` holds one list of references per segment.

    >>> score(["The cat sat down."], [["The cat sat down."]], pair="ja-en")["chrf"].score
    100.0
    """
    systems = {"hypotheses": hypotheses}
    return score_systems(systems, references, pair, metrics=metrics, sources=sources)["hypotheses"]


def score_systems(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[str | None]],
    pair: str,
    *,
    metrics: Metrics = None,
    sources: Sequence[str] | None = None,
) -> dict[str, dict[str, Score]]:
    """`score` for each named system. It is faster than a loop, as the references are indexed once."""
    if not isinstance(systems, Mapping):
        raise InputError("`systems` must map each system's name to its hypotheses.")
    segments = checked_segments(references, sources)
    outputs = {name: checked_hypotheses(hypotheses, segments, name) for name, hypotheses in systems.items()}
    built = build_metrics(segments, parse_pair(pair), metric_settings(metrics))
    return {name: score_hypotheses(built, hypotheses) for name, hypotheses in outputs.items()}


def metric_settings(metrics: Metrics) -> MetricSettings:
    if isinstance(metrics, MetricSettings):
        return metrics
    names = [metrics] if isinstance(metrics, str) else metrics
    return convert_settings({"names": names}, MetricSettings, "`metrics`")
