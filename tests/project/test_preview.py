"""`mteval check` tries the external metrics and the model reader, as well as the systems."""

import pytest

from tests.adapters.servers import Response, Server
from tests.project.scorers import PROGRAM, SETTINGS, reply, translate, write_study


def test_a_metric_is_asked_about_one_segment_every_time_so_the_cache_cannot_hide_a_fault(project):
    project.write("zebras.py", f"import helper\n{PROGRAM}")
    project.write("helper.py", "")
    project.write("mteval.toml", SETTINGS)
    project.system(project.references)

    [trial] = project("check", "--json").json["scorers"]
    assert (trial["name"], trial["status"], trial["answer"]) == ("zebras", "ok", "0")
    assert len((project.root / "asked").read_text()) == 1

    project("run")
    project.write("helper.py", "1 / 0")
    result = project("check", "--json")
    assert (result.code, result.json["ok"], "ZeroDivisionError" in result.stderr) == (3, False, True)


@pytest.fixture
def server(project):
    write_study(project)
    project.write("systems/t.toml", 'adapter = "file"\npair = "en-ja"\npath = "out/t.txt"')
    translate(project, "赤")
    with Server(reply) as server:
        project.write("mteval.toml", f'[reader]\nmodel = "m"\nbase_url = "{server.url}/v1"')
        yield server


def test_the_reader_is_asked_one_question_and_only_where_a_study_is_checked(project, server):
    assert project("check", "--corpus", "c", "--json").json["scorers"] == []

    result = project("check")

    assert (result.code, len(server.requests)) == (0, 1)
    assert result.stdout.split()[-4:] == ["reading", "r", "ok", "赤"]


@pytest.mark.parametrize("withheld", [False, True])
def test_a_reader_that_fails_fails_the_check_though_it_is_not_gated(project, server, withheld):
    server.respond = lambda request: Response({"error": {"message": "a secret passage"}}, 404)
    settings = (project.root / "mteval.toml").read_text()
    project.write("mteval.toml", "withhold_text = true\n" * withheld + settings)

    result = project("check", "--json")

    assert (result.code, result.json["scorers"][0]["status"]) == (3, "failed")
    assert ("secret passage" in result.stdout + result.stderr) != withheld
