import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.errors import InputError
from mteval.toefl.study import load_study, option_index
from tests.files import FORMATS

FIXTURE = FORMATS / "study-1"


def edited(tmp_path, old, new, name="bees"):
    folder = shutil.copytree(FIXTURE, tmp_path / "study")
    path = folder / "passages" / f"{name}.toml"
    path.write_bytes(path.read_text(encoding="utf-8").replace(old, new).encode())
    return folder


def test_the_stored_study_opens_whole():
    study = load_study(FIXTURE)
    bees, tides = study.passages

    assert (study.name, str(study.pair), study.control) == ("study-1", "en-ja", "reference")
    assert bees.paragraphs[0] == "Bees carry pollen from flower to flower. Farmers rent hives in spring."
    assert bees.control[0] == "ミツバチは花から花へ花粉を運ぶ。農家は春に巣箱を借りる。"
    assert [(q.id, q.key) for q in bees.questions + tides.questions] == [("1", 1), ("2", 2), ("count", 0)]
    assert (tides.test, tides.questions[0].options) == ("2", ("2", "4", "6"))


def test_paragraphs_are_translated_one_by_one_and_gathered_again():
    study = load_study(FIXTURE)

    assert [(s.id, s.document) for s in study.corpus.segments] == [
        ("bees.1", "bees"),
        ("bees.2", "bees"),
        ("tides.1", "tides"),
    ]
    assert study.corpus.segments[2].references == study.passages[1].control
    assert study.passage_texts(["a", "b", "c"]) == {"bees": ("a", "b"), "tides": ("c",)}
    with pytest.raises(InputError, match=r"2 translations.*3 paragraphs"):
        study.passage_texts(["a", "b"])


def test_windows_line_ends_change_nothing(tmp_path):
    assert load_study(edited(tmp_path, "\n", "\r\n")).passages == load_study(FIXTURE).passages


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("bees", "借りる。\n\n", "借りる。\n", "2 paragraphs but `control` has 1"),
        ("bees", '"B"', '"E"', "question 1: `answer` names no"),
        ("bees", "answer = 3", "answer = 0", "question 2: `answer` names no"),
        ("bees", '"温室"', '"畑"', "all different"),
        ("bees", "answer = 3", "answer = 3\nid = 1", "same `id`"),
        ("bees", "source =", "sorce =", "Did you mean `source`"),
        ("tides", '"a"', "2", "may be an option or its position"),
        ("tides", "control =", "# control =", "has no `control`"),
    ],
)
def test_a_slip_in_a_passage_is_named(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=f"{name}.toml.*{message}"):
        load_study(edited(tmp_path, old, new, name))


@pytest.mark.parametrize("typed", ["b", "B", "Ｂ", "ｂ", "2", "２", "2.0", " b ", "(B)", "B.", "②"])
def test_the_second_option_however_it_is_typed(typed):
    assert option_index(typed, 4) == 1


@pytest.mark.parametrize("typed", ["", "0", "5", "E", "AB", "A,B", "1,2", "-1", "2.5"])
def test_what_names_no_single_option_is_not_guessed(typed):
    assert option_index(typed, 4) is None


@given(st.text())
def test_any_text_names_an_option_or_none(typed):
    assert option_index(typed, 3) in (None, 0, 1, 2)


def test_passages_come_in_the_order_in_which_people_number_them(tmp_path):
    names = ["2", "10", "ant", "Bee", "p1", "p2", "p10"]
    (tmp_path / "passages").mkdir()
    shutil.copy(FIXTURE / "study.toml", tmp_path)
    for name in names:
        shutil.copy(FIXTURE / "passages" / "bees.toml", tmp_path / "passages" / f"{name}.toml")

    assert [passage.id for passage in load_study(tmp_path).passages] == names
