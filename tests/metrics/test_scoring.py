import unicodedata

import numpy as np
import pytest

from mteval import InputError, score, score_files, score_systems
from tests.files import write

TEN_WORDS = "a b c d e f g h i j"


@pytest.mark.parametrize("blank", ["", " \u3000", None])
def test_a_blank_reference_is_absent(blank):
    assert score(["a b c d"], [[TEN_WORDS, blank]], "ja-en")["bleu"].score == pytest.approx(22.313, abs=0.001)


def test_a_segment_without_a_reference_is_left_out_with_a_warning():
    with pytest.warns(UserWarning, match=": 2$"):
        scores = score(["a b c d", "anything"], [[TEN_WORDS], [""]], "ja-en")

    assert scores == score(["a b c d"], [[TEN_WORDS]], "ja-en")


def test_files_score_as_their_lines_do_and_a_blank_reference_gives_a_note(tmp_path):
    reference = write(tmp_path / "ref.txt", [TEN_WORDS, "", "k l m n"])
    output = write(tmp_path / "out.txt", ["a b c d", "anything", "k l m n"])

    scores = score_files([output, str(reference)], [reference], "ja-en")

    assert scores.systems["out"] == score(["a b c d", "k l m n"], [[TEN_WORDS], ["k l m n"]], "ja-en")
    assert scores.systems["ref"]["chrf"].score == 100
    assert [(note.kind, note.segments) for note in scores.notes] == [("gate.unreferenced", ("2",))]


def test_signatures_state_the_references_and_settings():
    scores = score(["a", "b"], [["a", "c"], ["b", ""]], "ja-en", metrics=["BLEU", "chrF++", "bleu"])

    assert {name: result.signature for name, result in scores.items()} == {
        "bleu": "nrefs:var|case:mixed|eff:no|tok:13a|smooth:exp|unicode:nfc|by:mteval",
        "chrf++": "nrefs:var|case:mixed|eff:yes|nc:6|nw:2|space:no|unicode:nfc|by:mteval",
    }


@pytest.mark.parametrize("damage", [lambda text: unicodedata.normalize("NFD", text), "\ufeff{}".format])
def test_decomposed_kana_and_a_byte_order_mark_change_nothing(damage):
    text = "ガイドブックをどうぞ"
    assert score([damage(text)], [[text]], "en-ja")["chrf"].score == 100
    assert score([text], [[damage(text)]], "en-ja")["chrf"].score == 100


def test_arrays_and_generators_are_as_good_as_lists():
    assert score(np.array(["a", "b"]), zip(["a", "c"], ["d", "b"], strict=True), "ja-en")["chrf"].score == 100


def test_each_of_many_systems_scores_as_it_does_alone():
    systems, references = {"x": ["a b c d e"], "y": ["new words a b c d"]}, [[TEN_WORDS]]

    together = score_systems(systems, references, "ja-en")

    assert together == {name: score(lines, references, "ja-en") for name, lines in systems.items()}


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        (["a", "b"], [["a", "b"]], "one list of references per segment.*not one list per reference file"),
        (["a", "b"], ["a", "b"], r"`references\[0\]` is of type str.*one list of references per segment"),
        (["a"], "a", "`references` is of type str"),
        ("ab", [["a"], ["b"]], "`hypotheses` is of type str"),
        ({"a", "b"}, [["a"], ["b"]], "`hypotheses` is of type set"),
        (["a"], [["a"], ["b"]], "has 1 items but the test set has 2"),
        (["a", None], [["a"], ["b"]], r"`hypotheses\[1\]` is of type NoneType"),
        ([["a"]], [["a"]], r"`hypotheses\[0\]` is of type list"),
        (["a"], [[float("nan")]], r"`references\[0\]\[0\]` is of type float"),
        (["a", "b"], [[None], [""]], "no reference for 2 of its 2"),
        ([], [], "`references` is empty"),
        (["\udc80"], [["a"]], "lone surrogate"),
        (["a" * 100_001], [["a"]], "longer than the limit"),
        (["a"], [["a"] * 257], "257 references"),
        (["a"], [["a" * 1000] * 256], "limit of 131,072 characters"),
    ],
)
def test_a_wrong_shape_is_refused_with_the_right_one(hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        score(hypotheses, references, "ja-en")


@pytest.mark.parametrize(
    ("metrics", "message"),
    [("blue", "Did you mean `bleu`"), ([], "at least one"), ("spbleu", "needs a model")],
)
def test_a_metric_that_cannot_be_scored_is_refused(metrics, message):
    with pytest.raises(InputError, match=message):
        score(["a"], [["a"]], "ja-en", metrics=metrics)
