from pathlib import Path

import pytest

from mteval.errors import InputError
from mteval.io.outputs import TABLES, require_output
from tests.files import toml, write, write_all


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A project, with the working folder outside it."""
    monkeypatch.chdir(tmp_path)
    tables = ["corpora/c/segments.csv", "corpora/c/people.xlsx", "corpora/c/b.tsv", "corpora/s/responses.csv"]
    tables += ["out/c.tsv", "weights.csv", "results/runs.csv", "../private/answers.csv"]
    panel = toml(learners="people.xlsx", answers="../../../private/answers.csv")
    files = {
        "mteval.toml": '[metrics.external.own]\nfiles = ["weights.csv"]',
        "corpora/c/corpus.toml": toml(table="segments.csv", references=["a.tsv", "b.tsv"], scale="scale.json")
        + f"[panel]\n{panel}",
        "corpora/c/scale.json": "{}",
        "corpora/s/study.toml": toml(responses="responses.csv", description="長い説明。" * 200),
        "systems/mine.toml": toml(path="out/{corpus}.tsv"),
    }
    return write_all(tmp_path / "project [1]", files | dict.fromkeys(tables, "kept"))


@pytest.mark.parametrize("name", ["new.csv", "corpora/c/NEW.XLSX", "results/runs.csv", "absent/new.tsv"])
def test_a_new_file_or_an_earlier_output_may_be_written(root, name):
    assert require_output(root / name, TABLES, [None, root / "absent.csv", root / "weights.csv"]) is None


def test_no_output_is_no_fault():
    assert require_output(None, TABLES) is None


@pytest.mark.parametrize("name", ["release.txt", "table", "table.csv.bak"])
def test_a_name_of_another_kind_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=r"\.csv or \.tsv or \.xlsx"):
        require_output(tmp_path / name, TABLES)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("corpora/c/segments.csv", "corpus.toml"),
        ("corpora/c/people.xlsx", "corpus.toml"),
        ("corpora/c/b.tsv", "corpus.toml"),
        ("corpora/s/responses.csv", "study.toml"),
        ("out/c.tsv", "mine.toml"),
        ("weights.csv", "mteval.toml"),
    ],
)
@pytest.mark.parametrize("inside", [False, True])
def test_a_file_that_settings_name_is_refused_from_any_folder(root, monkeypatch, name, settings, inside):
    if inside:
        monkeypatch.chdir(root / "results")

    with pytest.raises(InputError, match=settings):
        require_output(Path("..", name) if inside else root / name, TABLES)


def test_an_input_that_is_kept_outside_the_project_is_refused_from_inside_it(root, monkeypatch):
    monkeypatch.chdir(root)

    with pytest.raises(InputError, match=r"corpus\.toml"):
        require_output(root.parent / "private/answers.csv", TABLES)


@pytest.mark.parametrize("name", ["corpora/c/segments.csv", "out/c.tsv"])
def test_a_link_to_an_input_is_refused(root, name):
    (root / "link.csv").symlink_to(root / name)

    with pytest.raises(InputError, match=r"link\.csv"):
        require_output(root / "link.csv", TABLES)


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_file_that_is_being_read_is_refused_under_any_name(tmp_path, link):
    marks = write(tmp_path / "marks.csv", "kept")
    link(tmp_path / "other.csv", marks)

    with pytest.raises(InputError, match="being read"):
        require_output(tmp_path / "other.csv", TABLES, [marks])


def test_a_command_may_replace_the_file_that_is_its_own_to_write(root):
    scale = root / "corpora/c/scale.json"

    require_output(scale, [".json"], role="scale")
    with pytest.raises(InputError, match=r"corpus\.toml"):
        require_output(scale, [".json"])
    with pytest.raises(InputError, match=r"corpus\.toml"):
        require_output(root / "corpora/c/segments.csv", TABLES, role="scale")
