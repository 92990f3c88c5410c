"""What a team takes away: a system's placement, panels without scores, figures and the statement."""

from xml.etree import ElementTree

import pandas as pd
import pytest

from mteval import toeic
from mteval.io.sheets import write_table
from mteval.report.toeic_figures import Ruler
from mteval.toeic.calibration import Calibration
from tests.cli.toeic.planted import REFERENCES, SCORES, SEGMENTS, answers_of, loose
from tests.files import write

SVG = "{http://www.w3.org/2000/svg}"


def shapes(path, kind):
    return [shape for shape in ElementTree.parse(path).iter() if shape.get("class") == kind]


def test_marks_are_placed_as_the_output_that_earned_them(cli, corpus, system, tmp_path):
    cli("toeic", "calibrate", corpus, "--marking", "exact", "--output", "s.json")
    write_table(tmp_path / "m.csv", ["learner", *map(str, SEGMENTS)], [["system", *[1] * 10, *[0] * 10]])

    [marked] = cli("toeic", "place", "s.json", "--system-marks", "m.csv", "--json").json["placements"]
    [translated] = cli("toeic", "place", "s.json", system, "--json").json["placements"]

    assert marked == translated | {"faulty": None}


def test_above_the_panel_the_bound_stands_still_and_the_shares_keep_moving(scale, corpus):
    outputs = {str(lost): [*[""] * lost, *REFERENCES[lost:]] for lost in (0, 1)}

    placed = toeic.place(scale, outputs).placements

    assert [(p.range, p.score, p.beats, p.at_least <= 840) for p in placed] == [("above", None, 8, True)] * 2
    assert [(p.faulty, p.behind) for p in placed] == [(0, 0), (0.05, 0.05)]


@pytest.mark.parametrize("line", ["", "これは訳されていない文です。"])
def test_a_mostly_broken_output_gets_no_score_whatever_the_rest_earns(scale, line):
    result = toeic.place(scale, {"sound": answers_of(10), "broken": [*REFERENCES[:9], *[line] * 11]})

    broken = result.placements[1]
    assert (broken.score, broken.at_least, broken.no_score, result.differences) == (None, None, "broken", {})


def test_a_panel_without_scores_gives_a_standing_and_no_score(cli, corpus, tmp_path):
    assert cli("toeic", "calibrate", "--marks", corpus / "marks.csv", "--output", "s.json").code == 0
    given = ("toeic", "place", "s.json", "--system-marks", corpus / "marks.csv")

    result = cli(*given, "--json", "--output", "out.csv", "--figure", "f.svg", "--statement", "s.html")

    assert {p["name"]: p["beats"] for p in result.json["placements"]} == {
        who: n for n, who in enumerate(SCORES)
    }
    assert {(p["score"], p["no_score"]) for p in result.json["placements"]} == {(None, "no-scores")}
    assert set(pd.read_csv(tmp_path / "out.csv")["standing_of"]) == {8}
    assert ("TOEIC" in cli(*given).stdout, cli("toeic", "segments", "s.json").code) == (False, 0)
    assert (
        cli("toeic", "plan", "s.json").code
        == cli("toeic", "validate", "--marks", corpus / "marks.csv").code
        == 2
    )


def test_the_learners_table_says_who_has_no_score_who_is_a_professional_and_who_came_later(
    cli, corpus, system
):
    rows = [[who, score, "", 1 + n % 2] for n, (who, score) in enumerate(SCORES.items())]
    rows[3][1], rows[7][2] = None, "○"
    write_table(corpus / "learners.csv", ["learner", "score", "professional", "wave"], rows)

    made = cli("toeic", "calibrate", corpus, "--output", "s.json", "--json").json
    [placed] = cli("toeic", "place", "s.json", system, "--json").json["placements"]

    assert [(wave["wave"], wave["common"]) for wave in made["waves"]] == [("2", 20)]
    assert (placed["learners"], placed["standing"]["of"], placed["beats"]) == (6, 7, 4)
    assert (placed["professionals"]["beats"], placed["professionals"]["of"]) == (0, 1)
    assert cli("toeic", "paired", corpus, system, "--json").json["placements"][0]["learners"] == 6


def test_each_figure_shows_its_result_and_python_draws_the_same(cli, corpus, system, tmp_path):
    cli("toeic", "calibrate", corpus, "--output", "s.json", "--figure", "line.svg")
    cli(
        "toeic",
        "validate",
        *loose(corpus),
        "--method",
        "auto",
        "--lengths",
        "4,8,12",
        "--figure",
        "error.svg",
    )
    [placed] = cli("toeic", "place", "s.json", system, "--figure", "ruler.svg", "--json").json["placements"]

    [dot] = shapes(tmp_path / "ruler.svg", "estimate")
    assert dot.get("cx") == f"{round((placed['score'] - 10) / 9.8, 2)}%"
    assert sum(len(shapes(tmp_path / "line.svg", kind)) for kind in ("learner", "flagged")) == 8
    assert [shape.tag for shape in shapes(tmp_path / "error.svg", "trace series-0")].count(
        f"{SVG}circle"
    ) == 3
    drawn = toeic.figure(toeic.place(tmp_path / "s.json", [system]))
    assert (drawn.svg(), drawn.png()[:4]) == ((tmp_path / "ruler.svg").read_text("utf-8"), b"\x89PNG")
    assert all("simulated" in (tmp_path / name).read_text("utf-8") for name in ("line.svg", "ruler.svg"))


@pytest.mark.parametrize("option", ["--figure", "--statement"])
def test_an_option_that_lost_its_value_overwrites_no_output(cli, scale, system, tmp_path, option):
    other = write(tmp_path / "other.txt", answers_of(12))

    assert cli("toeic", "place", scale, option, other, system).code == 2
    assert other.read_text("utf-8").splitlines() == answers_of(12)


def test_the_statement_has_a_page_for_each_system_with_its_figures_and_names_stay_text(scale, corpus):
    result = toeic.place(scale, {"<b>ours": answers_of(10), "best": REFERENCES})

    _, ours, best = toeic.statement(result).split("<article")

    inside, above = result.placements
    assert f"TOEIC {inside.score:g} ({inside.low:g}-{inside.high:g})" in ours
    assert (f"at least {above.at_least:g}" in best, f"{above.line_score:.0f}" in best) == (True, False)
    assert ("<b>" in ours, "simulated" in ours, "person-" in ours) == (False, True, False)


def test_systems_that_would_overlap_on_the_calibration_share_a_pin(scale):
    outputs = {"a": answers_of(14), "b": answers_of(10), "c": answers_of(10), "d": answers_of(10)}
    result = toeic.place(scale, outputs)

    drawn = Ruler("", result.placements, Calibration(result.scale).sketch()).calibration()

    pins = [pin for pin in ElementTree.fromstring(drawn.svg()).iter() if pin.get("class") == "pin inside"]
    assert [pin.find(f"{SVG}text").text for pin in pins] == ["1", "2-4"]
