"""A corpus made ready to score any system's output, with today's references, settings and scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mteval.corpus.corpus import Corpus, load_corpus
from mteval.io.progress import Advance, ignore_progress
from mteval.metrics.base import Metric
from mteval.metrics.registry import build_metrics
from mteval.project.project import Project
from mteval.project.workspace import Workspace
from mteval.stats.measure import Measure
from mteval.toefl.model_reading import (
    ModelReading,
    QuestionResult,
    prompt_count,
    read_study,
    reading_measure,
    reading_statistics,
    summarise,
)
from mteval.toefl.study import Study, is_study, load_study
from mteval.toeic.gating import mark_measure, mark_statistics
from mteval.toeic.marking import mark_system

Hypotheses = Sequence[str | None]
"""One for each of a bench's segments; `None` for a segment that is left out."""


@dataclass(frozen=True)
class Scored:
    """One output on a bench. Rows that were left out hold no meaningful statistics."""

    hypotheses: Hypotheses
    statistics: dict[str, np.ndarray]
    """By the measure's name: (segments, k)."""
    marks: dict[str, float]


def load_test_set(project: Project, name: str) -> tuple[Corpus, Study | None]:
    folder = project.folder(name)
    study = load_study(folder) if is_study(folder) else None
    return replace(study.corpus if study else load_corpus(folder), name=name), study


class Bench:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace = workspace
        self.corpus, self.study = load_test_set(workspace.project, name)
        self.calibration = workspace.calibration(self.corpus)
        self.notes = list(self.calibration.notes) if self.calibration else []
        scale = self.calibration.scale if self.calibration else None
        self.scale = scale if scale and scale.marking else None
        if scale and not self.scale:
            self.notes.append(
                "The panel was marked elsewhere, so translations cannot be placed on its scale."
            )
        selected = set(scale.selected) if scale and self.corpus.settings.selected_only else None
        self.positions = [n for n, s in enumerate(self.corpus.segments) if not selected or s.id in selected]
        self.segments = [self.corpus.segments[position] for position in self.positions]
        self.reader = workspace.reader if self.study else None
        self._advance: Advance = ignore_progress

    @property
    def has_references(self) -> bool:
        """A study without a control has none."""
        return bool(self.segments[0].references)

    @cached_property
    def metrics(self) -> list[Metric]:
        project = self.workspace.project
        return build_metrics(
            self.segments,
            self.corpus.pair,
            project.settings.metrics,
            root=project.root,
            cache=self.workspace.cache.shelf("metrics"),
            advance=lambda count: self._advance(count),
        )

    @cached_property
    def measures(self) -> list[Measure]:
        """Those that `score` gives statistics for."""
        marks = [mark_measure(self.scale)] if self.scale else []
        return [metric.measure for metric in self.metrics] + marks

    def score(self, hypotheses: Hypotheses) -> Scored:
        texts = [hypothesis or "" for hypothesis in hypotheses]
        slow = self.workspace.project.settings.metrics.slow
        total = len(slow) * len(texts) or None
        with self.workspace.track(f"Scoring {self.corpus.name}", total) as self._advance:
            statistics = {metric.measure.name: metric.statistics(texts) for metric in self.metrics}
        marks = {}
        if self.scale:
            marks = mark_system(self.scale, self.segments, texts)
            for segment, hypothesis in zip(self.segments, hypotheses, strict=True):
                if hypothesis is None:
                    marks.pop(segment.id, None)
            statistics["toeic"] = mark_statistics(self.scale, self.segments, marks)
        return Scored(hypotheses, statistics, marks)

    def reading(self, hypotheses: Hypotheses) -> ModelReading | None:
        """The model reader's accuracy on the passages that are whole."""
        study, texts = self._whole_passages(hypotheses)
        if not (self.reader and study):
            return None
        return summarise(self.reader, self._read(study, texts), self._read(study, None))

    def reading_statistics(self, hypotheses: Hypotheses) -> tuple[Measure, np.ndarray] | None:
        study, texts = self._whole_passages(hypotheses)
        if not (self.reader and self.study and study):
            return None
        return reading_measure(self.reader), reading_statistics(self.study, self._read(study, texts))

    def _whole_passages(self, hypotheses: Hypotheses) -> tuple[Study | None, list[str]]:
        if not self.study:
            return None, []
        pairs = list(zip(self.segments, hypotheses, strict=True))
        broken = {segment.document for segment, hypothesis in pairs if hypothesis is None}
        passages = tuple(passage for passage in self.study.passages if passage.id not in broken)
        texts = [hypothesis or "" for segment, hypothesis in pairs if segment.document not in broken]
        return replace(self.study, passages=passages) if passages else None, texts

    def _read(self, study: Study, texts: Sequence[str] | None) -> list[QuestionResult]:
        assert self.reader
        with self.workspace.track(f"Reading {study.name}", prompt_count(study)) as advance:
            return read_study(self.reader, study, texts, self.workspace.cache.shelf("reader"), advance)
