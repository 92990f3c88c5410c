"""A panel's tables as teachers and form tools write them."""

import json

import pytest

from mteval import toeic
from mteval.corpus.files import load_corpus
from mteval.errors import InputError
from mteval.toeic.tables import Known, read_answers, read_judgments, read_marks


@pytest.fixture
def table(tmp_path):
    def table(text):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        return tmp_path / "t.csv"

    return table


def test_a_side_column_of_0_and_1_is_never_taken_for_a_segment(table, tmp_path):
    path = table("タイムスタンプ,learner,留学経験,1,2\n2026/10/01,a,1,49%,○\n")
    with pytest.raises(InputError, match="留学経験") as refusal:
        read_marks(path, Known())

    (tmp_path / "t.csv.toml").write_text(str(refusal.value).splitlines()[-1], "utf-8")

    assert read_marks(path, Known()).values == {("a", "1"): 0.49, ("a", "2"): 1}


@pytest.mark.parametrize("named", ["3", "2"])
def test_a_named_column_must_be_in_the_table_and_the_test_set(table, tmp_path, named):
    (tmp_path / "t.csv.toml").write_text(f'segments = ["1", "{named}"]')

    with pytest.raises(InputError, match=f"`{named}`"):
        read_marks(table("learner,1,2\na,1,0\n"), Known(segments=["1", "3"]))


SOURCES = {"1": "予約があります。", "2": "朝食は何時ですか。", "3": "鍵をください。"}


@pytest.mark.parametrize(
    ("headers", "segments"),
    [
        ("1. 予約があります。,2. 朝食は何時ですか。", {"1": "x", "2": "y"}),
        ("問１．予約があります,Q2) 英語に: 朝食は何時ですか。", {"1": "x", "2": "y"}),
        ("1. 鍵をください。,2. 予約があります。", {"3": "x", "1": "y"}),
        ("1. 年齢,朝食は何時ですか。", {"2": "y"}),
    ],
)
def test_a_forms_headers_name_the_segments_that_they_quote(table, headers, segments):
    cells = read_answers(table(f"learner,{headers}\na,x,y\n"), Known(segments=SOURCES, sources=SOURCES))

    assert cells.by_learner() == {"a": segments}


def test_outcomes_may_be_japanese(table):
    path = table("system,learner,segment,outcome\nmt,a,1,勝ち\nmt,a,2,引き分け\nmt,a,3,負け\n")

    assert list(read_judgments(path, Known())["mt"].values.values()) == [1, 0.5, 0]


def test_names_that_differ_only_in_case_are_not_two_systems_or_people(table):
    with pytest.raises(InputError, match="row 3"):
        read_judgments(table("system,learner,segment,outcome\nMT,a,1,win\nmt,a,2,win\n"), Known())
    with pytest.raises(InputError, match="row 3"):
        read_marks(table("learner,segment,mark\nMT,1,1\nmt,2,1\n"), Known())


def test_an_output_of_records_is_placed_as_its_text_is(example, tmp_path):
    folder = example / "corpora/travel"
    segments = load_corpus(folder).segments
    texts = [" ".join(segment.references[0].split()[1:]) for segment in segments]
    records = [json.dumps({"id": s.id, "mt": text}) for s, text in zip(segments, texts, strict=True)]
    (tmp_path / "text").write_text("\n".join(texts) + "\n", "utf-8")
    (tmp_path / "records").write_text("\n".join([*records[::-1]]), "utf-8")
    (tmp_path / "short").write_text("\n".join(records[1:]), "utf-8")
    scale = toeic.calibrate(folder, method="all").scale

    text, shuffled = toeic.place(scale, [tmp_path / "text", tmp_path / "records"], corpus=folder).placements

    assert text.mark == shuffled.mark
    with pytest.raises(InputError, match="lacks 1 "):
        toeic.place(scale, [tmp_path / "short"], corpus=folder)
