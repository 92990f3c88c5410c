"""No command overwrites an input, shows a secret, or shows the text of a restricted test set."""

import json
import shutil

import pytest

from tests.adapters.servers import Response, Server
from tests.files import toml

SECRET = "sk-4f9Ac2e7b1d05a77"
MARK = "quokka"
"""A word of the restricted text, which no markup or escaping changes."""


def holders(project, word, results, patterns=("results/*.*",)):
    """The logs and files that have `word` in them."""
    texts = {f"log {n}": result.stdout + result.stderr for n, result in enumerate(results)}
    for path in (path for pattern in patterns for path in project.root.glob(pattern)):
        texts[str(path.relative_to(project.root))] = path.read_bytes().decode(errors="replace")
    return [name for name, text in texts.items() if word in text]


def read_back(project):
    """Run every command that shows stored runs."""
    latest = project.history()[-1]["id"]
    shown = [("history",), ("compare", latest), ("report",), ("report", latest), ("export", "runs")]
    return [project(*c, *form) for c in [*shown, ("export", "segments")] for form in ((), ("--json",))]


@pytest.mark.parametrize("table", ["segments", "runs"])
@pytest.mark.parametrize(
    "name", ["travel/segments.csv", "travel/learners.csv", "travel/answers.csv", "reading/responses.csv"]
)
def test_an_export_never_replaces_a_table_of_the_project(cli, example, table, name):
    path = example / "corpora" / name
    before = path.read_bytes()

    result = cli("export", table, "baselines/weak/travel.jsonl", "--output", path, cwd=example)

    assert (result.code, path.read_bytes() == before) == (2, True)
    assert cli("export", table, "baselines/weak/travel.jsonl", "--output", "new.csv", cwd=example).code == 0


@pytest.mark.parametrize(
    "spelling", ["corpora/../corpora/travel/segments.csv", "link.csv", "folder/segments.csv"]
)
def test_nor_under_another_name(released, spelling):
    path = released.root / "corpora/travel/segments.csv"
    (released.root / "link.csv").symlink_to(path)
    (released.root / "folder").symlink_to(path.parent)
    before = path.read_bytes()

    assert (released("export", "segments", "--output", spelling).code, path.read_bytes()) == (2, before)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("export", "segments", "--output"), "kept.tsv"),
        (("report", "--output"), "kept.html"),
        (("compare", "baselines/mine/talk.jsonl", "baselines/mine/talk.jsonl", "--junit"), "kept.xml"),
        (("compare", "baselines/mine/talk.jsonl", "baselines/mine/talk.jsonl", "--markdown"), "kept.md"),
    ],
)
def test_no_writer_replaces_a_systems_output(project, command, name):
    path = project.write(name, project.output(1))
    project.define(adapter="file", path=name)
    project.release()
    before = path.read_bytes()

    assert (project(*command, name).code, path.read_bytes()) == (2, before)
    assert [project(*command, f"new-{name}").code for _ in range(2)] == [0, 0]


def test_compare_never_replaces_a_file_that_it_compares(project):
    path = project.write("new.md", project.output(1))
    before = path.read_bytes()

    assert (project.compare_files("out/mine.txt", path, "--markdown", path).code, path.read_bytes()) == (
        2,
        before,
    )


STORED = ("results/*.*", "results/runs/*", "baselines/*/*", ".mteval/*")


@pytest.mark.parametrize(
    "variable", ["OPENAI_KEY1", "KEYFILE", "apiKey2", "TOKENVALUE", "MY_SECRET", "dbPassword"]
)
def test_a_key_on_a_commands_stderr_is_redacted(project, monkeypatch, variable):
    monkeypatch.setenv(variable, SECRET)
    project.define(adapter="command", command=["sh", "-c", f'echo "refused ${variable}" >&2; exit 1'])

    results = [project("check"), project("run"), project("run", "--json"), *read_back(project)]

    assert "refused" in results[2].json["runs"][0]["error"]
    assert holders(project, SECRET, results, STORED) == []


@pytest.mark.parametrize(
    "system",
    [
        {
            "adapter": "command",
            "command": ["sh", "-c", 'while read -r line; do echo "bad key $OPENAI_KEY1"; done'],
        },
        {"adapter": "python", "callable": "engine:translate"},
        {"adapter": "file", "path": "echoed.txt"},
    ],
)
def test_a_key_given_as_a_translation_is_redacted(project, monkeypatch, system):
    monkeypatch.setenv("OPENAI_KEY1", SECRET)
    project.write(
        "engine.py", "import os\ntranslate = lambda s: ['bad key ' + os.environ['OPENAI_KEY1']] * len(s)"
    )
    project.write("echoed.txt", [f"bad key {SECRET}"] * 100)
    project.release()
    project.define(**system)

    results = [
        project("check"),
        project("run"),
        *read_back(project),
        project("promote", "--accept-regression"),
    ]

    assert "bad key" in (project.root / "baselines/mine/talk.jsonl").read_text("utf-8")
    assert holders(project, SECRET, results, STORED) == []


def test_a_key_that_a_function_prints_or_raises_is_redacted(project, monkeypatch):
    monkeypatch.setenv("apiKey2", SECRET)
    project.write("engine.py", f"def translate(s):\n    print({SECRET!r})\n    raise ValueError({SECRET!r})")
    project.define(adapter="python", callable="engine:translate")

    result = project.apart("run")

    assert (result.returncode, holders(project, SECRET, [result], STORED)) == (3, [])


def test_a_key_in_a_compared_file_is_redacted(project, monkeypatch):
    monkeypatch.setenv("TOKENVALUE", SECRET)
    project.write("new.txt", [f"bad key {SECRET}"] * 100)

    result = project.compare_files("out/mine.txt", "new.txt", "--junit", "gate.xml", "--markdown", "gate.md")

    assert (result.code, "bad key" in result.stdout) == (1, True)
    assert holders(project, SECRET, [result], ["gate.*"]) == []


@pytest.fixture
def marked(project):
    """Every text has the mark. A release is pinned, and the next output is worse."""
    project.corpus([f"{s}{MARK}" for s in project.sources], [f"{r} {MARK}" for r in project.references])
    project.system(project.output(1))
    project.release()
    project.system(project.output(4))
    return project


def restrict(project, where="corpora/talk/corpus.toml"):
    project.write(where, "withhold_text = true\n" + (project.root / where).read_text("utf-8"))


@pytest.mark.parametrize("where", ["corpora/talk/corpus.toml", "mteval.toml"])
def test_text_shows_until_it_is_withheld(marked, where):
    assert "results/report.html" in holders(marked, MARK, [marked("run")])

    restrict(marked, where)

    assert holders(marked, MARK, [*read_back(marked), marked("run"), marked("check")]) == []


@pytest.mark.parametrize("way", ["stored runs", "files", "files with the project", "run"])
@pytest.mark.parametrize("metric", ['callable = "own:score"', 'command = ["{python}", "own.py"]'])
def test_a_failing_metrics_message_is_withheld(marked, way, metric):
    _, run = marked.run()
    code = "def score(segments): raise ValueError(segments[0])\nif __name__ == '__main__': score([input()])"
    marked.write("own.py", code)
    keys = toml(range=[0, 1], higher_is_better=True, version="1")
    marked.write("mteval.toml", f"[metrics.external.own]\n{metric}\n{keys}")
    files = ("out/mine.txt", "out/mine.txt")
    command = {
        "stored runs": lambda: marked("compare", run["id"], "--json"),
        "files": lambda: marked.compare_files(*files, "--metrics-file", "mteval.toml", "--withhold-text"),
        "files with the project": lambda: marked.compare_files(*files, "--project", "."),
        "run": lambda: marked("run"),
    }[way]
    restrict(marked, "mteval.toml" if "project" in way else "corpora/talk/corpus.toml")

    result = command()

    assert (result.code, holders(marked, MARK, [result], ["results/*.*"] * (way == "run"))) == (3, [])


@pytest.mark.parametrize(
    "statement",
    ["print(s)", "print(s, file=sys.stderr)", "os.write(2, str(s).encode())", "raise KeyError(s)"],
)
@pytest.mark.parametrize("command", ["run", "check"])
def test_what_a_python_system_prints_is_withheld(marked, statement, command):
    marked.write("engine.py", f"import os, sys\ndef translate(s):\n    {statement}\n    return s")
    marked.define(adapter="python", callable="engine:translate")
    restrict(marked)

    result = marked.apart(command)

    assert result.returncode == (3 if "raise" in statement else int(command == "run"))
    assert holders(marked, MARK, [result], ["results/*.*"] * (command == "run")) == []


def test_an_earlier_runs_failure_is_withheld(marked):
    marked.define(adapter="command", command=["sh", "-c", "cat >&2; exit 1"])
    assert MARK in marked.run()[1]["error"]

    restrict(marked)

    assert holders(marked, MARK, read_back(marked)) == []


@pytest.mark.parametrize("gated", [False, True])
def test_a_model_readers_error_in_an_earlier_run_is_withheld(released, gated):
    with Server(lambda request: Response({"error": {"message": f"cannot read {MARK}"}}, 404)) as server:
        released.write("mteval.toml", "[reader]\n" + toml(model="m", base_url=f"{server.url}/v1", gate=gated))
        _, run = released.run("--corpus", "reading")
        assert MARK in json.dumps(run)

        restrict(released, "corpora/reading/study.toml")

        assert holders(released, MARK, read_back(released)) == []


@pytest.mark.parametrize("restricted_before_the_run", [False, True])
@pytest.mark.parametrize("destination", ["corpora/chat", "corpora/_talk", "corpora/.talk", "elsewhere"])
def test_text_stays_withheld_after_its_corpus_has_moved(marked, restricted_before_the_run, destination):
    if restricted_before_the_run:
        restrict(marked)
    _, run = marked.run()
    if not restricted_before_the_run:
        restrict(marked)
    marked.write("corpora/other/corpus.toml", toml(pair="ja-en", source="text.txt", references=["text.txt"]))
    marked.write("corpora/other/text.txt", ["open"])
    shutil.move(marked.root / "corpora/talk", marked.root / destination)

    results = read_back(marked)

    assert marked("report", run["id"]).code == 0
    assert holders(marked, MARK, results) == []
