"""Planted truths. scripts/benchmarks/toefl_statistics.py runs more studies, in more worlds."""

from dataclasses import replace

import numpy as np
import pytest

from mteval.errors import InputError
from mteval.stats.clustered import Cells
from mteval.toefl.planning import assumed_spread, pilot_spread
from scripts.benchmarks.toefl_statistics import (
    BOTH_VARY,
    NEAR_DEFAULTS,
    PASSAGES_VARY,
    READERS_VARY,
    error_rates,
    promised_power,
    simulated_power,
)


@pytest.mark.parametrize("world", [READERS_VARY, PASSAGES_VARY, BOTH_VARY])
def test_intervals_cover_and_equal_systems_are_rarely_called_different(world):
    accuracies, gaps, alarms = error_rates(world, 400, np.random.default_rng(1))

    assert 0.92 <= accuracies <= 0.99
    assert 0.92 <= gaps <= 0.99
    assert alarms <= 0.06


def test_many_readers_of_few_passages_each_do_not_make_differences_look_sure():
    crowd = replace(BOTH_VARY, means=(0.9, 0.9), readers=400, per_reader=2)

    _, gaps, _ = error_rates(crowd, 400, np.random.default_rng(1))

    assert 0.92 <= gaps <= 0.99


@pytest.mark.parametrize("world", [READERS_VARY, PASSAGES_VARY, BOTH_VARY])
def test_power_promised_from_a_pilot_is_delivered(world):
    rng, world = np.random.default_rng(2), world.with_gap(10)
    pilot = replace(world, readers=120, passages=40, per_reader=40).draw(rng)

    assert promised_power(world, 10, pilot_spread(pilot)) == pytest.approx(
        simulated_power(world, 300, rng), abs=0.1
    )


def test_power_promised_from_the_defaults_is_delivered(cli):
    [plan] = cli("toefl", "power", "--readers", 60, "--passages", 12, "--json").json["plans"]

    delivered = simulated_power(NEAR_DEFAULTS.with_gap(10), 300, np.random.default_rng(3))

    assert plan["power"] == pytest.approx(delivered, abs=0.1)


def test_a_pilot_recovers_a_planted_spread():
    rng = np.random.default_rng(4)
    reader, passage = np.indices((400, 200)).reshape(2, -1)
    system = (reader + passage) % 4
    effects = (
        rng.normal(0, 8, 400)[reader]
        + rng.normal(0, 11, 200)[passage]
        + rng.normal(0, 5, (200, 4))[passage, system]
    )

    spread = pilot_spread(
        Cells(reader, passage, system, rng.normal(60 + effects, 15), np.full(len(reader), 100))
    )

    assert (spread.reader, spread.passage, spread.interaction, spread.residual) == pytest.approx(
        (8, 11, 5, 15), rel=0.1
    )


@pytest.mark.parametrize("per_reader", [12, 2])
def test_a_pilot_does_not_take_its_readers_spread_for_a_system_by_passage_effect(per_reader):
    rng, readers = np.random.default_rng(5), 480 // per_reader
    reader = np.repeat(np.arange(readers), per_reader)
    passage = rng.random((readers, 12)).argsort(axis=1)[:, :per_reader].ravel()
    system = (reader + passage) % 4  # A Latin square: four booklets, each shared by a group of readers.
    percent = 50 + rng.normal(0, 20, readers)[reader] + rng.normal(0, 1, len(reader))

    spread = pilot_spread(Cells(reader, passage, system, percent, np.full(len(reader), 100)))

    assert spread.interaction < 0.5
    assert (spread.reader, spread.residual) == pytest.approx((20, 1), rel=0.25)


def test_a_pilot_of_one_passage_per_reader_is_refused():
    with pytest.raises(InputError, match="too small"):
        pilot_spread(replace(BOTH_VARY, per_reader=1).draw(np.random.default_rng(0)))
    with pytest.raises(InputError, match="cannot spread"):
        assumed_spread(99, 5, 10, 12, 5)


def test_the_planner_names_the_fewest_readers_and_trades_them_for_passages(cli):
    def plans(*options):
        return cli("toefl", "power", *options, "--json").json["plans"]

    choices = plans()
    first = choices[1]

    assert all(plan["power"] >= 0.8 for plan in choices)
    assert [plan["readers"] for plan in choices] == sorted(
        {plan["readers"] for plan in choices}, reverse=True
    )
    assert plans("--readers", first["readers"]) == plans("--passages", first["passages"]) == [first]
    assert plans("--readers", first["readers"] - 4, "--passages", first["passages"])[0]["power"] < 0.8
    assert plans("--passages", 4) == []


def test_a_pilot_in_which_every_answer_is_right_promises_nothing():
    cells = BOTH_VARY.draw(np.random.default_rng(0))

    with pytest.raises(InputError, match="no luck"):
        pilot_spread(replace(cells, right=cells.asked))
