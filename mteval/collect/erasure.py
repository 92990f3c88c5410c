"""Erasing one person: from the tables, from the bytes of the database's files, and from our exports."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from mteval.collect.exports import list_exports, remove_rows
from mteval.collect.people import Person, find_person, list_people, progress_of
from mteval.collect.store import Store, transaction
from mteval.errors import InputError, RunError
from mteval.io.text import as_id


@dataclass(frozen=True)
class Erasure:
    id: str
    corpus: str
    role: str
    answers: int
    exports: list[Path]
    """Those that held the person's rows, and no longer do."""
    edited: list[Path]
    """Exports that someone has changed since. They are left alone, and may still hold the person's rows."""


def identify(store: Store, who: str) -> Person:
    """`who` is an id such as L007, a link, or a link's token."""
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


def erase_person(store: Store, root: Path, person: Person) -> Erasure:
    """The exports come first, so that an erasure which fails midway can be run again."""
    cleaned, edited = [], []
    for export in list_exports(store, root):
        if (column := export.column_of(person)) is None or not export.path.exists():
            continue
        if not export.unchanged:
            edited.append(export.path)
        elif remove_rows(store, root, export, column, person.name):
            cleaned.append(export.path)
    answers = progress_of(store, person).answered
    with transaction(store):
        # Their tasks go with them, and so do the judges' tasks that quote them.
        store.execute("DELETE FROM people WHERE id = ?", (person.id,))
    _scrub(store)
    return Erasure(person.name, person.corpus, person.role, answers, cleaned, edited)


def _scrub(store: Store) -> None:
    """Deleted text lingers in the unused parts of pages, and in the write-ahead log."""
    store.execute("VACUUM")
    if store.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise RunError(
            "The person is erased from the tables, but another program is reading the store, so their "
            "text is still in its files. Close that program and the server, and run `mteval collect status`."
        )
