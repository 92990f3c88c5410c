"""The model reader's accuracy, as a metric of every study in a project that has a `[reader]`."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import asdict

from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.metrics.base import Context, Measurement, Metric
from mteval.reasons import Note, Reason
from mteval.toefl.model_reading import (
    NO_CHOICE,
    QuestionResult,
    Reader,
    answer_questions,
    longest_item,
    prompt_count,
    reading_measure,
    reading_statistics,
    summarise,
)
from mteval.toefl.study import Passage, Study, Texts, is_study, load_study

if TYPE_CHECKING:
    from mteval.gate.comparison import MetricResult
    from mteval.gate.settings import GateSettings


class Reading(Metric):
    """Accuracy from 0 to 100, on the passages of which every paragraph was translated."""

    calls_outside = True

    def __init__(self, study: Study, reader: Reader, gated: bool, workspace: Workspace) -> None:
        self._study, self._reader, self._workspace = study, reader, workspace
        self.measure, self.advisory = reading_measure(reader), not gated
        # The questions are asked with the passages, with none, and with the baseline's if they are gated.
        figures = {"reader": reader.name, "prompts": prompt_count(study.passages) * (3 if gated else 2)}
        self.cost = Note("toefl.prompts", "reading", figures=figures)

    def evaluate(self, output: Output) -> Measurement:
        study, reader, segments = self._study, self._reader, self._study.corpus.segments
        broken = {segments[row].document for row in np.flatnonzero(~output.translated).tolist()}
        whole = [passage for passage in study.passages if passage.id not in broken]
        results, summary = [], None
        if whole:
            texts = study.passage_texts([hypothesis or "" for hypothesis in output.hypotheses])
            results = ask(reader, study, whole, texts, self._workspace)
            summary = summarise(reader, results, ask(reader, study, whole, None, self._workspace))
        statistics = reading_statistics(self._study, results)
        return Measurement(statistics, statistics[:, 1] > 0, summary, np.full(len(segments), np.nan))

    def is_gated(self, settings: "GateSettings") -> bool:
        return not self.advisory

    def interpret(self, before: Measurement, after: Measurement, result: "MetricResult") -> Iterator[Reason]:
        """The gate's reason for a regression, which must say that the reader is a model."""
        if result.regressed:
            yield Reason("toefl.model-read-fell", "reading", figures=asdict(result), effect="regressed")

    def try_once(self) -> str:
        """The option that the reader chooses for the question with the longest prompt."""
        item = longest_item(self._study.passages)
        [choice] = [choice for batch in self._reader.choose([item]) for choice in batch.values()]
        return "(named no option)" if choice == NO_CHOICE else item.options[choice]


def ask(
    reader: Reader, study: Study, passages: Sequence[Passage], texts: Texts | None, workspace: Workspace
) -> list[QuestionResult]:
    """`answer_questions`, with the workspace's cache and progress display."""
    with workspace.track(f"Reading {study.name}", prompt_count(passages)) as advance:
        return answer_questions(reader, passages, texts, workspace.cached("reader"), advance)


def project_reader(context: Context) -> Reader | None:
    """The reader that `[reader]` describes, if there is one. All the studies of a command share it."""
    if not (context.project and (settings := context.project.reader)):
        return None
    from mteval.toefl.reader import build_reader

    return context.workspace.once("reader", lambda: build_reader(settings, context.workspace.root))


def build(context: Context) -> Metric | None:
    project, folder = context.project, context.corpus.folder
    if not (project and project.reader and is_study(folder) and (reader := project_reader(context))):
        return None
    gated = project.reader.gate or "reading" in (project.gate.metrics or ())
    return Reading(load_study(folder), reader, gated, context.workspace)
