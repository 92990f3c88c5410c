"""What people have answered so far, and how far each has come."""

import time
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import msgspec

from mteval.collect.people import Person, latest_base_url, list_people, organiser_link
from mteval.collect.sitting import close_overdue
from mteval.collect.store import Store, open_store, transaction
from mteval.collect.tasks import Answer, Role, Task
from mteval.project.project import find_project

if TYPE_CHECKING:
    import pandas as pd

_ANSWER = msgspec.json.Decoder(Answer)

T = TypeVar("T", bound=Task)
State = Literal["invited", "declined", "started", "finished"]


@dataclass(frozen=True)
class Answered(Generic[T]):
    person: str
    task: T
    answer: Answer
    seconds: float
    """From first being shown to being answered; 0 for a pair that needed no judge."""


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
    """Everyone's progress. `links` are their private links, in the same order; `organiser` is the page's."""

    people: list[Progress]
    links: list[str] = field(repr=False)
    organiser: str = field(repr=False)

    def to_frame(self) -> "pd.DataFrame":
        """One row per person, without their link."""
        import pandas as pd

        return pd.DataFrame(msgspec.to_builtins(self.people), columns=list(Progress.__struct_fields__))


def status(*, project: str | Path = ".") -> Status:
    """Report how far each person has come."""
    with open_store(find_project(Path(project)).root) as store:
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


def close_all_overdue(store: Store, now: float) -> None:
    """Close the overdue tasks of people who closed the tab and have not come back."""
    for person in list_people(store):
        close_overdue(store, person, now)


def tasks_of(store: Store, person: Person, kind: type[T]) -> list[T]:
    """The person's tasks, answered or not. `kind` is that of their role."""
    rows = store.execute("SELECT task FROM tasks WHERE person = ? ORDER BY position", (person.id,))
    return [msgspec.json.decode(row["task"], type=kind) for row in rows]


def answers_of(store: Store, person: Person, kind: type[T]) -> list[Answered[T]]:
    """The answers up to the person's last own one, or all if they have finished.

    Walkovers are spread among a judge's pairs, so one who stops midway leaves a fair share of both.
    """
    rows = store.execute("SELECT * FROM tasks WHERE person = ? ORDER BY position", (person.id,)).fetchall()
    done = list(takewhile(lambda row: row["answer"] is not None, rows))
    while done and len(done) < len(rows) and done[-1]["walkover"]:
        done.pop()
    return [
        Answered(
            person.name,
            msgspec.json.decode(row["task"], type=kind),
            _ANSWER.decode(row["answer"]),
            0.0 if row["walkover"] else max(0.0, row["answered_at"] - row["shown_at"]),
        )
        for row in done
    ]
