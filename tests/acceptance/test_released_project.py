"""What version 0.1.0 stored opens with the figures that it gave."""

import json
from contextlib import suppress

import pytest

import mteval
from tests.acceptance.users import RELEASED, rows

FIGURES = sorted(path.stem for path in (RELEASED / "figures").glob("*.json"))
ERRORS = {("crashing", "v2"), ("conflicted", "v2")}


def recorded(name):
    return json.loads((RELEASED / f"figures/{name}.json").read_text("utf-8"))


def leaves(value, path=()):
    """Each figure by its path. A list gives its length too."""
    if isinstance(value, list):
        yield (*path, "length"), len(value)
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def assert_same_figures(found, expected):
    """Later versions may add keys."""
    found, expected = dict(leaves(found)), dict(leaves(expected))
    differing = {
        path: found.get(path)
        for path, value in expected.items()
        if found.get(path, "absent") != pytest.approx(value, abs=1e-8)
    }
    assert not differing, {path: (expected[path], now) for path, now in differing.items()}


def without_error_statuses(runs):
    """0.1.0 called a run that erred `ungated`. Its one status has a test of its own."""
    for run in runs:
        if (run.get("system"), run.get("label")) in ERRORS:
            del run["verdict"], run["status"]


def with_the_level_of_a_collapse(comparison):
    """`falling` lost half its BLEU. 0.1.0 shared such a test's level among the project's five pairs."""
    for figures in comparison["metrics"].values():
        figures["level"] *= 5
        del figures["detectable"]


def with_the_kinds_of_0_1_0(comparison, expected):
    """Later checks find more, and list their findings in another order."""
    found, old = ({(f["segment"], f["kind"]) for f in each.pop("broken")} for each in (comparison, expected))
    assert found >= old


def table(path):
    def cell(text):
        with suppress(ValueError):
            return float(text)
        return text

    return [{name: cell(text) for name, text in row.items() if name != "error"} for row in rows(path)]


@pytest.mark.parametrize("name", FIGURES)
def test_a_command_gives_the_figures_that_it_gave(released, name):
    expected = recorded(name)
    without_error_statuses(expected["json"].get("runs", []))
    if name in ("run", "compare-with-baseline"):
        # The changelog's step back to the marking that a [panel] had by default.
        settings = released.root / "corpora/travel/corpus.toml"
        settings.write_text(
            settings.read_text("utf-8").replace("[panel]", '[panel]\nmarking = "chrf"'), "utf-8"
        )
    if name == "run":
        with_the_level_of_a_collapse(expected["json"]["runs"][2]["comparison"])
    if name == "compare-with-baseline":
        with_the_level_of_a_collapse(expected["json"]["comparisons"][0])
    if name == "toefl-score":
        # 0.1.0 gave upper bounds of 100 beside wrong answers, and bands although the control got only 66%.
        for system in (*expected["json"]["systems"], *expected["json"]["without_leaks"]["systems"]):
            del system["accuracy_high"], system["high"], system["band"]

    result = released(*expected["arguments"], "--json")

    assert result.code == expected["code"], result.stderr
    found = result.json
    if name == "run":
        with_the_kinds_of_0_1_0(*(each["runs"][2]["comparison"] for each in (found, expected["json"])))
    if name == "compare-with-baseline":
        with_the_kinds_of_0_1_0(*(each["comparisons"][0] for each in (found, expected["json"])))
    assert_same_figures(found, expected["json"])


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("export-runs", "results/runs.csv"),
        ("export-segments", "results/segments.csv"),
        ("collect-export", "collected/travel/learners.csv"),
        ("collect-export", "collected/travel/answers.csv"),
        ("collect-export", "collected/travel/judgments.csv"),
        ("collect-export", "collected/reading/responses.csv"),
    ],
)
def test_an_export_has_the_rows_that_it_had(released, command, path):
    expected = table(RELEASED / "tables" / path.rpartition("/")[2])
    without_error_statuses(expected)

    released(*recorded(command)["arguments"])

    assert_same_figures(table(released.root / path), expected)


def test_the_data_frames_hold_the_stored_runs(released):
    expected = table(RELEASED / "tables/segments.csv")

    runs = mteval.runs_frame(released.root)
    segments = mteval.segments_frame(expected[0]["run"], released.root)

    assert list(runs["id"]) == [row["id"] for row in table(RELEASED / "tables/runs.csv")]
    assert list(segments["chrf"]) == pytest.approx([row["chrf"] for row in expected])


def test_a_stored_run_that_erred_has_that_one_status_and_keeps_its_cause(released):
    runs = {run["system"]: run for run in released.history() if run["label"] == "v2"}

    assert {name: (run["verdict"], run["status"]) for name, run in runs.items()} == {
        "steady": ("pass", "ok"),
        "rough": ("pass", "ok"),
        "falling": ("regressed", "ok"),
        "crashing": ("error", "failed"),
        "conflicted": ("error", "failed"),
    }
    assert "out of memory" in runs["crashing"]["error"]
    assert "baselines/conflicted/travel.jsonl" in runs["conflicted"]["gate_error"]


def test_a_stored_run_keeps_its_reasons_and_notes(released):
    files = (released.root / "results/runs").glob("*.jsonl")
    headers = [json.loads(file.read_text("utf-8").partition("\n")[0]) for file in files]

    found = {run["id"]: run for run in released.history()}

    for header in headers:
        assert set(header["reasons"]) <= set(found[header["id"]]["reasons"])
        assert set(header["notes"]) <= set(found[header["id"]]["notes"])


@pytest.mark.parametrize(
    ("system", "code"), [("steady", 0), ("falling", 2), ("crashing", 2), ("conflicted", 2)]
)
def test_only_a_sound_stored_run_is_promoted(released, system, code):
    before = released.pinned()

    result = released("promote", "--system", system)

    assert (result.code, released.pinned() != before) == (code, code == 0)


def test_a_new_run_follows_the_stored_ones_and_changes_none(released):
    stored = {path: path.read_bytes() for path in released.root.rglob("*.json*")}

    _, run = released.run("--system", "steady")

    assert released.history()[-1]["id"] == run["id"]
    assert {path: path.read_bytes() for path in stored} == stored


def test_the_frozen_design_prints_again_unchanged(released):
    design = released.root / "corpora/reading/design.json"
    fingerprint = rows(RELEASED / "tables/responses.csv")[0]["design"]
    before = json.loads(design.read_text("utf-8"))

    assert released("toefl", "design", "reading").code == 0

    assert json.loads(design.read_text("utf-8")) == before
    assert (design.parent / f"print/{fingerprint}/readers/R08.html").exists()
