"""The functions of `mteval.toefl`, with DataFrames in and out."""

import io
import re
import subprocess
import sys

import pandas as pd
import pytest

from mteval import InputError, toefl
from mteval.report.toefl import SENTENCES
from mteval.report.wording import sentence
from tests.files import ROOT, write

ANSWERS = """examinee,passage,question,system,correct,seconds
1,p,1,mt,1,20
1,p,2,mt,,
1,q,1,human,1,10.5
2,p,1,human,1,30
2,q,1,mt,0,30
"""


def answers(**options):
    return pd.read_csv(io.StringIO(ANSWERS), **options)


def test_the_manuals_example_runs(example):
    [script] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/reading-study.md").read_text("utf-8"), re.S
    )

    done = subprocess.run([sys.executable, "-c", script], cwd=example, capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "frame",
    [
        answers(),
        answers(dtype=str, keep_default_na=False),
        answers().convert_dtypes(),
        answers(dtype={"examinee": float, "system": "category"}),
        answers().assign(correct=lambda frame: frame["correct"].map({1: True, 0: False})),
        answers().rename(columns=str.title),
        answers().set_index(["examinee", "passage"]),
        answers().set_index("examinee", drop=False),
        answers().reindex(range(7)),
        pd.concat([answers()[:2], answers()[2:].reset_index(drop=True)]),
    ],
)
def test_a_frame_is_scored_as_its_file_is_and_left_alone(frame, tmp_path):
    write(tmp_path / "answers.csv", ANSWERS)
    before = frame.copy()

    result = toefl.score(frame)

    assert result == toefl.score(str(tmp_path / "answers.csv"))
    assert result.frame()["accuracy"].tolist() == pytest.approx([100, 100 / 3])
    assert frame.equals(before)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (answers().drop(columns="passage"), "no column `passage`"),
        (answers().rename(columns={"seconds": "secnds"}), "`secnds`"),
        (answers().assign(examinee=[1, 1, None, 2, 2]), "row 2: `examinee`"),
        (answers().assign(correct=0.5), "row 0: correct"),
        (answers()[:0], "no rows"),
    ],
)
def test_a_faulty_frame_is_refused_with_its_place(frame, message):
    with pytest.raises(InputError, match=message):
        toefl.score(frame)


def test_a_result_table_has_its_columns_with_or_without_rows():
    result = toefl.score(answers())

    assert result.frame()["relative_to_control_share"].tolist() == pytest.approx(
        [float("nan"), 1 / 3], nan_ok=True
    )
    assert result.frame("failed_questions").empty
    assert {"passage", "question", "accuracy"} <= set(result.frame("failed_questions"))


def test_a_conversion_table_may_be_a_frame():
    table = pd.DataFrame({"percent": [0, 100], "score": [10, 30]})

    assert toefl.convert(25, table=table).score == 15
    assert toefl.score(answers(), table=table).systems[0].score == 30


def test_a_designs_frame_says_who_reads_what_and_a_string_is_one_name(small_study):
    frame = toefl.design(small_study.folder, readers=4, systems="rough", conditions="prize").frame()

    assert set(frame["condition"]) == {"prize"}
    assert frame.groupby(["passage", "system"]).size().tolist() == [2, 2, 2, 2]


def test_a_design_notes_what_its_readers_will_meet(small_study, tmp_path):
    write(tmp_path / "rough.txt", "a\n\nc\n")
    first = toefl.design(small_study.folder, readers=2)
    passage = small_study.folder / "passages/bees.toml"
    write(passage, passage.read_text("utf-8").replace("Bees", "Wasps"))

    again, replaced = toefl.design(small_study.folder), toefl.design(small_study.folder, replace=True)

    assert [
        (note.subject, note.figures) for note in first.notes if note.kind == "toefl.empty-paragraphs"
    ] == [("rough", {"passages": ["bees"]})]
    kinds = [note.kind for note in again.notes]
    assert kinds == ["toefl.frozen-design", "toefl.empty-paragraphs", "toefl.study-changed"]
    assert {note.kind: note.subject for note in replaced.notes}["toefl.design-kept"] == str(
        *small_study.folder.glob("design-*.json")
    )
    assert all(map(sentence, [*again.notes, *replaced.notes]))


def test_booklets_do_not_replace_a_file_that_the_project_names(small_study, tmp_path):
    key = toefl.design(small_study.folder, readers=2, output=tmp_path / "out").files["key"]
    write(key, "mine")
    write(tmp_path / "systems/other.toml", f'adapter = "file"\npair = "en-ja"\npath = "{key.as_posix()}"')

    with pytest.raises(InputError, match=r"other\.toml"):
        toefl.design(small_study.folder, output=tmp_path / "out")
    assert key.read_text() == "mine"


@pytest.mark.parametrize(
    "options",
    [{"systems": 1}, {"readers": 0}, {"passages": 1001}, {"per_reader": 0}, {"reader_sd": -1}, {"power": 80}],
)
def test_an_impossible_plan_is_refused(options):
    with pytest.raises(InputError):
        toefl.power(**options)


def test_every_kind_of_note_has_its_wording():
    sources = [*(ROOT / "mteval/toefl").glob("*.py"), *(ROOT / "mteval/project").glob("stud*.py")]

    kinds = {kind for path in sources for kind in re.findall(r'"(toefl\.[a-z-]+)"', path.read_text("utf-8"))}

    assert kinds == set(SENTENCES)
