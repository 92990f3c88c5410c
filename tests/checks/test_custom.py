"""The user's own checks. The sentences here are model-written."""

import pytest

import mteval
from mteval.checks import configured
from mteval.errors import InputError, RunError

SOURCES, LINES = ["Button: Save", "Please wait"], ["保存して下さい。", "お待ちください。"]
RULES = """
import json, os, sys, time

def polite(requests):
    return ["Write it in kana." if "下さい" in r["hypothesis"] else None for r in requests]

def crash(requests): raise KeyError("x")
def leave(requests): os._exit(0)
def hang(requests): time.sleep(60)
def truth(requests): return [True] * len(requests)
def short(requests): return []

if __name__ == "__main__":
    for message in polite(map(json.loads, sys.stdin)):
        print(message or "")
"""


@pytest.fixture
def lint(tmp_path):
    (tmp_path / "rules.py").write_text(RULES)

    def lint(table, name="house", lines=LINES, **options):
        (tmp_path / "mteval.toml").write_text(f"# Ours\n[checks.custom.{name}]\n{table}\n")
        found = mteval.lint(lines, SOURCES, "en-ja", project=tmp_path, **options)
        return [finding for finding in found if finding.kind == name]

    return lint


@pytest.mark.parametrize(
    "table",
    [
        "forbid = '下さい'\nmessage = 'Write it in kana.'",
        "require = 'ください'\nmessage = 'Write it in kana.'",
        "forbid = '。$'\nwhen = '^Button'\nmessage = 'Write it in kana.'",
        "callable = 'rules:polite'",
        "command = ['{python}', 'rules.py']",
    ],
)
def test_each_way_names_its_line_strictly(lint, table):
    assert [(f.segment, f.strict, f.message) for f in lint(table)] == [("1", True, "Write it in kana.")]


def test_a_forbidden_match_is_marked(lint):
    assert [finding.span for finding in lint("forbid = '下さい'")] == [(4, 7)]


def test_a_check_that_is_off_or_for_another_pair_is_not_run(lint):
    assert lint("callable = 'rules:crash'", off=["house"]) == []
    assert lint("callable = 'rules:crash'\npair = 'ja-en'") == []


@pytest.mark.parametrize(
    "table",
    [
        *(f"callable = 'rules:{name}'" for name in ("crash", "leave", "truth", "short")),
        "callable = 'rules:hang'\ntimeout = 0.3",
        "command = ['{python}', '-c', 'pass']",
        "command = ['{python}', '-c', 'print(); exit(1)']",
    ],
)
def test_a_check_that_breaks_is_an_error_and_no_pass(lint, table):
    with pytest.raises(RunError):
        lint(table)


def test_a_pattern_that_never_ends_is_stopped(lint):
    with pytest.raises(RunError, match="segment 2"):
        lint("forbid = '^(a|aa)+$'\ntimeout = 0.2", lines=["あ", "a" * 80 + "!"])


@pytest.mark.parametrize(
    ("name", "table", "said"),
    [
        ("house", "when = 'a'\nforbid = '(a'", r"mteval\.toml, line 4"),
        ("house", "forbid = 'a'\nrequire = 'b'", "exactly one"),
        ("house", "callable = 'rules:absent'", "rules:absent"),
        ("url", "forbid = 'a'", "built-in"),
    ],
)
def test_a_bad_definition_is_refused(lint, name, table, said):
    with pytest.raises(InputError, match=said):
        lint(table, name)


def test_an_installed_package_brings_its_check(tmp_path, monkeypatch):
    (tmp_path / "rules.py").write_text(RULES)
    (folder := tmp_path / "rules-1.0.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: rules\nVersion: 1.0\n")
    (folder / "entry_points.txt").write_text("[mteval.checks]\nkana = rules:polite\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(configured, "_installed", configured._installed.__wrapped__)

    assert [f.segment for f in mteval.lint(LINES, SOURCES, "en-ja") if f.kind == "kana"] == ["1"]
