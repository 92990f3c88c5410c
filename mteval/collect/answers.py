"""Taking a test: one open task at a time, its clock, its draft and its one answer; and progress so far.

Times are seconds since the epoch. A task's clock starts when it is first shown, and nothing stops it.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import msgspec

from mteval.collect.people import Person, latest_base_url, list_people, organiser_link
from mteval.collect.store import Store, as_json, open_store, transaction
from mteval.collect.tasks import Answer, Role, Task
from mteval.project.project import find_project

if TYPE_CHECKING:
    import pandas as pd

GRACE = 2.0
"""Seconds past a time limit in which an answer is still taken, for its way over the network."""

_TASK: msgspec.json.Decoder[Task] = msgspec.json.Decoder(Task)
_ANSWER = msgspec.json.Decoder(Answer)

T = TypeVar("T", bound=Task)
State = Literal["invited", "started", "finished"]
Receipt = Literal["saved", "late", "stale"]


@dataclass(frozen=True)
class OpenTask:
    position: int
    task: Task
    draft: Answer
    seconds_left: float | None


@dataclass(frozen=True)
class Answered(Generic[T]):
    person: str
    task: T
    answer: Answer
    seconds: float
    """From first being shown to being answered."""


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
        close_all_overdue(store, time.time())
        people = list_people(store)
        return Status(
            [progress_of(store, person) for person in people],
            [person.link for person in people],
            organiser_link(store, latest_base_url(store)),
        )


def progress_of(store: Store, person: Person) -> Progress:
    query = "SELECT count(answer), count(*), ifnull(sum(timed_out), 0) FROM tasks WHERE person = ?"
    answered, tasks, timed_out = store.execute(query, (person.id,)).fetchone()
    state: State = "finished" if answered == tasks else "started"
    if person.consented_at is None:
        state = "invited"
    return Progress(
        person.name, person.corpus, person.role, person.condition, state, answered, tasks, timed_out
    )


def show_task(store: Store, person: Person, now: float) -> OpenTask | None:
    """The person's first unanswered task, with its clock running; None when they have finished."""
    query = "SELECT * FROM tasks WHERE person = ? AND answer IS NULL ORDER BY position LIMIT 1"
    row = store.execute(query, (person.id,)).fetchone()
    if row is None:
        return None
    if row["shown_at"] is None:
        with transaction(store):
            query = "UPDATE tasks SET shown_at = ? WHERE person = ? AND position = ?"
            store.execute(query, (now, person.id, row["position"]))
    spent = 0.0 if row["shown_at"] is None else now - row["shown_at"]
    limit = person.terms.time_limit
    left = None if limit is None else max(0.0, limit - spent)
    return OpenTask(row["position"], _TASK.decode(row["task"]), _ANSWER.decode(row["draft"] or "{}"), left)


def close_overdue(store: Store, person: Person, now: float) -> bool:
    """If the person's time has run out, make their last draft the answer, and return True."""
    limit = person.terms.time_limit
    if limit is None:
        return False
    with transaction(store):
        changed = store.execute(
            """UPDATE tasks SET answer = ifnull(draft, '{}'), draft = NULL,
            answered_at = shown_at + ?, timed_out = 1
            WHERE person = ? AND answer IS NULL AND shown_at < ?""",
            (limit, person.id, now - limit - GRACE),
        )
    return changed.rowcount > 0


def close_all_overdue(store: Store, now: float) -> None:
    """Close the overdue tasks of people who closed the tab and have not come back."""
    for person in list_people(store):
        close_overdue(store, person, now)


def save_answer(
    store: Store, person: Person, position: int, form: Mapping[str, str], now: float, *, draft: bool = False
) -> Receipt:
    """Answer the task at `position`, or only keep a `draft`. An answer is final; repeating it is harmless.

    "stale" means that the task has another answer already, or has not been shown to this person.
    """
    close_overdue(store, person, now)
    with transaction(store):
        key = (person.id, position)
        row = store.execute("SELECT * FROM tasks WHERE person = ? AND position = ?", key).fetchone()
        if row is None or row["shown_at"] is None:
            return "stale"
        answer = as_json(_TASK.decode(row["task"]).read(form))
        if row["answer"] is not None:
            return "saved" if row["answer"] == answer else "late" if row["timed_out"] else "stale"
        if draft:
            store.execute("UPDATE tasks SET draft = ? WHERE person = ? AND position = ?", (answer, *key))
            return "saved"
        limit = person.terms.time_limit
        store.execute(
            """UPDATE tasks SET answer = ?, draft = NULL, answered_at = ?, timed_out = ?
            WHERE person = ? AND position = ?""",
            (answer, now, limit is not None and now - row["shown_at"] >= limit, *key),
        )
    return "saved"


def tasks_of(store: Store, person: Person, kind: type[T]) -> list[T]:
    """The person's tasks, answered or not. `kind` is that of their role."""
    rows = store.execute("SELECT task FROM tasks WHERE person = ? ORDER BY position", (person.id,))
    return [msgspec.json.decode(row["task"], type=kind) for row in rows]


def answers_of(store: Store, person: Person, kind: type[T]) -> list[Answered[T]]:
    query = "SELECT * FROM tasks WHERE person = ? AND answer IS NOT NULL ORDER BY position"
    return [
        Answered(
            person.name,
            msgspec.json.decode(row["task"], type=kind),
            _ANSWER.decode(row["answer"]),
            max(0.0, row["answered_at"] - row["shown_at"]),
        )
        for row in store.execute(query, (person.id,))
    ]
