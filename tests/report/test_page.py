import json
import re
import shutil

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval import write_report
from mteval.report.figures import axis_around
from tests.files import FORMATS
from tests.report.page_project import REFERENCES, released, with_lines


@pytest.fixture
def project(tmp_path, cli):
    return released(tmp_path, cli)


def section(html, name):
    return re.search(rf'<section id="{name}">.*?</section>', html, re.DOTALL)[0]


def report_of(example):
    return (example / "results/report.html").read_text("utf-8")


def joined(project, chart=0):
    """The number of points on each line of a chart."""
    figure = section(project.html, "history").split("<figure>")[1 + chart]
    return [len(points.split()) for points in re.findall(r'<polyline [^>]*points="([^"]*)"', figure)]


def edit_header(path, change):
    first, _, rest = path.read_text("utf-8").partition("\n")
    header = json.loads(first)
    change(header)
    path.write_text(f"{json.dumps(header)}\n{rest}", "utf-8")


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 4)), min_size=1, max_size=5))
def test_an_axis_holds_its_values_and_has_ticks(values):
    axis = axis_around(values)

    assert all(0 < axis.x(value) < 100 for value in values)
    assert 2 <= len(axis.ticks()) <= 7


def test_the_verdict_comes_first_with_results_by_tag_and_length(project):
    project.run(with_lines({7: ""}))

    assert re.search("<h1[^>]*>(.*?)</h1>", project.html)[1] == "1 regressed"
    verdict = section(project.html, "verdict")
    assert all(text in verdict for text in ("is newly empty", "Change by tag", "Change by length"))


def test_a_line_never_crosses_a_change_of_the_test_set(project):
    project.run(REFERENCES)
    project.write("corpora/c/r", with_lines({1: "a mended reference"}))
    for _ in range(3):
        project.run(REFERENCES)

    assert joined(project) == [2, 3]
    assert 'class="break"' in section(project.html, "history")


def test_a_change_of_one_metrics_signature_breaks_only_its_line(project):
    project.run(REFERENCES)
    edit_header(project.run(REFERENCES), lambda header: header["scores"]["bleu"].update(signature="other"))
    project("report")

    assert (joined(project, 0), joined(project, 1)) == ([2], [3])


@pytest.mark.parametrize("where", ["mteval.toml", "corpora/c/corpus.toml"])
def test_text_that_is_withheld_after_the_run_is_nowhere_in_the_file(project, where):
    project.run(with_lines({7: "", 8: "zebra secret"}))
    texts = ["zebra", "番の文", REFERENCES[6], REFERENCES[20]]
    assert all(text in project.html for text in texts)
    project.write(where, "withhold_text = true\n" + (project.root / where).read_text())

    assert project("report").code == 0
    assert not any(text in project.html for text in texts)
    assert "The text of c is withheld" in project.html


def test_a_run_made_under_withhold_text_stays_withheld_with_its_errors(project):
    path = project.run(REFERENCES)
    failure = {"kind": "gate.incomplete", "message": "choked on zebra", "effect": "failed"}
    edit_header(
        path, lambda h: h.update(withhold_text=True, grounds={"status": "error", "reasons": [failure]})
    )

    result = project("report", "--json")

    assert "zebra" not in project.html + result.stdout
    assert "番の文" not in project.html
    assert project.status == "error"


def test_text_is_withheld_when_the_settings_cannot_be_read(project):
    run = project.run(REFERENCES)
    project.write("corpora/c/corpus.toml", "withhold_text = tru")

    write_report(project.root, [run])

    assert project.status == "pass"
    assert "番の文" not in project.html


def test_the_verdict_stands_and_the_text_is_withheld_when_the_corpus_has_gone(project):
    project.run(with_lines({7: ""}))
    shutil.rmtree(project.root / "corpora/c")

    assert project("report").code == 0
    assert project.status == "regressed"
    assert not any(text in project.html for text in ("番の文", REFERENCES[6]))


def test_the_ruler_shows_the_stored_placements_and_says_simulated(example, cli):
    runs = {run["system"]: run for run in cli("run", "--json", cwd=example).json["runs"]}
    html, placed = report_of(example), runs["nightly"]["toeic"]
    lanes = dict(re.findall(r'<tspan class="strong">\d\. (\w+)</tspan>(.*?)</g>', html, re.DOTALL))

    assert f"{placed['score']:g} ({placed['low']:g}-{placed['high']:g})" in lanes["nightly"]
    assert f'cx="{round((placed["score"] - 10) / 9.8, 2)}%"' in lanes["nightly"]
    assert ("at least" in lanes["strong"], "no score" in lanes["glosser"]) == (True, True)
    assert 'class="estimate"' not in lanes["strong"] + lanes["glosser"]
    assert section(html, "placement").split("regression")[0].count('class="learner"') == 30
    assert "simulated panel" in section(html, "placement")
    study = cli(
        "toefl", "score", "corpora/reading/responses.csv", "--study", "reading", "--json", cwd=example
    ).json
    for text in (
        *(f"{s['score']:.0f} ({s['low']:.0f}-{s['high']:.0f})" for s in study["systems"]),
        "simulated readers",
        "retired",
    ):
        assert text in section(html, "reading")


def test_a_run_keeps_its_lost_panel_and_a_damaged_study_is_named_in_its_section(example, cli):
    cli("run", "--system", "nightly", "--system", "fluent", cwd=example)
    (example / "corpora/travel/learners.csv").unlink()
    (example / "corpora/reading/responses.csv").write_text("nonsense\n")

    assert cli("report", cwd=example).code == 0
    html = report_of(example)
    assert '<h1 class="pass">2 passed' in html
    assert "1. nightly" in section(html, "placement")
    assert section(html, "placement").split("regression")[0].count('class="learner"') == 30
    assert "responses.csv" in section(html, "reading")


def test_runs_are_not_drawn_or_joined_on_a_scale_that_did_not_place_them(example, cli):
    cli("run", "--system", "nightly", cwd=example)
    path = cli("run", "--system", "nightly", "--system", "weak", "--json", cwd=example).json["runs"][0][
        "path"
    ]
    assert section(report_of(example), "history").count("<polyline") == 3
    assert report_of(example).count('<figure class="ruler">') == 1
    edit_header(example / path, lambda header: header["toeic"]["scale"].update(digest="another"))

    cli("report", cwd=example)

    assert report_of(example).count('<figure class="ruler">') == 2
    assert section(report_of(example), "history").count("<polyline") == 2


def test_a_run_of_format_1_is_placed_without_todays_learners(example):
    html = write_report(example, [FORMATS / "run-1.jsonl"]).path.read_text("utf-8")

    assert '<figure class="ruler">' in html
    assert 'class="learner"' not in section(html, "placement")


def test_a_models_reading_stands_apart_and_gets_no_score(example, cli):
    path = cli("run", "--system", "fluent", "--json", cwd=example).json["runs"][0]["path"]
    reading = {"reader": "tiny", "signature": "x", "accuracy": 61.5, "low": 50, "high": 70, "no_passage": 55}
    reading |= {"chance": 25, "gain": {"delta": 6.5, "low": -1, "high": 14}}
    reading |= {"passages": 12, "questions": 48, "unanswered": 0}
    edit_header(example / path, lambda header: header.update(reading=reading))

    cli("report", cwd=example)

    people, model = section(report_of(example), "reading").split("model-read")
    assert all(text in model for text in ("61.5% (50.0–70.0)", "read by tiny", "not clearly better"))
    assert ("61.5" in people, "Score" in model) == (False, False)


def test_another_exam_has_its_own_ruler_and_no_cefr_bands(example, cli):
    with (example / "corpora/travel/corpus.toml").open("a") as settings:
        settings.write('exam = { name = "Entrance", low = 0, high = 2000, step = 1 }\n')

    placed = cli("run", "--system", "nightly", "--json", cwd=example).json["runs"][0]["toeic"]

    ruler = section(report_of(example), "placement")
    assert f'cx="{placed["score"] / 20}%"' in ruler
    assert ("Entrance placement" in ruler, "CEFR" in ruler, "TOEIC" in ruler) == (True, False, False)


def test_the_charts_of_a_system_that_regressed_come_first(tmp_path, cli):
    project = released(tmp_path, cli)
    project.write("systems/a.toml", 'adapter = "file"\npair = "ja-en"\npath = "corpora/c/r"\n')
    project.run(REFERENCES)
    project.run(with_lines({8: ""}))

    assert re.findall(r"<h3>(\w+) ", section(project.html, "history")) == ["s", "a"]


def test_the_first_table_gives_exam_and_reading_scores_beside_the_verdict(example, cli):
    found = cli("run", "--system", "nightly", "--system", "fluent", "--json", cwd=example).json["runs"]
    runs = {run["system"]: run for run in found}
    table = lxml.html.fromstring(report_of(example)).get_element_by_id("runs")

    def figure(system, column):
        return table.xpath(f"string(.//tr[th='{system}']/td[@data-name='{column}']/b)")

    assert figure("nightly", "TOEIC (simulated panel)") == f"{runs['nightly']['toeic']['score']:g}"
    assert (
        figure("fluent", "TOEFL-style reading (simulated readers)")
        == f"{runs['fluent']['toefl']['score']:.0f}"
    )


def test_ranks_are_banded_by_cluster_with_each_systems_interval(project):
    project.write("systems/twin.toml", 'adapter = "file"\npair = "ja-en"\npath = "out.txt"\n')
    project.write("systems/best.toml", 'adapter = "file"\npair = "ja-en"\npath = "corpora/c/r"\n')
    project.run([f"{line} zebra" if n % 2 else line for n, line in enumerate(REFERENCES)])
    ranks = section(project.html, "ranks")

    bands = [re.findall(r'<td>(\w+)</td><td class="score"', band) for band in ranks.split("<tbody>")[1:]]
    assert bands == [["best"], ["s", "twin"]]
    best, *others = [
        tuple(map(float, ends)) for ends in re.findall(r'"interval" x1="(.*?)%" x2="(.*?)%"', ranks)
    ]
    assert [low < high < best[0] for low, high in others] == [True, True]
