import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.acceptance.users import RELEASED, Project, sources
from tests.projects import sentences


@pytest.fixture
def project(tmp_path, cli):
    """The corpus `talk` has 100 segments, and the system `mine` gets one word of each wrong."""
    project = Project(tmp_path / "project", cli)
    project.write("mteval.toml", "")
    project.corpus(sources(100), sentences(100))
    project.system(project.output(wrong=1))
    return project


@pytest.fixture
def released(tmp_path, cli):
    """A copy of the project that version 0.1.0 wrote."""
    root = shutil.copytree(RELEASED / "project", tmp_path / "released")
    (root / "collected").mkdir(mode=0o700)
    with closing(sqlite3.connect(root / "collected/store.sqlite")) as store:
        store.executescript((RELEASED / "collected.sql").read_text("utf-8"))
    return Project(root, cli)
