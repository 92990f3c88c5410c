"""The people who were invited: their links, their consent or refusal, and their language."""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from mteval.collect.certificates import Certificate
from mteval.collect.store import Store, as_json, new_token, organiser_secret
from mteval.collect.tasks import Allocation, PairTask, Role, Task, Terms
from mteval.corpus.panel import Exam
from mteval.project.project import Project

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8600
PERSON_PATH = "test"
ORGANISER_PATH = "organiser"

# Every request needs its person's terms, and all the people of one invitation share them.
_decode_terms = lru_cache(msgspec.json.Decoder(Terms).decode)


class Person(msgspec.Struct, frozen=True):
    """A learner, reader or judge. `name` is their id in exported tables, such as L007, never a real name."""

    id: int
    token: str
    corpus: str
    role: Role
    name: str
    condition: str
    terms: Terms
    language: str | None
    """The language that the person chose for the pages, if any."""
    consented_at: float | None
    declined_at: float | None
    certificate: Certificate

    @property
    def link(self) -> str:
        return f"{self.terms.base_url}/{PERSON_PATH}/{self.token}"


def corpus_name(project: Project, given: str | Path) -> str:
    """The name of a corpus or study, which may be `given` as that name or as its folder."""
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
            "INSERT INTO tasks (person, position, task, author, answer, walkover) VALUES (?, ?, ?, ?, ?, ?)",
            ((row["id"], n, *_task_columns(task, authors)) for n, task in enumerate(allocation.tasks, 1)),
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


def learners_exam(store: Store, corpus: str) -> Exam | None:
    """The exam that the corpus's learners were asked for; None if it has no learners."""
    return next((each.terms.exam for each in list_people(store, corpus, "learner")), None)


def latest_base_url(store: Store) -> str:
    """The base URL of the last invitation or, if there has been none, the server's own address."""
    if people := list_people(store):
        return people[-1].terms.base_url
    return f"http://{LOOPBACK}:{store.execute('SELECT port FROM organiser').fetchone()[0] or DEFAULT_PORT}"


def organiser_link(store: Store, base_url: str) -> str:
    return f"{base_url}/{ORGANISER_PATH}/{organiser_secret(store)}"


def record_consent(store: Store, person: Person, certificate: Certificate, now: float) -> None:
    store.execute(
        """UPDATE people SET consented_at = ?, declined_at = NULL,
        score = ?, score_date = ?, other_exam = ?, other_score = ? WHERE id = ?""",
        (now, *msgspec.structs.astuple(certificate), person.id),
    )


def record_refusal(store: Store, person: Person, now: float) -> None:
    """Note that the person declined, unless they have started."""
    store.execute("UPDATE people SET declined_at = ? WHERE id = ? AND consented_at IS NULL", (now, person.id))


def choose_language(store: Store, person: Person, language: str) -> None:
    store.execute("UPDATE people SET language = ? WHERE id = ?", (language, person.id))


def _task_columns(task: Task, authors: Mapping[str, int]) -> tuple[str, int | None, str | None, bool]:
    """A new task's `task`, `author`, `answer` and `walkover`."""
    if not isinstance(task, PairTask):
        return as_json(task), None, None, False
    walkover = task.walkover
    return as_json(task), authors.get(task.learner), as_json(walkover) if walkover else None, bool(walkover)


def _next_name(store: Store, role: Role) -> str:
    query = (
        "INSERT INTO counters VALUES (?, 1) ON CONFLICT (role) DO UPDATE SET last = last + 1 RETURNING last"
    )
    return f"{role[0].upper()}{store.execute(query, (role,)).fetchone()[0]:03}"


def _person(row: sqlite3.Row) -> Person:
    columns = dict(zip(row.keys(), row, strict=True))
    certificate = Certificate(*map(columns.pop, Certificate.__struct_fields__))
    columns["terms"] = _decode_terms(columns["terms"])
    return Person(**columns, certificate=certificate)
