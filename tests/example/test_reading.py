from collections import Counter

import pytest

from mteval.io.text import read_lines
from mteval.toefl.study import load_study
from tests.files import ROOT


@pytest.fixture(scope="module")
def study():
    return load_study(ROOT / "corpora" / "reading")


@pytest.fixture
def questions(study):
    return [question for passage in study.passages for question in passage.questions]


def translated(study, system):
    texts = study.passage_texts(read_lines(ROOT / "systems" / "recorded" / system / "reading.txt"))
    return {passage: "".join(paragraphs) for passage, paragraphs in texts.items()}


def test_there_are_twelve_passages_of_two_paragraphs_and_four_questions(study):
    assert [(len(each.paragraphs), len(each.questions)) for each in study.passages] == [(2, 4)] * 12
    assert all(100 <= len(" ".join(each.paragraphs).split()) <= 130 for each in study.passages)
    assert study.control == "reference"


def test_each_position_holds_the_key_equally_often(questions):
    assert {len(question.options) for question in questions} == {4}
    assert Counter(question.key for question in questions) == dict.fromkeys(range(4), 12)


@pytest.mark.parametrize("extreme", [min, max])
def test_guessing_by_the_length_of_options_does_about_as_well_as_chance(questions, extreme):
    right = 0
    for question in questions:
        lengths = [len(option) for option in question.options]
        right += (lengths[question.key] == extreme(lengths)) / lengths.count(extreme(lengths))

    assert right / len(questions) == pytest.approx(0.25, abs=0.1)


@pytest.mark.parametrize("system", ["fluent", "literal", "rough"])
def test_every_system_misses_a_term_that_the_questions_use(study, system):
    maps = next(passage for passage in study.passages if passage.id == "maps")
    question = maps.questions[2]

    assert question.options[question.key] == "海流"
    assert "海流" in "".join(maps.control)
    assert "海流" not in translated(study, system)["maps"]


def test_english_left_in_a_passage_gives_an_answer_away(study):
    marsh = next(passage for passage in study.passages if passage.id == "marsh")
    question = marsh.questions[1]

    assert "reed" in question.options[question.key]
    leaks = {
        system: "reed" in translated(study, system)["marsh"] for system in ("fluent", "literal", "rough")
    }
    assert leaks == {"fluent": False, "literal": True, "rough": True}
