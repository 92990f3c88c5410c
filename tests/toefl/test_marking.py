import pytest

from mteval import toefl
from tests.files import toml, write

CHOICES = "examinee passage question choice"
MARKED = "examinee passage question system correct"


@pytest.fixture
def score(cli, responses_file, small_design):
    return lambda rows, header=CHOICES: cli(
        "toefl", "score", responses_file(header, rows), "--study", "nature", "--json"
    )


def counts(result):
    return {reader["name"]: (reader["questions"], reader["accuracy"]) for reader in result.json["readers"]}


def test_choices_read_however_they_are_typed_and_the_design_supplies_the_system(score, small_design):
    result = score(
        [(f"R0{n}", "bees", q, c) for n, b in enumerate("bBＢ2", 1) for q, c in ((1, b), (2.0, "a"))]
    )

    assert {system["name"]: system["accuracy"] for system in result.json["systems"]} == {
        "reference": 50,
        "rough": 50,
    }


def test_a_blank_is_wrong_but_a_passage_never_given_is_not(score):
    rows = [
        ("R01", "bees", 1, "B"),
        ("R01", "bees", 2, ""),
        ("R02", "tides", "count", "A"),
        ("R03", "tides", "count", ""),
    ]

    assert counts(score(rows)) == {"R01": (2, 50), "R02": (1, 100), "R03": (1, 0)}


def test_a_question_left_out_of_a_given_passage_is_a_blank(score, small_study, tmp_path):
    result = score([("R01", "bees", 1, "B")])

    assert counts(result) == {"R01": (2, 50)}
    note = toefl.score(tmp_path / "responses.csv", study=small_study.folder).notes[0]
    assert (note.kind, note.figures) == ("toefl.skipped-questions", {"questions": 1})


def test_a_repeated_row_counts_once(score):
    assert counts(score([("R01", "tides", "count", "a"), ("R01", "tides", "count", "1")])) == {
        "R01": (1, 100)
    }


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("R99", "bees", 2, "C"), "unknown reader `R99`"),
        (("R01", "bee", 2, "C"), "unknown passage `bee`. Did you mean `bees`?"),
        (("R01", "bees", 3, "C"), "unknown question `3`"),
        (("R01", "bees", 2, "E"), "unknown choice `E`"),
        (("R01", "tides", "count", "D"), "unknown choice `D`. Write A-C"),
        (("R01", "bees", 1, "D"), "R01 has a different answer to question 1 of bees on row 2"),
        (("", "bees", 2, "C"), "`examinee` is blank"),
    ],
)
def test_a_faulty_row_is_named(score, row, message):
    result = score([("R01", "bees", 1, "A"), row])

    assert result.code == 2
    assert f"row 3: {message}" in result.stderr


@pytest.mark.parametrize(
    ("column", "message"), [("system", "in the design"), ("design", "answers the design")]
)
def test_answers_that_contradict_the_design_are_refused(score, column, message):
    result = score([("R01", "bees", 1, "B", "other")], f"{CHOICES} {column}")

    assert result.code == 2
    assert message in result.stderr


def test_marked_answers_to_an_earlier_design_stand_alone(score):
    assert counts(score([("R77", "gone", 1, "old", 1, "d0000000")], f"{MARKED} design")) == {"R77": (1, 100)}


def test_a_simulated_studys_answers_to_an_earlier_design_are_still_labelled(
    small_study, small_design, responses_file
):
    path = responses_file(f"{MARKED} design", [("R77", "gone", 1, "old", 1, "d0000000")])
    write(small_study.folder / "study.toml", toml(pair="en-ja", responses=str(path), simulated=True))

    assert toefl.score(path, study=small_study.folder).simulated


def test_a_corrected_key_applies_unless_the_question_changed_too(score, small_study):
    path, rows = small_study.folder / "passages" / "tides.toml", [("R01", "tides", "count", "B")]
    path.write_bytes(path.read_bytes().replace(b'"a"', b'"b"'))
    assert counts(score(rows)) == {"R01": (1, 100)}

    path.write_bytes(path.read_bytes().replace(b"[2, 4, 6]", b"[4, 2, 6]"))
    assert counts(score(rows)) == {"R01": (1, 0)}


def test_choices_need_a_study(cli, responses_file):
    result = cli("toefl", "score", responses_file(CHOICES, [("R01", "bees", 1, "B")]))

    assert result.code == 2
    assert "--study" in result.stderr


def test_marks_read_as_spreadsheets_write_them_and_ids_stay_text(cli, responses_file):
    marks = ["1", "TRUE", "○", "１", "0", "False", "×", ""]
    rows = [(name, "p", n, "None", mark) for name in ("NA", "007", "7") for n, mark in enumerate(marks)]

    result = cli("toefl", "score", responses_file(MARKED, rows), "--json")

    assert counts(result) == {"NA": (8, 50), "007": (8, 50), "7": (8, 50)}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "p", 2, "s", 2, "x", 0), "neither 1 nor 0"),
        (("a", "p", 1, "s", 0, "x", 0), "different answer"),
        (("a", "p", 2, "t", 1, "x", 0), "has the system `t` here"),
        (("a", "q", 1, "s", 1, "y", 0), "has the condition `y` here"),
        (("b", "p", 1, "S", 1, "x", 0), "Spell it one way"),
        (("b", "p", 1, "", 1, "x", 0), "no `system`"),
        (("b", "p", 1, "s", 1, "x", 1), "simulated and real readers are mixed"),
    ],
)
def test_a_faulty_marked_row_is_named(cli, responses_file, row, message):
    path = responses_file(f"{MARKED} condition simulated", [("a", "p", 1, "s", 1, "x", 0), row])

    result = cli("toefl", "score", path)

    assert result.code == 2
    assert "row 3" in result.stderr
    assert message in result.stderr


def test_a_blank_booklet_is_wrong_except_where_the_entry_sheet_was_left_untouched(score, small_design):
    rows = [
        (reader, "tides", "count", choice, 1) for reader, choice in (("R01", "A"), ("R02", "-"), ("R03", ""))
    ]
    entry_sheet = [(*row, small_design.fingerprint) for row in rows]

    assert counts(score(rows, f"{CHOICES} number")) == {"R01": (1, 100), "R02": (1, 0), "R03": (1, 0)}
    assert counts(score(entry_sheet, f"{CHOICES} number design")) == {"R01": (1, 100), "R02": (1, 0)}


def test_an_id_whose_zero_a_spreadsheet_dropped_reads_unless_another_is_like_it(
    cli, responses_file, small_study
):
    passages = small_study.folder / "passages"
    path = responses_file(f"{CHOICES} system", [("a", 1, "count", "A", "rough")])

    (passages / "tides.toml").rename(passages / "01.toml")
    assert counts(cli("toefl", "score", path, "--json")) == {"a": (1, 100)}
    (passages / "bees.toml").rename(passages / "001.toml")
    assert "unknown passage `1`" in cli("toefl", "score", path).stderr


def test_after_a_redesign_a_table_must_say_which_design_it_answers(cli, score, small_study, tmp_path):
    rows = [("R01", "tides", "count", "A")]
    before = score(rows).json
    fingerprint = cli("toefl", "design", "--replace", "--seed", 1, "--json").json["fingerprint"]
    [earlier] = small_study.folder.glob("design-*.json")

    assert earlier.name in score(rows).stderr
    assert cli("toefl", "score", tmp_path / "responses.csv", "--design", earlier, "--json").json == before
    assert score([(*rows[0], fingerprint)], f"{CHOICES} design").code == 0


def test_a_table_with_no_answer_at_all_is_refused_and_not_scored_as_zero(cli, responses_file):
    result = cli("toefl", "score", responses_file(MARKED, [("a", "p", n, "s", "") for n in range(4)]))

    assert (result.code, "still blank" in result.stderr) == (2, True)
