"""`toefl read` and the nightly run, with a stand-in server that plays a reader."""

import re

import pytest

from mteval import toefl
from tests.adapters.servers import KEY, Response, Server, chat_reply
from tests.files import write

COLOURS = ["black", "white", "brown", "grey"]
PASSAGES = 12


def literal_reader(request):
    """Chooses the option that stands in the passage, or else A."""
    passage, _, question = request.json["messages"][0]["content"].partition("Question:")
    named = [letter for letter, text in re.findall(r"^([A-D])\. (.*)", question, re.M) if text in passage]
    return chat_reply(f"<think>Not C.</think>The answer is {[*named, 'A'][0]}.")


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("STAND_IN", KEY)
    with Server(literal_reader) as running:
        yield running


def translate(root, lost):
    """The system loses the colour from the first `lost` passages."""
    lines = (
        f"Cat {n} is {'nice' if n < lost else COLOURS[n % 4]} too.\nIt sleeps.\n" for n in range(PASSAGES)
    )
    write(root / "out.txt", "".join(lines))


@pytest.fixture
def project(tmp_path, server):
    write(
        tmp_path / "mteval.toml",
        f'[reader]\nmodel = "m"\nbase_url = "{server.url}/v1"\nkey_env = "STAND_IN"\n',
    )
    write(tmp_path / "systems/mine.toml", 'adapter = "file"\npair = "de-en"\npath = "out.txt"\n')
    write(tmp_path / "corpora/cats/study.toml", 'pair = "de-en"\n')
    for n in range(PASSAGES):
        write(
            tmp_path / f"corpora/cats/passages/{n:02}.toml",
            f'source = "Katze {n}.\\n\\nSie ruht {n}."\n'
            f'control = "Cat {n} is {COLOURS[n % 4]}.\\n\\nIt rests."\n'
            f'[[questions]]\ntext = "What colour is cat {n}?"\noptions = {COLOURS}\n'
            f'answer = "{"ABCD"[n % 4]}"\n',
        )
    translate(tmp_path, lost=4)
    return tmp_path


def configure(project, text):
    with (project / "mteval.toml").open("a") as file:
        file.write(text)


def test_each_system_stands_beside_the_control_and_no_passage_and_gets_no_score(cli, project):
    result = cli("toefl", "read", "--json").json

    mine, control = result["systems"]
    assert (mine["name"], mine["accuracy"], mine["no_passage"]) == ("mine", 75, 25)
    assert (control["name"], control["accuracy"]) == ("control", 100)
    assert [(d["a"], d["b"], d["delta"]) for d in result["differences"]] == [("mine", "control", -25)]
    assert result["kind"] == "model-read"
    assert "score" not in mine


def test_the_table_says_that_a_model_read_it(cli, project):
    result = cli("toefl", "read")

    assert "Model-read accuracy" in result.stdout
    assert re.search(r"mine +75\.0 .* 25\.0", result.stdout)
    assert result.stderr == ""


def test_a_reader_that_ignores_the_passage_is_called_out(cli, project, server):
    server.respond = lambda request: chat_reply("A")

    assert [note.kind for note in toefl.read(project / "corpora/cats").notes] == ["toefl.no-gain"]
    assert cli("toefl", "read").stderr


def test_the_readings_are_tables_too(project):
    result = toefl.read(project / "corpora/cats")

    assert result.frame()[["system", "accuracy", "gain_delta"]].values.tolist() == [
        ["mine", 75, 50],
        ["control", 100, 75],
    ]
    assert result.frame("differences")[["system", "delta"]].values.tolist() == [["mine", -25]]
    assert result.frame("questions").groupby("system")["mark"].sum().to_dict() == {"mine": 9, "control": 12}


@pytest.mark.parametrize("settings", ["mteval.toml", "corpora/cats/study.toml"])
def test_a_readers_error_does_not_quote_a_restricted_study(cli, project, server, settings):
    write(project / settings, "withhold_text = true\n" + (project / settings).read_text())
    server.respond = lambda request: Response({"error": {"message": str(request.json["messages"])}}, 400)

    hidden, shown = cli("toefl", "read", "--json"), cli("toefl", "read", "--include-withheld")

    assert (hidden.code, shown.code) == (3, 3)
    assert "colour" not in hidden.stdout + hidden.stderr
    assert "colour" in shown.stderr


def test_a_servers_answers_are_kept_only_under_a_stated_version(cli, project, server):
    def requests():
        server.requests.clear()
        assert cli("toefl", "read").code == 0
        return len(server.requests)

    unversioned = [requests(), requests()]
    configure(project, 'version = "1"\n')

    assert [*unversioned, requests(), requests()] == [144, 144, 144, 0]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (chat_reply("<think>Let me", "length"), "cut off"),
        (chat_reply(None), "null"),
        (chat_reply("I would rather not say."), "named no single option"),
        (Response({"error": {"message": f"Incorrect API key {KEY}"}}, 401), "STAND_IN"),
    ],
)
def test_a_reader_that_does_not_answer_gives_no_number(cli, project, server, reply, message):
    server.respond = lambda request: reply

    result = cli("toefl", "read")

    assert (result.code, result.stdout) == (3, "")
    assert message in result.stderr
    assert KEY not in result.stderr


def test_the_projects_key_goes_only_to_the_projects_server(cli, project, server):
    with Server(literal_reader) as other:
        assert cli("toefl", "read", "--base-url", other.url).code == 2
        assert cli("toefl", "read", "--model", "m", "--base-url", other.url).code == 0

    assert {request.headers["Authorization"] for request in other.requests} == {None}
    assert server.requests == []


def test_without_a_reader_the_command_says_how_to_name_one(cli, project):
    write(project / "mteval.toml", "")

    result = cli("toefl", "read")

    assert result.code == 2
    assert "--model" in result.stderr


@pytest.mark.parametrize(("gate", "code"), [("false", 0), ("true", 1)])
def test_a_nightly_fall_in_comprehension_is_gated_only_where_that_is_turned_on(cli, project, gate, code):
    configure(project, f"gate = {gate}\n[gate]\nmargin = {{ bleu = 99, chrf = 99 }}\n")
    translate(project, lost=0)
    assert cli("run").code == cli("promote").code == 0
    translate(project, lost=PASSAGES)

    result = cli("run")

    assert result.code == code
    assert "model-read accuracy" in result.stdout
    assert "model-read accuracy 25.0%" in cli("run", "--verbose").stdout
