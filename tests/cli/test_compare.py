import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.project.grounds import notes

GOOD = [f"The bus for stop {n} leaves from the east gate." for n in range(1, 61)]
SOURCES = [f"{n}番の停留所へのバスは東門から出ます。" for n in range(1, 61)]
PLAIN = ("compare", "--pair", "ja-en", "--ref", "ref.txt")


@pytest.fixture(autouse=True)
def files(tmp_path):
    texts = {
        "ref": GOOD,
        "source": SOURCES,
        "old": GOOD,
        "same": GOOD,
        "broken": SOURCES[:10] + GOOD[10:],
        "one-empty": ["", *GOOD[1:]],
        "short": GOOD[:-1],
        "labels": ["first"] * 30 + ["second"] * 30,
    }
    for name, lines in texts.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def test_each_candidate_gets_its_own_verdict_and_any_regression_exits_1(cli):
    result = cli(*PLAIN, "old.txt", "same.txt", "broken.txt", "--json")

    same, broken = result.json["comparisons"]
    assert result.code == 1
    assert (same["name"], same["verdict"], same["broken"]) == ("same", "pass", [])
    assert same["metrics"]["chrf"].items() >= {"delta": 0, "low": 0, "high": 0, "p_value": 1}.items()
    assert [(f["segment"], f["kind"]) for f in broken["broken"]] == [
        (str(n), "untranslated") for n in range(1, 11)
    ]
    assert result.stderr.startswith("REGRESSED: broken")


def test_a_failure_explains_itself_in_the_first_lines(cli):
    result = cli(*PLAIN, "--source", "source.txt", "old.txt", "same.txt", "broken.txt")

    start = "\n".join(result.stdout.splitlines()[:8])
    assert start.startswith("REGRESSED: broken (10 of 60 segments changed)\n  - bleu fell by")
    assert "10 segments are newly untranslated" in start
    assert all(text in start for text in ("source: ", "old:    The bus", "new:    "))


def test_one_empty_line_fails_unless_a_budget_allows_it(cli):
    result = cli(*PLAIN, "old.txt", "one-empty.txt", "--max-new", "empty=1", "--json")

    note = notes(result.json["comparisons"][0])["gate.few-broken"]
    assert (result.code, note["subject"], note["segments"]) == (0, "empty", ["1"])
    assert cli(*PLAIN, "old.txt", "one-empty.txt").code == 1


def test_files_of_tags_and_documents_are_used(cli):
    arguments = (*PLAIN, "old.txt", "broken.txt", "--tags", "labels.txt", "--by-document", "labels.txt")

    [comparison] = cli(*arguments, "--json").json["comparisons"]

    assert [part["name"] for part in comparison["by_tag"]] == ["first", "second"]
    assert notes(comparison)["gate.too-small"]["figures"].items() >= {"units": 2, "unit": "document"}.items()
    assert "change by tag" in cli(*arguments, "--verbose").stdout


@pytest.mark.parametrize("withhold", [False, True])
def test_text_reaches_the_log_and_the_ci_files_unless_withheld(cli, tmp_path, monkeypatch, withhold):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "step"))
    options = ["--junit", "out/j.xml", "--markdown", "out/s.md", *["--withhold-text"] * withhold]

    result = cli(*PLAIN, "--source", "source.txt", "old.txt", "broken.txt", *options)

    written = [(tmp_path / name).read_text(encoding="utf-8") for name in ("out/j.xml", "out/s.md", "step")]
    for text in (result.stdout + result.stderr, *written):
        assert "newly untranslated" in text
        assert ("east gate" in text, "東門" in text) == (not withhold, not withhold)
    assert ElementTree.parse(tmp_path / "out/j.xml").find(".//failure") is not None


def test_the_step_summary_is_appended_to_within_its_limit(cli, tmp_path, monkeypatch):
    step, earlier = tmp_path / "step", b"x" * (2**20 - 400)
    step.write_bytes(earlier)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(step))

    cli(*PLAIN, "old.txt", "broken.txt")

    assert step.read_bytes().startswith(earlier + b"\n## mteval: 1 regressed")
    assert step.stat().st_size <= 2**20


def test_a_missing_step_summary_does_not_change_the_verdict(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "absent" / "step"))

    result = cli(*PLAIN, "old.txt", "same.txt")

    assert result.code == 0
    assert "step summary" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*PLAIN, "old.txt", "short.txt"), "short.txt has 59 lines but the test set has 60"),
        ((*PLAIN, "old.txt"), "two or more files"),
        (("compare", "--ref", "ref.txt", "old.txt", "same.txt"), "language pair"),
        (("compare", "--pair", "ja-en", "old.txt", "same.txt"), "--source"),
        (("compare", "--seed", "0", "run-a", "run-b"), "--seed is for plain files"),
        ((*PLAIN, "old.txt", "same.txt", "--margin", "0.5"), "--margin chrf=0.5"),
        ((*PLAIN, "old.txt", "same.txt", "--max-new", "emty=0"), "Did you mean `empty`"),
        ((*PLAIN, "--junit", "old.txt", "same.txt", "broken.txt"), "ends in .xml"),
    ],
)
def test_bad_usage_exits_2_and_says_why(cli, arguments, message):
    result = cli(*arguments)

    assert result.code == 2
    assert message in result.stderr


def test_plain_files_load_no_heavy_library(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "mteval", *PLAIN, "old.txt", "same.txt"]

    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr

    assert not [name for name in ("scipy", "pandas", "jinja2", "rich") if name in imports]


def test_a_second_reference_after_one_ref_option_is_not_taken_for_the_baseline(cli, tmp_path):
    (tmp_path / "ref.B.txt").write_bytes((tmp_path / "broken.txt").read_bytes())

    result = cli(*PLAIN, "ref.B.txt", "old.txt", "broken.txt")

    assert (result.code, "Repeat --ref" in result.stderr) == (2, True)


def test_plain_files_without_references_get_a_hint(cli):
    assert "add --pair" in cli("compare", "old.txt", "same.txt").stderr
