"""`mteval report`, `mteval export` and the data frames."""

import shutil

import pytest

from mteval.io.tables import read_table
from mteval.project.exports import runs_frame, segments_frame
from tests.report.page_project import REFERENCES, released, with_lines


@pytest.fixture
def project(tmp_path, cli):
    return released(tmp_path / "one", cli)


def test_run_files_copied_from_other_jobs_are_merged(project, tmp_path, cli):
    other = released(tmp_path / "two", cli)
    (other.root / "systems/s.toml").rename(other.root / "systems/別.toml")
    shutil.rmtree(other.root / "baselines")
    shutil.copy(other.run(REFERENCES), project.root / "results/runs")
    newest = project.run(with_lines({7: ""}))

    result = project("report", "--json")

    assert [(run["system"], run["verdict"]) for run in result.json["runs"]] == [
        ("s", "regressed"),
        ("別", "ungated"),
    ]
    assert (result.code, result.json["runs"][0]["id"]) == (0, newest.stem)
    assert "<failure" in (project.root / "results/junit.xml").read_text("utf-8")
    assert [run["system"] for run in project("report", "--system", "別", "--json").json["runs"]] == ["別"]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut in its header": lambda content: content[:50],
    "cut in its segments": lambda content: content[:-300],
    "too new": lambda content: content.replace(b'"format":2', b'"format":99'),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_older_pass_never_hides_a_damaged_newest_run(project, damage):
    project.run(REFERENCES)
    newest = project.run(with_lines({7: ""}))
    newest.write_bytes(DAMAGE[damage](newest.read_bytes()))

    result = project("report", "--json")

    assert (result.code, project.status) == (2, "error")
    assert [run["status"] for run in result.json["runs"]].count("failed") == 1
    for name in ("report.html", "junit.xml"):
        assert newest.name in (project.root / "results" / name).read_text("utf-8")
    assert project("export", "segments").code == 2


def test_an_older_damaged_run_is_named_and_changes_no_verdict(project):
    project.run(REFERENCES)
    project.write("results/runs/20200101-000000-s-c-abcdef.jsonl", "{")

    result = project("report")

    assert (result.code, project.status) == (0, "pass")
    assert "20200101-000000-s-c-abcdef.jsonl" in result.stderr


def test_a_damaged_file_of_no_known_age_fails_the_report(project):
    project.write("results/runs/other.jsonl", "{")

    result = project("report", "--json")

    assert (result.code, project.status) == (2, "error")
    assert sorted(run["verdict"] for run in result.json["runs"]) == ["error", "ungated"]


def test_a_named_run_goes_to_the_named_file(project):
    older = project.run(with_lines({7: ""}))
    project.run(REFERENCES)

    assert project("report", older.stem, "--output", "old.html").code == 0
    assert '<h1 class="regressed">' in (project.root / "old.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "--output", "mteval.toml"], ".html"),
        (["report", "--system", "z"], "`z`"),
        (["report", "nothing"], "There is no run"),
        (["report", "2", "--system", "s"], "not both"),
        (["export", "runs", "--output", "out.txt"], ".xlsx"),
    ],
)
def test_bad_usage_is_explained(project, arguments, message):
    result = project(*arguments)

    assert (result.code, message in result.stderr) == (2, True)


def test_an_empty_history_is_explained_and_gives_an_empty_frame(project):
    shutil.rmtree(project.root / "results")

    for result in (project("report"), project("export", "runs"), project("export", "segments")):
        assert (result.code, "mteval run" in result.stderr) == (2, True)
    assert runs_frame(project.root)["system"].empty


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_exported_text_stays_text_and_matches_the_frame(project, name):
    lines = with_lines({1: "=1+1", 2: "None", 3: "007", 4: 'a,"b"\tc \x1b[0m'})
    run = project.run(lines)

    assert project("export", "segments", "--output", name, "--json").json["rows"] == 60
    frame = segments_frame(run.stem, project.root)
    table = read_table(project.root / name, ("segment", "hypothesis", "chrf"), keep_extra=True)
    assert list(table.text("hypothesis")) == frame["hypothesis"].tolist() == lines
    assert table.numbers("chrf").tolist() == frame["chrf"].tolist()
    assert frame["changed"].tolist() == [True] * 4 + [False] * 56
    assert (frame["segment"][0], frame["baseline"][0], frame["chrf_delta"][0]) == ("1", REFERENCES[0], -100)


def test_the_runs_frame_holds_each_runs_figures(project):
    project.write("out.txt", with_lines({7: ""}))
    [run] = project("run", "--json").json["runs"]
    project.write("results/runs/bad.jsonl", "{")

    with pytest.warns(UserWarning, match="bad.jsonl"):
        frame = runs_frame(project.root)

    assert frame["verdict"].tolist() == ["ungated", "regressed"]
    assert frame["chrf"].tolist() == [100, run["scores"]["chrf"]["score"]]
    assert frame["chrf_delta_low"][1] == run["comparison"]["metrics"]["chrf"]["low"]
    assert str(frame["time"].dt.tz) == "UTC"
    assert project("export", "runs", "--json").json["rows"] == 2


def test_exports_withhold_text_unless_asked(project):
    run = project.run(with_lines({7: "zebra"}))
    project.write("mteval.toml", "withhold_text = true")
    exported = project.root / "results/segments.csv"

    assert "withheld" in project("export", "segments").stdout
    assert not any(text in exported.read_text("utf-8") for text in ("zebra", "番", REFERENCES[6]))
    assert segments_frame(run, project.root)["hypothesis"].isna().all()
    project("export", "segments", "--include-withheld")
    assert "zebra" in exported.read_text("utf-8")
