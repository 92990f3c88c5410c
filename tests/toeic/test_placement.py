from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mteval.corpus.panel import TOEIC, SelectionSettings
from mteval.errors import InputError
from mteval.report.toeic import describe
from mteval.toeic.calibration import calibrate_panel
from mteval.toeic.placement import band, difference, place_person
from mteval.toeic.planning import learners_needed, precision_with
from mteval.toeic.selection import SELECTORS
from mteval.toeic.validation import held_out
from scripts.benchmarks.toeic_simulation import as_panel, by_segment, world

ORDER = ["below", "inside", "above"]


@cache
def scale_of(method="auto", asked=1.0, segments=40):
    return calibrate_panel(
        world(0, segments, difficulty=0).panel(25, asked), SelectionSettings(method=method)
    ).scale


def test_system_marked_like_a_learner_on_a_planted_line_gets_that_learners_score():
    levels = np.linspace(0.2, 0.8, 7)
    scale = calibrate_panel(
        as_panel(np.tile(levels[:, None], 4), 100 + 1000 * levels), SelectionSettings()
    ).scale

    middle, top, above, below = (
        place_person(scale, "", by_segment(np.full(4, mark))) for mark in (0.5, 0.8, 0.85, 0.1)
    )

    assert (middle.score, middle.low, middle.high, middle.band) == (600, 600, 600, "B1")
    assert (top.range, top.score) == ("inside", 900)
    assert (above.range, above.score, above.low, above.high, above.band) == ("above", None, None, None, None)
    assert (below.range, below.line_score) == ("below", pytest.approx(200))
    assert (above.line_score, above.learners, above.simulated) == (pytest.approx(950), 7, True)
    assert (above.panel_low, above.panel_high) == (300, 900)
    assert all(part in describe(above) for part in ("above", "at least 900", "simulated"))
    assert "950" not in describe(above)


def test_a_test_too_easy_for_the_best_learner_does_not_pass_for_a_measurement():
    levels = np.linspace(0, 1, 6)
    scale = calibrate_panel(as_panel(levels[:, None], 300 + 500 * levels), SelectionSettings()).scale

    assert "may be higher" in describe(place_person(scale, "", {"1": 1}))
    assert "may be lower" in describe(place_person(scale, "", {"1": 0}))


def test_the_interval_is_t_times_the_root_mean_square_of_nested_residuals():
    panel, settings = world(0).panel(22), SelectionSettings(method="min-error")
    margin = stats.t.ppf(0.975, 20) * np.sqrt(
        np.mean(held_out(panel.marks, panel.scores, settings).residuals ** 2)
    )

    placed = place_person(calibrate_panel(panel, settings).scale, "", by_segment(panel.marks.mean(axis=0)))

    assert 0 <= placed.line_score - margin - placed.low < 5
    assert 0 <= placed.high - placed.line_score - margin < 5


@pytest.mark.parametrize(("method", "asked"), [("auto", 1), ("sugaya", 1), ("auto", 0.05)])
def test_intervals_hold_for_newcomers_even_those_who_answer_few_segments(method, asked):
    hits = []
    for seed in range(25):
        made = world(seed, segments=200)
        scale = calibrate_panel(made.panel(22), SelectionSettings(method=method)).scale
        new = made.panel(30, asked)
        placed = [place_person(scale, "", by_segment(row)) for row in new.marks]
        hits += [p.low <= s <= p.high for p, s in zip(placed, new.scores, strict=True) if p.range == "inside"]

    assert 0.92 <= np.mean(hits) <= 0.985


def test_few_segments_give_a_wider_interval_and_none_give_no_placement():
    scale = scale_of(segments=330)
    marks = {segment.id: segment.mean for segment in scale.segments}

    whole, part = (
        place_person(scale, "", marks),
        place_person(scale, "", {s: marks[s] for s in scale.selected[:5]}),
    )

    assert part.high - part.low > 1.5 * (whole.high - whole.low)
    assert (part.answered, part.segments) == (5, whole.answered)
    assert f"5 of {whole.segments}" in describe(part)
    with pytest.raises(InputError, match="`x` has no mark"):
        place_person(scale, "x", {"other": 1})


@given(
    st.sampled_from(list(SELECTORS)),
    st.sampled_from([1.0, 0.5]),
    st.lists(st.floats(0, 1) | st.just(np.nan), min_size=40, max_size=40),
    st.integers(0, 39),
    st.tuples(st.floats(0, 1), st.floats(0, 1)).map(sorted),
)
def test_a_better_translation_of_one_segment_never_lowers_a_placement(method, asked, others, index, pair):
    scale = scale_of(method, asked)
    marks = {scale.selected[0]: 0.5} | by_segment(np.array(others))

    worse, better = (place_person(scale, "", marks | {str(index + 1): mark}) for mark in pair)

    assert better.line_score >= worse.line_score - 1e-9
    assert ORDER.index(better.range) >= ORDER.index(worse.range)
    if better.range == worse.range == "inside":
        assert better.score >= worse.score
        assert better.low >= worse.low
        assert better.high >= worse.high


@pytest.mark.parametrize("settings", [SelectionSettings(), SelectionSettings(length=40)])
def test_failing_what_every_learner_gets_right_is_flagged_and_stretches_the_interval(settings):
    panel = world(0, 160, difficulty=-3).panel(22)
    scale, plain = (
        calibrate_panel(panel, each).scale for each in (settings, SelectionSettings(method="all"))
    )
    learner = panel.marks[np.argsort(panel.marks.sum(axis=1))[11]]
    system = by_segment(np.where(panel.marks.all(axis=0), 0, learner))

    sound, failing = place_person(scale, "", by_segment(learner)), place_person(scale, "", system)

    assert (sound.unusual, failing.unusual) == (False, True)
    assert (failing.score, failing.high) == (sound.score, sound.high)
    assert failing.low <= max(place_person(plain, "", system).line_score, 10) < sound.low


def test_full_marks_on_a_short_test_are_above_the_panel_if_the_other_segments_say_so():
    panel = world(0, 160, difficulty=0).panel(22)
    scale = calibrate_panel(panel, SelectionSettings(length=3)).scale
    assert (scale.scoring.panel.lowest_mark, scale.scoring.panel.highest_mark) == (0, pytest.approx(1))

    perfect, empty = (place_person(scale, "", by_segment(np.full(160, mark))) for mark in (1.0, 0.0))

    assert (perfect.range, empty.range, perfect.unusual, empty.unusual) == ("above", "below", False, False)
    assert {place_person(scale, "", by_segment(row)).range for row in panel.marks} == {"inside"}
    assert place_person(scale, "", dict.fromkeys(scale.selected, 1.0)).range == "inside"


@pytest.mark.parametrize(
    ("score", "name"), [(115, "below A1"), (120, "A1"), (545, "A2"), (550, "B1"), (785, "B2"), (945, "C1")]
)
def test_cefr_bands_start_at_their_minima(score, name):
    assert band(TOEIC, score) == name


def test_failing_the_easy_segments_is_flagged_and_being_very_good_is_not():
    scale = scale_of(segments=330)
    easiness = np.array([segment.mean for segment in scale.segments])
    nearly_perfect = np.ones(330)
    nearly_perfect[[5, 100, 200]] = 0

    assert place_person(scale, "", by_segment((easiness < 0.5) * 1.0)).unusual
    assert not place_person(scale, "", by_segment((easiness > 0.5) * 1.0)).unusual
    assert not place_person(scale, "", by_segment(nearly_perfect)).unusual
    assert not place_person(scale, "", by_segment(np.ones(330))).unusual


def test_a_careless_learner_and_a_wrong_certificate_are_flagged():
    made = world(0, difficulty=0, second_skill=0)
    panel = made.panel(30)
    made.rng.shuffle(panel.marks[3])
    panel.scores[7] += 400

    points = calibrate_panel(panel, SelectionSettings()).points

    assert [n for n, point in enumerate(points) if point.unusual] == [3]
    assert [n for n, point in enumerate(points) if point.outlier] == [7]


def test_the_difference_between_versions_is_paired_and_much_narrower():
    scale = scale_of("all", segments=330)
    old = np.random.default_rng(0).integers(2, size=330) * 1.0
    new = np.where(np.arange(330) < 30, 1.0, old)
    paired = stats.ttest_rel(new, old).confidence_interval()

    gap = difference(scale, by_segment(new), by_segment(old))
    same = difference(scale, by_segment(old), by_segment(old))

    assert gap.delta == pytest.approx(scale.scoring.line.slope * (new - old).mean())
    assert 1 < (gap.high - gap.low) / (scale.scoring.line.slope * (paired.high - paired.low)) < 1.2
    assert gap.high - gap.delta < scale.scoring.half_width() / 4
    assert (same.delta, same.low, same.high) == (0, 0, 0)


def test_more_learners_sharpen_the_line_but_a_placement_has_a_floor():
    scale = scale_of(segments=330)
    needed = learners_needed(scale, 15)

    assert precision_with(scale, 25).placement == pytest.approx(scale.scoring.half_width())
    assert precision_with(scale, needed.line).line <= 15 < precision_with(scale, needed.line - 1).line
    assert needed.placement is None
