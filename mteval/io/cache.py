"""Work that need not be done twice. Deleting the cache loses nothing but time."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, ValuesView
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mteval.errors import RunError
from mteval.io.files import private_folder

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (shelf TEXT, key TEXT, value, PRIMARY KEY (shelf, key)) WITHOUT ROWID;
"""


class Section(MutableMapping[str, Any]):
    """A named mapping of text to text or numbers. Each write is one transaction, so a kill loses none."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database = database
        self._name = name

    def __getitem__(self, key: str) -> Any:
        query = "SELECT value FROM entries WHERE shelf = ? AND key = ?"
        if rows := self._database.execute(query, (self._name, key)).fetchall():
            return rows[0][0]
        raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.contents())

    def values(self) -> ValuesView[Any]:
        return self.contents().values()

    def __len__(self) -> int:
        return len(self.contents())

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def __delitem__(self, key: str) -> None:
        with self._database:
            self._database.execute("DELETE FROM entries WHERE shelf = ? AND key = ?", (self._name, key))

    def update(self, entries: Mapping[str, Any] | Iterable[tuple[str, Any]] = (), /) -> None:  # type: ignore[override]
        with self._database:
            rows = ((self._name, key, value) for key, value in dict(entries).items())
            self._database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def contents(self) -> dict[str, Any]:
        return dict(self._database.execute("SELECT key, value FROM entries WHERE shelf = ?", (self._name,)))

    def clear(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM entries WHERE shelf = ?", (self._name,))


class Cache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def section(self, *name: str) -> Section:
        return Section(self._database, "/".join(name))


@contextmanager
def open_cache(root: Path) -> Iterator[Cache]:
    """A damaged cache is deleted: CI restores the cache each night, and would never be rid of it."""
    path = private_folder(root / ".mteval") / "cache.sqlite"
    try:
        with closing(sqlite3.connect(os.fsencode(path), timeout=60)) as database:
            database.executescript(_SCHEMA)
            yield Cache(database)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            path.unlink(missing_ok=True)
            raise RunError(f"The cache {path} was damaged, and has been deleted. Run again.") from None
        raise RunError(f"Cannot use {path}: {error}. It is only a cache, so it is safe to delete.") from None
