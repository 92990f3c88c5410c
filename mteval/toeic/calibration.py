"""Calibration: fitting a scale to a marked panel."""

from pathlib import Path

import msgspec
import numpy as np

from mteval.corpus.corpus import CORPUS_FILE, Corpus
from mteval.corpus.panel import PanelSettings, SelectionSettings
from mteval.errors import InputError
from mteval.io.progress import Advance, ignore_progress
from mteval.reasons import Note
from mteval.stats.fitting import TINY, fit_line
from mteval.toeic.item_responses import Profiles, fit_profiles, outliers, person_fit, unusual_learners
from mteval.toeic.panel import Panel, PanelSource, load_panel
from mteval.toeic.scale import Origin, PanelSummary, Scale, ScaleSegment, WholeTest, digest
from mteval.toeic.selection import Selection, discriminations
from mteval.toeic.validation import fit_test, guessing_error, held_out_residuals, summarise


class LearnerPoint(msgspec.Struct, frozen=True):
    """One learner, without a name."""

    mark: float
    score: float
    unusual: bool
    """Fails easy segments and passes hard ones, as a careless learner does."""
    outlier: bool
    """The score is far from what the mark suggests."""


class Calibration(msgspec.Struct, frozen=True):
    """A scale, and the learners through whom its line was fitted."""

    scale: Scale
    points: tuple[LearnerPoint, ...]
    notes: tuple[Note, ...] = ()
    """They name no learner."""


def calibrate_panel(
    panel: Panel, settings: SelectionSettings, advance: Advance = ignore_progress
) -> Calibration:
    """Select segments, fit the line and measure its nested error. The points follow `panel.learners`."""
    require_length(panel, settings)
    selection = fit_test(panel.marks, panel.scores, settings).selection
    profiles = fit_profiles(panel.marks, panel.scores)
    totals, variances = profiles.weighted_marks(panel.marks, selection.weights)
    line = fit_line(totals, panel.scores)
    if not TINY < line.slope < 1 / TINY:
        raise InputError(
            f"On the segments that `{settings.method}` selects, marks do not rise with the score, "
            "so they cannot support a scale. Use another method, or a longer test."
        )
    residuals = held_out_residuals(panel.marks, panel.scores, settings, advance=advance)
    rms_error, selected = float(np.sqrt(np.mean(residuals**2))), selection.weights > 0
    extremes = (panel.scores.min(), panel.scores.max(), totals.min(), totals.max(), variances.mean())
    scale = Scale(
        exam=panel.exam,
        simulated=panel.simulated,
        corpus=Origin(panel.corpus.name, str(panel.corpus.pair)) if panel.corpus else None,
        marking=panel.marking,
        method=settings.method,
        line=line,
        slope_error=rms_error / float(np.linalg.norm(totals - totals.mean())),
        rms_error=rms_error,
        errors=summarise(residuals, selection, panel.exam),
        panel=PanelSummary(len(panel.learners), *np.array(extremes).tolist()),
        pattern=person_fit(panel.marks[:, selected], profiles.means[selected]),
        whole=_whole_test(panel, profiles),
        segments=_segments(panel, selection, profiles),
    )
    flags = unusual_learners(panel.marks, profiles.means), outliers(residuals, panel.exam.step)
    points = tuple(map(LearnerPoint, totals.tolist(), panel.scores.tolist(), *flags))
    return Calibration(
        scale,
        points,
        (*panel.notes, *selection_notes(settings, selection), *_error_notes(scale, panel.scores)),
    )


def calibrate_corpus(corpus: Corpus, advance: Advance = ignore_progress) -> Calibration:
    """Calibrate on the corpus's `[panel]`. The points are sorted by mark, which hides whose they are."""
    settings = panel_settings(corpus)
    panel = load_panel(PanelSource(settings, corpus, corpus.settings.encoding), advance)
    calibration = calibrate_panel(panel, settings)
    points = sorted(calibration.points, key=lambda point: (point.mark, point.score))
    return Calibration(calibration.scale, tuple(points), calibration.notes)


def panel_settings(corpus: Corpus) -> PanelSettings:
    if corpus.settings.panel is None:
        raise InputError(
            f"{corpus.folder / CORPUS_FILE} has no [panel]. Add one that names `learners` and `answers`."
        )
    return corpus.settings.panel


def panel_files(corpus: Corpus) -> list[Path]:
    """The files that a calibration depends on, besides the corpus and its settings."""
    settings = panel_settings(corpus)
    return [corpus.folder / name for name in (settings.learners, settings.answers, settings.marks) if name]


def require_length(panel: Panel, settings: SelectionSettings) -> None:
    if settings.length and settings.method == "all":
        raise InputError(
            "The method `all` keeps every segment, so it takes no length. Use `auto` for a short test."
        )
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


def _whole_test(panel: Panel, profiles: Profiles) -> WholeTest:
    leads = profiles.leads(panel.marks)
    pattern = person_fit(panel.marks, profiles.means)
    return WholeTest(fit_line(leads, panel.scores), float(leads.min()), float(leads.max()), pattern)


def _segments(panel: Panel, selection: Selection, profiles: Profiles) -> tuple[ScaleSegment, ...]:
    digests = {segment.id: digest(segment) for segment in panel.corpus.segments} if panel.corpus else {}
    columns = (
        selection.weights,
        (~np.isnan(panel.marks)).sum(axis=0),
        profiles.means,
        discriminations(profiles.filled(panel.marks), panel.scores),
        profiles.loadings,
        profiles.noises,
    )
    rows = zip(panel.segments, *(column.tolist() for column in columns), strict=True)
    return tuple(ScaleSegment(name, digests.get(name), *values) for name, *values in rows)


def _error_notes(scale: Scale, scores: np.ndarray) -> list[Note]:
    if scale.errors.mean_error < (guess := guessing_error(scores)):
        return []
    return [Note("toeic.uninformative", figures={"error": scale.errors.mean_error, "guess": guess})]
