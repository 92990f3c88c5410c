"""No `toefl` command prints the text of a restricted study."""

import sys

import pytest

from tests.files import toml, write

WORDS = ("Varroa", "巣箱", "pollen", "花粉")
FAILING = {
    "command": {"command": [sys.executable, "-c", "import sys; sys.exit(sys.stdin.read())"]},
    "python": {"callable": "failing:translate"},
}


@pytest.fixture(params=["mteval.toml", "corpora/nature/study.toml"], autouse=True)
def restricted(request, small_study, tmp_path):
    path = tmp_path / request.param
    write(path, "withhold_text = true\n" + path.read_text("utf-8"))


def quoted(result):
    return [word for word in WORDS if word in result.stdout + result.stderr]


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_planning_to_scoring_prints_no_text(cli, responses_file, form):
    path = responses_file("examinee passage question choice", [("R01", "bees", 2, "A")])

    results = [
        cli("toefl", *command, *form) for command in (["audit"], ["design"], ["audit"], ["score", path])
    ]

    assert [(result.code, quoted(result)) for result in results] == [(0, [])] * 4


def test_the_audit_still_names_the_questions_and_gives_the_words_on_request(cli):
    [hidden] = cli("toefl", "audit", "--json").json["leaks"]
    [shown] = cli("toefl", "audit", "--json", "--include-withheld").json["leaks"]

    assert shown["words"] == ["Varroa"]
    assert hidden == shown | {"words": []}


def test_a_study_is_restricted_from_any_working_folder(cli, small_study, tmp_path_factory):
    cli("toefl", "design")

    inside = cli("toefl", "audit", cwd=small_study.folder)
    outside = cli("toefl", "audit", small_study.folder, cwd=tmp_path_factory.mktemp("elsewhere"))

    assert [(result.code, quoted(result)) for result in (inside, outside)] == [(0, [])] * 2


@pytest.mark.parametrize("adapter", FAILING)
@pytest.mark.parametrize("command", ["audit", "design"])
def test_a_failing_system_is_not_quoted(cli, tmp_path, command, adapter):
    write(
        tmp_path / "failing.py",
        "def translate(sources):\n    print(sources)\n    raise ValueError(sources)\n",
    )
    write(tmp_path / "systems/rough.toml", toml(adapter=adapter, pair="en-ja", **FAILING[adapter]))

    hidden, shown = cli("toefl", command, "--json"), cli("toefl", command, "--include-withheld")

    assert (hidden.code, quoted(hidden)) == (3, [])
    assert "pollen" in quoted(shown)


@pytest.mark.parametrize("command", [["score"], ["power", "--pilot"]])
def test_an_option_typed_as_a_choice_is_not_quoted(cli, small_design, responses_file, command):
    path = responses_file("examinee passage question choice", [("R01", "bees", 1, "巣箱")])

    result = cli("toefl", *command, path)

    assert (result.code, quoted(result), "row 2" in result.stderr) == (2, [], True)


def test_an_option_written_as_the_answer_is_not_quoted(cli, small_study):
    path = small_study.folder / "passages/bees.toml"
    write(path, path.read_text("utf-8").replace('"B"', '"巣箱"'))

    result = cli("toefl", "audit")

    assert (result.code, quoted(result)) == (2, [])
