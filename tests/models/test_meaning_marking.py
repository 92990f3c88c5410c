"""The marking `meaning`, on toy models, which show the wiring."""

import sys
from dataclasses import replace

import pytest

from mteval.corpus.corpus import Segment
from mteval.corpus.files import plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.engines.workspace import Workspace
from mteval.errors import RunError
from mteval.metrics.base import Context
from mteval.toeic.marker import Marker, open_marker
from tests.models.test_meaning import settings_of, table  # noqa: F401

SEGMENTS = [Segment("1", "", ("one two three four five six.",))]
CORPUS = plain_corpus("test", parse_pair("ja-en"), SEGMENTS)


def marker_of(models, target):
    corpus = replace(CORPUS, pair=parse_pair(f"ja-{target}"))
    return Marker(Context(corpus, SEGMENTS, settings_of(models), Workspace()), "meaning")


def test_a_contradiction_costs_the_mark_and_similarity_alone_is_said_to_miss_it(table):  # noqa: F811
    answers = [
        "one two three four five six.",
        "one two three not five six.",
        "six five four three two one.",
        "",
    ]
    both = marker_of(table | {"entailment": table["entailment"] | {"languages": ["de"]}}, "de")
    alone = marker_of(table, "de")

    assert both.marks(SEGMENTS, [answers])[0] == pytest.approx([1, 0, 0, 0], abs=0.05)
    assert alone.marks(SEGMENTS, [answers])[0][1] > 0.5
    assert (both.notes, [note.kind for note in alone.notes]) == ([], ["meaning.similarity-alone"])
    assert both.marking.signature != alone.marking.signature


def test_a_missing_extra_is_an_error_and_no_other_marking(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.chdir(tmp_path)

    with (
        pytest.raises(RunError, match=r"\[meaning\]"),
        open_marker(replace(CORPUS, folder=tmp_path), "meaning"),
    ):
        pass
