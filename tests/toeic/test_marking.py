import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import CHRF

from mteval.toeic.overlap import mark_texts, normalise
from mteval.toeic.scale import Marking
from scripts.benchmarks.toeic_markings import crowd_marks, reliability

MARKINGS = ["exact", "edit", "chrf"]
WORDS = st.lists(st.sampled_from(["the", "Cat", "sat,", "on", "it's", "a", "mat."]), min_size=1).map(" ".join)


def mark(name, answer, *references, strict=False, language="en"):
    return mark_texts(Marking(name, strict, language), [[answer]], [references])[0][0]


@pytest.mark.parametrize("name", MARKINGS)
@pytest.mark.parametrize(
    "answer", ["i'm here now", " I’m  here, now!", "Ｉ＇ｍ　ｈｅｒｅ　ｎｏｗ。", "I´m here\u200b now"]
)
def test_case_punctuation_spacing_and_width_count_only_when_strict(name, answer):
    assert mark(name, answer, "Something else.", "I'm here now.") == pytest.approx(1)
    assert mark(name, answer, "Something else.", "I'm here now.", strict=True) < 1


@pytest.mark.parametrize("name", MARKINGS)
@pytest.mark.parametrize("strict", [False, True])
def test_an_empty_answer_is_wrong_even_against_bare_punctuation(name, strict):
    assert mark(name, "", "...", strict=strict) == mark(name, " ", "...", strict=strict) == 0
    assert mark(name, "...", "...", strict=strict) == pytest.approx(1)


def test_exact_gives_nothing_for_a_near_miss():
    assert mark("exact", "check in time", "Checkin time") == 1
    assert mark("exact", "It costs ¥5", "It costs $5") == 0


def test_edit_is_one_less_the_word_distance_over_the_longer_length():
    assert mark("edit", "a x c", "a b c d e", "q") == pytest.approx(1 - 3 / 5)
    assert mark("edit", "私は猫が好き", "私は犬が好き", language="ja") == pytest.approx(1 - 1 / 5)


@given(
    st.lists(
        st.tuples(st.lists(WORDS, min_size=1), st.lists(WORDS, min_size=1, max_size=3)),
        min_size=1,
        max_size=3,
    )
)
def test_chrf_is_sacrebleus_against_the_best_reference(segments):
    marks = mark_texts(Marking("chrf", False, "en"), *zip(*segments, strict=True))

    oracle = [
        max(CHRF(word_order=2).sentence_score(normalise(answer), [normalise(r)]).score for r in references)
        / 100
        for answers, references in segments
        for answer in answers
    ]
    assert np.concatenate(marks) == pytest.approx(oracle)


@given(st.sampled_from(MARKINGS), st.text(), st.text().filter(str.strip), st.sampled_from(["en", "ja"]))
def test_any_text_gets_a_mark_from_0_to_1(name, answer, reference, language):
    assert 0 <= mark(name, answer, reference, language=language) <= 1


def test_chrf_carries_twice_the_information_of_exact_match_on_real_translations(data):
    exact, chrf = (reliability(crowd_marks(data / "crowdwsa", name)) for name in ("exact", "chrf"))

    assert chrf / (1 - chrf) >= 2 * exact / (1 - exact)
