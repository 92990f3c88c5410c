import importlib
import sys

import pytest

from mteval.io import templates


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "pages/templates").mkdir(parents=True)
    (tmp_path / "pages/templates/a.html").write_text("<p>{{ text }}")
    (tmp_path / "pages/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("pages")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield tmp_path / "pages"
    del sys.modules["pages"]


def rendered_afresh():
    """As by a new process."""
    templates._environment.cache_clear()
    return templates.render("a.html", "pages", text="<b>")


def test_a_compiled_template_is_kept_until_its_source_changes(package):
    assert rendered_afresh() == rendered_afresh() == "<p>&lt;b&gt;"
    assert len(list(package.glob("__pycache__/*.jinja"))) == 1

    (package / "templates/a.html").write_text("<h1>{{ text }}")

    assert rendered_afresh() == "<h1>&lt;b&gt;"


def test_a_page_is_rendered_where_nothing_can_be_kept(package, monkeypatch):
    def read_only(*arguments, **options):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr("pathlib.Path.mkdir", read_only)

    assert rendered_afresh() == "<p>&lt;b&gt;"
