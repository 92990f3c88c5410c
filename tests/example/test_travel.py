import csv
import subprocess
import sys
from collections import Counter

import pytest

from mteval.corpus.files import load_corpus
from mteval.io.text import read_lines
from tests.files import ROOT

TRAVEL = ROOT / "corpora" / "travel"


def rows(name):
    with (TRAVEL / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def recorded(system):
    return read_lines(ROOT / "systems" / "recorded" / system / "travel.txt")


def test_there_are_300_different_sentences_with_four_different_references_each():
    segments = load_corpus(TRAVEL).segments

    assert len({segment.source for segment in segments}) == len(segments) == 300
    assert {len(set(segment.references)) for segment in segments} == {4}
    assert list(Counter(segment.tag for segment in segments).values()) == [30] * 10


def test_the_generator_reproduces_the_committed_panel(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/simulate_learners.py", "--output", tmp_path], check=True)

    for name in ("learners.csv", "answers.csv"):
        assert (tmp_path / name).read_bytes() == (TRAVEL / name).read_bytes()


def test_thirty_learners_with_possible_certificates_answer_every_segment():
    scores = {row["learner"]: int(row["score"]) for row in rows("learners.csv")}

    assert list(scores) == [f"sim-{number:02}" for number in range(1, 31)]
    assert set(scores.values()) <= set(range(10, 991, 5))
    assert Counter(row["learner"] for row in rows("answers.csv")) == dict.fromkeys(scores, 300)


def test_the_panel_is_labelled_simulated_and_has_a_realistic_error(cli):
    result = cli("toeic", "validate", TRAVEL, "--method", "all", "--json").json

    assert result["simulated"]
    assert 40 < result["methods"]["all"]["mean_error"] < 60


@pytest.mark.parametrize("system", ["strong", "nightly", "nightly-previous", "nightly-next", "weak"])
def test_recorded_outputs_have_a_line_per_segment(system):
    assert len(recorded(system)) == 300


def test_the_systems_fall_above_inside_and_below_the_panel(cli, example):
    runs = cli("run", "--corpus", "travel", "--json", cwd=example).json["runs"]

    ranges = {run["system"]: run["toeic"]["range"] for run in runs}
    assert ranges == {"strong": "above", "nightly": "inside", "weak": "below", "glosser": "below"}


def compare(cli, tmp_path, baseline, candidate):
    segments = load_corpus(TRAVEL).segments
    (tmp_path / "source").write_text("".join(f"{each.source}\n" for each in segments), encoding="utf-8")
    options = ["--pair", "ja-en", "--source", "source", "--json"]
    for index in range(4):
        text = "".join(f"{each.references[index]}\n" for each in segments)
        (tmp_path / f"ref{index}").write_text(text, encoding="utf-8")
        options += ["--ref", f"ref{index}"]
    files = (ROOT / "systems" / "recorded" / name / "travel.txt" for name in (baseline, candidate))
    return cli("compare", *options, *files).json["comparisons"][0]


def test_the_release_improves_on_the_previous_version(cli, tmp_path):
    comparison = compare(cli, tmp_path, "nightly-previous", "nightly")

    assert comparison["verdict"] == "pass"
    assert comparison["metrics"]["chrf"]["delta"] > 0


def test_the_gate_finds_what_was_planted_in_the_next_version(cli, tmp_path):
    comparison = compare(cli, tmp_path, "nightly", "nightly-next")

    assert comparison["verdict"] == "regressed"
    kinds = Counter(broken["kind"] for broken in comparison["broken"])
    # Among the mistranslations, one has lost its "not", and one has lost half its words.
    assert kinds == {"empty": 3, "untranslated": 3, "truncated": 4 + 1, "escaped": 5, "negation": 1}
