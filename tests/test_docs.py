"""The manual is run, not only read."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.files import ROOT, write

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page_id(page):
    return str(page.relative_to(ROOT))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=page_id)
def test_a_pages_commands_work_in_the_example_project(page, example):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))

    done = subprocess.run(
        ["sh", "-ex", "-c", script], cwd=example, env=environment, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr


def test_the_python_examples_run(example, cli):
    cli("run", cwd=example)
    script = "".join(blocks(ROOT / "docs/reference/api.md", "python"))

    done = subprocess.run([sys.executable, "-c", script], cwd=example, capture_output=True, text=True)

    assert (done.returncode, "assert" in script) == (0, True), done.stderr


def test_the_sample_passage_can_be_audited(cli, tmp_path):
    [passage] = blocks(ROOT / "docs/reference/reading-study.md", "toml")
    write(tmp_path / "mteval.toml", "")
    write(tmp_path / "corpora/mine/study.toml", 'pair = "en-ja"')
    write(tmp_path / "corpora/mine/passages/bees.toml", passage)
    write(tmp_path / "systems/mine.toml", 'adapter = "file"\npair = "en-ja"\npath = "out.txt"')
    write(tmp_path / "out.txt", "蜂は花粉を運ぶ。\n農家は春に箱を借りる。\n")

    result = cli("toefl", "audit", "mine")

    assert (result.code, "巣箱" in result.stdout) == (0, True), result.stderr


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=page_id)
def test_every_toml_block_parses(page):
    assert all(tomllib.loads(block) for block in blocks(page, "toml"))


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_every_source_file_that_a_page_names_exists(page):
    text = page.read_text("utf-8")
    for name in re.findall(r"(?<![\w/])(?:scripts|tests)/[\w/]+\.py", text):
        assert (ROOT / name).exists(), name
    if page.name == "architecture.md":
        for name in re.findall(r"`(?!tests/)(\w+/\w+\.py)`", text):
            assert (ROOT / "mteval" / name).exists(), name


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
@pytest.mark.parametrize(("opening", "added"), [("jobs:", "on: push\n"), ("on:", "")])
def test_the_workflows_pass_actionlint(opening, added):
    [jobs] = [
        block for block in blocks(ROOT / "docs/reference/nightly.md", "yaml") if block.startswith(opening)
    ]

    lint = subprocess.run(["actionlint", "-"], input=added + jobs, capture_output=True, text=True)

    assert (lint.returncode, lint.stdout) == (0, "")


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
