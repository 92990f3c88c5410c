"""The functions behind the commands, on the same planted panel."""

import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from mteval import InputError, toeic
from mteval.corpus.files import load_corpus
from mteval.corpus.output import Output
from mteval.corpus.panel import PanelSettings
from mteval.reasons import Note
from mteval.report.wording import sentence
from mteval.toeic.calibration import calibrate_panel
from mteval.toeic.panel import PanelSource, load_panel
from mteval.toeic.systems import mark_output
from tests.cli.toeic.planted import REFERENCES, SCORES, answers_of
from tests.files import ROOT, write


@pytest.fixture
def frames(corpus):
    return {name: pd.read_csv(corpus / f"{name}.csv") for name in ("learners", "answers", "marks")}


def test_the_manuals_example_runs(example):
    [script] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/toeic.md").read_text("utf-8"), re.DOTALL
    )

    done = subprocess.run([sys.executable, "-c", script], cwd=example, capture_output=True, text=True)

    assert (done.returncode, "assert" in script) == (0, True), done.stderr


def test_dataframes_long_or_wide_give_the_scale_that_files_give(corpus, frames):
    expected = toeic.calibrate(learners=corpus / "learners.csv", marks=str(corpus / "marks.csv"))
    wide = frames["marks"].pivot(index="learner", columns="segment", values="mark")
    with_empty_row = frames["marks"].reindex([*frames["marks"].index, -1])

    for marks in (frames["marks"], with_empty_row, wide, wide.astype(bool)):
        assert toeic.calibrate(learners=frames["learners"], marks=marks) == expected
    assert expected.scale.scoring.line.slope > 0
    assert dict(expected.frame()[["learner", "score"]].to_numpy()) == SCORES


def test_people_and_systems_are_placed_from_memory(corpus, frames):
    scale = toeic.calibrate(corpus, answers=frames["answers"]).scale
    outputs = {"old": answers_of(10), "new": pd.Series(answers_of(12))}

    people = toeic.place(scale, answers=frames["answers"], corpus=corpus).frame()
    systems = toeic.place(scale, outputs, corpus=corpus)

    assert dict(zip(people["name"], people["score"], strict=True)) == SCORES
    assert systems.frame()["line_score"].tolist() == pytest.approx([600, 680])
    assert systems.differences["new"].delta == pytest.approx(80, abs=2)
    assert toeic.paired(corpus, outputs).placements[0].score == 600


def test_every_view_holds_its_commands_figures(cli, corpus, scale, system):
    errors = toeic.validate(corpus, methods=["all", "auto"], protocol="both", lengths=[4]).frame()
    printed = cli("toeic", "validate", corpus, "--json").json["methods"]["auto"]

    assert errors["protocol"].tolist() == ["nested", "nested", "fixed", "fixed", "nested", "nested"]
    assert (errors["mean_error"][1], errors["segments"][5]) == (printed["mean_error"], 4)
    for result, command, key in (
        (toeic.segments(scale), ["segments", scale], "segments"),
        (toeic.plan(scale), ["plan", scale], "sizes"),
        (toeic.paired(corpus, [system]), ["paired", corpus, system], "placements"),
    ):
        rows = cli("toeic", *command, "--json").json[key]
        assert result.frame().to_dict("records") == [row | {"simulated": True} for row in rows]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda marks: marks.assign(mark=2), "`marks`, row 0: mark `2` is outside"),
        (lambda marks: marks.assign(mark=None), "`mark` is blank"),
        (lambda marks: marks.drop(columns="mark"), "no column `mark`"),
        (lambda marks: marks.drop(columns="learner"), "no column `learner`"),
        (lambda marks: marks.assign(Mark=1), "twice"),
        (lambda marks: marks[:0], "no rows"),
        (lambda marks: marks.to_numpy(), "a path or a DataFrame"),
    ],
)
def test_a_bad_dataframe_is_refused_by_name(frames, spoil, message):
    with pytest.raises(InputError, match=message):
        toeic.calibrate(learners=frames["learners"], marks=spoil(frames["marks"]))


@pytest.mark.parametrize(
    "options", [{"mark": "x"}, {"method": "best"}, {"length": 0}, {"blank": "no"}, {"exam": ("X", 9)}]
)
def test_a_bad_keyword_is_refused(corpus, options):
    with pytest.raises(InputError):
        toeic.calibrate(corpus, **options)


@pytest.mark.parametrize(
    "hypotheses",
    ["system.txt", {}, {"a": "x" * 20}, {"a": [None] * 20}, {"a": ["x"] * 19}, {"a": None}, [["x"]]],
)
def test_hypotheses_of_the_wrong_shape_are_refused(scale, hypotheses):
    with pytest.raises(InputError, match="hypotheses"):
        toeic.place(scale, hypotheses)


@pytest.mark.parametrize("table", [{"answers": "answers.csv"}, {"marks": "marks.csv", "marking": "exact"}])
def test_a_segment_with_no_reference_is_left_out_of_the_panel_and_of_systems_marks(corpus, table):
    whole, settings = load_corpus(corpus), PanelSettings(learners="learners.csv", **table)
    segments = tuple(replace(s, references=()) if s.id in ("3", "4", "5") else s for s in whole.segments)

    source = PanelSource(settings, replace(whole, segments=segments))
    with source.open_marker() as marker:
        panel = load_panel(source, marker)
        marks, _ = mark_output(calibrate_panel(panel, settings).scale, marker, Output("mt", answers_of(10)))

    assert panel.notes == (Note("toeic.no-reference", segments=("3", "4", "5")),)
    assert list(marks) == list(panel.segments) == [str(n) for n in (1, 2, *range(6, 21))]
    bare = PanelSource(settings, replace(whole, segments=tuple(replace(s, references=()) for s in segments)))
    with pytest.raises(InputError, match="has a reference"), bare.open_marker() as marker:
        load_panel(bare, marker)


def test_a_blank_reference_line_costs_only_its_segment(cli, corpus, system):
    write(corpus / "ref.txt", [*REFERENCES[:17], "", *REFERENCES[18:]])

    made = cli("toeic", "calibrate", corpus, "-o", "s.json", "--json").json
    placed, crossing = toeic.place(corpus.parents[1] / "s.json", [system]), toeic.paired(corpus, [system])

    assert ("18" in made["selected"], "18" in made["notes"][0]) == (False, True)
    assert (round(placed.placements[0].line_score), crossing.placements[0].segments) == (600, 19)


def test_what_is_left_out_or_in_doubt_is_noted(frames):
    learners, marks = frames["learners"], frames["marks"]
    lone = pd.DataFrame([("person-2", 21, 1)], columns=marks.columns)
    noise = pd.DataFrame({"learner": list(SCORES), "q1": [0, 1, 0, 1, 0, 1, 0, 1], "age": 20})
    short = toeic.calibrate(learners=learners, marks=marks, length=1).scale
    other = next(s.id for s in short.segments if not s.weight)
    pupils = pd.DataFrame([("a", short.selected[0], 1), ("absent", other, 1)], columns=marks.columns)

    notes = [
        *toeic.calibrate(learners=learners, marks=pd.concat([marks, lone]), length=20).notes,
        *toeic.calibrate(learners=learners, marks=noise, method="discrimination").notes,
        *toeic.place(short, marks=pupils).notes,
    ]

    kinds = [
        "single-answers",
        "too-few-segments",
        "too-short",
        "ignored-columns",
        "kept-all",
        "uninformative",
        "weak-panel",
        "not-placed",
    ]
    assert [note.kind for note in notes] == [f"toeic.{kind}" for kind in kinds]
    assert (notes[1].figures, notes[-1].figures) == ({"kept": 18}, {"names": ["absent"]})
    assert len({sentence(note) for note in notes}) == len(notes)
