"""Erasing one person: from the tables, from the bytes of the database's files, and from our exports."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mteval.collect.exports import list_exports, remove_rows
from mteval.collect.people import Person, find_person, list_people
from mteval.collect.progress import progress_of
from mteval.collect.store import Store, open_store, transaction
from mteval.errors import InputError, RunError
from mteval.io.text import as_id
from mteval.project.project import find_project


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
    root = find_project(Path(project)).root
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
        if (column := export.column_of(person)) is None or not export.path.exists():
            continue
        if not export.unchanged:
            edited.append(export.path)
        elif remove_rows(store, root, export, column, person.name):
            cleaned.append(export.path)
    return cleaned, edited


def _scrub(store: Store) -> None:
    """Clear deleted text from the unused parts of pages, and from the write-ahead log."""
    store.execute("VACUUM")
    if store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise RunError(
            "The person is erased from the tables, but another program is reading the store, so their "
            "text is still in its files. Close that program and the server, and run `mteval collect status`."
        )
