"""Systems in order, in clusters that the test set can tell apart."""

from collections.abc import Sequence
from functools import cache
from itertools import starmap

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.gate.evaluator import Evaluation
from mteval.gate.settings import GateSettings
from mteval.gate.significance import DRAWS, ROUNDING, bootstrap_interval, shuffles_for, unit_sums
from mteval.gate.slices import FEWEST_FOR_INTERVAL, document_units
from mteval.io.settings import require_known
from mteval.reasons import Note
from mteval.stats.measure import Measure
from mteval.stats.resampling import bootstrap_sums, subset_sums

DEFAULT_METRIC = "chrf"


class RankedScore(msgspec.Struct, frozen=True):
    """A score with its 95% interval."""

    score: float
    low: float
    high: float


class Ranked(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    rank: int
    """From 1. Equal scores share a rank."""
    cluster: int
    """From 1. Every system of a cluster is significantly better than every system of a later one."""
    scores: dict[str, RankedScore]
    findings: dict[str, int]
    """By kind, the number of segments that have it."""


class Ranking(msgspec.Struct, frozen=True, kw_only=True):
    corpus: str
    by: str
    """The metric that orders the systems."""
    segments: int
    """How many that metric scored for every system."""
    systems: list[Ranked]
    """Best first."""
    notes: list[Note] = []


def rank_evaluations(
    evaluations: Sequence[Evaluation], settings: GateSettings, by: str | None = None
) -> Ranking:
    """Order outputs of one corpus `by` a metric, on the segments that all of them have translated."""
    evaluator = evaluations[0].evaluator
    measures = evaluator.measures
    rows = np.flatnonzero(np.all([each.output.translated for each in evaluations], axis=0))
    if not (measures and len(rows)):
        raise InputError("Ranking needs references, and segments that every system has translated.")
    by = by or (DEFAULT_METRIC if DEFAULT_METRIC in measures else next(iter(measures)))
    require_known([by], measures, "scored metric to rank by")
    counted = {name: _counted(evaluations, name, rows) for name in measures}
    if not len(counted[by]):
        raise InputError(f"`{by}` scored no segment for every system, so it cannot rank them.")
    measures = {name: measure for name, measure in measures.items() if len(counted[name])}
    segments = evaluator.corpus.segments
    documents = document_units(segments) if settings.by_document else None
    units, unit = (np.arange(len(segments)), "segment") if documents is None else (documents, "document")
    statistics = {name: _stacked(evaluations, name, counted[name], units) for name in measures}
    drawing, shuffling = np.random.default_rng(settings.seed).spawn(2)
    scores = {name: _scores(measure, statistics[name], drawing) for name, measure in measures.items()}
    merits = _merits(measures[by], statistics[by].sum(axis=0))
    order = np.argsort(-merits, kind="stable")
    clusters = cluster_numbers(measures[by], statistics[by][:, order], settings.alpha, shuffling)
    systems = [
        Ranked(
            name=evaluations[n].output.name,
            rank=1 + int((merits > merits[n] + ROUNDING).sum()),
            cluster=cluster,
            scores={name: each[n] for name, each in scores.items()},
            findings=evaluations[n].counts,
        )
        for n, cluster in zip(order.tolist(), clusters, strict=True)
    ]
    notes = notes_of(evaluations)
    if (fewest := len(statistics[by])) < FEWEST_FOR_INTERVAL:
        figures = {"units": fewest, "unit": unit, "metrics": [*measures]}
        notes.append(Note("gate.narrow-interval", figures=figures))
    return Ranking(
        corpus=evaluator.corpus.name, by=by, segments=len(counted[by]), systems=systems, notes=notes
    )


def notes_of(evaluations: Sequence[Evaluation]) -> list[Note]:
    """The notes on the test set once, and then each output's own."""
    shared = evaluations[0].evaluator.notes
    return [*shared, *(note for each in evaluations for note in each.notes if note not in shared)]


def cluster_numbers(
    measure: Measure, statistics: np.ndarray, alpha: float, rng: np.random.Generator
) -> list[int]:
    """Each system's cluster. `statistics` is (units, systems, k), with the best system first.

    A cluster ends where a paired randomization test tells every system above from every system below. The
    order was chosen by the data, so the test is two-sided. At worst the systems are equally good in pairs,
    any of which may be split, so alpha is divided among more than that many.
    """
    count = statistics.shape[1]
    level = alpha / (count // 2 + 1) / 2
    totals, shuffles = statistics.sum(axis=0), shuffles_for(level)
    picked = np.concatenate(list(subset_sums(statistics.reshape(len(statistics), -1), shuffles, rng)))
    picked = picked.reshape(shuffles, *totals.shape)

    @cache
    def beats(a: int, b: int) -> bool:
        swapped = picked[:, b] - picked[:, a]
        observed = _merits(measure, totals[a]) - _merits(measure, totals[b])
        shuffled = _merits(measure, totals[a] + swapped) - _merits(measure, totals[b] - swapped)
        return bool((1 + (shuffled >= observed - ROUNDING).sum()) / (shuffles + 1) <= level)

    clusters = [1]
    for edge in range(1, count):
        across = ((a, b) for a in reversed(range(edge)) for b in range(edge, count))
        clusters.append(clusters[-1] + all(starmap(beats, across)))
    return clusters


def _counted(evaluations: Sequence[Evaluation], name: str, rows: np.ndarray) -> np.ndarray:
    """The `rows` that one metric scored for every system."""
    return np.asarray(rows[np.all([each.measurements[name].counted[rows] for each in evaluations], axis=0)])


def _stacked(evaluations: Sequence[Evaluation], name: str, rows: np.ndarray, units: np.ndarray) -> np.ndarray:
    """One metric's statistics on `rows`, summed within each unit that is resampled: (units, systems, k)."""
    stacked = np.stack([each.measurements[name].statistics[rows] for each in evaluations], axis=1)
    return unit_sums(stacked.astype(float), units[rows])


def _scores(measure: Measure, statistics: np.ndarray, rng: np.random.Generator) -> list[RankedScore]:
    sums = np.concatenate(list(bootstrap_sums(statistics.reshape(len(statistics), -1), DRAWS, rng)))
    low, high = bootstrap_interval(measure.score(sums.reshape(DRAWS, *statistics.shape[1:])))
    return list(map(RankedScore, measure.score(statistics.sum(axis=0)).tolist(), low.tolist(), high.tolist()))


def _merits(measure: Measure, totals: np.ndarray) -> np.ndarray:
    """Scores as shares of their range, and higher where better."""
    return np.asarray(measure.score(totals) / (measure.span if measure.higher_is_better else -measure.span))
