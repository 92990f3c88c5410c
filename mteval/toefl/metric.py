"""The model reader's accuracy, as a metric of every study in a project that has a `[reader]`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mteval.corpus.output import Output
from mteval.metrics.base import Context, Measurement, Metric, Workspace
from mteval.reasons import Note
from mteval.toefl.model_reading import (
    QuestionResult,
    longest_item,
    prompt_count,
    read_study,
    reading_measure,
    reading_statistics,
    summarise,
)
from mteval.toefl.reader import NO_CHOICE, Reader, build_reader
from mteval.toefl.study import Study, is_study, load_study

if TYPE_CHECKING:
    from mteval.gate.settings import GateSettings


class Reading(Metric):
    """Accuracy from 0 to 100, on the passages of which every paragraph was translated."""

    calls_outside = True

    def __init__(self, study: Study, reader: Reader, gated: bool, workspace: Workspace) -> None:
        self._study, self._reader, self._workspace = study, reader, workspace
        self.measure, self.advisory = reading_measure(reader), not gated
        # With the passages, with none, and where it is gated with the baseline's.
        figures = {"reader": reader.name, "prompts": prompt_count(study) * (3 if gated else 2)}
        self.cost = Note("toefl.prompts", "reading", figures=figures)

    def evaluate(self, output: Output) -> Measurement:
        segments = self._study.corpus.segments
        broken = {segments[row].document for row in np.flatnonzero(~output.translated).tolist()}
        whole = replace(self._study, passages=tuple(p for p in self._study.passages if p.id not in broken))
        rows = [row for row, segment in enumerate(segments) if segment.document not in broken]
        results = self._read(whole, output.texts(rows)) if rows else []
        summary = summarise(self._reader, results, self._read(whole, None)) if rows else None
        statistics = reading_statistics(self._study, results)
        return Measurement(statistics, statistics[:, 1] > 0, summary, np.full(len(segments), np.nan))

    def is_gated(self, settings: "GateSettings") -> bool:
        return not self.advisory

    def try_once(self) -> str:
        """The option that the reader chooses for the question with the longest prompt."""
        item = longest_item(self._study)
        [choice] = [choice for batch in self._reader.choose([item]) for choice in batch.values()]
        return "(named no option)" if choice == NO_CHOICE else item.options[choice]

    def _read(self, study: Study, texts: Sequence[str] | None) -> list[QuestionResult]:
        with self._workspace.track(f"Reading {study.name}", prompt_count(study)) as advance:
            return read_study(self._reader, study, texts, self._workspace.cached("reader"), advance)


def build(context: Context) -> Metric | None:
    project, workspace = context.project, context.workspace
    if not (project and (settings := project.reader) and is_study(context.corpus.folder)):
        return None
    reader = workspace.once("reader", lambda: build_reader(settings, workspace.root))
    gated = settings.gate or "reading" in (project.gate.metrics or ())
    return Reading(load_study(context.corpus.folder), reader, gated, workspace)
