"""A model reader through `mteval run`: a stand-in that finds the answer only if the passage holds it."""

import pytest

from tests.adapters.servers import Response, Server
from tests.project.grounds import notes
from tests.project.scorers import reply, translate, write_study


@pytest.fixture
def study(project):
    """Returns a function that sets the reader. Overlap metrics are kept from failing the gate."""
    write_study(project)
    project.write("systems/t.toml", 'adapter = "file"\npair = "en-ja"\npath = "out/t.txt"')
    translate(project, "赤")

    def set_reader(settings=""):
        gate = "[gate]\nmargin = { bleu = 100, chrf = 100 }\n"
        project.write("mteval.toml", f'{gate}[reader]\nmodel = "m"\nbase_url = "{server.url}/v1"\n{settings}')
        return server

    with Server(reply) as server:
        yield set_reader


@pytest.mark.parametrize(("settings", "code"), [("", 0), ("gate = true", 1)])
def test_a_fall_in_comprehension_is_reported_and_fails_only_where_gated(project, study, settings, code):
    study(settings)
    reading = project.run("--corpus", "r")[1]["reading"]
    assert (reading["accuracy"], reading["no_passage"]) == (100, 25)
    project("promote")
    translate(project, "青")

    exit_code, run = project.run("--corpus", "r")

    assert (exit_code, run["reading"]["accuracy"]) == (code, 0)
    assert run["comparison"]["metrics"].get("reading", {}).get("delta") == (-100 if code else None)


def test_a_passage_that_the_baseline_lacks_in_part_is_left_out_on_both_sides(project, study):
    study("gate = true")
    project.release()
    path = project.root / "corpora/r/passages/10.toml"
    project.write(
        path, path.read_text("utf-8").replace("old bridge", "new bridge").replace("古い橋", "新しい橋")
    )
    project.write("out/t.txt", (project.root / "out/t.txt").read_text("utf-8").replace("赤", "青", 1))

    code, run = project.run("--corpus", "r")

    assert (code, run["comparison"]["metrics"]["reading"]["delta"]) == (0, 0)
    assert run["reading"]["accuracy"] == pytest.approx(100 * 11 / 12)


@pytest.mark.parametrize(("settings", "code"), [("", 0), ("gate = true", 3)])
def test_a_reader_that_fails_fails_the_run_only_where_gated(project, study, settings, code):
    study(settings).respond = lambda request: Response({"error": {"message": "no such model"}}, 404)

    result = project("run", "--corpus", "r")

    assert (result.code, "no such model" in result.stdout + result.stderr) == (code, True)


def test_a_failed_readers_message_is_withheld_like_the_text(project, study):
    study().respond = lambda request: Response({"error": {"message": "cannot read: a secret passage"}}, 404)
    project.write("mteval.toml", "withhold_text = true\n" + (project.root / "mteval.toml").read_text())

    result = project("run", "--corpus", "r")

    [run] = project("history", "--json").json["runs"]
    assert notes(run)["gate.advisory-failed"] == {"kind": "gate.advisory-failed", "subject": "reading"}
    assert "`reading`" in result.stdout
    assert "secret passage" not in result.stdout + (project.root / "results/summary.md").read_text("utf-8")


def test_a_study_without_a_control_is_skipped_unless_its_reading_is_to_be_gated(project, study):
    write_study(project, control=False)
    study()
    skipped = project("run")
    assert (skipped.code, "no control" in skipped.stderr) == (0, True)

    study("gate = true")
    refused = project("run")
    assert (refused.code, "no control" in refused.stderr) == (2, True)


def test_a_dry_run_says_what_the_reader_would_be_sent(project, study):
    server = study()

    [plan] = project("run", "--dry-run", "--corpus", "r", "--json").json["plans"]

    assert (plan["action"].endswith("reader m up to 96 prompts"), server.requests) == (True, [])
