from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.collect.allocation import allocate_pairs, allocate_sentences
from mteval.collect.tasks import PairTask, SentenceTask
from mteval.errors import InputError


def spread(counts):
    counts = list(counts)
    return max(counts) - min(counts)


def sentences(count):
    return [SentenceTask(str(n), f"source {n}") for n in range(count)]


@given(st.integers(1, 300), st.lists(st.integers(1, 12), min_size=1, max_size=3), st.data())
def test_any_two_learners_overlap_and_few_answers_stand_alone_at_any_point(size, counts, data):
    each, given, rng = data.draw(st.integers(1, size)), Counter(), np.random.default_rng(0)
    subsets = []

    for count in counts:
        for allocation in allocate_sentences(sentences(size), given, count, each, rng):
            subsets.append({task.segment for task in allocation.tasks})
            given.update(subsets[-1])

            assert len(subsets[-1]) == len(allocation.tasks) == each
            assert len(set.intersection(*subsets)) >= each / 4
            assert len(subsets) == 1 or list(given.values()).count(1) <= each / 4 + 1


def test_a_large_panel_comes_to_cover_the_corpus_evenly():
    allocated = allocate_sentences(sentences(120), Counter(), 30, 60, np.random.default_rng(0))

    uses = sorted(Counter(task.segment for one in allocated for task in one.tasks).values())

    assert (len(uses), uses[-15:], spread(uses[:-15])) == (120, [30] * 15, 1)


def test_new_learners_link_up_subsets_that_share_nothing():
    given = Counter(str(n) for n in range(100))

    for allocation in allocate_sentences(sentences(300), given, 2, 50, np.random.default_rng(0)):
        assert {task.segment for task in allocation.tasks} <= given.keys()


def test_no_judge_meets_a_systems_text_twice_and_blanks_keep_their_share_without_one():
    rng = np.random.default_rng(0)
    # Learner n leaves n in 40 of the sentences blank.
    pairs = [
        PairTask(
            str(s), f"source {s}", "mt", f"output {s}", f"L{n}", "words" if rng.random() > n / 40 else " "
        )
        for n in range(30)
        for s in range(300)
    ]

    allocated = [one.tasks for one in allocate_pairs(pairs, 3, 200, rng)]

    for tasks in allocated:
        shown = [task for task in tasks if not task.walkover]
        assert len({task.system_text for task in shown}) == len(shown) == 200
        assert all(task.learner_text == "words" for task in shown)
    sample = [task for tasks in allocated for task in tasks]
    assert spread(Counter(task.learner for task in sample).values()) <= 1
    assert np.mean([task.learner_text == " " for task in sample]) == pytest.approx(14.5 / 40, abs=0.04)


@given(st.integers(1, 8), st.integers(4, 12), st.integers(1, 4), st.none() | st.integers(1, 20))
def test_pairs_are_balanced_over_judges_learners_and_sides(learners, segments, judges, each):
    pairs = [PairTask(str(s), "", "mt", "x", f"L{n}", "y") for n in range(learners) for s in range(segments)]

    allocated = [one.tasks for one in allocate_pairs(pairs, judges, each, np.random.default_rng(1))]

    keys = [(task.learner, task.segment) for tasks in allocated for task in tasks]
    assert len(set(keys)) == len(keys) == min(len(pairs), judges * (each or len(pairs)))
    assert spread(sum(learner == f"L{n}" for learner, _ in keys) for n in range(learners)) <= 1
    assert spread(map(len, allocated)) <= 1
    for n in range(learners):
        assert spread(sum(task.learner == f"L{n}" for task in tasks) for tasks in allocated) <= 1
    for tasks in allocated:
        assert abs(sum(1 if task.system_first else -1 for task in tasks)) <= 1


def test_too_many_tasks_are_refused_before_any_is_allocated():
    with pytest.raises(InputError, match="--per-person"):
        allocate_sentences(sentences(2000), Counter(), 10_000, 2000, np.random.default_rng(0))
