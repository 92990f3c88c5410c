"""A system's score, bound and standing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mteval import toeic
from mteval.corpus.panel import SelectionSettings
from mteval.errors import InputError
from mteval.report.toeic import bands, describe
from mteval.toeic.calibration import calibrate_panel
from mteval.toeic.mark_line import fit_mark_line
from mteval.toeic.placement import difference, place_person, place_system, system_half_width
from mteval.toeic.selection import select
from mteval.toeic.standing import Group
from scripts.benchmarks.toeic_simulation import World, as_panel, by_segment, world

ALL = SelectionSettings(method="all")


def kinds(calibration):
    return [note.kind.removeprefix("toeic.") for note in calibration.notes]


def test_the_interval_ends_where_the_regressions_confidence_band_meets_the_mark():
    panel = world(0, difficulty=0).panel(30)
    marks = panel.marks.mean(axis=1)
    fit = stats.linregress(panel.scores, marks)

    line = fit_mark_line(panel.scores, marks, np.zeros(30))

    assert line.score(0.55) == pytest.approx((0.55 - fit.intercept) / fit.slope)
    for end in line.interval(0.55, 0.0):
        error = fit.stderr * np.sqrt(panel.scores.var() + (end - panel.scores.mean()) ** 2)
        assert abs(fit.intercept + fit.slope * end - 0.55) == pytest.approx(stats.t.ppf(0.975, 28) * error)


@pytest.mark.parametrize(
    ("method", "recruited", "asked"),
    [("auto", (255, 550), 1), ("sugaya", (255, 745), 1), ("all", (450, 745), 0.2)],
)
def test_a_systems_interval_and_bound_hold_its_planted_score(method, recruited, asked):
    hits, bounds = [], []
    for seed in range(15):
        made = world(seed, 150, difficulty=0)
        scale = calibrate_panel(made.panel(30, asked, recruited), SelectionSettings(method=method)).scale
        truths = np.concatenate([made.rng.uniform(*recruited, 12), [850, 950]])
        for truth, row in zip(truths, made.systems(truths), strict=True):
            p = place_system(scale, "", by_segment(row))
            hits += [p.low <= truth <= p.high] if p.score and truth <= recruited[1] else []
            bounds += [p.at_least <= min(truth, p.panel_high)] if p.at_least else []

    assert (len(hits) > 120, len(bounds) > 10) == (True, True)
    assert min(np.mean(hits), np.mean(bounds)) >= 0.9


def test_a_systems_interval_is_far_narrower_than_a_persons_and_is_what_calibrating_promised():
    made = world(1, 300, difficulty=0)
    scale = calibrate_panel(made.panel(30), SelectionSettings()).scale
    marks = by_segment(made.systems([500])[0])

    system, person = place_system(scale, "", marks), place_person(scale, "", marks)

    assert system.high - system.low < 0.7 * (person.high - person.low)
    assert (system.high - system.low) / 2 == pytest.approx(system_half_width(scale), rel=0.2)
    assert (system.line_score, system.beats) == (person.line_score, person.beats)
    assert (person.low < 550 < person.high, person.band, bands(person)) == (True, "A2", "A2-B1")


def test_who_was_recruited_moves_the_papers_line_and_not_a_system():
    """At every score, one learner is 0.1 above the planted line and one is 0.1 below it."""
    placed = []
    for lowest in (300, 500):
        scores = np.repeat(np.arange(lowest, lowest + 301, 25), 2)
        marks = scores / 1000 + np.tile([-0.1, 0.1], 13)
        scale = calibrate_panel(as_panel(np.tile(marks[:, None], 4), scores), ALL).scale
        placed.append(place_system(scale, "", by_segment(np.full(4, 0.55))))

    assert [p.score for p in placed] == [550, 550]
    assert placed[1].line_score - placed[0].line_score > 100


def test_what_a_floor_is_compared_with_never_falls_as_a_system_passes_the_top_of_the_panel():
    made = world(3, 200, difficulty=0)
    scale = calibrate_panel(made.panel(30), SelectionSettings()).scale
    typical = made.chances(np.array([600]), [0])[0]

    placed = [
        place_system(scale, "", by_segment(typical + gain * (1 - typical))) for gain in np.arange(0, 1, 0.02)
    ]

    assert (placed[0].range, placed[0].at_least, placed[-1].beats) == ("inside", None, 30)
    assert [p.assured for p in placed] == sorted(p.assured for p in placed)
    assert placed[-1].at_least <= placed[-1].panel_high < placed[-1].at_least + 5


@pytest.mark.parametrize("seed", range(4))
def test_mending_one_sentence_after_another_never_lowers_what_a_floor_is_compared_with(seed):
    made = world(seed, 80, difficulty=0)
    scores = np.linspace(255, 745, 15).round(-1)
    chances = made.chances(scores, np.zeros(15))
    scale = calibrate_panel(as_panel(made.rng.beta(6 * chances, 6 * (1 - chances)), scores), ALL).scale
    row, placed = chances[10].copy(), []

    for segment in made.rng.permutation(80):
        row[segment] = 1
        placed.append(place_system(scale, "", by_segment(row)))

    assert (placed[0].range, placed[0].assured, placed[-1].range) == ("inside", placed[0].score, "above")
    assert [p.assured for p in placed] == sorted(p.assured for p in placed)


def test_no_difference_is_wider_than_the_exam():
    levels = np.linspace(0.4, 0.6, 6)
    scale = calibrate_panel(as_panel(np.tile(levels[:, None], 5), np.arange(300, 900, 100)), ALL).scale

    gap = difference(scale, by_segment(np.zeros(5)), by_segment(np.ones(5)), of_systems=True)

    assert (gap.delta, gap.low, gap.extrapolated) == (-980, -980, True)


def test_a_panel_that_is_little_better_than_guessing_supports_no_short_test():
    scores, noise = np.arange(300, 900, 30), np.tile([1, -1, -1, 1], 5)
    levels = 0.5 + 0.06 * (scores - scores.mean()) / scores.std() + 0.1 * noise  # r² = 0.26
    marks = levels[:, None] + 0.05 * np.outer(np.tile([1, -1], 10), np.tile([1, -1], 20))

    assert calibrate_panel(as_panel(marks, scores), ALL).supported_length == 40


def test_a_panel_whose_slope_could_be_chance_gives_a_system_a_message_and_a_standing():
    levels = np.array([0.3, 0.6, 0.2, 0.7, 0.4, 0.5])
    made = calibrate_panel(as_panel(np.tile(levels[:, None], 5), np.arange(300, 900, 100)), ALL)
    marks = by_segment(np.full(5, 0.45))

    placed = place_system(made.scale, "", marks)

    assert (placed.score, placed.low, placed.no_score, placed.beats) == (None, None, "weak-panel", 3)
    assert ("weak-panel" in kinds(made), "no score" in describe(placed)) == (True, True)
    assert difference(made.scale, marks, marks, of_systems=True) is None


def test_no_marks_earn_a_system_no_score_even_if_a_learner_got_none():
    levels = np.linspace(0, 0.5, 6)
    scale = calibrate_panel(as_panel(np.tile(levels[:, None], 5), 520 + 500 * levels), ALL).scale
    nothing = by_segment(np.zeros(5))

    assert (place_system(scale, "", nothing).score, place_person(scale, "", nothing).score) == (None, 520)


def test_a_standing_counts_lower_marks_and_widens_with_either_sides_error():
    marks = np.linspace(0.1, 0.9, 9).tolist()
    exact, rough = (Group(tuple((mark, error) for mark in marks)) for error in (0, 0.2))

    assert [exact.standing(mark, 0).beats for mark in (0.5, 0.51, 0.05, 1)] == [4, 5, 0, 9]
    assert (exact.standing(0.55, 0).low, exact.standing(0.55, 0).high) == (5, 5)
    assert (exact.standing(0.55, 0.12).low, exact.standing(0.55, 0.12).high) == (3, 7)  # 0.55 ± 0.17
    assert rough.standing(0.95, 0).low < rough.standing(0.95, 0).beats == 9


def test_a_standing_among_people_who_answered_few_segments_holds_on_other_segments():
    hits = []
    for seed in range(10):
        made = world(seed, 200, difficulty=0)
        unscored = as_panel(made.panel(60, asked=0.15).marks, np.full(60, np.nan))
        scale = calibrate_panel(unscored, SelectionSettings()).scale
        for row in made.systems(made.rng.uniform(255, 745, 15)):
            halves = (np.where(np.arange(200) % 2 == half, row, np.nan) for half in (0, 1))
            first, second = (place_system(scale, "", by_segment(half)).standing for half in halves)
            hits.append((first.low <= second.beats <= first.high, first.high - first.low))

    assert np.mean([held for held, _ in hits]) >= 0.9
    assert np.median([width for _, width in hits]) < 35


def test_people_without_scores_and_professionals_leave_the_line_alone():
    panel = world(4, 100, difficulty=0).panel(40)
    rows = np.arange(40)
    mixed = replace(panel, scores=np.where(rows // 5 == 6, np.nan, panel.scores), professional=rows >= 35)
    marks = by_segment(panel.marks[0])

    made = calibrate_panel(mixed, ALL)
    placed = place_system(made.scale, "", marks)

    lower = panel.marks.sum(axis=1) < panel.marks[0].sum()
    assert made.scale.scoring.line == calibrate_panel(panel.only(rows < 30), ALL).scale.scoring.line
    assert (placed.learners, placed.standing.of, placed.professionals.of) == (30, 35, 5)
    assert (placed.beats, placed.professionals.beats) == (lower[:35].sum(), lower[35:].sum())
    assert "some-scores" in kinds(made)


def test_too_few_scores_give_a_standing_and_cannot_select():
    panel = world(4, 100, difficulty=0).panel(20)
    few = replace(panel, scores=np.where(np.arange(20) < 3, panel.scores, np.nan))

    made = calibrate_panel(few, SelectionSettings())
    placed = place_system(made.scale, "", by_segment(np.ones(100)))

    assert (kinds(made), placed.no_score, placed.at_least, placed.beats) == (
        ["too-few-scores"],
        "no-scores",
        None,
        20,
    )
    with pytest.raises(InputError, match="needs learners with scores"):
        calibrate_panel(few, SelectionSettings(length=10))


def test_professionals_are_a_yardstick_even_beside_too_few_learners():
    panel = replace(world(4, 100, difficulty=0).panel(8), professional=np.arange(8) >= 3)

    placed = place_system(calibrate_panel(panel, ALL).scale, "", by_segment(np.ones(100)))

    assert (placed.no_score, placed.beats, placed.professionals.beats) == ("no-scores", 3, 5)


def test_a_test_for_the_strongest_takes_harder_segments():
    made = world(5, 300, difficulty=0)
    panel = made.panel(30)

    usual, hard = (
        select(panel.marks, panel.scores, SelectionSettings(length=40, strongest=strongest)).weights
        for strongest in (False, True)
    )

    assert np.count_nonzero(hard) == 40
    assert made.b @ hard > made.b @ usual + 0.5


def test_a_test_shorter_than_the_panel_supports_is_noted():
    panel = world(6, 120, second_skill=0).panel(22)
    supported = calibrate_panel(panel, ALL).supported_length

    short, enough = (calibrate_panel(panel, SelectionSettings(length=n)) for n in (supported // 2, supported))

    assert 30 < supported < 120
    assert ("too-short" in kinds(short), "too-short" in kinds(enough)) == (True, False)


def two_waves(common=30, lead=0.0, leaked=0):
    """The second wave answers `common` of the first's 60 segments, and 40 new ones."""
    made = world(7, 100, second_skill=0, difficulty=0)
    b = made.b - lead / 140 * made.a
    b[np.argsort(-made.b[30:60])[:leaked] + 30] = -9
    first, second = made.panel(30), World(made.a, b, made.c, made.rng).panel(25)
    first.marks[:, 60:], second.marks[:, : 60 - common] = np.nan, np.nan
    panel = as_panel(np.vstack([first.marks, second.marks]), np.concatenate([first.scores, second.scores]))
    return made, replace(panel, waves=np.repeat([0, 1], [30, 25]), wave_names=("spring", "autumn"))


def test_a_second_wave_joins_through_common_segments():
    made, panel = two_waves()

    joined = calibrate_panel(panel, ALL)
    placed = place_system(joined.scale, "", by_segment(made.chances(np.array([550]), [0])[0]))

    [link] = joined.waves
    assert (link.wave, link.learners, link.common, link.shifted, link.drifted) == (
        "autumn",
        25,
        30,
        False,
        (),
    )
    assert (placed.learners, placed.answered, placed.score) == (55, 100, pytest.approx(550, abs=35))


def test_a_wave_that_drifted_is_named_and_widens_a_systems_interval():
    _, panel = two_waves(lead=200)

    drifted, pooled = (calibrate_panel(each, ALL) for each in (panel, replace(panel, waves=panel.waves * 0)))

    assert (drifted.waves[0].low > 0, "wave-shifted" in kinds(drifted)) == (True, True)
    assert system_half_width(drifted.scale) > 1.2 * system_half_width(pooled.scale)


def test_a_segment_whose_answer_leaked_keeps_only_the_first_waves_answers():
    made, panel = two_waves(leaked=1)
    leaked = int(np.argmax(made.b[30:60])) + 30

    joined = calibrate_panel(panel, ALL)

    assert (joined.waves[0].drifted, joined.scale.segments[leaked].answers) == ((str(leaked + 1),), 30)


def test_a_paired_comparison_leaves_out_the_answers_that_leaked_too():
    made, panel = two_waves(leaked=1)
    leaked = str(int(np.argmax(made.b[30:60])) + 31)
    learners = pd.DataFrame({"learner": panel.learners, "score": panel.scores, "wave": panel.waves})
    marks = pd.DataFrame(panel.marks, pd.Index(panel.learners, name="learner"), panel.segments)
    system = pd.DataFrame([made.chances(np.array([550]), [0])[0] > 0.5], marks.index[:1], panel.segments)
    cleaned = marks.assign(**{leaked: marks[leaked].where(panel.waves == 0)})

    with_leak, without = (
        toeic.paired(learners=learners, marks=table, system_marks=system, blank="not-asked").placements
        for table in (marks, cleaned)
    )

    assert with_leak == without


def test_a_wave_with_too_few_common_segments_is_refused():
    with pytest.raises(InputError, match="`autumn` has 4 segments in common"):
        calibrate_panel(two_waves(common=4)[1], ALL)
