"""The metric `toeic`: the mark behind a placement, on every corpus that has a scale or a panel."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from msgspec.structs import asdict

from mteval import __version__
from mteval.checks.base import Found
from mteval.corpus.corpus import Corpus
from mteval.corpus.output import Output
from mteval.corpus.panel import TOEIC
from mteval.engines.workspace import Workspace
from mteval.io.digests import digest_files, json_digest
from mteval.io.sidecars import sidecar_path
from mteval.metrics.base import Context, Measurement, Metric
from mteval.reasons import Note, Reason
from mteval.stats.measure import Measure, mean_score, mean_statistics
from mteval.toeic.calibration import Calibration, calibrate_panel
from mteval.toeic.marker import Marker
from mteval.toeic.panel import PanelSource, load_panel
from mteval.toeic.placement import Placement, RunPlacement, difference, place_system
from mteval.toeic.scale import FORMAT, load_scale
from mteval.toeic.systems import mark_output, with_faults

if TYPE_CHECKING:
    from mteval.gate.comparison import MetricResult
    from mteval.gate.settings import GateSettings


class Mark(Metric):
    """The weighted mean mark, from 0 to 1. Unlike a score, it can be gated above the panel too."""

    def __init__(self, corpus: Corpus, calibration: Calibration, marker: Marker | None) -> None:
        self._segments, self._marker = corpus.segments, marker
        self._scale, self._sketch = calibration.scale, calibration.sketch()
        weights = self._scale.weights
        self._weights = np.array([weights.get(segment.id, 0.0) for segment in corpus.segments])
        self.measure = Measure("toeic", self._scale.signature, mean_score, span=1.0)
        self.wanted = self._weights > 0 if corpus.settings.selected_only else None
        self.advisory = self._scale.marking is None
        self.notes = [*calibration.notes, *self._scale.notes]
        self.notes += [Note("toeic.marked-elsewhere")] if self.advisory else []

    def evaluate(self, output: Output) -> Measurement:
        marks, notes = mark_output(self._scale, self._marker, output) if self._marker else ({}, ())
        values = np.array([marks.get(segment.id, np.nan) for segment in self._segments])
        counted = ~np.isnan(values) & (self._weights > 0)
        placement = None
        if counted.any():
            placed = place_system(self._scale, output.name, marks)
            placement = RunPlacement(**asdict(placed), scale=self._sketch)
        statistics = mean_statistics(np.nan_to_num(values), self._weights * counted)
        return Measurement(statistics, counted, placement, values, notes=notes)

    def with_findings(self, measurement: Measurement, output: Output, found: Found) -> Measurement:
        if not (self._marker and isinstance(measurement.summary, Placement)):
            return measurement
        placement = with_faults(measurement.summary, self._scale, self._marker, output, found)
        return dataclasses.replace(measurement, summary=placement)

    def judge(self, measurement: Measurement, settings: "GateSettings") -> Iterator[Reason]:
        """Hold the placement to `min_toeic`."""
        floor, placement = settings.min_toeic, measurement.summary
        if floor is None:
            return
        if self._scale.exam.name != TOEIC.name:
            yield Note("toeic.floor-other-exam", "toeic", figures={"exam": self._scale.exam.name})
        elif self._scale.scoring is None:
            yield Note("toeic.floor-no-scores", "toeic")
        elif not isinstance(placement, Placement) or placement.no_score == "weak-panel":
            yield Reason("toeic.floor-unplaced", "toeic", effect="invalid")
        elif self._scale.is_outdated and placement.range != "below":
            yield from _judge_without_bound(placement, floor)
        elif placement.assured is None or placement.assured < floor:
            yield _floor_missed(placement, floor)

    def interpret(self, before: Measurement, after: Measurement, result: "MetricResult") -> Iterator[Reason]:
        """A significant change in the exam's points. For a regression, this is the gate's reason."""
        if not (result.regressed or result.improved):
            return
        if any(isinstance(each.summary, Placement) and each.summary.is_rejected for each in (before, after)):
            return
        if change := difference(self._scale, self._marks(after), self._marks(before), of_systems=True):
            marks = {"baseline": result.baseline, "candidate": result.candidate, "p_value": result.p_value}
            figures = {"exam": self._scale.exam.name, **asdict(change), **marks}
            yield Reason(
                "toeic.points", "toeic", figures=figures, effect="regressed" if result.regressed else None
            )

    def _marks(self, measurement: Measurement) -> dict[str, float]:
        assert measurement.segment_scores is not None
        pairs = zip(self._segments, measurement.segment_scores.tolist(), strict=True)
        return {segment.id: mark for segment, mark in pairs if not np.isnan(mark)}


def _floor_missed(placement: Placement, floor: float) -> Reason:
    figures = {"floor": floor, "placement": msgspec.to_builtins(asdict(placement) | {"scale": None})}
    return Reason("toeic.floor-missed", "toeic", figures=figures, effect="regressed")


def _judge_without_bound(placement: Placement, floor: float) -> Iterator[Reason]:
    """Compare the floor with the score. A scale of format 1 has no bound narrow enough for a system."""
    if placement.score is not None and placement.score < floor:
        yield _floor_missed(placement, floor)
    elif placement.range == "above" and floor > (placement.panel_high or 0):
        yield Note("toeic.floor-above-panel", "toeic", figures={"floor": floor})


def build(context: Context) -> Metric | None:
    """The mark on the corpus's stored scale, or else on one that is made from its panel."""
    corpus = context.corpus
    if corpus.settings.scale:
        scale = load_scale(corpus.folder / corpus.settings.scale).for_corpus(corpus)
        if scale.marking is None:
            return Mark(corpus, Calibration(scale), None)
        stored = Marker(context, scale.marking.name, scale.marking.strict)
        scale.require_marked_by(stored.marking)
        return Mark(corpus, Calibration(scale, notes=tuple(stored.notes)), stored)
    if not corpus.settings.panel:
        return None
    source = PanelSource(corpus.settings.panel, corpus, corpus.settings.encoding)
    marker = Marker(context, source.marking, source.settings.strict) if source.marking else None
    return Mark(corpus, _calibration(corpus, source, marker, context.workspace), marker)


def _calibration(
    corpus: Corpus, source: PanelSource, marker: Marker | None, workspace: Workspace
) -> Calibration:
    """The panel's calibration, cached until the panel, its corpus, its marking or a setting changes."""
    panel = source.settings
    tables = [corpus.folder / name for name in (panel.learners, panel.answers, panel.marks) if name]
    files = digest_files([*tables, *filter(Path.is_file, map(sidecar_path, tables))])
    key = json_digest(
        [__version__, FORMAT, corpus.fingerprint, corpus.settings, files, marker and marker.marking]
    )
    cached = workspace.cached("calibration", corpus.name)
    if stored := cached.get(key):
        return msgspec.json.decode(stored, type=Calibration)
    marked = load_panel(source, marker, workspace.track)
    calibration = calibrate_panel(marked, panel, workspace.track).anonymous()
    cached.clear()
    cached[key] = msgspec.json.encode(calibration)
    return calibration
