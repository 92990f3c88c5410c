"""One fault gets one kind, and its sound twin none, with a reference and without. All is model-written."""

from pathlib import Path

import pytest

from mteval import lint
from mteval.checks.registry import Checker
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output

CASES = [
    line.split("\t") for line in Path(__file__).with_name("faults.tsv").read_text("utf-8").splitlines()[1:]
]


def kinds_beside(pair, segment, line, other):
    checker = Checker(plain_corpus("faults", parse_pair(pair), [segment]))
    ours, theirs = ((output, checker.check(output)) for output in (Output("", [line]), Output("", [other])))
    return [kind for kind, found in checker.compare(theirs, ours)[1].items() if found]


@pytest.mark.parametrize(("pair", "kind", "source", "reference", "good", "bad"), CASES, ids=range(len(CASES)))
def test_a_fault_gets_its_kind_alone(pair, kind, source, reference, good, bad):
    for segment in Segment("1", source, (reference,)), Segment("1", source, ()):
        assert kinds_beside(pair, segment, bad, good) == [kind]
        assert kind == "politeness" or kinds_beside(pair, segment, good, bad) == []


def test_a_reference_that_drops_a_handle_does_not_excuse_mangling_it():
    segment = Segment("1", "Follow us at @tabinote today.", ("ぜひフォローしてください。",))
    dropped, mangled = "今すぐフォローしてください。", "今すぐ @ tabinote をフォローしてください。"

    assert kinds_beside("en-ja", segment, dropped, dropped) == []
    assert kinds_beside("en-ja", segment, mangled, mangled) == ["url"]


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("{名前}さんが<b>共有</b>しました。", ["placeholder"]),
        ("{name}さんが共有しました。", ["markup"]),
        ("{name}さんが%d件を<b>共有</b>しました。", []),
    ],
)
def test_a_reference_stands_in_for_a_missing_source(line, kinds):
    segment = Segment("1", "", ("{name}様が<b>共有</b>しました。",))

    assert kinds_beside("en-ja", segment, line, line) == kinds


def test_french_that_shares_words_with_english_is_french():
    segment = Segment("1", "could not read the commit note", ())
    line = "impossible de lire le message de validation"

    assert kinds_beside("en-fr", segment, line, line) == []


@pytest.mark.parametrize(
    ("source", "reference", "line", "baseline"),
    [
        ("配送について。", "This is about delivery.", "About delivery", "On delivery."),
        (
            "この紅茶が良いですよ。",
            "This tea is really quite good.",
            "This tea is good.",
            "This tea is good, but he is a good man, I know.",
        ),
    ],
)
def test_a_terse_line_is_not_cut_short(source, reference, line, baseline):
    assert kinds_beside("ja-en", Segment("1", source, (reference,)), line, baseline) == []


def test_text_for_a_blank_source_is_added():
    lines = ["Where is the station?", "The weather is fine today, and we will go out."]

    found = lint(lines, ["駅はどこですか。", ""], "ja-en")

    assert [(finding.segment, finding.kind) for finding in found] == [("2", "added")]


def test_nothing_is_added_where_neither_source_nor_reference_is_known():
    line = "The weather is fine today, and we will go out."

    assert kinds_beside("ja-en", Segment("1", "", ()), line, "It is fine.") == []
