"""Results for fixed passages, and studies in which each reader sees one system."""

import numpy as np
import pytest
from scipy import stats

from mteval import InputError, toefl
from mteval.toefl.marking import Marked
from mteval.toefl.responses import Answer
from mteval.toefl.scoring import score_marked
from scripts.benchmarks.toefl_nightly import FEW_PASSAGES, few_passages


def answers(right, passages=1):
    """`right` gives each system's readers' numbers right, of ten questions on every passage."""
    return [
        Answer(f"{system}{reader}", f"p{p}", str(q), system, "", "", q < count, False, 4, 1.0)
        for system, counts in right.items()
        for reader, count in enumerate(counts)
        for p, q in np.ndindex(passages, 10)
    ]


def test_real_readers_of_one_story_give_the_published_means_with_intervals(data):
    result = toefl.score(data / "creamt" / "responses.csv")

    systems = {system.name: system for system in result.systems}
    [gap] = [each for each in result.differences if (each.a, each.b) == ("HT", "MT")]
    assert result.passages == "fixed"
    assert {name: round(each.accuracy, 1) for name, each in systems.items()} == {
        "MT": 78.4,
        "PE": 79.2,
        "HT": 82.0,
        "source": 83.0,
    }
    assert (systems["MT"].accuracy_low, systems["MT"].accuracy_high) == pytest.approx((74.6, 82.3), abs=1)
    assert (gap.low, gap.high) == pytest.approx((-1.5, 8.6), abs=1)


def test_one_passage_has_the_error_of_a_t_test_on_the_readers():
    right = {"control": [10, 9, 6, 10, 8, 5, 9, 10] * 3, "mt": [2, 7, 4, 9, 3, 5, 8, 1] * 3}

    [gap] = score_marked(Marked(answers(right))).differences

    oracle = stats.ttest_ind(*right.values(), equal_var=False)
    assert gap.significant
    assert gap.delta / (gap.high - gap.delta) * stats.t.ppf(0.975, 23) == pytest.approx(oracle.statistic)


def test_one_passage_taken_as_a_sample_cannot_be_tested(cli, responses_file):
    rows = [(a.reader, a.question, a.system, int(a.right)) for a in answers({"a": [9, 8], "b": [1, 2]})]
    path = responses_file("examinee question system correct", rows)

    result = cli("toefl", "score", path, "--passages", "sampled", "--json").json

    assert [each["p_value"] for each in result["differences"]] == [None]
    assert "cannot be tested" in cli("toefl", "score", path, "--passages", "sampled").stdout


def test_a_table_of_several_passages_needs_their_column(responses_file):
    rows = [(a.reader, a.question, a.system, int(a.right)) for a in answers({"a": [9, 8]}, passages=2)]

    with pytest.raises(InputError, match=r"row 12.*`passage`"):
        toefl.score(responses_file("examinee question system correct", rows))


@pytest.mark.parametrize("passages", ["sampled", "fixed"])
@pytest.mark.parametrize("readers", [2, 5, 200])
def test_no_bound_is_100_when_an_answer_was_wrong_nor_0_when_one_was_right(passages, readers):
    right = {"good": [9] + [10] * readers, "bad": [1] + [0] * readers}

    good, bad = score_marked(Marked(answers(right, passages=3)), passages=passages).systems

    assert 0 < bad.accuracy_low < bad.accuracy < good.accuracy < good.accuracy_high < 100


def test_intervals_for_one_passage_cover():
    found = few_passages(200, np.random.default_rng(1), **FEW_PASSAGES["1 passage, 24 readers"])

    assert 0.91 <= found["covered"] <= 0.99
    assert 0.91 <= found["its coverage"] <= 0.99


@pytest.mark.parametrize(("control", "banded"), [(9, True), (6, False), (None, False)])
def test_bands_are_shown_only_beside_a_control_like_the_papers(control, banded):
    right = {"mt": [8, 7, 9]} | ({"control": [control] * 3} if control else {})

    result = score_marked(Marked(answers(right)), "control" if control else None)

    assert {system.band is not None for system in result.systems} == {banded}


def test_each_reader_can_be_given_one_system(small_study):
    printed = toefl.design(small_study.folder, readers=8, one_system=True)

    dealt = printed.frame()
    assert set(dealt.groupby("examinee")["system"].nunique()) == {1}
    assert set(dealt.groupby(["passage", "system"]).size()) == {4}
    assert printed.balance.exact
    assert (
        toefl.design(small_study.folder, readers=10).frame().groupby("examinee")["system"].nunique().max()
        == 1
    )


def test_the_planner_matches_the_textbook_for_two_groups_of_readers():
    # One reader's SD is sqrt(70 * 30 / 21) = 10, and a gap of half an SD takes 64 readers a group.
    spreads = {"reader_sd": 0, "passage_sd": 0, "interaction_sd": 0}

    [plan] = toefl.power(5, 2, passages=1, questions=21, one_system=True, **spreads).plans

    assert plan.readers == pytest.approx(128, abs=10)


def test_a_weak_design_and_a_long_sitting_are_warned_of(small_study):
    kinds = [note.kind for note in toefl.design(small_study.folder, readers=4).notes]
    [long] = toefl.power(readers=40, passages=20).notes

    assert "toefl.low-power" in kinds
    assert (long.kind, long.figures["minutes"], long.figures["per_reader"]) == ("toefl.long-sitting", 100, 12)
    assert toefl.power(readers=40, passages=20, per_reader=12).notes == []
