"""The mark beneath a placement, as a metric of every corpus that has a scale or a panel."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from mteval import __version__
from mteval.checks.registry import Found
from mteval.corpus.corpus import Corpus
from mteval.corpus.output import Output
from mteval.corpus.panel import TOEIC
from mteval.io.digests import digest_files, json_digest
from mteval.metrics.base import Context, Measurement, Metric, Workspace
from mteval.reasons import Note, Reason
from mteval.stats.measure import Measure, mean_score, mean_statistics
from mteval.toeic.calibration import Calibration, calibrate_source, panel_files, panel_settings, scale_notes
from mteval.toeic.faults import with_faults
from mteval.toeic.marker import Marker, mark_system
from mteval.toeic.panel import PanelSource
from mteval.toeic.placement import Placement, RunPlacement, ScaleSketch, difference, half_width, place_system
from mteval.toeic.scale import FORMAT, Scale, load_scale

if TYPE_CHECKING:
    from mteval.gate.comparison import MetricResult
    from mteval.gate.settings import GateSettings


class Mark(Metric):
    """The weighted mean mark, from 0 to 1. A system above the panel can still lose it."""

    def __init__(self, corpus: Corpus, calibration: Calibration, marker: Marker | None) -> None:
        self._corpus, self._marker = corpus, marker
        self._segments, self._scale = corpus.segments, calibration.scale
        self._sketch = sketch(calibration)
        weights = self._scale.weights
        self._weights = np.array([weights.get(segment.id, 0.0) for segment in corpus.segments])
        self.measure = Measure("toeic", _signature(self._scale), mean_score, span=1.0)
        self.wanted = self._weights > 0 if corpus.settings.selected_only else None
        self.advisory = self._scale.marking is None
        self.notes = [*calibration.notes, *scale_notes(self._scale)]
        self.notes += [Note("toeic.marked-elsewhere")] if self.advisory else []

    def evaluate(self, output: Output) -> Measurement:
        rows = np.flatnonzero(output.translated).tolist()
        segments = [self._segments[row] for row in rows]
        marks: dict[str, float] = {}
        notes: tuple[Note, ...] = ()
        if self._marker:
            marks, notes = mark_system(self._scale, self._marker, segments, output.texts(rows))
        values = np.array([marks.get(segment.id, np.nan) for segment in self._segments])
        counted = ~np.isnan(values) & (self._weights > 0)
        placement = None
        if counted.any():
            placed = place_system(self._scale, output.name, marks)
            placement = RunPlacement(**asdict(placed), scale=self._sketch)
        statistics = mean_statistics(np.nan_to_num(values), self._weights * counted)
        return Measurement(statistics, counted, placement, values, notes=notes)

    def with_findings(self, measurement: Measurement, output: Output, found: Found) -> Measurement:
        if not isinstance(measurement.summary, Placement):
            return measurement
        placement = with_faults(measurement.summary, self._scale, self._corpus, output, found)
        return dataclasses.replace(measurement, summary=placement)

    def judge(self, measurement: Measurement, settings: "GateSettings") -> Iterator[Reason]:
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

    def interpret(self, before: Measurement, after: Measurement, result: "MetricResult") -> Iterator[Note]:
        """The gate tests the mark, but a team thinks in the exam's points."""
        if not (result.regressed or result.improved):
            return
        if change := difference(self._scale, self._marks(after), self._marks(before), of_systems=True):
            yield Note("toeic.points", "toeic", figures={"exam": self._scale.exam.name, **asdict(change)})

    def _marks(self, measurement: Measurement) -> dict[str, float]:
        assert measurement.segment_scores is not None
        pairs = zip(self._segments, measurement.segment_scores.tolist(), strict=True)
        return {segment.id: mark for segment, mark in pairs if not np.isnan(mark)}


def _floor_missed(placement: Placement, floor: float) -> Reason:
    figures = {"floor": floor, "placement": msgspec.to_builtins(asdict(placement) | {"scale": None})}
    return Reason("toeic.floor-missed", "toeic", figures=figures, effect="regressed")


def _judge_without_bound(placement: Placement, floor: float) -> Iterator[Reason]:
    """A scale of format 1 has only a person's interval, which is too wide to hold a system to."""
    if placement.score is not None and placement.score < floor:
        yield _floor_missed(placement, floor)
    elif placement.range == "above" and floor > (placement.panel_high or 0):
        yield Note("toeic.floor-above-panel", "toeic", figures={"floor": floor})


def build(context: Context) -> Metric | None:
    corpus = context.corpus
    if corpus.settings.scale:
        scale = load_scale(corpus.folder / corpus.settings.scale).require_corpus(corpus)
        if scale.marking is None:
            return Mark(corpus, Calibration(scale, ()), None)
        stored = Marker(context, scale.marking.name, scale.marking.strict)
        scale.require_marked_by(stored.marking)
        return Mark(corpus, Calibration(scale, (), tuple(stored.notes)), stored)
    if not corpus.settings.panel:
        return None
    source = PanelSource(panel_settings(corpus), corpus, corpus.settings.encoding)
    marker = Marker(context, source.marking, source.settings.strict) if source.marking else None
    return Mark(corpus, _calibration(corpus, source, marker, context.workspace), marker)


def _calibration(
    corpus: Corpus, source: PanelSource, marker: Marker | None, workspace: Workspace
) -> Calibration:
    """A panel is calibrated again only when it, its corpus, its marking or a setting has changed."""
    files = digest_files(panel_files(corpus))
    key = json_digest(
        [__version__, FORMAT, corpus.fingerprint, corpus.settings, files, marker and marker.marking]
    )
    cached = workspace.cached("calibration", corpus.name)
    if stored := cached.get(key):
        return msgspec.json.decode(stored, type=Calibration)
    with workspace.track(f"Calibrating {corpus.name}", None) as advance:
        calibration = calibrate_source(source, marker, advance)
    cached.clear()
    cached[key] = msgspec.json.encode(calibration)
    return calibration


def _signature(scale: Scale) -> str:
    weights = [(segment.digest, round(segment.weight, 8)) for segment in scale.segments if segment.weight]
    test = json_digest(weights)[:8]
    signature = f"marking:{scale.marking}|method:{scale.method}|segments:{len(weights)}|weights:{test}"
    if scale.marking and scale.marking.signature:
        signature += f"|{scale.marking.signature}"
    return signature + "|panel:simulated" * scale.simulated


def sketch(calibration: Calibration) -> ScaleSketch:
    scale, scoring = calibration.scale, calibration.scale.scoring
    ruler = [round(scoring.line.slope, 4), round(scoring.line.intercept, 4)] if scoring else scale.people
    digest = json_digest([_signature(scale), scale.exam, ruler])[:16]
    bare = ScaleSketch(digest=digest, exam=scale.exam, method=scale.method, about=scale.about)
    if scoring is None:
        return bare
    return replace(
        bare,
        line=scoring.line,
        mark_line=scoring.mark_line,
        half_width=half_width(scoring),
        mean_error=scoring.errors.mean_error,
        mark_range=(scoring.panel.lowest_mark, scoring.panel.highest_mark),
        points=[
            (round(point.mark, 4), point.score, point.unusual or point.outlier)
            for point in calibration.points
            if point.score is not None
        ],
    )
