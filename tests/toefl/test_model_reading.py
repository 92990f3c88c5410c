from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from mteval.corpus.languages import Pair
from mteval.errors import RunError
from mteval.report.toefl import describe_reading
from mteval.toefl.model_reading import (
    NO_CHOICE,
    QuestionResult,
    answer_questions,
    difference,
    prompt_count,
    reading_measure,
    reading_statistics,
    summarise,
)
from mteval.toefl.study import Passage, Question, Study, StudySettings

QUESTIONS = (Question("1", "Who?", ("Ann", "Bob", "Cy", "Di"), 2), Question("2", "Where?", ("in", "out"), 0))
PASSAGES = tuple(
    Passage(name, "1", ("one", "two"), ("一", "二"), questions)
    for name, questions in {"a": QUESTIONS, "b": QUESTIONS[:1]}.items()
)
STUDY = Study("study", Pair("en", "ja"), Path(), StudySettings(pair="en-ja"), PASSAGES)
RIGHT = ["Cy", "in", "Cy", "came"]


def literal(item):
    return next((n for n, option in enumerate(item.options) if option in (item.passage or "")), 0)


class Scripted:
    name, instruction, pins_model = "scripted", "Choose.", True

    def __init__(self, rule=literal, identity="1"):
        self.rule, self.identity, self.choices, self.asked = rule, identity, {}, []

    def choose(self, items):
        for position in reversed(range(len(items))):
            self.asked.append(items[position])
            yield {position: self.rule(items[position])}


def read(reader, hypotheses, cache=None, *advance):
    texts = hypotheses and STUDY.passage_texts(hypotheses)
    return answer_questions(reader, PASSAGES, texts, {} if cache is None else cache, *advance)


def marks(results):
    return [result.mark for result in results]


def test_a_reader_that_knows_the_answer_is_right_wherever_it_stands():
    results = read(Scripted(), RIGHT)

    assert [result.choices for result in results] == [(2, 2, 2, 2), (0, 0), (2, 2, 2, 2)]
    assert marks(results) == [1, 1, 1]


@pytest.mark.parametrize("letter", [0, 1])
def test_a_liking_for_one_letter_earns_exactly_chance(letter):
    assert marks(read(Scripted(lambda item: letter), RIGHT)) == [0.25, 0.5, 0.25]


def test_no_passage_is_not_an_empty_passage():
    reader = Scripted()
    read(reader, None)
    blind = [item.prompt("Choose.") for item in reader.asked]
    read(reader, [""] * 4)

    assert blind[-1] == "Choose.\n\nQuestion: Who?\nA. Ann\nB. Bob\nC. Cy\nD. Di\n\nAnswer:"
    assert "Passage:" in reader.asked[-1].prompt("Choose.")


def test_declining_to_guess_cannot_push_the_no_passage_accuracy_below_chance():
    reader = Scripted(lambda item: NO_CHOICE if item.passage is None else literal(item))

    reading = summarise(reader, read(reader, RIGHT), read(reader, None))

    assert (reading.no_passage, reading.chance) == pytest.approx((100 / 3, 100 / 3))
    assert "model-read" in describe_reading(reading)
    assert "33.3%" in describe_reading(reading)


def test_replies_that_name_no_option_are_never_cached_and_many_are_an_error():
    cache = {}

    with pytest.raises(RunError, match="10 of its 10 replies"):
        read(Scripted(lambda item: NO_CHOICE), RIGHT, cache)
    assert cache == {}


def test_only_a_changed_passage_or_another_reader_is_asked_again():
    cache, same, other, steps = {}, Scripted(), Scripted(identity="2"), []
    read(Scripted(), RIGHT, cache)

    results = read(same, [*RIGHT[:2], "Di", "came"], cache, steps.append)
    read(other, RIGHT, cache)

    assert marks(results) == [1, 1, 0]
    assert (len(same.asked), len(other.asked)) == (4, 10)
    assert sum(steps) == prompt_count(PASSAGES) == 10


def test_an_unpinned_and_erratic_reader_still_reads_identical_sides_alike():
    rng, cache = np.random.default_rng(0), {}
    reader = Scripted(lambda item: int(rng.integers(len(item.options))))
    reader.pins_model = False

    assert read(reader, RIGHT, cache) == read(reader, RIGHT, cache)
    assert cache == {}


def test_statistics_keep_a_passage_whole_and_sum_to_the_accuracy():
    reader = Scripted()
    statistics = reading_statistics(STUDY, read(reader, ["Cy", "out", "Cy", ""]))

    assert statistics.tolist() == [[1, 2], [0, 0], [1, 1], [0, 0]]
    assert reading_measure(reader).score(statistics.sum(0)) == pytest.approx(200 / 3)


def simulate(rng, logits, questions=4):
    """Results of a reader whose log odds of a right answer are given for each passage."""
    right = rng.random((len(logits), questions)) < stats.logistic.cdf(logits)[:, None]
    return [QuestionResult(str(p), str(q), 0, (int(not hit),) * 4) for (p, q), hit in np.ndenumerate(right)]


def test_intervals_cover_the_truth_on_twelve_passages_that_differ_in_difficulty():
    rng, reader, trials = np.random.default_rng(0), Scripted(), 600
    truth = [100 * stats.norm(mean).expect(stats.logistic.cdf) for mean in (1, 0)]
    covered = np.zeros(2)
    for _ in range(trials):
        ease = rng.normal(size=12)
        reading = summarise(reader, simulate(rng, ease + 1), simulate(rng, ease))
        gain = reading.gain
        covered += [reading.low < truth[0] < reading.high, gain.low < truth[0] - truth[1] < gain.high]

    assert (covered / trials > 0.93).all()


def test_a_difference_on_passages_of_one_size_is_a_paired_t_interval():
    rng = np.random.default_rng(0)
    a, b = (simulate(rng, np.full(12, ease)) for ease in (1, 0))
    shares = [100 * np.reshape(marks(side), (12, 4)).mean(1) for side in (a, b)]

    gap = difference(a, b)

    assert (gap.low, gap.high) == pytest.approx(tuple(stats.ttest_rel(*shares).confidence_interval()))
    assert difference(a, a).low < 0 < difference(a, a).high


def marked(right):
    """Results from each passage's list of whether each answer is right."""
    return [
        QuestionResult(str(p), str(q), 0, (int(not hit),) * 4)
        for p, hits in enumerate(right)
        for q, hit in enumerate(hits)
    ]


def test_equal_systems_are_seldom_told_apart_when_one_passage_holds_most_questions():
    rng = np.random.default_rng(0)

    def side():
        return marked([rng.random(size) < rng.random() for size in (30, 3, 3, 3, 3, 3)])

    gaps = [difference(side(), side()) for _ in range(300)]

    assert np.mean([gap.low < 0 < gap.high for gap in gaps]) > 0.95


@pytest.mark.parametrize("share", [0.1, 0.15, 0.2])
def test_a_difference_is_covered_when_a_system_ruins_a_few_passages_and_no_other(share):
    rng, whole = np.random.default_rng(0), marked([[True] * 4] * 12)
    ruined = [marked([[True, kept, kept, kept] for kept in rng.random(12) > share]) for _ in range(300)]

    gaps = [difference(side, whole) for side in ruined]

    assert np.mean([gap.low < -75 * share < gap.high for gap in gaps]) > 0.95


def test_one_passage_gives_no_confidence():
    first, second = (simulate(np.random.default_rng(0), np.array([ease])) for ease in (9, -9))

    reading = summarise(Scripted(), first, second)

    assert (reading.accuracy, reading.low, reading.high) == (100, 0, 100)
    assert (difference(first, second).low, reading.gain.low <= 0) == (-100, True)


@pytest.mark.parametrize("passages", [12, 24, 60])
def test_a_difference_is_covered_whatever_share_of_passages_falls_to_nothing(passages):
    whole, counts = marked([[True] * 4] * passages), np.arange(passages + 1)
    gaps = [difference(marked([[False] * 4] * k + [[True] * 4] * (passages - k)), whole) for k in counts]

    for share in np.arange(0.01, 1, 0.01):
        covered = [gap.low <= -100 * share <= gap.high for gap in gaps]
        assert stats.binom.pmf(counts, passages, share)[covered].sum() > 0.92
