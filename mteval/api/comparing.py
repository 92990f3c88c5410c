"""`mteval.compare`."""

from collections.abc import Mapping, Sequence

from mteval.api.scoring import Metrics, metric_settings
from mteval.api.shapes import checked_hypotheses, checked_segments
from mteval.corpus.corpus import Segment, labelled
from mteval.corpus.languages import Pair, parse_pair
from mteval.gate.comparison import Side, compare_sides
from mteval.gate.records import Comparison
from mteval.gate.settings import GateSettings
from mteval.io.settings import convert_settings
from mteval.metrics.base import Metric
from mteval.metrics.registry import build_metrics


def compare(
    baseline: Sequence[str],
    candidate: Sequence[str],
    references: Sequence[Sequence[str | None]],
    pair: str,
    sources: Sequence[str] | None = None,
    *,
    metrics: Metrics = None,
    alpha: float | None = None,
    margin: Mapping[str, float] | None = None,
    max_new: Mapping[str, int] | None = None,
    seed: int | None = None,
    documents: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
) -> Comparison:
    """Gate `candidate` against `baseline`. `references` holds one list of references per segment.

    `alpha`, `margin`, `max_new` and `seed` are as in the `[gate]` table. With `documents`, one name per
    segment, whole documents are resampled. With `tags`, the result also has the scores of each tag.

    >>> compare(["The cat sat."], [""], [["The cat sat down."]], "ja-en", max_new={"empty": 0}).reasons
    ['1 segment is newly empty (the limit is 0): 1.']
    """
    settings = gate_settings(
        "The arguments",
        alpha=alpha,
        margin=margin,
        max_new=max_new,
        seed=seed,
        by_document=documents is not None,
    )
    segments = checked_segments(references, sources)
    old = checked_hypotheses(baseline, segments, "baseline")
    new = checked_hypotheses(candidate, segments, "candidate")
    for field, labels in (("document", documents), ("tag", tags)):
        if labels is not None:
            segments = labelled(segments, field, checked_hypotheses(labels, segments, f"{field}s"))
    languages = parse_pair(pair)
    built = build_metrics(segments, languages, metric_settings(metrics))
    return compare_outputs(old, {"candidate": new}, built, segments, languages, settings)[0]


def gate_settings(where: str, **given: object) -> GateSettings:
    """Checked settings, in which `None` asks for the default."""
    return convert_settings(
        {key: value for key, value in given.items() if value is not None}, GateSettings, where
    )


def compare_outputs(
    baseline: Sequence[str],
    candidates: Mapping[str, Sequence[str]],
    metrics: Sequence[Metric],
    segments: Sequence[Segment],
    pair: Pair,
    settings: GateSettings,
) -> list[Comparison]:
    """Score each output, and gate each candidate by itself."""
    measures = [metric.measure for metric in metrics]
    # A misspelt name should not wait for slow metrics.
    settings.gated([measure.name for measure in measures])

    def side(hypotheses: Sequence[str]) -> Side:
        return Side(hypotheses, {metric.measure.name: metric.statistics(hypotheses) for metric in metrics})

    sides = {name: side(hypotheses) for name, hypotheses in candidates.items()}
    return compare_sides(side(baseline), sides, measures, segments, pair, settings)
