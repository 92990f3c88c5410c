"""The verdict, on planted scores from 0 to 100."""

from datetime import UTC, datetime

import msgspec
import numpy as np
import pytest
from scipy import stats

from mteval.corpus.corpus import Segment
from mteval.errors import InputError, RunError
from mteval.gate.gating import gate_each
from mteval.gate.policy import Policy
from mteval.gate.recording import judged, scored_lines
from mteval.gate.run import Run, RunHeader
from mteval.gate.settings import GateSettings
from mteval.gate.verdict import decide, exit_code
from mteval.reasons import Reason
from mteval.report.explanation import explain
from mteval.report.wording import sentence
from tests.gate.planted import FLAT, LINE, Planted, evaluations, gate, noisy, segments, side

ESCAPED, LEAKED, CUT = f"&amp;{LINE}", f"<think>{LINE}", LINE[:18]


def regressed(verdict):
    assert verdict.status in ("pass", "regressed")
    return verdict.status == "regressed"


def kinds(reasons):
    assert all(map(sentence, reasons))
    return [(reason.kind.removeprefix("gate."), reason.subject) for reason in reasons]


def examples(old, new, **settings):
    baseline, candidate = evaluations(old, new)
    [verdict] = gate_each(baseline, [candidate], Policy(GateSettings(**settings)))
    header = RunHeader(id="", system="s", corpus="c", pair="ja-en", time=datetime.now(UTC), mteval="")
    lines = scored_lines(candidate, baseline, verdict, range(200))
    return explain(Run(judged(header, candidate, verdict), lines)).examples


def test_an_identical_candidate_passes_with_p_one():
    found = gate(side(noisy(0)), side(noisy(0)))

    result = found.comparison.metrics["a"]
    assert (found.status, found.reasons, found.notes, found.comparison.worst) == ("pass", (), (), [])
    assert (result.delta, result.low, result.high, result.p_value, result.detectable) == (0, 0, 0, 1, None)


def test_one_worse_segment_is_a_coin_flip():
    found = gate(side(), side(np.r_[0, FLAT[1:]]))

    assert not regressed(found)
    assert found.comparison.metrics["a"].p_value == pytest.approx(0.5, abs=0.04)


def test_p_value_is_that_of_the_exact_permutation_test():
    new = noisy(-2, 12)
    exact = stats.permutation_test((new - 50,), np.mean, permutation_type="samples", alternative="less")

    found = gate(side(FLAT[:12]), side(new), alpha=0.001)

    assert found.comparison.metrics["a"].p_value == pytest.approx(exact.pvalue, abs=0.005)


def test_interval_and_detectable_drop_agree_with_normal_theory():
    new = noisy(-1, 1000)
    error = stats.sem(new)

    result = gate(side(np.full(1000, 50.0)), side(new)).comparison.metrics["a"]

    assert (result.low, result.high) == pytest.approx(
        stats.norm.interval(0.95, new.mean() - 50, error), abs=0.04
    )
    assert result.detectable == pytest.approx((stats.norm.isf(0.05 / 3) + 0.8416) * error, rel=0.07)


def test_a_drop_must_be_both_significant_and_at_least_the_margin():
    slight = gate(side(), side(FLAT - 0.1))

    assert not regressed(slight)
    assert kinds(slight.notes) == [("within-margin", "a"), ("within-margin", "b")]
    assert regressed(gate(side(), side(FLAT - 0.2)))
    assert regressed(gate(side(), side(FLAT - 0.1), margin={"a": 0.05}))
    assert not regressed(gate(side(), side(), margin={"a": 0}))


def test_default_margin_follows_the_metrics_range():
    found = gate(side(FLAT / 100), side(FLAT / 100 - 0.003), [Planted(span=1)])

    assert kinds(found.reasons) == [("metric-fell", "a")]
    assert found.reasons[0].figures["margin"] == 0.002


def test_a_metric_where_lower_is_better_regresses_by_rising():
    errors = [Planted(higher_is_better=False)]

    assert gate(side(), side(FLAT + 60), errors).reasons[0].figures["delta"] == 60
    assert not regressed(gate(side(), side(FLAT - 5), errors))


def test_alpha_is_split_among_metrics_and_breakage_and_then_among_the_projects_pairs():
    found = gate(side(), side(lines=[""]), family=10)

    assert found.comparison.metrics["a"].level == pytest.approx(0.05 / 3 / 10)
    assert found.comparison.breakage["empty"].level == pytest.approx(0.05 / 3)


def test_a_big_project_can_still_fail():
    assert regressed(gate(side(), side(noisy(-3)), family=200))


def test_an_unreachable_level_is_refused():
    with pytest.raises(InputError, match="Raise `alpha`"):
        gate(side(), side(), family=10**6)


def test_a_measure_that_the_settings_leave_out_is_reported_and_does_not_fail():
    found = gate(side(), side(b=FLAT - 9), metrics=("a",))

    assert not regressed(found)
    assert kinds(found.notes) == [("not-gated", "b")]
    assert regressed(gate(side(), side(b=FLAT - 9), metrics=("a", "b")))


def test_a_measure_that_weighs_few_segments_is_gated_on_those():
    weights = np.arange(200) < 25

    result = gate(side(weights=weights), side(FLAT - 10, weights=weights)).comparison.metrics["a"]

    assert result.regressed
    assert (result.delta, result.low, result.high) == pytest.approx((-10, -10, -10))


@pytest.mark.parametrize(("count", "weighed"), [(4, 4), (200, 4)])
def test_a_gate_that_cannot_fail_says_so(count, weighed):
    weights = np.arange(count) < weighed

    found = gate(side(FLAT[:count], weights=weights), side(FLAT[:count] - 40, weights=weights))

    assert kinds(found.notes) == [("too-few-differ", "a"), ("too-few-differ", "b"), ("too-small", "")]
    assert found.notes[-1].figures["units"] == 4


@pytest.mark.parametrize(("new", "fails"), [(1, True), (24, True), (40, False)])
def test_a_collapse_needs_only_its_own_comparisons_level(new, fails):
    # Eleven segments reach p = 1/2048 at best, and sixty pairs ask for 1/3600.
    found = gate(side(FLAT[:11]), side(np.full(11, new)), family=60)

    assert regressed(found) == fails
    assert found.comparison.metrics["a"].level == pytest.approx(0.05 / 3 / (1 if fails else 60))


def test_a_score_that_is_not_a_number_never_passes():
    with pytest.raises(RunError, match="finite"):
        gate(side(), side(np.r_[np.nan, FLAT[1:]]))


def test_a_candidates_result_does_not_depend_on_the_others():
    outputs = [side(noisy(0, seed=seed).round(), lines) for seed, lines in enumerate([(), (), [None], ()])]
    old, *candidates = evaluations(*outputs)

    assert gate_each(old, candidates, Policy()) == [gate_each(old, [new], Policy())[0] for new in candidates]


def test_resampling_by_document_counts_each_document_once():
    test_set, new = segments(document=lambda n: f"d{n % 20}"), side(FLAT - 20 * (np.arange(200) % 20 < 4))

    assert regressed(gate(side(), new, test_set=test_set))
    assert gate(side(), new, test_set=test_set, by_document=True).comparison.metrics[
        "a"
    ].p_value == pytest.approx(1 / 16, abs=0.02)
    assert kinds(gate(side(), new, by_document=True).notes) == [("no-documents", "")]


def test_slices_and_worst_segments_locate_a_planted_drop():
    new = FLAT - 6 * (np.arange(200) % 3 == 2)
    new[[8, 5]] -= (20, 10)

    found = gate(side(), side(new), test_set=segments(tag=lambda n: "rare" if n < 2 else "common"))

    assert found.comparison.worst[:2] == ["9", "6"]
    assert [(part.name, part.segments) for part in found.comparison.by_length][-1] == ("6-6 characters", 66)
    assert [part.metrics["a"].delta for part in found.comparison.by_length] == pytest.approx(
        [0, 0, -6 - 30 / 66]
    )
    assert [(part.name, part.metrics["a"].low is None) for part in found.comparison.by_tag] == [
        ("common", False),
        ("rare", True),
    ]


@pytest.mark.parametrize(("count", "fails"), [(5, False), (6, True)])
@pytest.mark.parametrize("alpha", [0.05, 0.5])
def test_six_broken_lines_are_the_fewest_that_fail(count, fails, alpha):
    found = gate(side(), side(lines=[ESCAPED] * count), alpha=alpha)

    assert regressed(found) == fails
    assert [broken.segment for broken in found.comparison.broken] == [str(n + 1) for n in range(count)]


def test_mending_one_kind_never_offsets_another():
    found = gate(side(lines=[LINE] * 10 + [f"&quot;{LINE}"] * 150), side(lines=[""] * 10))

    assert kinds(found.reasons) == [("broken", "empty")]
    assert found.comparison.breakage["escaped"].mended == 150


def test_one_strict_finding_fails_whatever_was_mended_unless_a_budget_allows_it():
    old, new = side(lines=[""] * 10), side(lines=[LINE] * 10 + [""])

    assert gate(old, new).reasons[0].segments == ("11",)
    assert not regressed(gate(old, new, max_new={"empty": 1}))
    assert not regressed(gate(new, new))


def test_a_statistical_kind_that_only_moves_passes_and_a_budget_takes_the_tests_place():
    old, new = side(lines=[ESCAPED] * 10), side(lines=[LINE] * 10 + [ESCAPED] * 10)

    assert not regressed(gate(old, new))
    assert regressed(gate(old, new, max_new={"escaped": 9}))
    assert not regressed(gate(side(), new, max_new={"escaped": 10}))


def test_a_second_strict_fault_in_a_line_that_had_one_is_new():
    test_set = [Segment("1", "<b>京都</b>と<b>奈良</b>", ("<b>Kyoto</b> and <b>Nara</b>",))]
    old, new = (side(FLAT[:1], [line]) for line in ("<b>Kyoto</b> and Nara", "Kyoto and Nara"))

    assert kinds(gate(old, new, test_set=test_set).reasons) == [("broken", "markup")]
    assert not regressed(gate(new, old, test_set=test_set))


def test_kinds_that_pass_alone_fail_together():
    found = gate(side(), side(lines=[LEAKED] * 3 + [CUT] * 4 + [ESCAPED] * 5))

    assert kinds(found.reasons) == [("pooled", "")]
    assert (found.comparison.pooled.broken, found.comparison.pooled.p_value) == (12, pytest.approx(0.5**12))


def test_a_kind_that_comes_and_goes_on_many_lines_does_not_drown_the_pool():
    old, new = [ESCAPED] * 40, [LINE] * 40 + [ESCAPED] * 40 + [LEAKED] * 4 + [CUT] * 5

    found = gate(side(lines=old), side(lines=new))

    assert kinds(found.reasons) == [("pooled", "")]
    assert (found.comparison.pooled.broken, found.comparison.pooled.mended) == (9, 0)


def test_tests_that_come_and_go_divide_their_share_but_one_that_only_breaks_keeps_it():
    faults = [ESCAPED, LEAKED] * 4

    found = gate(side(lines=faults), side(lines=[LINE] * 8 + faults + [CUT] * 6))

    levels = {kind: found.comparison.breakage[kind].level for kind in ("truncated", "escaped", "leaked")}
    assert levels == pytest.approx({"truncated": 0.05 / 3, "escaped": 0.05 / 9, "leaked": 0.05 / 9})
    assert found.comparison.pooled.level == pytest.approx(0.05 / 9)
    assert regressed(found)


def test_no_gain_in_the_metrics_excuses_a_kind():
    found = gate(side(), side(FLAT + 2, [CUT] * 8))

    assert kinds(found.reasons) == [("broken", "truncated")]
    assert sentence(found.notes[0]) == "Better on every metric, with 8 lines to fix or accept."


def test_failed_segments_count_as_broken_unless_the_baseline_failed_on_them_too():
    failing = side(lines=[None] * 8)

    assert kinds(gate(side(), failing).reasons) == [("broken", "failed")]
    assert not gate(failing, failing).comparison.broken


@pytest.mark.parametrize("before", [LINE, None])
def test_a_tolerated_failure_gets_one_note(before):
    verdict = gate(side(lines=[before]), side(lines=[None]))

    assert [(note.kind, note.segments) for note in verdict.notes] == [("gate.unscored", ("1",))]


@pytest.mark.parametrize("absent", [range(10), ()], ids=["added", "failed before"])
def test_a_segment_that_the_baseline_lacks_is_held_only_to_hard_limits(absent):
    old, new = side(lines=[None] * 10, absent=absent), side(lines=[f"&amp;{LINE}"] * 10)

    assert not regressed(gate(old, new))
    assert gate(old, new, max_new={"escaped": 9}).reasons[0].segments == tuple(map(str, range(1, 11)))


def test_a_baseline_of_under_nine_tenths_of_the_segments_is_an_error():
    found = gate(side(lines=[None] * 21, absent=range(21)), side())

    assert (found.status, exit_code([found]), found.comparison) == ("error", 2, None)
    assert (found.reasons[0].figures["shared"], found.reasons[0].figures["tried"]) == (179, 200)


def test_a_fall_of_a_system_that_is_not_gated_is_only_a_note():
    found = gate(side(), side(FLAT - 9), enforced=False)

    assert (found.status, found.reasons, exit_code([found])) == ("ungated", (), 0)
    assert kinds(found.notes) == [("metric-fell", "a"), ("metric-fell", "b")]


@pytest.mark.parametrize(
    ("effects", "status", "code"),
    [
        ([None], "ungated", 0),
        (["invalid"], "error", 2),
        (["invalid", "regressed"], "regressed", 1),
        (["regressed", "failed", "invalid"], "error", 3),
    ],
)
def test_the_gravest_reason_gives_the_status_and_the_exit_code(effects, status, code):
    verdict = decide(Reason("any", effect=effect) for effect in effects)

    assert (verdict.status, exit_code([verdict])) == (status, code)


def test_a_verdict_survives_json():
    found = gate(side(), side(noisy(-3), ["<think>secret</think>"]))

    stored = msgspec.json.encode(found)

    assert msgspec.json.decode(stored, type=type(found)) == found


def test_every_cause_of_a_failure_gets_an_example():
    new = side(FLAT - np.arange(200) / 10, [""] * 20 + [f"&amp;{LINE}"] * 20)

    shown = examples(side(), new)

    assert [(e.segment, e.kinds) for e in shown[:3]] == [
        ("200", ()),
        ("1", ("empty",)),
        ("21", ("escaped",)),
    ]
    assert (shown[1].source, shown[1].old, shown[1].new) == ("京都", LINE, "")


def test_a_long_example_shows_the_place_that_changed():
    start = " ".join(map(str, range(900)))
    old, new = side(lines=[f"{start} it's"]), side(lines=[f"{start} it&#39;s"])

    [example] = examples(old, new, max_new={"escaped": 0})

    assert example.new.endswith("it&#39;s")
    assert len(example.new) < 200
