"""The TOEFL-style score of tonight's text, as a metric of every study that people have read."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.metrics.base import Context, Measurement, Metric
from mteval.reasons import Note
from mteval.stats.measure import Measure, mean_score
from mteval.toefl.metric import ask, project_reader
from mteval.toefl.model_reading import Reader, passage_accuracies, prompt_count
from mteval.toefl.run_score import RunScore
from mteval.toefl.study import Passage, Study, Texts, is_study, load_study

if TYPE_CHECKING:
    from mteval.toefl.estimation import ReadStudy


class NightlyScore(Metric):
    advisory = True
    measure = Measure("toefl", "toefl", mean_score, span=100)

    def __init__(self, study: Study, reader: Reader | None, workspace: Workspace) -> None:
        self._study, self._reader, self._workspace = study, reader, workspace
        if reader:
            self.cost = Note(
                "toefl.calibration-prompts", "toefl", figures={"prompts": prompt_count(study.passages)}
            )

    def evaluate(self, output: Output) -> Measurement:
        count = len(output.hypotheses)
        return Measurement(np.zeros((count, 2)), np.zeros(count, bool), self._score(output))

    def _score(self, output: Output) -> RunScore:
        if self._read:
            return self._read.score(output.name, output.hypotheses)
        count = len(output.hypotheses)
        return RunScore(segments=count, changed=count, obstacle=Note("toefl.unknown-text"))

    @cached_property
    def _read(self) -> "ReadStudy | None":
        # Imported here because they load scipy, which a project with no answers to score should not.
        from mteval.toefl.estimation import ReadStudy
        from mteval.toefl.marking import mark_study

        marked = mark_study(self._study)
        reader = self._reader.name if self._reader else None
        return ReadStudy(self._study, marked.design, marked, reader, self._ask) if marked.design else None

    def _ask(self, passages: Sequence[Passage], texts: Texts) -> dict[str, float]:
        assert self._reader
        return passage_accuracies(ask(self._reader, self._study, passages, texts, self._workspace))


def build(context: Context) -> Metric | None:
    if not (context.project and is_study(context.corpus.folder)):
        return None
    study = load_study(context.corpus.folder)
    return NightlyScore(study, project_reader(context), context.workspace) if study.responses else None
