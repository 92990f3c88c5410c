"""How far each person has come."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import msgspec

from mteval.collect.people import Person, latest_base_url, list_people, organiser_link
from mteval.collect.sitting import close_all_overdue
from mteval.collect.store import Store, open_store, transaction
from mteval.collect.tasks import Role
from mteval.io.records import Frame, records_frame
from mteval.project.project import find_project

State = Literal["invited", "declined", "started", "finished"]


class Progress(msgspec.Struct, frozen=True):
    """How far one person has come. `answered` includes the tasks that `timed_out`."""

    id: str
    corpus: str
    role: Role
    condition: str
    state: State
    answered: int
    tasks: int
    timed_out: int


@dataclass(frozen=True)
class Status:
    """Everyone's progress, their private `links` in the same order, and the link to the progress page."""

    people: list[Progress]
    links: list[str] = field(repr=False)
    organiser: str = field(repr=False)

    def to_frame(self) -> Frame:
        """One row per person, without their link."""
        return records_frame(self.people, Progress)


def status(*, project: str | Path = ".") -> Status:
    """Report how far each person has come."""
    with open_store(find_project(project).root) as store:
        with transaction(store):
            close_all_overdue(store, time.time())
        people = list_people(store)
        return Status(
            [progress_of(store, person) for person in people],
            [person.link for person in people],
            organiser_link(store, latest_base_url(store)),
        )


def progress_of(store: Store, person: Person) -> Progress:
    query = "SELECT count(answer), count(*), total(timed_out) FROM tasks WHERE person = ? AND NOT walkover"
    answered, tasks, timed_out = store.execute(query, (person.id,)).fetchone()
    state: State = "finished" if answered == tasks else "started"
    if person.consented_at is None:
        state = "invited" if person.declined_at is None else "declined"
    return Progress(
        person.name, person.corpus, person.role, person.condition, state, answered, tasks, int(timed_out)
    )
