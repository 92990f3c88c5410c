import pytest

from mteval import toeic
from mteval.corpus.files import load_corpus
from mteval.corpus.output import Output
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.toeic.marker import open_marker
from mteval.toeic.metric import Mark
from tests.cli.toeic.planted import REFERENCES, SCORES, SEGMENTS, answers_of
from tests.files import write

SHARED = ("mark", "line_score", "range", "standing")
"""What a system and a person with the same answers have in common."""


@pytest.mark.parametrize("marking", ["chrf", "edit", "exact"])
def test_a_learners_answers_are_placed_as_that_learner_and_the_references_above_all(
    cli, corpus, system, marking
):
    cli("toeic", "calibrate", corpus, "--marking", marking, "--output", "s.json")

    copy, perfect = cli("toeic", "place", "s.json", system, corpus / "ref.txt", "--json").json["placements"]
    people = cli("toeic", "place", "s.json", "--answers", corpus / "answers.csv", "--json").json["placements"]

    assert {person["name"]: person["score"] for person in people} == SCORES
    [twin] = (person for person in people if person["name"] == "person-10")
    assert [copy[key] for key in SHARED] == [twin[key] for key in SHARED]
    assert (copy["placed_as"], twin["placed_as"], copy["beats"]) == ("system", "person", 4)
    assert copy["low"] < 600 < copy["high"]
    assert (perfect["range"], perfect["score"], perfect["low"], perfect["high"]) == (
        "above",
        None,
        None,
        None,
    )


def test_an_output_is_judged_on_the_segments_that_selection_left_out_too(cli, corpus, tmp_path):
    made = cli("toeic", "calibrate", corpus, "--length", "3", "--output", "short.json", "--json").json
    narrow = [REFERENCES[n - 1] if str(n) in made["selected"] else "Qqq" for n in SEGMENTS]

    outputs = write(tmp_path / "narrow.txt", narrow), corpus / "ref.txt"
    narrow, perfect = cli("toeic", "place", "short.json", *outputs, "--json").json["placements"]

    assert (narrow["mark"], narrow["unusual"]) == (pytest.approx(1), True)
    assert narrow["low"] <= 200 + 40 * 3
    assert (perfect["range"], perfect["unusual"]) == ("above", False)


def test_an_output_one_line_short_is_refused(cli, scale, system):
    result = cli("toeic", "place", scale, write(system, answers_of(10)[:-1]))

    assert (result.code, "system.txt has 19 lines but the test set has 20" in result.stderr) == (2, True)


def test_a_teacher_places_a_class_from_a_short_test(cli, corpus, tmp_path):
    selected = cli("toeic", "calibrate", corpus, "--length", 6, "-o", "s.json", "--json").json["selected"]
    cli("toeic", "segments", "s.json", "--selected", "--sources", "-o", "test.xlsx")
    answers = [answers_of(10)[int(name) - 1] for name in selected]
    write_table(tmp_path / "class.csv", ["Timestamp", "learner", *selected], [["noon", "=1+1", *answers]])
    write(tmp_path / "short.txt", answers)

    result = cli("toeic", "place", "s.json", "--answers", "class.csv", "-o", "scores.xlsx", "--json")
    [system] = cli("toeic", "place", "s.json", "short.txt", "--selected-only", "--json").json["placements"]

    assert read_table(tmp_path / "test.xlsx", ["source"]).text("source") == [f"文{name}" for name in selected]
    assert [result.json["placements"][0][key] for key in SHARED] == [system[key] for key in SHARED]
    assert (system["answered"], "Timestamp" in result.stderr) == (6, True)
    assert read_table(tmp_path / "scores.xlsx", ["name"]).text("name") == ["=1+1"]


def test_results_never_replace_the_answers(cli, corpus, scale):
    answers = corpus / "answers.csv"
    before = answers.read_bytes()

    result = cli("toeic", "place", scale, "--answers", answers, "--output", answers)

    assert (result.code, answers.read_bytes()) == (2, before)


def test_versions_are_compared_with_the_first(cli, scale, system, tmp_path):
    better = write(tmp_path / "better.txt", answers_of(12))

    [gap] = cli("toeic", "place", scale, system, better, "--json").json["differences"]

    assert (gap["a"], gap["b"], gap["delta"]) == ("better", "system", pytest.approx(80, abs=2))


def test_the_gate_tests_the_same_mark_that_is_placed(corpus):
    calibration, hypotheses = toeic.calibrate(corpus, length=6), answers_of(10)
    with open_marker(load_corpus(corpus), "checked") as marker:
        metric = Mark(marker.corpus, calibration, marker)
    [placed] = toeic.place(calibration.scale, {"system": hypotheses}, corpus=corpus).placements

    statistics = metric.evaluate(Output("system", hypotheses)).statistics

    assert 0 < placed.mark < 1
    assert metric.measure.score(statistics.sum(axis=0)) == pytest.approx(placed.mark)
    assert (statistics[:, 1] > 0).sum() == 6
