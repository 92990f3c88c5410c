"""Erasing one person from the store, from the unused bytes of its files, and from exported tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mteval.collect.exports import StoredExport, list_exports, write_export
from mteval.collect.people import Person, find_person, list_people
from mteval.collect.progress import progress_of
from mteval.collect.store import Store, open_store, transaction
from mteval.collect.tables import REQUIRED, AnswerTable, Row
from mteval.errors import InputError, RunError
from mteval.io.tables import read_table
from mteval.io.text import as_id
from mteval.project.project import find_project

_NUMBER_COLUMNS = ("score", "correct", "seconds")


@dataclass(frozen=True)
class Erasure:
    id: str
    corpus: str
    role: str
    answers: int
    exports: list[Path]
    """The files that held the person's rows, and no longer do."""
    edited: list[Path]
    """Exports that someone has changed since. They are left alone, and may still hold the person's rows."""


def erase(person: str, *, project: str | Path = ".") -> Erasure:
    """Erase one person for good. `person` is an id such as L007, a link, or a link's token."""
    root = find_project(project).root
    with open_store(root) as store:
        found = _identify(store, person)
        # The exports come first, so that an erasure which fails midway can be run again.
        cleaned, edited = _clean_exports(store, root, found)
        answers = progress_of(store, found).answered
        with transaction(store):
            # Their tasks go with them, and so do the judges' tasks that quote them.
            store.execute("DELETE FROM people WHERE id = ?", (found.id,))
        _scrub(store)
    return Erasure(found.name, found.corpus, found.role, answers, cleaned, edited)


def _identify(store: Store, who: str) -> Person:
    try:
        token = urlsplit(who.strip()).path.rstrip("/").rpartition("/")[2].encode(errors="replace").decode()
    except ValueError:
        token = ""
    if person := find_person(store, token):
        return person
    people = [person for person in list_people(store) if as_id(who).upper() == person.name.upper()]
    if not people:
        # What was given may be most of someone's token, so it is not repeated.
        raise InputError("Nobody has that id or link. `mteval collect status` lists everyone.")
    if len(people) > 1:
        places = "; ".join(f"{person.corpus}, design {person.terms.design}" for person in people)
        raise InputError(
            f"{len(people)} people have the id {people[0].name} ({places}). "
            "Give the person's link, which `mteval collect status --links` shows."
        )
    return people[0]


def _clean_exports(store: Store, root: Path, person: Person) -> tuple[list[Path], list[Path]]:
    cleaned, edited = [], []
    for export in list_exports(store, root):
        if (column := _id_column(export, person)) is None or not export.path.exists():
            continue
        if not export.unchanged:
            edited.append(export.path)
        elif _remove_rows(store, root, export, column, person.name):
            cleaned.append(export.path)
    return cleaned, edited


def _id_column(export: StoredExport, person: Person) -> str | None:
    """The column that would hold the person's id; None if the table cannot have their data."""
    if (export.corpus, export.design) != (person.corpus, person.terms.design):
        return None
    if person.role == "judge":
        return "judge" if export.kind == "judgments" else None
    if person.role == "learner":
        return None if export.from_panel else "learner"
    return "examinee"


def _remove_rows(store: Store, root: Path, export: StoredExport, column: str, name: str) -> bool:
    """Rewrite an export without the rows that have `name` in `column`. True if it had any."""
    required = REQUIRED[export.kind]
    table = read_table(export.path, required, keep_extra=True)
    columns = [_typed(header, table.text(header)) for header in (*required, *table.extra)]
    rows: list[Row] = [
        tuple(row) for who, *row in zip(table.text(column), *columns, strict=True) if who != name
    ]
    if not rows:
        export.path.unlink()
    elif len(rows) < len(table):
        kept = AnswerTable(export.path.stem, export.kind, table.extra, rows, export.design, export.from_panel)
        write_export(store, root, export.path, export.corpus, kept)
    return len(rows) < len(table)


def _typed(column: str, cells: list[str]) -> Sequence[str | int | float | None]:
    """The cells as `export` had them, so that numbers are written as numbers again."""
    if column not in _NUMBER_COLUMNS:
        return cells
    return [None if not cell else int(cell) if cell.isdigit() else float(cell) for cell in cells]


def _scrub(store: Store) -> None:
    """Clear deleted text from the unused parts of pages, and from the write-ahead log."""
    store.execute("VACUUM")
    if store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise RunError(
            "The person is erased from the tables, but another program is reading the store, so their "
            "text is still in its files. Close that program and the server, and run `mteval collect status`."
        )
