"""The verdict, on planted scores from 0 to 100."""

import msgspec
import numpy as np
import pytest
from scipy import stats

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError, RunError
from mteval.gate.comparison import Side, compare_sides
from mteval.gate.explanation import explain
from mteval.gate.settings import GateSettings
from mteval.stats.measure import Measure, mean_score, mean_statistics

LINE = "The train to Kyoto leaves from the third platform at noon."
FLAT = np.full(200, 50.0)


def measure(name="a", **options):
    return Measure(name, "test", mean_score, **{"span": 100} | options)


def side(values=FLAT, lines=(), weights=1.0):
    statistics = mean_statistics(values, weights)
    return Side(
        [*lines, *[LINE] * (len(values) - len(lines))], dict.fromkeys(["a", "b", "reading"], statistics)
    )


def segments(count=200, **labels):
    return [
        Segment(str(n + 1), "京都" * (1 + n % 3), (LINE,), **{key: label(n) for key, label in labels.items()})
        for n in range(count)
    ]


def gate(old, new, measures=None, test_set=None, options=None, **settings):
    test_set = test_set or segments(len(old.hypotheses))
    measures = measures or [measure(), measure("b")]
    arguments = (measures, test_set, Pair("ja", "en"), GateSettings(**settings))
    return compare_sides(old, {"new": new}, *arguments, **options or {})[0]


def noisy(shift, count=200, seed=0):
    return 50 + shift + np.random.default_rng(seed).normal(0, 5, count)


def test_an_identical_candidate_passes_with_p_one():
    found = gate(side(noisy(0)), side(noisy(0)))

    result = found.metrics["a"]
    assert (found.verdict, found.reasons, found.notes, found.worst) == ("pass", [], [], [])
    assert (result.delta, result.low, result.high, result.p_value, result.detectable) == (0, 0, 0, 1, None)


def test_one_worse_segment_is_a_coin_flip():
    found = gate(side(), side(np.r_[0, FLAT[1:]]))

    assert not found.regressed
    assert found.metrics["a"].p_value == pytest.approx(0.5, abs=0.04)


def test_p_value_is_that_of_the_exact_permutation_test():
    new = noisy(-2, 12)
    exact = stats.permutation_test((new - 50,), np.mean, permutation_type="samples", alternative="less")

    found = gate(side(FLAT[:12]), side(new), alpha=0.001)

    assert found.metrics["a"].p_value == pytest.approx(exact.pvalue, abs=0.005)


def test_interval_and_detectable_drop_agree_with_normal_theory():
    new = noisy(-1, 1000)
    error = stats.sem(new)

    result = gate(side(np.full(1000, 50.0)), side(new)).metrics["a"]

    assert (result.low, result.high) == pytest.approx(
        stats.norm.interval(0.95, new.mean() - 50, error), abs=0.04
    )
    assert result.detectable == pytest.approx((stats.norm.isf(0.05 / 3) + 0.8416) * error, rel=0.07)


def test_a_drop_must_be_both_significant_and_at_least_the_margin():
    slight = gate(side(), side(FLAT - 0.1))

    assert not slight.regressed
    assert "within the margin of 0.2" in slight.notes[0]
    assert gate(side(), side(FLAT - 0.2)).regressed
    assert gate(side(), side(FLAT - 0.1), margin={"a": 0.05}).regressed
    assert not gate(side(), side(), margin={"a": 0}).regressed


def test_default_margin_follows_the_metrics_range():
    found = gate(side(FLAT / 100), side(FLAT / 100 - 0.003), [measure(span=1)])

    assert found.reasons[0].startswith("a fell by 0.0030, from 0.5000 to 0.4970")


def test_a_metric_where_lower_is_better_regresses_by_rising():
    errors = [measure(higher_is_better=False)]

    assert gate(side(), side(FLAT + 60), errors).reasons[0].startswith("a rose by 60.00")
    assert not gate(side(), side(FLAT - 5), errors).regressed


def test_alpha_is_split_among_metrics_and_breakage_and_then_among_the_projects_pairs():
    found = gate(side(), side(lines=[""]), options={"family": 10})

    assert found.metrics["a"].level == pytest.approx(0.05 / 3 / 10)
    assert found.breakage["empty"].level == pytest.approx(0.05 / 3)


def test_a_big_project_can_still_fail():
    assert gate(side(), side(noisy(-3)), options={"family": 200}).regressed


def test_an_unreachable_level_is_refused():
    with pytest.raises(InputError, match="Raise `alpha`"):
        gate(side(), side(), options={"family": 10**6})


def test_a_measure_that_the_settings_leave_out_is_reported_and_does_not_fail():
    new = Side([LINE] * 200, {"a": mean_statistics(FLAT), "reading": mean_statistics(FLAT - 9)})
    arguments = {"measures": [measure(), measure("reading")]}

    found = gate(side(), new, metrics=("a",), **arguments)

    assert not found.regressed
    assert "not gated" in found.notes[0]
    assert gate(side(), new, metrics=("a", "reading"), **arguments).regressed


def test_a_measure_that_weighs_few_segments_is_gated_on_those():
    weights = np.arange(200) < 25

    result = gate(side(weights=weights), side(FLAT - 10, weights=weights)).metrics["a"]

    assert result.regressed
    assert (result.delta, result.low, result.high) == pytest.approx((-10, -10, -10))


@pytest.mark.parametrize(("count", "weighed"), [(4, 4), (200, 4)])
def test_a_gate_that_cannot_fail_says_so(count, weighed):
    weights = np.arange(count) < weighed

    found = gate(side(FLAT[:count], weights=weights), side(FLAT[:count] - 40, weights=weights))

    limit, *drops = found.notes
    assert limit == (
        "With only 4 segments, no drop in a or b can be significant, "
        "and an interval is too narrow to trust. Use more of them."
    )
    assert [note.partition(",")[0] for note in drops] == ["a fell by 40.00", "b fell by 40.00"]


def test_a_score_that_is_not_a_number_never_passes():
    with pytest.raises(RunError, match="finite"):
        gate(side(), side(np.r_[np.nan, FLAT[1:]]))


def test_a_candidates_result_does_not_depend_on_the_others():
    old, new, other = (side(noisy(0, seed=seed).round()) for seed in range(3))
    arguments = ([measure()], segments(), Pair("ja", "en"), GateSettings(seed=0))

    assert compare_sides(old, {"x": other, "y": new}, *arguments)[1:] == compare_sides(
        old, {"y": new}, *arguments
    )


def test_resampling_by_document_counts_each_document_once():
    test_set, new = segments(document=lambda n: f"d{n % 20}"), side(FLAT - 20 * (np.arange(200) % 20 < 4))

    assert gate(side(), new, test_set=test_set).regressed
    assert gate(side(), new, test_set=test_set, by_document=True).metrics["a"].p_value == pytest.approx(
        1 / 16, abs=0.02
    )
    assert "names no documents" in gate(side(), new, by_document=True).notes[0]


def test_slices_and_worst_segments_locate_a_planted_drop():
    new = FLAT - 6 * (np.arange(200) % 3 == 2)
    new[[8, 5]] -= (20, 10)

    found = gate(side(), side(new), test_set=segments(tag=lambda n: "rare" if n < 2 else "common"))

    assert found.worst[:2] == ["9", "6"]
    assert [(part.name, part.segments) for part in found.by_length][-1] == ("6-6 characters", 66)
    assert [part.metrics["a"].delta for part in found.by_length] == pytest.approx([0, 0, -6 - 30 / 66])
    assert [(part.name, part.metrics["a"].low is None) for part in found.by_tag] == [
        ("common", False),
        ("rare", True),
    ]


@pytest.mark.parametrize(("count", "regressed"), [(5, False), (6, True)])
@pytest.mark.parametrize("alpha", [0.05, 0.5])
def test_six_broken_lines_are_the_fewest_that_fail(count, regressed, alpha):
    found = gate(side(), side(lines=[""] * count), alpha=alpha)

    assert found.regressed == regressed
    assert [broken.segment for broken in found.broken] == [str(n + 1) for n in range(count)]


def test_mending_one_kind_never_offsets_another():
    found = gate(side(lines=[LINE] * 10 + [f"&quot;{LINE}"] * 150), side(lines=[""] * 10))

    assert found.reasons[0].startswith("10 segments are newly empty")
    assert found.breakage["escaped"].mended == 150


def test_breakage_that_only_moves_passes_unless_a_hard_limit_forbids_it():
    old, new = side(lines=[""] * 10), side(lines=[LINE] * 10 + [""] * 10)

    assert not gate(old, new).regressed
    assert not gate(old, new, max_new={"empty": 10}).regressed
    assert gate(old, new, max_new={"empty": 9}).regressed


def test_kinds_that_come_and_go_divide_their_share_but_one_that_only_breaks_keeps_it():
    faults = [f"&amp;{LINE}", f"<think>{LINE}"] * 4

    found = gate(side(lines=faults), side(lines=[LINE] * 8 + faults + [""] * 6))

    levels = {kind: result.level for kind, result in found.breakage.items()}
    assert levels == pytest.approx({"empty": 0.05 / 3, "escaped": 0.05 / 6, "leaked": 0.05 / 6})
    assert found.regressed


def test_truncation_alone_does_not_fail_a_candidate_that_is_better_on_every_metric():
    cut = [LINE[:18]] * 10

    assert gate(side(), side(lines=cut)).regressed
    assert not gate(side(), side(FLAT + 2, cut)).regressed
    assert gate(side(), side(FLAT + 2, cut), max_new={"truncated": 0}).regressed
    assert gate(side(), side(FLAT + 2, [""] * 10)).regressed


def test_failed_segments_count_as_broken_unless_the_baseline_failed_on_them_too():
    ids = [f"x{n}" for n in range(8)]

    found = gate(side(), side(), options={"failed": ids})

    assert explain(found, segments(), [LINE] * 200, [LINE] * 200).reasons[0].startswith("8 segments failed")
    assert not gate(side(), side(), options={"failed": ids, "failed_before": ids}).broken


def test_a_comparison_survives_json_and_holds_no_text():
    found = gate(side(), side(noisy(-3), ["<think>secret</think>"]))

    stored = msgspec.json.encode(found)

    assert msgspec.json.decode(stored, type=type(found)) == found
    assert not any(text.encode() in stored for text in ("secret", "Kyoto", "京都"))


def test_every_cause_of_a_failure_gets_an_example():
    new = side(FLAT - np.arange(200) / 10, [""] * 20 + [f"&amp;{LINE}"] * 20)

    examples = explain(gate(side(), new), segments(), [LINE] * 200, new.hypotheses).examples

    assert [(e.segment, e.kinds) for e in examples[:3]] == [
        ("200", ()),
        ("1", ("empty",)),
        ("21", ("escaped",)),
    ]
    assert (examples[1].source, examples[1].old, examples[1].new) == ("京都", LINE, "")


def test_a_long_example_shows_the_place_that_changed():
    start = " ".join(map(str, range(900)))
    old, new = side(lines=[f"{start} it's"]), side(lines=[f"{start} it&#39;s"])

    found = gate(old, new, max_new={"escaped": 0})

    [example] = explain(found, segments(), old.hypotheses, new.hypotheses).examples
    assert example.new.endswith("it&#39;s")
    assert len(example.new) < 200
