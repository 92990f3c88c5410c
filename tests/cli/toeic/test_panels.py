import shutil

import pytest

from mteval import toeic
from mteval.io.sheets import write_table
from mteval.reasons import Note
from tests.cli.toeic.planted import SCORES, answers_of, loose
from tests.files import write


def test_another_exam_has_its_own_range_and_steps_and_no_cefr_band(cli, corpus, system):
    write_table(corpus / "learners.csv", ("learner", "score"), [(w, s / 100) for w, s in SCORES.items()])
    exam = ["--exam", "IELTS", 0, 9, 0.5]

    assert "outside 10-990" in cli("toeic", "calibrate", corpus, "-o", "s.json").stderr
    assert (
        cli("toeic", "calibrate", corpus, *exam, "-o", "s.json", "--json").json["errors"]["within_69"] is None
    )
    [placed] = cli("toeic", "place", "s.json", write(system, answers_of(11)), "--json").json["placements"]
    assert (placed["exam"], placed["score"], placed["band"]) == ("IELTS", 6.5, None)


def test_every_output_says_that_the_panel_is_simulated(cli, corpus, scale, system):
    commands = [
        ["validate", corpus, "--protocol", "both", "--lengths", "4,8", "--paper-filter"],
        ["calibrate", corpus, "-o", "s.json"],
        ["place", scale, system, system],
        ["paired", corpus, system, "--method", "sugaya"],
        ["segments", scale],
        ["plan", scale, "--precision", 30],
    ]
    for command in commands:
        assert "simulated learners" in cli("toeic", *command).stdout
        assert '"simulated": true' in cli("toeic", *command, "--json").stdout


def test_the_simulated_label_goes_with_the_tables_and_not_with_the_corpus(cli, corpus, tmp_path):
    copies = [shutil.copy(corpus / name, tmp_path) for name in ("learners.csv", "answers.csv")]

    assert cli("toeic", "validate", corpus, *loose(corpus), "--json").json["simulated"]
    assert cli("toeic", "validate", corpus, "--learners", copies[0], "--json").json["simulated"]
    other = cli("toeic", "validate", corpus, "--learners", copies[0], "--answers", copies[1], "--json")
    assert not other.json["simulated"]


@pytest.mark.parametrize("command", [["validate"], ["calibrate", "-o", "s.json"]])
@pytest.mark.parametrize(
    ("scores", "marks", "message"),
    [
        ([300, 400, 500, 600], [0.1, 0.2, 0.3, 0.4], "too few learners"),
        ([500] * 5, [0.1, 0.2, 0.3, 0.4, 0.5], "no spread"),
        ([300, 400, 500, 600, 700], [1] * 5, "no spread"),
        ([300, 400, 500, 600, 700], [0.5, 0.4, 0.3, 0.2, 0.1], "not positive"),
    ],
)
def test_a_panel_that_cannot_support_a_scale_gets_a_message(cli, tmp_path, command, scores, marks, message):
    write_table(tmp_path / "learners.csv", ("learner", "score"), list(enumerate(scores)))
    write_table(tmp_path / "marks.csv", ("learner", "q1"), list(enumerate(marks)))

    result = cli("toeic", *command, *loose(tmp_path))

    assert (result.code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "marks.csv" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["validate", "--method", "sugaia"], "Did you mean `sugaya`"),
        (["validate", "--lengths", "half"], "whole numbers"),
        (["validate", "--exam", "X", 9, 0, 1], "`low` below `high`"),
        (["calibrate", "-o", "s.json", "--length", 21], "over the 20 segments"),
        (["calibrate", "-o", "s.json", "--length", 5, "--method", "all"], "takes no length"),
        (["calibrate", "-o", "corpora/planted/learners.csv"], "left alone"),
        (["paired"], "exactly one of"),
    ],
)
def test_bad_usage_says_what_to_do(cli, corpus, options, message):
    result = cli("toeic", *options, corpus)

    assert (result.code, message in result.stderr) == (2, True)


def test_a_learner_who_never_answered_is_left_out_with_a_note_and_no_name(corpus):
    write_table(corpus / "learners.csv", ("learner", "score"), [*SCORES.items(), ("absent", 500)])

    calibration = toeic.calibrate(corpus, marking="exact").anonymous()

    assert [point.score for point in calibration.points] == sorted(SCORES.values())
    assert calibration.learners == ()
    assert calibration.notes == (Note("toeic.learners-left-out", figures={"left_out": 1, "total": 9}),)
