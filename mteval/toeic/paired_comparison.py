"""Paired comparison (Sugaya et al. 2000): a system scores as the learners whom it beats half the time.

Outcomes are (learners, segments): 1 where the system wins, 0.5 for a tie, 0 where it loses, and NaN where
the pair was not compared.
"""

from pathlib import Path
from typing import Literal, Unpack

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from mteval.corpus.panel import Exam
from mteval.errors import InputError
from mteval.io.frames import TableSource
from mteval.io.progress import Track, untracked
from mteval.io.records import Frame, rows_frame
from mteval.io.settings import require_known
from mteval.reasons import Note
from mteval.stats.fitting import TINY, Line, fieller, fit_line, t_quantile
from mteval.toeic.marker import Marker
from mteval.toeic.panel import Panel, PanelOptions, PanelSource, find_panel, load_panel, require_spread
from mteval.toeic.placement import PanelEstimate, Range, estimate, lower_bound, range_of
from mteval.toeic.selection import remaining_after_removal
from mteval.toeic.systems import Hypotheses, read_outputs
from mteval.toeic.tables import Known, as_matrix, panel_table, read_judgments, read_marks
from mteval.toeic.validation import folds
from mteval.toeic.waves import link_waves

_PRIOR_OUTCOMES = 2  # A segment is taken to be average until more outcomes than this say otherwise.


class Crossing(PanelEstimate, frozen=True, kw_only=True):
    """The score of the learners whom a system beats half the time.

    Its interval is for that crossing point, and does not predict any one learner's score.
    """

    line_score: float | None
    """Where the line crosses one half; `None` if it does not fall."""
    winning_rate: float
    segments: int
    beats: int
    """The learners against whom it wins more often than it loses."""
    at_least: float | None


class PairedPlacements(Struct, frozen=True):
    """Systems placed by how often they beat each learner."""

    placements: tuple[Crossing, ...]
    exam: Exam
    simulated: bool
    notes: tuple[Note, ...]

    def frame(self) -> Frame:
        """A row per system."""
        return rows_frame(map(asdict, self.placements))


def paired(
    panel: str | Path | None = None,
    hypotheses: Hypotheses | None = None,
    *,
    judgments: "TableSource | None" = None,
    system_marks: "TableSource | None" = None,
    method: Literal["all", "sugaya"] = "all",
    tie: float = 0.0,
    track: Track = untracked,
    **options: Unpack[PanelOptions],
) -> PairedPlacements:
    """Find the score of the learners whom each system beats half the time."""
    if sum(given is not None for given in (hypotheses, judgments, system_marks)) != 1:
        raise InputError("Give exactly one of: a panel and output files, `--judgments`, `--system-marks`.")
    require_known([method], ("all", "sugaya"), "method of paired comparison")
    if not 0 <= tie <= 1:
        raise InputError(f"`tie` is {tie}. Give a difference between marks, from 0 to 1.")

    notes: tuple[Note, ...] = ()
    if judgments is not None:
        # The judgments take the place of the panel's answers, which need not be at hand.
        source = find_panel(panel, options | {"answers": None, "marks": judgments})
        outcomes, scores = _judged(source, judgments)
    else:
        source = find_panel(panel, options)
        with source.open_marker(track) as marker:
            marked = link_waves(load_panel(source, marker, track))[0].with_scores()
            if system_marks is None:
                systems, notes = _marked_alike(marked, marker, hypotheses, options.get("encoding") or "utf-8")
            else:
                systems, notes = _marked_elsewhere(marked, source, system_marks)
        outcomes = {name: outcomes_from_marks(row, marked.marks, tie) for name, row in systems.items()}
        scores, notes = marked.scores, marked.notes + notes

    exam, simulated = source.settings.exam, source.settings.simulated
    crossings = tuple(
        place_paired(name, matrix, scores, exam, sugaya=method == "sugaya", simulated=simulated)
        for name, matrix in outcomes.items()
    )
    return PairedPlacements(crossings, exam, simulated, notes)


def _judged(source: PanelSource, judgments: TableSource) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each system's outcomes as people judged them, and the scores of the learners in their rows."""
    if (people := source.learners()) is None:
        raise InputError("A paired comparison needs the learners' scores. Give `--learners`.")
    table, names = panel_table(judgments, "judgments"), sorted(people)
    judged = read_judgments(table, Known.of(source.corpus, people), source.encoding)
    scores = np.array([np.nan if people[name].professional else people[name].score for name in names])
    scored = ~np.isnan(scores)
    outcomes = {name: as_matrix(cells, names, cells.segments)[scored] for name, cells in judged.items()}
    return outcomes, scores[scored]


def _marked_alike(
    panel: Panel, marker: Marker | None, hypotheses: Hypotheses | None, encoding: str
) -> tuple[dict[str, np.ndarray], tuple[Note, ...]]:
    """Each system's marks on the panel's segments, made as the learners' were."""
    if marker is None:
        raise InputError(
            "This panel was marked elsewhere, so outputs cannot be marked alike. Give `--system-marks`."
        )
    outputs, notes = read_outputs(hypotheses, marker.corpus, encoding)
    rows = [marker.corpus.rows[name] for name in panel.segments]
    segments = [marker.corpus.segments[row] for row in rows]
    for output in outputs:
        if marker.overrates(segments, output.texts(rows)):
            raise InputError(
                f"Many lines of `{output.name}` are reversed, out of order or otherwise wrong in ways that "
                f"the marking `{marker.marking}` cannot see, so it would be placed too high. "
                "Use `--marking checked`."
            )
    texts = list(zip(*(output.texts(rows) for output in outputs), strict=True))
    marks = np.transpose(marker.marks(segments, texts))
    return {output.name: row for output, row in zip(outputs, marks, strict=True)}, notes


def _marked_elsewhere(
    panel: Panel, source: PanelSource, system_marks: TableSource
) -> tuple[dict[str, np.ndarray], tuple[Note, ...]]:
    """Each system's marks on the panel's segments, from a table."""
    table = panel_table(system_marks, "system_marks")
    cells = read_marks(table, Known(segments=panel.segments), source.settings.blank, source.encoding)
    names = list(cells.by_learner())
    return dict(zip(names, as_matrix(cells, names, panel.segments), strict=True)), cells.notes


def outcomes_from_marks(system: np.ndarray, learners: np.ndarray, tie: float = 0.0) -> np.ndarray:
    """Outcomes from marks (segments,) and (learners, segments). Those that differ by at most `tie` tie."""
    lead = system - learners
    return np.asarray(0.5 + 0.5 * np.sign(lead) * (np.abs(lead) > tie + TINY))


def place_paired(
    name: str,
    outcomes: np.ndarray,
    scores: np.ndarray,
    exam: Exam,
    *,
    sugaya: bool = False,
    simulated: bool = False,
) -> Crossing:
    """Regress each learner's winning rate on their score, and find where the line crosses one half."""
    outcomes, scores = _compared(outcomes, scores)
    require_spread(scores, f"The comparisons with `{name}`")
    held_out = None
    if sugaya:
        held_out = _held_out_variance(outcomes, scores)
        outcomes, scores = _compared(outcomes[:, _selected(outcomes, scores)], scores)
    rates = winning_rates(outcomes, scores)
    line = fit_line(scores, rates)

    line_score, bounds = None, None
    if line.slope < -TINY:
        line_score = (0.5 - line.intercept) / line.slope
        where = range_of(line_score, scores.min(), scores.max())
        covariance = _line_covariance(outcomes, scores, rates, held_out)
        freedom = max(min(len(scores) - 2, outcomes.shape[1] - 1), 1)
        bounds = fieller(Line(line.slope, line.intercept - 0.5), covariance * t_quantile(freedom) ** 2)
    else:
        where = _side_of_panel(name, line, scores)
    interval = (line_score or 0.0, *(bounds or (exam.low, exam.high)))
    placed = estimate(name, exam, where, interval, (len(scores), scores.min(), scores.max()), simulated)
    return Crossing(
        **asdict(placed),
        line_score=line_score,
        winning_rate=float(rates.mean()),
        segments=outcomes.shape[1],
        beats=int((rates > 0.5 + TINY).sum()),
        at_least=lower_bound(exam, bounds[0], scores.max()) if bounds and where == "above" else None,
    )


def winning_rates(outcomes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The system's mean outcome against each learner.

    Where learners met different segments, each outcome is first adjusted by how the system fared on that
    segment against the others.
    """
    rates = np.nanmean(outcomes, axis=1)
    compared = ~np.isnan(outcomes)
    if compared.all():
        return np.asarray(rates)
    line = fit_line(scores, rates)
    luck = np.nan_to_num(outcomes - line.at(scores)[:, None])
    against_others = (luck.sum(axis=0) - luck) / (compared.sum(axis=0) - 1 + _PRIOR_OUTCOMES)
    adjusted = np.nanmean(outcomes - against_others, axis=1)
    return np.asarray(adjusted - adjusted.mean() + rates.mean())


def _compared(outcomes: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    compared = ~np.isnan(outcomes)
    rows = compared.any(axis=1)
    return outcomes[np.ix_(rows, compared.any(axis=0))], scores[rows]


def _selected(outcomes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    # Segments with one outcome for all stay in: dropping those that the system always wins would move it.
    filled = np.where(np.isnan(outcomes), np.nanmean(outcomes, axis=1, keepdims=True), outcomes)
    return remaining_after_removal(filled, scores, None)


def _held_out_variance(outcomes: np.ndarray, scores: np.ndarray) -> float | None:
    """The variance of rates around the line, for learners who had no part in the selection."""
    residuals = []
    for out in folds(scores):
        kept = outcomes[:, _selected(outcomes[~out], scores[~out])]
        rows = ~np.isnan(kept).all(axis=1)
        rates, left_out = winning_rates(*_compared(kept, scores)), out[rows]
        line = fit_line(scores[rows][~left_out], rates[~left_out])
        residuals += list((rates - line.at(scores[rows]))[left_out])
    return float(np.mean(np.square(residuals))) if residuals else None


def _line_covariance(
    outcomes: np.ndarray, scores: np.ndarray, rates: np.ndarray, variance: float | None
) -> np.ndarray:
    """The covariance of (intercept, slope). Learners and segments are both samples, so each adds a term."""
    design = np.stack([np.ones(len(scores)), scores], axis=1)
    influence = np.linalg.pinv(design)  # (2, learners)
    if variance is None:
        variance = float(((rates - design @ influence @ rates) ** 2).sum()) / max(len(scores) - 2, 1)

    # A segment that the system gets right helps it against every learner at once. What is particular
    # to one learner's segment is in the learners' term already, and is taken out here.
    counts = (~np.isnan(outcomes)).sum(axis=1, keepdims=True)
    shares = np.nan_to_num(outcomes - np.nanmean(outcomes, axis=1, keepdims=True)) / counts
    by_segment = influence @ shares  # (2, segments)
    values, vectors = np.linalg.eigh(
        by_segment @ by_segment.T - (influence * (shares**2).sum(axis=1)) @ influence.T
    )
    return np.asarray(variance * influence @ influence.T + (vectors * values.clip(0)) @ vectors.T)


def _side_of_panel(name: str, line: Line, scores: np.ndarray) -> Range:
    ends = [line.at(scores.min()), line.at(scores.max())]
    if min(ends) > 0.5 + TINY:
        return "above"
    if max(ends) < 0.5 - TINY:
        return "below"
    raise InputError(
        f"`{name}` does not win less often against learners with higher scores, so it cannot be placed. "
        "Check that `win` means a win for the system, and that the tables' ids match."
    )
