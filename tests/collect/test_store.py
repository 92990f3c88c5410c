import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mteval import collect
from mteval.collect.server import open_app
from tests.collect.projects import LocalSite, position_on, rows
from tests.files import FORMATS

DUMP = FORMATS / "collected-1.sql"


def execute(project, script):
    (project / "collected").mkdir(exist_ok=True)
    with closing(sqlite3.connect(project / "collected/store.sqlite")) as store:
        store.executescript(script)


def test_a_store_of_format_1_opens_whole(cli, project):
    execute(project, DUMP.read_text(encoding="utf-8"))

    people = cli("collect", "status", "--json").json["people"]
    files = {each["table"]: each["path"] for each in cli("collect", "export", "--json").json["files"]}

    assert [(each["id"], each["answered"], each["tasks"]) for each in people] == [
        ("L001", 2, 2),
        ("R01", 1, 2),
        ("J001", 1, 2),
    ]
    assert rows(Path(files["learners"]), "learner", "score", "test_date") == [("L001", "655", "2025-03-16")]
    assert [text for (text,) in rows(Path(files["answers"]), "translation")] == ["=1+1", "Only a draft"]
    assert rows(Path(files["judgments"]), "system", "outcome", "judge") == [("zebra", "tie", "J001")]
    assert rows(Path(files["responses"]), "condition", "seconds") == [("prize", "3.0")] * 2


def test_links_of_format_1_go_on_from_their_drafts(project):
    execute(project, DUMP.read_text(encoding="utf-8"))
    learner, reader, judge = (f"/test/{n:032}" for n in (1, 2, 3))

    with open_app(project) as app:
        site = LocalSite(app, 1743500200.0)

        assert "Only a draft" in site.page(learner).get_element_by_id("finished").text_content()
        assert site.resume(reader).forms[0].fields["q2"] == "A"
        assert position_on(site.resume(judge)) == "2"
        site.post(reader, position=2, q1="A", **{"q1.version": 1743500150_000})
        site.post(judge, position=2, better="A")

    files = {file.table: file.path for file in collect.export(project=project).files}
    assert rows(files["responses"], "correct") == [("1",), ("0",), ("1",), ("1",)]
    assert rows(files["judgments"], "outcome") == [("tie",), ("win",)]


@pytest.mark.parametrize("change", ["PRAGMA user_version = 2", "INSERT INTO migrations VALUES ('999_later')"])
def test_a_newer_store_is_refused(cli, project, invite, change):
    invite("talk")
    execute(project, change)

    result = cli("collect", "status")

    assert result.code == 2
    assert "newer version" in result.stderr


def test_a_damaged_store_is_named(cli, project, invite):
    invite("talk")
    (project / "collected/store.sqlite").write_text("not a database, " * 100)

    result = cli("collect", "export")

    assert result.code == 2
    assert "store.sqlite is damaged" in result.stderr
