"""Taking a test: one open task at a time, with its clock, its edits and its one answer.

Only a person's own action opens a task, and nothing stops its clock. Times are the server's, in seconds
since the epoch. The functions that write must be called inside a transaction.
"""

import sqlite3
from collections.abc import Mapping
from typing import Literal

import msgspec

from mteval.collect.people import Person, list_people
from mteval.collect.store import Store, as_json
from mteval.collect.tasks import Answer, PairTask, Task
from mteval.errors import InputError

GRACE = 2.0
"""How many seconds after a time limit an edit is still accepted, to allow for the network."""

_TASK: msgspec.json.Decoder[Task] = msgspec.json.Decoder(Task)

Then = Literal["stay", "pause", "next"]
"""What follows a save: the task stays open, or it is answered and the next one waits or opens."""
Receipt = Literal["saved", "superseded", "late", "stale"]
"""`superseded`: a field has a newer edit. `late`: time had run out. `stale`: the task is not the open one."""


class Edit(msgspec.Struct, frozen=True):
    """One field's value. `version` is when it was entered, in milliseconds on the server's clock."""

    value: str
    version: int


class ShownTask(msgspec.Struct, frozen=True):
    """A task that was opened. `entered` is its draft or, once it is `closed`, its answer."""

    position: int
    task: Task
    entered: Answer
    versions: dict[str, int]
    deadline: float | None
    closed: bool
    timed_out: bool

    @property
    def edits(self) -> dict[str, Edit]:
        return {
            field: Edit(self.entered.get(field, ""), self.versions.get(field, 0))
            for field in self.task.fields
        }

    def overdue(self, now: float) -> bool:
        return not self.closed and self.deadline is not None and now > self.deadline + GRACE


def latest_task(store: Store, person: Person) -> ShownTask | None:
    """The task that is open, or else the one that was closed last."""
    query = "SELECT * FROM tasks WHERE person = ? AND shown_at IS NOT NULL ORDER BY position DESC LIMIT 1"
    return _shown(store.execute(query, (person.id,)).fetchone(), person)


def next_position(store: Store, person: Person) -> int | None:
    """The position of the first task that has no answer."""
    query = "SELECT position FROM tasks WHERE person = ? AND answer IS NULL ORDER BY position LIMIT 1"
    row = store.execute(query, (person.id,)).fetchone()
    return None if row is None else int(row[0])


def open_next_task(store: Store, person: Person, now: float) -> None:
    """Start the clock of the first task that has no answer, unless it is running already."""
    query = "UPDATE tasks SET shown_at = ? WHERE person = ? AND position = ? AND shown_at IS NULL"
    store.execute(query, (now, person.id, next_position(store, person)))


def close_overdue(store: Store, person: Person, now: float) -> None:
    """If the person's time has run out, make their draft the answer."""
    if (limit := person.terms.time_limit) is not None:
        store.execute(
            """UPDATE tasks SET answer = ifnull(draft, '{}'), draft = NULL,
            answered_at = shown_at + ?, timed_out = 1
            WHERE person = ? AND answer IS NULL AND shown_at + ? + ? < ?""",
            (limit, person.id, limit, GRACE, now),
        )


def close_all_overdue(store: Store, now: float) -> None:
    """Close the overdue tasks of people who have left, if they had entered something.

    A blank one is closed only by its own person's request. Otherwise whoever gave up on the test would be
    marked wrong on the sentence or passage that had just opened.
    """
    for person in list_people(store):
        if person.terms.time_limit and (task := latest_task(store, person)) and task.entered:
            close_overdue(store, person, now)


def save_edits(
    store: Store,
    person: Person,
    position: int,
    form: Mapping[str, str],
    now: float,
    then: Then,
) -> Receipt:
    """Merge the form into the task at `position` and, unless `then` is "stay", make that its answer.

    Each field keeps its newest edit, so a request may be repeated or overtaken. A page that shows an older
    value cannot close the task: its person must see the newer one first.
    """
    close_overdue(store, person, now)
    query = "SELECT * FROM tasks WHERE person = ? AND position = ? AND shown_at IS NOT NULL"
    if (shown := _shown(store.execute(query, (person.id, position)).fetchone(), person)) is None:
        return "stale"
    kept, sent = shown.edits, _read_edits(shown, form, now)
    if not shown.closed:
        kept |= {field: edit for field, edit in sent.items() if edit.version > kept[field].version}
    saved = all(kept[field].value == edit.value for field, edit in sent.items())
    if shown.closed:
        return "saved" if saved else "late" if shown.timed_out else "stale"

    entered = as_json({field: edit.value for field, edit in kept.items() if edit.value})
    if then == "stay" or not saved:
        versions = as_json({field: edit.version for field, edit in kept.items()})
        query = "UPDATE tasks SET draft = ?, versions = ? WHERE person = ? AND position = ?"
        store.execute(query, (entered, versions, person.id, position))
        return "saved" if saved else "superseded"
    if isinstance(shown.task, PairTask) and not sent:
        raise InputError("A pair cannot be skipped.")
    timed_out = shown.deadline is not None and now >= shown.deadline
    store.execute(
        """UPDATE tasks SET answer = ?, draft = NULL, answered_at = ?, timed_out = ?
        WHERE person = ? AND position = ?""",
        (entered, now, timed_out, person.id, position),
    )
    if then == "next" and not timed_out:
        open_next_task(store, person, now)
    return "saved"


def whole_number(text: str) -> int:
    """A position or version, as a form gives it."""
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise InputError("A position or version must be a whole number.")
    return int(text)


def _read_edits(shown: ShownTask, form: Mapping[str, str], now: float) -> dict[str, Edit]:
    """The form's edits. One without a version, as from a page without JavaScript, counts as made now."""
    edits = {}
    for field, value in shown.task.read(form).items():
        # Versions are capped at now. Otherwise a device whose clock is ahead would always win.
        newest = max(round(now * 1000), shown.versions.get(field, 0) + 1)
        stated = form.get(f"{field}.version")
        edits[field] = Edit(value, newest if stated is None else min(whole_number(stated), newest))
    return edits


def _shown(row: sqlite3.Row | None, person: Person) -> ShownTask | None:
    if row is None:
        return None
    limit = person.terms.time_limit
    return ShownTask(
        position=row["position"],
        task=_TASK.decode(row["task"]),
        entered=msgspec.json.decode(row["answer"] or row["draft"] or "{}"),
        versions=msgspec.json.decode(row["versions"]),
        deadline=None if limit is None else row["shown_at"] + limit,
        closed=row["answer"] is not None,
        timed_out=bool(row["timed_out"]),
    )
