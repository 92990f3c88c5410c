"""Choosing a marking, probing it, and keeping a scale to it."""

import json
import shutil

import pytest
from sacrebleu.metrics import BLEU, TER

from mteval.corpus.corpus import Segment
from mteval.corpus.files import plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.toeic import deductions
from mteval.toeic.marker import open_marker
from mteval.toeic.probes import FAULTS
from tests.adapters.servers import Server, chat_reply
from tests.files import ROOT

REFERENCE = "one two three four five six seven eight"
WORDS = REFERENCE.split()

MISSING = """
def missing(requests):
    return [12 - len(set(request["hypothesis"].split())) for request in requests]
"""
EXTERNAL = """
[metrics.external.missing]
callable = "missing:missing"
range = [2, 12]
higher_is_better = false
version = "1"
"""


@pytest.fixture
def panel(tmp_path):
    """A project whose learner with 100 × n points writes the first n words, on each of six segments."""
    folder = tmp_path / "corpora/count"
    folder.mkdir(parents=True)
    learners, sources = range(2, 8), "あいうえおか"
    files = {
        "corpus.toml": 'pair = "ja-en"\ntable = "s.csv"\n[panel]\nlearners = "l.csv"\nanswers = "a.csv"',
        "s.csv": "segment,source,reference" + "".join(f"\n{s},{s},{REFERENCE}" for s in sources),
        "l.csv": "learner,score" + "".join(f"\np{n},{100 * n}" for n in learners),
        "a.csv": "learner,segment,translation"
        + "".join(f"\np{n},{s},{' '.join(WORDS[:n])}" for n in learners for s in sources),
        "../../mteval.toml": EXTERNAL,
        "../../missing.py": MISSING,
        "../../mt.txt": "\n".join([" ".join(WORDS[:5])] * 6),
    }
    for name, text in files.items():
        (folder / name).write_text(text + "\n", encoding="utf-8")
    return folder


def calibrate(cli, panel, marking):
    return cli("toeic", "calibrate", panel, "--marking", marking, "-o", "scale.json", "--json")


def test_a_metric_of_the_project_marks_learners_and_systems_alike(cli, panel, tmp_path):
    assert calibrate(cli, panel, "missing").json["line"]["slope"] == pytest.approx(1000)
    (tmp_path / "systems").mkdir()
    (tmp_path / "systems/mt.toml").write_text('adapter = "file"\npair = "ja-en"\npath = "mt.txt"\n')
    with (panel / "corpus.toml").open("a") as settings:
        settings.write('marking = "missing"\n')

    [placed] = cli("toeic", "place", "scale.json", "mt.txt", "--json").json["placements"]
    [run] = cli("run", "--json").json["runs"]

    # Seven are missing, which is half way down the range from 2 to 12.
    assert (placed["mark"], placed["line_score"]) == pytest.approx((0.5, 500))
    assert run["toeic"]["mark"] == pytest.approx(0.5)


@pytest.mark.parametrize("restricted", [False, True])
def test_what_a_failing_metric_says_of_a_restricted_corpus_is_withheld(cli, panel, tmp_path, restricted):
    (tmp_path / "missing.py").write_text("def missing(requests):\n    raise ValueError(requests[0])\n")
    (tmp_path / "mteval.toml").write_text(f"withhold_text = {json.dumps(restricted)}\n{EXTERNAL}")

    result = calibrate(cli, panel, "missing")

    assert (result.code, "one two" in result.stderr) == (3, not restricted)


def test_a_scale_refuses_another_version_of_its_metric(cli, panel, tmp_path):
    signature = calibrate(cli, panel, "missing").json["marking"]["signature"]
    (tmp_path / "mteval.toml").write_text(EXTERNAL.replace('"1"', '"2"'))

    result = cli("toeic", "place", "scale.json", "mt.txt")

    assert result.code == 2
    assert signature in result.stderr


def test_a_scale_refuses_other_rules(cli, panel, monkeypatch):
    signature = calibrate(cli, panel, "checked").json["marking"]["signature"]
    monkeypatch.setattr(deductions, "RULES", deductions.RULES + 1)

    result = cli("toeic", "place", "scale.json", "mt.txt")

    assert result.code == 2
    assert signature in result.stderr


@pytest.mark.parametrize("name", ["chekced", "judge", "spbleu", "toeic"])
def test_what_cannot_mark_is_refused(cli, panel, name):
    result = calibrate(cli, panel, name)

    assert result.code == 2
    assert f"`{name}`" in result.stderr


def test_built_in_metrics_run_from_0_to_1_with_the_best_at_1():
    answers, segments = [REFERENCE, "one two three four nine", "a b " * 9], [Segment("1", "", (REFERENCE,))]
    oracles = {
        "bleu": [BLEU().corpus_score([text], [[REFERENCE]]).score / 100 for text in answers],
        "ter": [max(1 - TER().sentence_score(text, [REFERENCE]).score / 100, 0) for text in answers],
    }
    for name, expected in oracles.items():
        with open_marker(plain_corpus("test", parse_pair("ja-en"), segments), name) as marker:
            assert marker.marks(segments, [answers])[0] == pytest.approx(expected)


def test_what_a_judge_cannot_mark_is_left_out_and_not_marked_wrong(cli, panel, tmp_path):
    def judge(request):
        texts = json.loads(request.json["messages"][0]["content"].splitlines()[-1])
        lost = WORDS[len(texts["translation"].split()) :]
        errors = [{"span": "", "severity": "minor", "reason": word} for word in lost]
        return chat_reply("?" if texts["source"] == "あ" else json.dumps({"errors": errors}))

    with Server(judge) as server:
        (tmp_path / "mteval.toml").write_text(f'[metrics.judge]\nmodel = "m"\nbase_url = "{server.url}/v1"\n')
        made = calibrate(cli, panel, "judge").json
        [placed] = cli("toeic", "place", "scale.json", "mt.txt", "--json").json["placements"]

    assert made["selected"] == [*"いうえおか"]
    assert any("6 of 36" in note for note in made["notes"])
    assert placed["line_score"] == pytest.approx(500)


def test_the_probes_show_what_chrf_rewards_and_the_default_does_not(cli, tmp_path):
    shutil.copytree(ROOT / "corpora/travel", tmp_path / "travel")
    default = cli("toeic", "calibrate", "travel", "-o", "scale.json", "--json").json
    chrf = calibrate(cli, "travel", "chrf").json

    def rewarded(result):
        return [probe["kind"] for probe in result["probes"] if probe["mark"] > probe["learners_mark"]]

    assert (default["marking"]["name"], rewarded(default)) == ("checked", [])
    assert any("--marking meaning" in note for note in default["notes"])
    assert rewarded(chrf) == ["reversed", "shuffled", "wrong-number"]
    assert any("reversed, shuffled, wrong-number" in note for note in chrf["notes"])


def test_a_fault_that_no_reference_can_take_has_no_mark(cli, panel):
    probes = {probe["kind"]: probe for probe in calibrate(cli, panel, "checked").json["probes"]}

    assert (probes["reversed"]["segments"], probes["reversed"]["mark"]) == (0, None)
    assert (probes["empty"]["segments"], probes["empty"]["mark"]) == (6, 0)


@pytest.mark.parametrize(
    ("kind", "language", "text", "wrong"),
    [
        ("reversed", "en", "I can't go.", "I can go."),
        ("reversed", "en", "It is open.", "It is not open."),
        ("reversed", "en", "Is it open?", "Is it open?"),
        ("reversed", "ja", "行きました。", "行きませんでした。"),
        ("wrong-number", "en", "It is 15 yen.", "It is 35 yen."),
        ("wrong-number", "en", "It takes ten minutes.", "It takes 13 minutes."),
    ],
)
def test_a_probe_makes_its_fault_or_leaves_the_text_alone(kind, language, text, wrong):
    assert FAULTS[kind](text, language) == wrong
