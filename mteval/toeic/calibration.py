"""From a marked panel to a scale."""

from pathlib import Path

import msgspec
import numpy as np

from mteval.corpus.corpus import CORPUS_FILE, Corpus
from mteval.corpus.panel import PanelSettings, SelectionSettings
from mteval.errors import InputError
from mteval.io.progress import Advance, ignore_progress
from mteval.stats.fitting import TINY, fit_line
from mteval.toeic.panel import Panel, load_panel
from mteval.toeic.patterns import fit_pattern, outliers, unusual_learners
from mteval.toeic.profiles import Profiles, fit_profiles
from mteval.toeic.scale import Origin, PanelSummary, Scale, ScaleSegment, WholeTest, digest
from mteval.toeic.selection import Selection, discriminations
from mteval.toeic.validation import fit_test, guessing_error, held_out_residuals, summarise


class Point(msgspec.Struct, frozen=True):
    """One learner, without a name."""

    mark: float
    score: float
    unusual: bool
    """Fails easy segments and passes hard ones, as a careless learner does."""
    outlier: bool
    """The score is far from what the mark suggests."""


class Calibration(msgspec.Struct, frozen=True):
    scale: Scale
    points: tuple[Point, ...]
    notes: tuple[str, ...] = ()
    """Warnings to show. They name no learner."""


def calibrate(panel: Panel, settings: SelectionSettings, advance: Advance = ignore_progress) -> Calibration:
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
        pattern=fit_pattern(panel.marks[:, selected], profiles.means[selected]),
        whole=_whole_test(panel, profiles),
        segments=_segments(panel, selection, profiles),
    )
    flags = unusual_learners(panel.marks, profiles.means), outliers(residuals, panel.exam.step)
    points = tuple(map(Point, totals.tolist(), panel.scores.tolist(), *flags))
    return Calibration(
        scale, points, (*selection_notes(settings, selection), *_error_notes(scale, panel.scores))
    )


def calibrate_corpus(corpus: Corpus, advance: Advance = ignore_progress) -> Calibration:
    """Calibrate on the corpus's `[panel]`. The points are sorted by mark, which hides whose they are."""
    settings = panel_settings(corpus)
    panel = load_panel(settings, corpus, corpus.settings.encoding, advance)
    calibration = calibrate(panel, settings)
    points = sorted(calibration.points, key=lambda point: (point.mark, point.score))
    return Calibration(calibration.scale, tuple(points), panel.notes + calibration.notes)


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


def selection_notes(settings: SelectionSettings, selection: Selection) -> list[str]:
    if selection.kept_all:
        return [f"No segment met the criterion of `{settings.method}`, so all were kept."]
    if (count := np.count_nonzero(selection.weights)) < (settings.length or 0):
        return [f"Only {count} segments tell the learners apart, so `{settings.method}` keeps no more."]
    return []


def _whole_test(panel: Panel, profiles: Profiles) -> WholeTest:
    leads = profiles.leads(panel.marks)
    pattern = fit_pattern(panel.marks, profiles.means)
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


def _error_notes(scale: Scale, scores: np.ndarray) -> list[str]:
    if scale.errors.mean_error < (guess := guessing_error(scores)):
        return []
    return [
        f"This scale's mean error, {scale.errors.mean_error:.3g}, is no better than the {guess:.3g} of "
        "giving everyone the panel's mean score. Its placements say next to nothing."
    ]
