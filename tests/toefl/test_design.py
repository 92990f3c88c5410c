from collections import Counter
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mteval.errors import InputError
from mteval.toefl.allocation import allocate, full_cycle, make_design, measure_balance, with_readers
from mteval.toefl.designs import freeze_design, load_design, read_design
from tests.files import FORMATS

STORED = FORMATS / "design-1.json"


def gap(codes, size):
    return np.ptp(np.bincount(codes.ravel(), minlength=size))


@settings(max_examples=300)
@given(st.integers(1, 20), st.integers(1, 8), st.integers(1, 70), st.data())
def test_every_count_is_as_even_as_whole_numbers_allow(passages, systems, readers, data):
    per_reader = data.draw(st.integers(1, passages))
    tests = data.draw(st.lists(st.sampled_from("123"), min_size=passages, max_size=passages))

    passage, system = allocate(tests, systems, readers, per_reader, np.random.default_rng(readers))

    assert passage.shape == (readers, per_reader)
    assert all(len(set(booklet)) == per_reader for booklet in passage)
    assert all(gap(booklet, systems) <= 1 for booklet in system)
    assert gap(system, systems) <= 1
    assert gap(passage, passages) <= 1
    uneven = readers % full_cycle(passages, systems, per_reader) > 0
    assert gap(passage * systems + system, passages * systems) == uneven


def test_each_test_in_a_booklet_holds_every_system_as_in_the_paper():
    tests = np.array(list("123412341234"))

    passage, system = allocate(list(tests), 3, 60, 12, np.random.default_rng(0))

    assert all(len(set(zip(tests[p], s, strict=True))) == 12 for p, s in zip(passage, system, strict=True))


def test_the_place_in_a_booklet_does_not_tell_the_system():
    _, system = allocate(["1"] * 12, 4, 400, 12, np.random.default_rng(0))

    assert np.mean(system[:, :-4] == system[:, 4:]) < 0.3
    assert min(Counter(system[:, 0]).values()) > 70


def test_the_seed_decides_the_booklets(small_study):
    one, again, other = (make_design(small_study, {}, 20, seed=seed) for seed in (1, 1, 2))

    assert one == again
    assert one.booklets != other.booklets
    assert one.fingerprint != other.fingerprint


def test_conditions_are_each_balanced_and_a_near_balance_is_measured(small_study, small_design):
    rough = {"rough": small_design.texts["rough"]}

    even, odd = (
        make_design(small_study, rough, readers, conditions=["prize", "none"]) for readers in (8, 10)
    )

    assert Counter(booklet.condition for booklet in even.booklets) == {"prize": 4, "none": 4}
    assert measure_balance(even).exact
    assert msgspec.structs.astuple(measure_balance(odd)) == (False, (1, 1), (2, 3), 4)


def test_readers_can_be_added_without_changing_a_booklet(small_study, small_design):
    larger = with_readers(small_design, 120)

    assert freeze_design(larger, small_study) is None
    assert load_design(small_study.folder).booklets[:4] == small_design.booklets
    assert larger.fingerprint == small_design.fingerprint
    assert measure_balance(larger).exact


def test_a_frozen_design_is_replaced_only_on_request_and_is_then_kept(small_study, small_design):
    other = make_design(small_study, {}, 4)

    with pytest.raises(InputError, match="readers may already have seen"):
        freeze_design(other, small_study)
    assert load_design(small_study.folder) == small_design
    assert read_design(freeze_design(other, small_study, replace=True)) == small_design
    assert load_design(small_study.folder) == other


def test_a_design_with_responses_is_not_replaced(small_study, small_design):
    (small_study.folder / "r.csv").touch()
    answered = replace(small_study, settings=msgspec.structs.replace(small_study.settings, responses="r.csv"))

    with pytest.raises(InputError, match="answers the present design"):
        freeze_design(make_design(small_study, {}, 4), answered, replace=True)


def test_the_stored_design_opens_whole():
    design = read_design(STORED)

    assert msgspec.json.decode(msgspec.json.encode(design)) == msgspec.json.decode(STORED.read_bytes()) | {
        "format": 2,
        "one_system": False,
        "waves": [],
    }
    assert design.fingerprint == "d9f81195"
    assert design.texts["rough"]["bees"][1] == "Varroaというダニが群れを弱らせる。"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b'"format": 1', b'"format": 3', "newer"), (b'"rough": {', b'"x": {', "damaged")],
)
def test_a_newer_or_damaged_design_is_refused(tmp_path, old, new, message):
    (tmp_path / "design.json").write_bytes(STORED.read_bytes().replace(old, new))

    with pytest.raises(InputError, match=message):
        load_design(tmp_path)
