"""The server's writes to the store. Those that arrive together share one transaction, and so one sync."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from mteval.collect.store import LOCK_SECONDS, Store

T = TypeVar("T")
_Waiting = tuple[Callable[[Store], Any], asyncio.Future[Any]]


class Writer:
    """Makes changes in the order of their arrival, and returns from each only when it is on disk.

    The changes run on the event loop, as each takes microseconds. The loop is free during the waits for
    another program's lock and for the disk.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        store.execute("PRAGMA busy_timeout = 0")
        self._waiting: list[_Waiting] = []
        self._committing: asyncio.Task[None] | None = None

    async def write(self, change: Callable[[Store], T]) -> T:
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting.append((change, outcome))
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_all())
        # Without the shield, a cancelled request would make `_commit_all` fail before it answered the rest.
        return await asyncio.shield(outcome)

    async def _commit_all(self) -> None:
        while self._waiting:
            group = self._waiting  # It grows until the lock is ours.
            try:
                try:
                    await self._begin()
                finally:
                    self._waiting = []
                replies = [self._make(*each) for each in group]
                await asyncio.to_thread(self.store.commit)
            except sqlite3.Error as error:
                replies = [partial(outcome.set_exception, error) for _, outcome in group]
                self.store.rollback()
            for reply in replies:
                reply()

    async def _begin(self) -> None:
        """Wait for the write lock, which a command such as `invite` may hold for seconds."""
        give_up = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                self.store.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up:
                    raise
            await asyncio.sleep(0.01)

    def _make(self, change: Callable[[Store], T], outcome: asyncio.Future[T]) -> Callable[[], None]:
        """Make one change, whole or not at all, and return a call that hands over its outcome."""
        self.store.execute("SAVEPOINT change")
        try:
            reply = partial(outcome.set_result, change(self.store))
        except sqlite3.Error:
            raise  # SQLite may have rolled the whole group back.
        except Exception as error:
            self.store.execute("ROLLBACK TO change")
            reply = partial(outcome.set_exception, error)
        self.store.execute("RELEASE change")
        return reply
