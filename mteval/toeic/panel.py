"""A panel, read and marked: who scored what, and how well each translated each segment."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mteval.corpus.corpus import Corpus
from mteval.corpus.panel import TOEIC, Exam, PanelSettings
from mteval.errors import InputError
from mteval.io.progress import Advance, ignore_progress
from mteval.stats.fitting import TINY, fit_line
from mteval.toeic.alignment import require_aligned
from mteval.toeic.marking import mark_answers
from mteval.toeic.profiles import MIN_ANSWERS
from mteval.toeic.scale import MIN_LEARNERS, Marking
from mteval.toeic.tables import Known, as_matrix, read_answers, read_learners, read_marks
from mteval.toeic.validation import plain_marks


@dataclass(frozen=True)
class Panel:
    learners: tuple[str, ...]
    scores: np.ndarray
    segments: tuple[str, ...]
    marks: np.ndarray
    """(learners, segments), from 0 to 1; NaN where a learner was not asked."""
    exam: Exam = TOEIC
    simulated: bool = False
    marking: Marking | None = None
    corpus: Corpus | None = None
    notes: tuple[str, ...] = ()
    """What was left out. They name no learner."""


def load_panel(
    settings: PanelSettings,
    corpus: Corpus | None = None,
    encoding: str = "utf-8",
    advance: Advance = ignore_progress,
) -> Panel:
    """Read, mark and check a panel. Its paths are relative to the corpus's folder, if there is one."""
    folder = corpus.folder if corpus else Path()
    path = folder / str(settings.answers or settings.marks)
    scores = read_learners(folder / settings.learners, settings.exam, encoding)
    known = Known(scores, [segment.id for segment in corpus.segments] if corpus else None)
    marking = None
    if corpus and (settings.answers or settings.marking):
        marking = Marking(settings.marking or "chrf", settings.strict, corpus.pair.target)
    if settings.marks:
        cells = read_marks(path, known, settings.blank, encoding)
    elif corpus and marking:
        answers = read_answers(path, known, settings.blank, encoding)
        require_aligned(corpus, answers, path)
        cells = mark_answers(marking, corpus.segments, answers, advance)
    else:
        raise InputError(f"{path} cannot be marked without references. Name a corpus folder.")

    learners, segments = sorted(scores), cells.segments
    if corpus:
        asked = set(segments)
        segments = [segment.id for segment in corpus.segments if segment.id in asked]
    marks = as_matrix(cells, learners, segments)
    kept, notes = _comparable(marks)
    if len(learners) >= MIN_LEARNERS and not len(kept):
        raise InputError(
            f"{path}: no segment was answered by two learners, so they cannot be compared. Collect more."
        )
    learners = [learners[row] for row in kept]
    panel = Panel(
        learners=tuple(learners),
        scores=np.array([scores[learner] for learner in learners]),
        segments=tuple(segments),
        marks=marks[kept],
        exam=settings.exam,
        simulated=settings.simulated,
        marking=marking,
        corpus=corpus,
        notes=(*cells.notes, *notes),
    )
    require_spread(panel.scores, f"{folder / settings.learners} and {path}")
    _require_rising(panel, path)
    return panel


def _comparable(marks: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The rows of the learners who share a segment with another, and notes on what cannot be used."""
    shared = (~np.isnan(marks)).sum(axis=0) >= MIN_ANSWERS
    rows = (~np.isnan(marks[:, shared])).any(axis=1)
    notes = []
    if not shared.all():
        notes.append(
            f"Segments that only one learner answered get no weight: {(~shared).sum()} of {len(shared)}."
        )
    if not rows.all():
        notes.append(f"Learners with no answers to compare are left out: {(~rows).sum()} of {len(rows)}.")
    return np.flatnonzero(rows), notes


def require_spread(scores: np.ndarray, where: str) -> None:
    if len(scores) < MIN_LEARNERS:
        raise InputError(
            f"{where}: too few learners. {len(scores)} have a score and answers to compare; "
            f"a scale needs at least {MIN_LEARNERS}, and about 20 to be of use."
        )
    if not np.ptp(scores):
        raise InputError(
            f"{where}: every learner has the score {scores[0]:g}, so there is no spread to fit a line to. "
            "Recruit learners of different levels."
        )


def _require_rising(panel: Panel, path: Path) -> None:
    totals = plain_marks(panel.marks, panel.scores)
    if np.ptp(totals) <= TINY:
        raise InputError(
            f"{path}: every learner has the same mark, {totals[0]:.3g}, so there is no spread. "
            "Use segments that tell the learners apart, or a graded marking."
        )
    if fit_line(totals, panel.scores).slope <= TINY:
        raise InputError(
            f"{path}: learners with higher scores do not get higher marks (the slope is not positive), "
            "so this panel cannot support a scale. Check that the tables' ids match, and that 1 means right."
        )
