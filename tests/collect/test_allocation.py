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


@given(st.integers(1, 40), st.lists(st.integers(1, 9), min_size=1, max_size=3), st.data())
def test_every_sentence_is_given_equally_often_across_several_invitations(size, counts, data):
    each, given, rng = data.draw(st.integers(1, size)), Counter(), np.random.default_rng(0)

    for count in counts:
        for allocation in allocate_sentences(sentences(size), given, count, each, rng):
            assert len(set(allocation.tasks)) == len(allocation.tasks) == each
            given.update(task.segment for task in allocation.tasks)

        assert spread(given[sentence.segment] for sentence in sentences(size)) <= 1


def test_subsets_link_the_first_learner_to_all_others():
    allocated = allocate_sentences(sentences(120), Counter(), 20, 30, np.random.default_rng(0))
    subsets = [set(allocation.tasks) for allocation in allocated]

    neighbours = set().union(*(subset for subset in subsets if subset & subsets[0]))

    assert all(subset & neighbours for subset in subsets)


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
