"""Group commit: one sync for many changes, and no reply before it."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from mteval.collect.store import open_store
from mteval.collect.writer import Writer


def counting(role, fails=None):
    def change(store):
        store.execute("INSERT INTO counters VALUES (?, 1)", (role,))
        if fails:
            raise fails
        return role

    return change


def roles(store):
    return [row["role"] for row in store.execute("SELECT role FROM counters ORDER BY rowid")]


def test_changes_that_arrive_together_share_one_full_sync_and_are_on_disk_when_acknowledged(project, site):
    writer, statements = site.app.state.writer, []
    writer.store.set_trace_callback(statements.append)

    async def write(name):
        return await writer.write(counting(name)) in roles(site.store)

    async def burst():
        return await asyncio.gather(*(write(str(n)) for n in range(200)))

    assert all(asyncio.run(burst()))
    assert roles(site.store) == [str(n) for n in range(200)]
    assert statements.count("COMMIT") == 1
    assert writer.store.execute("PRAGMA synchronous").fetchone()[0] == 2  # FULL


@pytest.mark.parametrize(
    ("fault", "kept"),
    [(ValueError("one request's"), ["a", "c"]), (sqlite3.OperationalError("the disk's"), [])],
)
def test_exactly_the_changes_that_are_acknowledged_are_kept(project, fault, kept):
    async def burst(writer):
        changes = (counting("a"), counting("b", fault), counting("c"))
        outcomes = await asyncio.gather(*map(writer.write, changes), return_exceptions=True)
        return [*outcomes, await writer.write(counting("later"))]

    with open_store(project, create=True) as store:
        outcomes = asyncio.run(burst(Writer(store)))

        assert [each for each in outcomes if each is not fault] == roles(store) == [*kept, "later"]


def test_pages_are_served_and_answers_count_from_their_arrival_while_another_program_has_the_lock(
    project, invite, site
):
    [link] = invite("talk", 1, "--time-limit", 60)
    site.start(link)

    arrived = asyncio.Event()
    site.app.state.writer.store.set_trace_callback(lambda _statement: arrived.set())

    async def answer(other):
        async with site.client() as client:
            other.execute("BEGIN IMMEDIATE")
            posted = asyncio.create_task(client.post(link, data={"position": 1, "translation": "in time"}))
            await arrived.wait()
            assert ((await client.get(link)).status_code, posted.done()) == (200, False)
            site.now += 100
            other.rollback()
            return await posted

    with closing(sqlite3.connect(project / "collected/store.sqlite")) as other:
        assert asyncio.run(answer(other)).status_code == 303
