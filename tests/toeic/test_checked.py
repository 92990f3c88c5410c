"""The marking `checked`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.corpus.corpus import Segment
from mteval.corpus.files import load_corpus, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.io.digests import json_digest
from mteval.toeic import deductions
from mteval.toeic.marker import open_marker
from mteval.toeic.probes import FAULTS
from mteval.toeic.tables import Known, read_answers
from scripts.benchmarks.toeic_markings import crowd_marks, reliability, shares, written_rows
from tests.files import ROOT

TRAVEL = ROOT / "corpora/travel"


def marks(answers, source, *references, pair="ja-en", marking="checked"):
    segments = [Segment("1", source, references)]
    with open_marker(plain_corpus("test", parse_pair(pair), segments), marking) as marker:
        return marker.marks(segments, [answers])[0].tolist()


@pytest.mark.parametrize(
    ("pair", "source", "reference", "wrong"),
    [
        ("ja-en", "彼は来ない。", "He is not coming.", "He is coming today."),
        ("ja-en", "乗り間違えた。", "I took the wrong train.", "I never took the wrong train."),
        ("ja-en", "3人います。", "There are three people.", "There are 4 people."),
        ("de-en", "Wir brauchen sechs Stühle.", "We need six chairs.", "We need nine chairs."),
        ("ja-en", "水が冷たい。", "The water is cold.", "This water is hot."),
        ("fr-en", "C'est possible.", "That is possible.", "That is impossible."),
        ("fr-en", "Il l'a aidée.", "He helped her.", "She helped him."),
        ("de-en", "Die Hand ist warm.", "The hand is warm.", "Die Hand ist warm!"),
        ("en-ja", "I will go.", "私は行きます。", "私は行きません。"),
        ("en-de", "It costs 15 euros.", "Es kostet 15 Euro.", "Es kostet 50 Euro."),
    ],
)
def test_a_fault_costs_the_whole_mark_although_the_words_overlap(pair, source, reference, wrong):
    assert marks([wrong], source, reference, pair=pair, marking="chrf")[0] > 0.25
    assert marks([wrong, "", reference], source, reference, pair=pair) == pytest.approx([0, 0, 1])


@pytest.mark.parametrize(
    ("reference", "answer"),
    [
        ("When you leave, lock the door.", "Lock the door when you leave."),
        ("The test was difficult.", "The test was not easy."),
        ("I like cats and dogs.", "I like dogs and cats."),
        ("There are three people.", "There are 3 people."),
        ("Please come to my house.", "Please come into my house."),
    ],
)
def test_a_sound_rewording_keeps_its_chrf(reference, answer):
    assert marks([answer], "", reference) == marks([answer], "", reference, marking="chrf")


def test_a_copula_or_a_passive_changes_no_roles_and_any_reference_may_license_a_word():
    assert marks(["The owner is my uncle."], "", "My uncle is the owner.")[0] > 0.2
    assert marks(["The cat was chased by the dog."], "", "The dog chased the cat.")[0] > 0.2
    assert marks(["I went up the road"], "", "I went down the road", "I walked up that long street")[0] > 0.5


def test_the_sources_number_is_right_although_the_reference_has_converted_it():
    assert marks(["It costs 300 yen."], "300円です。", "It costs 2 dollars.")[0] > 0.3


def test_a_source_that_is_also_the_reference_is_right():
    assert marks(["Wi-Fi"], "Wi-Fi", "Wi-Fi") == pytest.approx([1])


@pytest.mark.parametrize("marking", ["checked", "chrf", "edit", "exact", "ter"])
def test_inline_codes_count_as_no_words(marking):
    segments = [Segment("1", "", ('Press <g id="1">Save</g> now',))]
    corpus = plain_corpus("test", parse_pair("ja-en"), segments)

    with open_marker(corpus, marking) as marker:
        [found] = marker.marks(segments, [["Press Save now", '<g id="1"></g>']])

    assert found == pytest.approx([1, 0])


def test_order_worked_by_hand():
    # Of the five pairs of neighbours, "a b" and "e f" are kept. One of the three breaks is free.
    assert deductions.order([*"abdcef"], [*"abcdef"]) == pytest.approx((1 - 2 / 4) ** 1.5)
    assert deductions.order([*"fedcba"], [*"abcdef"]) == 0


def test_a_list_of_alternatives_earns_less_than_any_one_of_them():
    each = ["Where is the lift?", "Which way to the elevator?", "How do I find the elevator?"]
    answers = [*each, " / ".join(each)]

    *alone, padded = marks(answers, "", "Where is the elevator?")

    assert padded < min(alone)
    assert marks(answers, "", "Where is the elevator?", marking="chrf")[-1] > max(alone)


@given(
    st.lists(st.text(), min_size=1, max_size=3), st.text().filter(str.strip), st.sampled_from(["en", "ja"])
)
def test_any_text_gets_a_mark_no_higher_than_its_chrf(answers, reference, target):
    checked, chrf = (
        marks(answers, "", reference, pair=f"de-{target}", marking=m) for m in ("checked", "chrf")
    )

    assert all(0 <= mark <= most <= 1 for mark, most in zip(checked, chrf, strict=True))


@pytest.fixture(scope="module")
def travel():
    """The example's segments, each with five learners' answers and its reference with each fault."""
    corpus, given = load_corpus(TRAVEL), read_answers(TRAVEL / "answers.csv", Known()).values
    answers = [
        [given[f"sim-{n:02}", segment.id] for n in range(1, 31, 6)]
        + [FAULTS[kind](segment.references[0], "en") for kind in ("reversed", "wrong-number")]
        for segment in corpus.segments
    ]
    with open_marker(corpus, "checked") as marker:
        return corpus, answers, np.array(marker.marks(corpus.segments, answers))


def test_a_mark_depends_on_no_other_answer_or_segment(travel):
    corpus, answers, together = travel

    for row in range(0, 300, 15):
        segment = corpus.segments[row]
        alone = [marks([text], segment.source, *segment.references)[0] for text in answers[row]]
        assert alone == pytest.approx(together[row])


def test_marks_change_only_with_the_signature(travel):
    """If the digest alone differs, raise `deductions.RULES`, so that stored scales notice. Then pin both."""
    written = [round(share, 6) for share in shares(written_rows(), "checked").values()]
    digest = json_digest([travel[2].round(6).tolist(), list(map(float, written))])[:12]

    assert (deductions.rules_signature(), digest) == ("rules:1|words:ad2b6bab", "50e50352cd0f")


def test_wrong_outputs_earn_less_than_a_paraphrase_from_three_source_languages():
    found = shares(written_rows(), "checked")

    assert max(found["reversed"], found["shuffled"]) < min(found["paraphrase"], 0.35)


def test_it_still_tells_real_translators_apart(data):
    r = reliability(crowd_marks(data / "crowdwsa", "checked"))

    assert r / (1 - r) >= 4.5
