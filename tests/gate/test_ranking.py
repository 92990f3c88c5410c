import numpy as np
import pytest
from scipy import stats

from mteval.errors import InputError
from mteval.gate.ranking import cluster_numbers, rank_evaluations
from mteval.gate.settings import GateSettings
from mteval.stats.measure import mean_statistics
from tests.gate.planted import Planted, evaluations, noisy, segments, side


def ranked(*shifts, planted=None, **options):
    outputs = [side(noisy(shift, seed=seed)) for seed, shift in enumerate(shifts)]
    return rank_evaluations(evaluations(*outputs, planted=planted), GateSettings(), **options).systems


def test_planted_groups_become_clusters_best_first():
    systems = ranked(0, 10, 0, -10, 10)

    assert [round(system.scores["a"].score, -1) for system in systems] == [60, 60, 50, 50, 40]
    assert [(system.rank, system.cluster) for system in systems] == [(1, 1), (2, 1), (3, 2), (4, 2), (5, 3)]


def test_where_lower_is_better_the_lowest_comes_first():
    systems = ranked(0, -10, planted=[Planted(higher_is_better=False)])

    assert systems[0].scores["a"].score < systems[1].scores["a"].score
    assert systems[1].cluster == 2


def test_an_interval_agrees_with_normal_theory():
    values = noisy(0)

    score = ranked(0)[0].scores["a"]

    assert (score.low, score.high) == pytest.approx(
        stats.norm.interval(0.95, values.mean(), stats.sem(values)), abs=0.1
    )


def test_identical_outputs_share_a_rank_and_a_failed_segment_is_left_out_for_all():
    outputs = evaluations(side(noisy(0)), side(noisy(0), [None]))

    ranking = rank_evaluations(outputs, GateSettings())

    assert (ranking.segments, [(s.rank, s.cluster) for s in ranking.systems]) == (199, [(1, 1), (1, 1)])
    assert ranking.systems[1].findings["failed"] == 1


def test_by_document_a_gain_in_a_few_documents_is_no_cluster_and_the_intervals_get_a_note():
    gain = np.where(np.arange(200) % 10 < 2, 30, 0)
    test_set = segments(document=lambda n: str(n % 10))
    outputs = evaluations(side(noisy(0)), side(noisy(0) + gain), test_set=test_set)

    by_segment, by_document = (rank_evaluations(outputs, GateSettings(by_document=b)) for b in (False, True))

    assert [ranking.systems[1].cluster for ranking in (by_segment, by_document)] == [2, 1]
    assert by_document.systems[0].scores["a"].score == pytest.approx(noisy(6).mean())
    assert [(note.kind, note.figures["units"]) for note in by_document.notes] == [
        ("gate.narrow-interval", 10)
    ]


def test_a_ranking_counts_only_the_segments_that_its_metric_scored_for_all():
    def ranking(judged):
        return rank_evaluations(evaluations(side(), side(weights=np.arange(200) < judged)), GateSettings())

    assert ranking(30).segments == 30
    with pytest.raises(InputError, match="no segment"):
        ranking(0)


@pytest.mark.parametrize("means", [[0, 0], [0] * 6, [40, 40, 20, 20, 0, 0]])
def test_equally_good_systems_are_seldom_split(means):
    rng, splits = np.random.default_rng(0), 0
    for _ in range(200):
        values = rng.normal(means, 5, (30, len(means)))
        ordered = values[:, np.argsort(-values.mean(axis=0))]
        splits += cluster_numbers(Planted().measure, mean_statistics(ordered), 0.05, rng)[-1] > len(
            set(means)
        )

    assert splits <= 13  # The 85th percentile of 200 trials at 5%.
