"""Errors on learners whom a scale has not seen. Marks are (learners, segments), with NaN for not asked."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from mteval.corpus.panel import TOEIC, Exam, SelectionSettings
from mteval.io.progress import Advance, ignore_progress
from mteval.stats.fitting import TINY, correlations, fit_line
from mteval.toeic.item_responses import MIN_ANSWERS, Profiles, fit_profiles
from mteval.toeic.selection import Selection, select

Protocol = Literal["nested", "fixed"]

CERTIFICATE_ERROR = 69
"""A TOEIC certificate is itself good to this many points, 95% of the time."""
SHORT_TEST_COST = 1.1
"""The most that a short test's error should be, as a multiple of that of all segments."""


class Errors(msgspec.Struct, frozen=True):
    """Absolute errors in the exam's points, as in Table 2 of Akiba et al. 2004."""

    mean_error: float
    standard_error: float | None
    min_error: float
    max_error: float
    within_69: float | None
    """The share of errors within a TOEIC certificate's own; `None` for another exam."""
    segments: int
    """How many the method selects on the whole panel."""


@dataclass(frozen=True)
class FittedTest:
    """The segments' weights and, if the panel is incomplete, the model that estimates missing marks."""

    selection: Selection
    profiles: Profiles | None

    def marks(self, marks: np.ndarray) -> np.ndarray:
        """Each learner's mark on the whole test: (learners, segments) -> (learners,)."""
        if self.profiles is None:
            return np.asarray(marks @ self.selection.weights)
        return self.profiles.weighted_marks(marks, self.selection.weights)[0]

    def unshrunk_marks(self, marks: np.ndarray) -> np.ndarray:
        if self.profiles is None:
            return self.marks(marks)
        return self.profiles.unshrunk_marks(marks, self.selection.weights)[0]


class HeldOut(NamedTuple):
    """For each learner, what a test that was selected without them makes of them. Each is (learners,)."""

    residuals: np.ndarray
    """The score less its estimate from the others."""
    marks: np.ndarray
    """The unshrunk mark, adjusted for how much harder that test is than the one selected on everyone."""


def fit_test(
    marks: np.ndarray, scores: np.ndarray, settings: SelectionSettings, training: np.ndarray | None = None
) -> FittedTest:
    """Select segments from the learners in the mask `training`; by default from all."""
    complete = not np.isnan(marks).any()
    if training is not None:
        marks, scores = marks[training], scores[training]
    if complete:
        return FittedTest(select(marks, scores, settings), None)
    profiles = fit_profiles(marks, scores)
    answers = (~np.isnan(marks)).sum(axis=0)
    usable = answers >= min(MIN_ANSWERS, answers.max())
    selection = select(profiles.filled(marks)[:, usable], scores, settings)
    weights = np.zeros(len(usable))
    weights[usable] = selection.weights
    if settings.method == "auto" and not settings.length:
        # Estimated marks are no evidence about their segment, so the weights stay nearer to equal ones.
        real = answers[usable].mean() / len(scores)
        weights = real * weights + (1 - real) * usable / usable.sum()
    return FittedTest(Selection(weights, selection.kept_all), profiles)


def folds(scores: np.ndarray) -> np.ndarray:
    """Masks of who is left out, (folds, learners): each learner in turn, or above 100, ten even groups."""
    count = len(scores) if len(scores) <= 100 else 10
    ranks = np.argsort(np.argsort(scores, kind="stable"))
    return np.asarray(ranks % count == np.arange(count)[:, None])


def held_out(
    marks: np.ndarray,
    scores: np.ndarray,
    settings: SelectionSettings,
    protocol: Protocol = "nested",
    advance: Advance = ignore_progress,
) -> HeldOut:
    """Leave out each fold in turn. `advance` counts folds.

    `nested` selects again without those who are left out. `fixed` selects once, on everyone, and so
    flatters every method that looks at the scores.
    """
    whole = fit_test(marks, scores, settings)
    own_marks = whole.unshrunk_marks(marks)
    found = HeldOut(np.empty(len(scores)), np.empty(len(scores)))
    for out in folds(scores):
        test = whole if protocol == "fixed" else fit_test(marks, scores, settings, ~out)
        totals, unshrunk = test.marks(marks), test.unshrunk_marks(marks)
        found.residuals[out] = scores[out] - fit_line(totals[~out], scores[~out]).at(totals[out])
        gaps = (own_marks - unshrunk)[~out]
        found.marks[out] = unshrunk[out] + np.nansum(gaps) / max((~np.isnan(gaps)).sum(), 1)
        advance(1)
    return found


def supported_length(marks: np.ndarray, scores: np.ndarray, profiles: Profiles) -> int:
    """The fewest segments whose error is expected to be within `SHORT_TEST_COST` of that of all segments.

    It is Spearman and Brown's projection for a random choice of segments. A choice that is made on a few
    learners may be little better than random, and its measured error is too unsteady to tell.
    """
    totals, count = plain_marks(marks, scores), len(profiles.noises)
    explained = float(correlations(totals[:, None], scores)[0]) ** 2
    explained = max(1 - (1 - explained) * (len(scores) - 1) / (len(scores) - 2), 0)
    least_explained = 1 - SHORT_TEST_COST**2 * (1 - explained)
    if least_explained <= explained / 2:  # Guessing costs so little more that a useless test would pass.
        return count
    allowed_noise = totals.var(ddof=1) * (explained / least_explained - 1)
    length = 1 / (1 / count + float(allowed_noise / (profiles.noises.mean() + TINY)))
    return min(max(math.ceil(length - 1e-6), 1), count)


def guessing_error(scores: np.ndarray, counted: np.ndarray | slice = slice(None)) -> float:
    """The mean error of giving each learner the others' mean score, with no test at all."""
    return float(np.abs(scores - scores.mean())[counted].mean() * len(scores) / (len(scores) - 1))


def plain_marks(marks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each learner's mark with no selection."""
    return fit_test(marks, scores, SelectionSettings(method="all")).marks(marks)


def paper_candidates(marks: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A mask of those who got more right than all with a lower score (Akiba et al. 2004, section 4.1)."""
    totals = plain_marks(marks, scores)
    return np.array(
        [(totals[scores < s] < total - TINY).all() for s, total in zip(scores, totals, strict=True)]
    )


def summarise(residuals: np.ndarray, selection: Selection, exam: Exam) -> Errors:
    errors = np.abs(residuals)
    return Errors(
        mean_error=float(errors.mean()),
        standard_error=float(errors.std(ddof=1) / np.sqrt(len(errors))) if len(errors) > 1 else None,
        min_error=float(errors.min()),
        max_error=float(errors.max()),
        within_69=float((errors <= CERTIFICATE_ERROR).mean()) if exam == TOEIC else None,
        segments=int(np.count_nonzero(selection.weights)),
    )
