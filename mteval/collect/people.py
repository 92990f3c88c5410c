"""The people who were invited: their links, their consent, and a learner's TOEIC certificate."""

import calendar
import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import msgspec

from mteval.collect.store import Store, as_json, new_token, organiser_secret, transaction
from mteval.collect.tasks import Allocation, PairTask, Role, Terms
from mteval.project.project import Project

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8600
PERSON_PATH = "test"
ORGANISER_PATH = "organiser"


SCORES = range(10, 991, 5)

Fault = Literal["bad_score", "bad_date", "future_date", "old_date"]


@dataclass(frozen=True)
class Certificate:
    score: int
    taken: date


@dataclass(frozen=True)
class Person:
    """A learner, reader or judge. `name` is their id in exported tables, such as L007, never a real name."""

    id: int
    token: str
    corpus: str
    role: Role
    name: str
    condition: str
    terms: Terms
    language: str | None
    """Of the pages, once the person has chosen one."""
    consented_at: float | None
    score: int | None
    score_date: str | None

    @property
    def link(self) -> str:
        return f"{self.terms.base_url}/{PERSON_PATH}/{self.token}"


def corpus_name(project: Project, given: str | Path) -> str:
    """The name under which people are invited to a corpus or study, `given` by that name or by its folder."""
    by_folder = (
        name for name, folder in project.folders.items() if folder.resolve() == Path(given).resolve()
    )
    return str(given) if given in project.folders else next(by_folder, str(given))


def add_people(
    store: Store, corpus: str, role: Role, terms: Terms, allocations: Sequence[Allocation]
) -> list[Person]:
    """Give each allocation to a new person. Call it in the transaction in which they were allocated."""
    authors = (
        {} if terms.from_panel else {each.name: each.id for each in list_people(store, corpus, "learner")}
    )
    people = []
    for allocation in allocations:
        name = allocation.name or _next_name(store, role)
        row = store.execute(
            "INSERT INTO people (token, corpus, role, name, condition, terms) "
            "VALUES (?, ?, ?, ?, ?, ?) RETURNING *",
            (new_token(), corpus, role, name, allocation.condition, as_json(terms)),
        ).fetchone()
        store.executemany(
            "INSERT INTO tasks (person, position, task, author) VALUES (?, ?, ?, ?)",
            (
                (
                    row["id"],
                    n,
                    as_json(task),
                    authors.get(task.learner) if isinstance(task, PairTask) else None,
                )
                for n, task in enumerate(allocation.tasks, 1)
            ),
        )
        people.append(_person(row))
    return people


def find_person(store: Store, token: str) -> Person | None:
    row = store.execute("SELECT * FROM people WHERE token = ?", (token,)).fetchone()
    return None if row is None else _person(row)


def list_people(store: Store, corpus: str | None = None, role: Role | None = None) -> list[Person]:
    """List people in the order of their invitations."""
    query = "SELECT * FROM people WHERE corpus = ifnull(?, corpus) AND role = ifnull(?, role) ORDER BY id"
    return [_person(row) for row in store.execute(query, (corpus, role))]


def latest_base_url(store: Store) -> str:
    """The last invitation's base URL, so that it is given only once; before any, the server's own."""
    if people := list_people(store):
        return people[-1].terms.base_url
    return f"http://{LOOPBACK}:{store.execute('SELECT port FROM organiser').fetchone()[0] or DEFAULT_PORT}"


def organiser_link(store: Store, base_url: str) -> str:
    return f"{base_url}/{ORGANISER_PATH}/{organiser_secret(store)}"


def record_consent(store: Store, person: Person, certificate: Certificate | None, now: float) -> None:
    """Record only the first consent, so that a score cannot be changed after seeing the test."""
    score, taken = (certificate.score, certificate.taken.isoformat()) if certificate else (None, None)
    with transaction(store):
        store.execute(
            "UPDATE people SET consented_at = ?, score = ?, score_date = ? "
            "WHERE id = ? AND consented_at IS NULL",
            (now, score, taken, person.id),
        )


def choose_language(store: Store, person: Person, language: str) -> None:
    with transaction(store):
        store.execute("UPDATE people SET language = ? WHERE id = ?", (language, person.id))


def read_certificate(score: str, taken: str, today: date, months: int) -> Certificate | list[Fault]:
    """The certificate, or what is wrong with it. Full-width digits read, and a date starts with its year."""
    digits = unicodedata.normalize("NFKC", score).strip()
    day = _read_date(taken)
    faults: list[Fault] = []
    if not re.fullmatch(r"[0-9]{2,4}", digits) or int(digits) not in SCORES:
        faults.append("bad_score")
    if day is None:
        return [*faults, "bad_date"]
    if day > today + timedelta(days=1):  # The learner may be a day ahead of the server.
        faults.append("future_date")
    if day < _months_before(today, months):
        faults.append("old_date")
    return faults or Certificate(int(digits), day)


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _read_date(typed: str) -> date | None:
    plain = unicodedata.normalize("NFKC", typed).strip()
    match = re.fullmatch(r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?", plain)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None


def _next_name(store: Store, role: Role) -> str:
    query = (
        "INSERT INTO counters VALUES (?, 1) ON CONFLICT (role) DO UPDATE SET last = last + 1 RETURNING last"
    )
    return f"{role[0].upper()}{store.execute(query, (role,)).fetchone()[0]:03}"


def _person(row: sqlite3.Row) -> Person:
    return Person(**{**dict(row), "terms": msgspec.json.decode(row["terms"], type=Terms)})
