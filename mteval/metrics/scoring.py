"""Scoring lists of strings or plain files, with no project and no gate."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from msgspec.structs import asdict

from mteval.corpus.corpus import Corpus, require_references
from mteval.corpus.files import load_outputs
from mteval.corpus.lists import load_lists
from mteval.corpus.output import Output
from mteval.engines.workers import shared_out, worker_count
from mteval.engines.workspace import Workspace
from mteval.io.progress import Track, untracked
from mteval.io.settings import convert_settings
from mteval.metrics.base import Context, Metric, Score
from mteval.metrics.registry import are_self_contained, build_metrics, unreferenced_notes
from mteval.metrics.settings import MetricSettings
from mteval.reasons import Note
from mteval.stats.measure import Measure

Metrics = str | Sequence[str] | MetricSettings | None
"""Names of metrics, or whole settings. `None` is BLEU and chrF."""


@dataclass(frozen=True)
class Scores:
    """What `mteval.score_files` returns."""

    systems: dict[str, dict[str, Score]]
    measures: Sequence[Measure]
    notes: Sequence[Note]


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
    scores = _score(*load_lists(systems, references, pair, sources), metrics, Workspace())
    for note in scores.notes:
        if note.kind == "gate.unreferenced":
            ids = ", ".join(note.segments[:20])
            warnings.warn(f"Segments with no reference were left out: {ids}", stacklevel=2)
    return scores.systems


def score_files(
    files: Sequence[str | Path],
    references: Sequence[str | Path],
    pair: str,
    source: str | Path | None = None,
    *,
    metrics: Metrics = None,
    encoding: str = "utf-8",
    root: Path = Path(),
    track: Track = untracked,
) -> Scores:
    """Score files of any format. Paths in `metrics` are relative to `root`."""
    corpus, outputs = load_outputs(files, references, pair, source, encoding)
    return _score(corpus, outputs, metrics, Workspace(root, track=track))


def metric_settings(metrics: Metrics, defaults: MetricSettings | None = None) -> MetricSettings:
    if isinstance(metrics, MetricSettings):
        return metrics
    values = asdict(defaults or MetricSettings())
    chosen = values.pop("chosen")
    names = chosen if metrics is None else [metrics] if isinstance(metrics, str) else metrics
    return convert_settings(values | {"names": names}, MetricSettings, "`metrics`")


def _score(corpus: Corpus, outputs: Sequence[Output], metrics: Metrics, workspace: Workspace) -> Scores:
    built = build_metrics(Context(corpus, corpus.segments, metric_settings(metrics), workspace))
    if not built:
        require_references(corpus.segments, corpus.name)

    def scored(share: Sequence[tuple[Output, Metric]]) -> list[tuple[Score, Sequence[Note]]]:
        measured = ((metric, metric.evaluate(output)) for output, metric in share)
        return [(metric.score(measurement), measurement.notes) for metric, measurement in measured]

    workers = worker_count(output.hypotheses for output in outputs) if are_self_contained(built) else 1
    results = iter(shared_out(scored, list(product(outputs, built)), workers))
    systems: dict[str, dict[str, Score]] = {output.name: {} for output in outputs}
    notes = [*corpus.notes, *unreferenced_notes(corpus.segments)]
    for output in outputs:
        notes += output.notes
        for metric in built:
            systems[output.name][metric.measure.name], remarks = next(results)
            notes += remarks
    return Scores(systems, [metric.measure for metric in built], notes)
