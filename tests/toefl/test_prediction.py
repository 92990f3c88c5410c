"""The line from a model reader's accuracy to people's, on planted texts of 4 systems and 12 passages."""

import numpy as np

from mteval.toefl.prediction import fit_reader

SYSTEM, PASSAGE = np.indices((4, 12)).reshape(2, -1)


def quality(rng):
    return rng.normal(0.7, 0.12, 4)[SYSTEM] + rng.normal(0, 0.07, len(SYSTEM))


def test_a_model_with_likings_of_its_own_is_proven_no_more_often_than_the_tests_level():
    rng = np.random.default_rng(0)

    lines = [fit_reader(quality(rng), quality(rng), PASSAGE, SYSTEM) for _ in range(600)]

    assert np.mean([line.slope > line.slope_margin for line in lines]) > 0.15
    assert np.mean([line.proven for line in lines]) < 0.04


def test_a_model_that_sees_what_people_see_is_proven():
    rng = np.random.default_rng(0)
    seen = [quality(rng) + rng.normal(0, 0.06, (2, len(SYSTEM))) for _ in range(50)]

    assert np.mean([fit_reader(model, people, PASSAGE, SYSTEM).proven for model, people in seen]) > 0.9
