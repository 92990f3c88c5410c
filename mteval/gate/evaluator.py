"""From an output to all that can be said of it alone: scores, findings and placement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mteval.checks.base import Found
from mteval.checks.registry import Checker
from mteval.corpus.corpus import Corpus, fingerprint
from mteval.corpus.output import Output
from mteval.engines.secrets import redact
from mteval.engines.workers import shared_out, worker_count
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, MtevalError
from mteval.gate.settings import EvaluationSettings, GateSettings
from mteval.io.settings import suggest
from mteval.metrics.base import Context, Measurement, Metric
from mteval.metrics.registry import are_self_contained, build_metrics, unreferenced_notes, wanted_rows
from mteval.metrics.settings import BUILT_IN, CORPUS_METRICS
from mteval.reasons import Note
from mteval.stats.measure import Measure


@dataclass(frozen=True)
class Evaluation:
    evaluator: "Evaluator"
    output: Output
    measurements: Mapping[str, Measurement]
    """By the metric's name."""
    found: Found
    notes: Sequence[Note]

    @property
    def counts(self) -> dict[str, int]:
        """By kind, the number of segments that have it."""
        return {kind: len({f.segment for f in found}) for kind, found in self.found.items() if found}

    def segment_scores(self, name: str) -> np.ndarray:
        """One metric's score of each segment by itself: (segments,), with NaN where it has none."""
        measurement = self.measurements[name]
        if measurement.segment_scores is not None:
            return measurement.segment_scores
        scores = self.evaluator.measures[name].score(measurement.statistics)
        return np.where(measurement.counted, scores, np.nan)


class Evaluator:
    """A corpus made ready for any system's output: its references are indexed, and its scale is loaded."""

    def __init__(
        self, corpus: Corpus, settings: EvaluationSettings, workspace: Workspace | None = None
    ) -> None:
        self.corpus = corpus
        workspace = workspace or Workspace()
        project = None if corpus.plain else settings
        context = Context(corpus, corpus.segments, settings.metrics, workspace, project)
        self.metrics = build_metrics(context)
        self.checker = Checker(corpus, settings, workspace)
        self._checking = "all" not in settings.checks.off
        self.rows = wanted_rows(self.metrics, len(corpus.segments))
        self.segments = [corpus.segments[row] for row in self.rows]
        """The segments that systems translate, which are the corpus's `rows`."""
        self.notes = [*corpus.notes, *unreferenced_notes(self.segments), *self.checker.notes]
        self.notes += [note for metric in self.metrics for note in metric.notes]
        _require_known_metrics(settings)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.segments)

    @property
    def compared(self) -> list[Metric]:
        """The metrics by which outputs are compared: all but the advisory ones."""
        return [metric for metric in self.metrics if not metric.advisory]

    @property
    def measures(self) -> dict[str, Measure]:
        """The measure of each compared metric, by name."""
        return {metric.measure.name: metric.measure for metric in self.compared}

    @property
    def repeatable(self) -> list[Metric]:
        """The built-in metrics whose statistics depend on nothing but the texts and the signature."""
        return [m for m in self.metrics if m.measure.name in BUILT_IN and not m.calls_outside]

    @property
    def self_contained(self) -> bool:
        """Whether it needs no model, program, cache or progress display, so that a worker can run it."""
        return are_self_contained(self.metrics) and not self.checker.has_custom

    def gated(self, settings: GateSettings) -> list[str]:
        """The names of the metrics that can fail the gate: at least one, unless there are only checks."""
        names = [metric.measure.name for metric in self.compared if metric.is_gated(settings)]
        if names or not self.compared:
            return names
        raise InputError(
            "No metric would be gated on this test set, whose metrics are: "
            f"{', '.join(metric.measure.name for metric in self.compared)}. "
            "Add one of them to `metrics` under [gate]."
        )

    def evaluate(self, output: Output) -> Evaluation:
        return self._evaluate(output, self.metrics, {}, self.checker.check(output))

    def evaluate_compared(self, output: Output, known: Mapping[str, Measurement]) -> Evaluation:
        """`evaluate` for a stored output: without the advisory metrics, or those that are `known` by name."""
        return self._evaluate(output, self.compared, known, self.checker.check(output))

    def evaluate_each(self, outputs: Sequence[Output]) -> list[Evaluation]:
        """`evaluate` for each, with the outputs shared among as many cores as pay."""

        def work(share: Sequence[Output]) -> list[tuple[Mapping[str, Measurement], Found, Sequence[Note]]]:
            return [(each.measurements, each.found, each.notes) for each in map(self.evaluate, share)]

        found = shared_out(work, outputs, self.workers_for(outputs))
        return [Evaluation(self, output, *parts) for output, parts in zip(outputs, found, strict=True)]

    def evaluate_few(self, outputs: Sequence[Output]) -> list[Evaluation]:
        """`evaluate` for each, with the checks on one core and the metrics on others.

        For two outputs this beats sharing them out, in which each core would analyse the references.
        """

        def work(share: Sequence[Metric | None]) -> list[list[Any]]:
            return [list(map(task.evaluate if task else self.checker.check, outputs)) for task in share]

        # `None` is the checks. As the first task they stay in this process, where the gate needs their
        # analyses again. If they are off, they go last, so that the metrics get every core.
        tasks = [None, *self.metrics] if self._checking else [*self.metrics, None]
        done = dict(zip(tasks, shared_out(work, tasks, self.workers_for(outputs)), strict=True))
        return [
            self._evaluate(
                output, self.metrics, {m.measure.name: done[m][n] for m in self.metrics}, done[None][n]
            )
            for n, output in enumerate(outputs)
        ]

    def workers_for(self, outputs: Sequence[Output]) -> int:
        return worker_count(output.hypotheses for output in outputs) if self.self_contained else 1

    def _evaluate(
        self, output: Output, metrics: Sequence[Metric], known: Mapping[str, Measurement], found: Found
    ) -> Evaluation:
        measurements, notes = {}, [*self.notes, *output.notes]
        if failed := tuple(self.corpus.segments[row].id for row in sorted(output.failures)):
            notes.append(Note("gate.unscored", segments=failed))
        for metric in metrics:
            name = metric.measure.name
            try:
                measurement = known.get(name) or metric.evaluate(output)
                measurements[name] = metric.with_findings(measurement, output, found)
                notes += measurements[name].notes
            except MtevalError as error:
                if not metric.advisory:
                    raise
                notes.append(Note("gate.advisory-failed", name, message=redact(str(error))))
        return Evaluation(self, output, measurements, found, notes)


def _require_known_metrics(settings: EvaluationSettings) -> None:
    """Naming a metric that only some corpora bring is no mistake where this one lacks it."""
    known = {*settings.metrics.names, *CORPUS_METRICS}
    for key, names in (("metrics", settings.gate.metrics or ()), ("margin", settings.gate.margin)):
        for name in names:
            if name not in known:
                raise InputError(
                    f"The gate's `{key}` names `{name}`, which is not scored. {suggest(name, known)}"
                )
