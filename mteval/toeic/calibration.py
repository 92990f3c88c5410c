"""Calibration: fitting a scale to a marked panel."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

from mteval.corpus.panel import SelectionSettings
from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.progress import Advance, Track, untracked
from mteval.io.records import Frame, rows_frame
from mteval.reasons import Note
from mteval.stats.fitting import TINY, fit_line
from mteval.toeic.item_responses import Profiles, fit_profiles, outliers, person_fit, unusual_learners
from mteval.toeic.mark_line import fit_mark_line
from mteval.toeic.panel import Panel
from mteval.toeic.placement import ScaleSketch
from mteval.toeic.probes import Probe
from mteval.toeic.scale import Origin, PanelSummary, Scale, ScaleSegment, Scoring, WholeTest, digest
from mteval.toeic.selection import Selection, discriminations
from mteval.toeic.standing import group_of
from mteval.toeic.validation import fit_test, folds, guessing_error, held_out, summarise, supported_length
from mteval.toeic.waves import WaveLink, link_waves


class LearnerPoint(msgspec.Struct, frozen=True):
    """One learner, without a name."""

    mark: float
    score: float | None
    unusual: bool
    """Whether they fail easy segments and pass hard ones, as a careless learner does."""
    outlier: bool
    """Whether their score is far from what their mark suggests."""


class Calibration(msgspec.Struct, frozen=True):
    """A scale, and the learners through whom its line was fitted."""

    scale: Scale
    points: tuple[LearnerPoint, ...] = ()
    learners: tuple[str, ...] = ()
    """Whose each point is. Unlike the rest, this is private to the panel."""
    notes: tuple[Note, ...] = ()
    waves: tuple[WaveLink, ...] = ()
    supported_length: int | None = None
    """The shortest test that is expected to cost little; `None` without scores."""
    probes: tuple[Probe, ...] = ()
    """What wrong answers would earn. There are none if the panel was marked elsewhere."""

    @property
    def flagged(self) -> dict[str, list[str]]:
        """The learners to look at, each with `unusual`, `outlier` or both."""
        return {
            learner: flags
            for learner, point in zip(self.learners, self.points, strict=True)
            if (flags := [flag for flag in ("unusual", "outlier") if getattr(point, flag)])
        }

    def frame(self) -> Frame:
        """A row per learner."""
        pairs = zip(self.learners, self.points, strict=True)
        return rows_frame(
            {"learner": name, **asdict(point), "simulated": self.scale.simulated} for name, point in pairs
        )

    def anonymous(self) -> "Calibration":
        """This without the learners' names. The points are sorted by mark, which hides whose they are."""
        points = sorted(self.points, key=lambda point: (point.mark, point.score or 0))
        return replace(self, points=tuple(points), learners=())

    def sketch(self) -> ScaleSketch:
        """As much of it as a figure needs."""
        scale, scoring = self.scale, self.scale.scoring
        ruler = [round(scoring.line.slope, 4), round(scoring.line.intercept, 4)] if scoring else scale.people
        identity = json_digest([scale.signature, scale.exam, ruler])[:16]
        bare = ScaleSketch(digest=identity, exam=scale.exam, method=scale.method, about=scale.about)
        if scoring is None:
            return bare
        return replace(
            bare,
            line=scoring.line,
            mark_line=scoring.mark_line,
            half_width=scoring.half_width(),
            mean_error=scoring.errors.mean_error,
            mark_range=(scoring.panel.lowest_mark, scoring.panel.highest_mark),
            points=[
                (round(point.mark, 4), point.score, point.unusual or point.outlier)
                for point in self.points
                if point.score is not None
            ],
        )


def calibrate_panel(panel: Panel, settings: SelectionSettings, track: Track = untracked) -> Calibration:
    """Select segments, fit the lines, and measure their error on learners who are left out."""
    require_length(panel, settings)
    panel, waves = link_waves(panel)
    marks = panel.marks
    scored, notes = _scored(panel, settings)
    profiles = fit_profiles(marks, np.where(panel.scored, panel.scores, np.nan))
    chooser = settings if scored else SelectionSettings(method="all")
    selection = fit_test((scored or panel).marks, (scored or panel).scores, chooser).selection
    totals, selected = profiles.weighted_marks(marks, selection.weights)[0], selection.weights > 0
    errors, tested = profiles.sampling_errors(marks, selection.weights), ~np.isnan(marks[:, selected]).all(1)
    notes += [*selection_notes(settings, selection), *_wave_notes(waves)]

    scoring, length, far = None, None, np.zeros(len(totals), bool)
    if scored:
        with track("Validating", len(folds(scored.scores))) as advance:
            scoring, residuals = _scoring(scored, settings, selection, profiles, waves, advance)
        far[panel.scored] = outliers(residuals, panel.exam.step)
        length = supported_length(scored.marks, scored.scores, profiles)
        notes += _error_notes(scoring, scored.scores, settings, length)
    people, professionals = (
        group_of(totals[rows & tested], errors[rows & tested])
        for rows in (~panel.professional, panel.professional)
    )
    scale = Scale(
        exam=panel.exam,
        simulated=panel.simulated,
        corpus=Origin(panel.corpus.name, str(panel.corpus.pair)) if panel.corpus else None,
        marking=panel.marking,
        method=chooser.method,
        about=panel.about,
        scoring=scoring,
        people=people,
        professionals=professionals,
        pattern=person_fit(marks[:, selected], profiles.means[selected]),
        segments=_segments(panel, selection, profiles, scored is not None),
    )
    scores = [
        score if known else None for score, known in zip(panel.scores.tolist(), panel.scored, strict=True)
    ]
    points = map(LearnerPoint, totals.tolist(), scores, unusual_learners(marks, profiles.means), far.tolist())
    return Calibration(scale, tuple(points), panel.learners, (*panel.notes, *notes), waves, length)


def require_length(panel: Panel, settings: SelectionSettings) -> None:
    if settings.length and settings.method == "all":
        raise InputError(
            "The method `all` keeps every segment, so it takes no length. Use `auto` for a short test."
        )
    if settings.strongest and not (settings.length and settings.method == "auto"):
        raise InputError("`strongest` chooses a short test by the method `auto`, so give it a `length`.")
    if settings.length and settings.length > len(panel.segments):
        raise InputError(
            f"The length {settings.length} is over the {len(panel.segments)} segments in the panel."
        )


def selection_notes(settings: SelectionSettings, selection: Selection) -> list[Note]:
    if selection.kept_all:
        return [Note("toeic.kept-all", settings.method)]
    if (count := np.count_nonzero(selection.weights)) < (settings.length or 0):
        return [Note("toeic.too-few-segments", settings.method, figures={"kept": int(count)})]
    return []


def _scored(panel: Panel, settings: SelectionSettings) -> tuple[Panel | None, list[Note]]:
    """The learners with scores; `None` if they cannot support a line, which leaves only standings."""
    counts = {"scored": int(panel.scored.sum()), "total": int((~panel.professional).sum())}
    if panel.scored.all():
        return panel, []
    try:
        some = [Note("toeic.some-scores", figures=counts)] if counts["scored"] < counts["total"] else []
        return panel.with_scores(), some
    except InputError as problem:
        if settings.length or settings.method not in ("auto", "all"):
            raise InputError(f"Selecting segments needs learners with scores. {problem}") from None
        return None, [Note("toeic.too-few-scores", figures=counts)] if counts["scored"] else []


def _scoring(
    panel: Panel,
    settings: SelectionSettings,
    selection: Selection,
    profiles: Profiles,
    waves: Sequence[WaveLink],
    advance: Advance,
) -> tuple[Scoring, np.ndarray]:
    """The lines through a panel in which everyone has a score, and the nested residuals."""
    totals, variances = profiles.weighted_marks(panel.marks, selection.weights)
    line = fit_line(totals, panel.scores)
    if not TINY < line.slope < 1 / TINY:
        raise InputError(
            f"On the segments that `{settings.method}` selects, marks do not rise with the score, "
            "so they cannot support a scale. Use another method, or a longer test."
        )
    residuals, unseen_marks = held_out(panel.marks, panel.scores, settings, advance=advance)
    doubts = profiles.unshrunk_marks(panel.marks, selection.weights)[1]
    mark_line = fit_mark_line(panel.scores, unseen_marks, doubts)
    if mark_line and (shifts := [wave.shift or 0 for wave in waves if wave.shifted]):
        # Waves that differ are two panels, and nothing says which is the right one.
        between = max(shift**2 for shift in shifts) / 4
        mark_line = replace(mark_line, height_variance=mark_line.height_variance + between)
    rms_error = float(np.sqrt(np.mean(residuals**2)))
    extremes = (panel.scores.min(), panel.scores.max(), totals.min(), totals.max(), variances.mean())
    scoring = Scoring(
        line=line,
        slope_error=rms_error / float(np.linalg.norm(totals - totals.mean())),
        rms_error=rms_error,
        errors=summarise(residuals, selection, panel.exam),
        panel=PanelSummary(len(panel.learners), *np.array(extremes).tolist()),
        whole=_whole_test(panel, profiles),
        mark_line=mark_line,
    )
    return scoring, residuals


def _whole_test(panel: Panel, profiles: Profiles) -> WholeTest:
    leads, pattern = profiles.leads(panel.marks), person_fit(panel.marks, profiles.means)
    unshrunk = profiles.unshrunk_marks(panel.marks, np.ones(len(profiles.means)))[0] - profiles.means.mean()
    lines = fit_line(leads, panel.scores), fit_line(panel.scores, unshrunk)
    return WholeTest(lines[0], float(leads.min()), float(leads.max()), pattern, lines[1])


def _segments(
    panel: Panel, selection: Selection, profiles: Profiles, by_score: bool
) -> tuple[ScaleSegment, ...]:
    filled = profiles.filled(panel.marks)
    ranked = (filled[panel.scored], panel.scores[panel.scored]) if by_score else (filled, filled.mean(axis=1))
    digests = {segment.id: digest(segment) for segment in panel.corpus.segments} if panel.corpus else {}
    columns = (
        selection.weights,
        (~np.isnan(panel.marks)).sum(axis=0),
        profiles.means,
        discriminations(*ranked),
        profiles.loadings,
        profiles.noises,
    )
    rows = zip(panel.segments, *(column.tolist() for column in columns), strict=True)
    return tuple(ScaleSegment(name, digests.get(name), *values) for name, *values in rows)


def _error_notes(
    scoring: Scoring, scores: np.ndarray, settings: SelectionSettings, length: int
) -> list[Note]:
    error, guess = scoring.errors.mean_error, guessing_error(scores)
    applies = [
        (Note("toeic.uninformative", figures={"error": error, "guess": guess}), error >= guess),
        (Note("toeic.weak-panel"), not (scoring.mark_line and scoring.mark_line.rises)),
        (Note("toeic.too-short", figures={"supported": length}), (settings.length or length) < length),
    ]
    return [note for note, holds in applies if holds]


def _wave_notes(waves: Sequence[WaveLink]) -> Iterator[Note]:
    for wave in waves:
        if wave.drifted:
            yield Note("toeic.segments-drifted", wave.wave, wave.drifted)
        if wave.shifted:
            yield Note("toeic.wave-shifted", wave.wave, figures={"shift": wave.shift, "common": wave.common})
