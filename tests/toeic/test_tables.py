import pytest

from mteval.corpus.panel import TOEIC, Exam
from mteval.errors import InputError
from mteval.toeic.tables import Known, Learner, read_answers, read_judgments, read_learners, read_marks

KNOWN = Known(learners=["NA", "007"], segments=["1", "2"])


def ignored(cells):
    [note] = cells.notes
    return note.figures["columns"]


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        path = tmp_path / "table.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


def test_ids_and_answers_that_look_like_missing_values_or_numbers_stay_text(table):
    assert read_learners(table("learner,score,date", "NA,612,x", "007,990,y"), TOEIC) == {
        "NA": Learner(612),
        "007": Learner(990),
    }
    answers = read_answers(table("learner,segment,translation", "NA,1,None", "007,1,"), KNOWN)
    assert answers.values == {("NA", "1"): "None", ("007", "1"): ""}


@pytest.mark.parametrize(
    ("blank", "more"), [("wrong", {("NA", "2"): ""}), ("not-asked", {})], ids=["wrong", "not-asked"]
)
def test_wide_answers_follow_the_blank_setting_and_list_other_columns(table, blank, more):
    answers = read_answers(table("Timestamp,learner,1,2", "noon,NA,Hello,"), KNOWN, blank)

    assert answers.values == {("NA", "1"): "Hello"} | more
    assert ignored(answers) == ["Timestamp"]


@pytest.mark.parametrize("known", [KNOWN, Known()])
def test_a_wide_column_without_a_header_is_listed_and_is_no_segment(table, known):
    marks = read_marks(table(",learner,1", "0,NA,1", "1,007,0"), known)

    assert marks.segments == ["1"]
    assert ignored(marks) == ["(column 1)"]


def test_a_wide_header_in_another_case_names_its_segment_unless_two_could_be_meant(table):
    marks = read_marks(table("Learner,Q1,AB", "a,1,0"), Known(segments=["q1", "ab", "Ab"]))

    assert marks.values == {("a", "q1"): 1}
    assert ignored(marks) == ["AB"]


def test_wide_marks_equal_long_ones_even_with_no_corpus_to_name_the_segments(table):
    wide = read_marks(table("learner;age;q10;q2", "a;19;0,5;1e0", "b;20;;0e0"), Known(), "wrong")
    long = read_marks(table("learner,segment,mark", "a,q10,.5", "a,q2,1", "b,q10,0", "b,q2,0"), Known())

    assert wide.values == long.values
    assert wide.segments == ["q2", "q10"]
    assert ignored(wide) == ["age"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["learner,segment,mark", "NA,1,1", "7,1,1"], "row 3: learner `7` is not in"),
        (["learner,segment,mark", "NA,3,1"], "row 2: segment `3` is not in"),
        (["learner,segment,mark", "NA,1,1", "NA,1,0"], "row 3: learner `NA` has segment `1` twice"),
        (["learner,segment,mark", "NA,1,1.5"], "row 2: mark `1.5` is outside 0-1"),
        (["learner,segment,mark", "NA,1,"], "row 2: `mark` is blank"),
        (["learner,segment,points", "NA,1,1"], "no column `mark`"),
        (["learner,segmnt,mark", "NA,1,1"], "meant to be `segment`"),
        (["learner,1,2", "NA,1,"], 'row 2: segment `2` is blank.*blank = "wrong"'),
        (["learner,1,2", "NA,1,0", "NA,1,1"], "row 3: learner `NA` is listed twice"),
        (["learner,1,2", "NA,1,2"], "row 2: 2 `2` is outside"),
        (["learner,a,b", "NA,1,0"], "one column for each segment"),
    ],
)
def test_bad_marks_are_refused_with_the_file_and_row(table, lines, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_marks(table(*lines), KNOWN)


def test_one_mistyped_mark_does_not_drop_its_wide_column(table):
    with pytest.raises(InputError, match="row 4: q1 `l` is not a number"):
        read_marks(table("learner,q1,q2", "a,1,0", "b,0,0", "c,l,1"), Known())


@pytest.mark.parametrize(
    ("row", "message"), [("b,995", "outside 10-990"), ("b,5", "outside"), ("a,500", "twice")]
)
def test_bad_learners_are_refused_with_the_row(table, row, message):
    with pytest.raises(InputError, match=f"row 3.*{message}"):
        read_learners(table("learner,score", "a,500", row), TOEIC)


def test_judges_of_the_same_pair_are_averaged(table):
    path = table("system,learner,segment,outcome", "x,NA,1,Win", "x,NA,1,tie", "y,NA,1,loss")

    assert {name: cells.values for name, cells in read_judgments(path, KNOWN).items()} == {
        "x": {("NA", "1"): 0.75},
        "y": {("NA", "1"): 0},
    }
    with pytest.raises(InputError, match="row 2: outcome `won`"):
        read_judgments(table("system,learner,segment,outcome", "x,NA,1,won"), KNOWN)


def test_scores_fall_on_the_exams_steps_and_intervals_only_grow():
    assert [TOEIC.nearest(score) for score in (612.4, 613, 1200, -5)] == [610, 615, 990, 10]
    assert TOEIC.span(504, 1001) == (500, 990)
    assert Exam(name="IELTS", low=0, high=9, step=0.5).span(5.4, 6.5) == (5, 6.5)
