"""The SQLite file that holds a project's invitations and answers."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from mteval.errors import InputError, RunError
from mteval.io.files import private_folder

Store = sqlite3.Connection

FOLDER = "collected"
FILE = "store.sqlite"
FORMAT = 1
LOCK_SECONDS = 30
"""How long a write waits while another program is writing."""

# Append only. A store that has a migration which is not listed here is from a newer version.
MIGRATIONS = {
    "001_people_and_tasks": (
        "CREATE TABLE organiser (secret TEXT NOT NULL)",
        # Numbers are never given twice, so that an erased person's id does not come to mean someone else.
        "CREATE TABLE counters (role TEXT PRIMARY KEY, last INTEGER NOT NULL)",
        """CREATE TABLE people (
            id INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, corpus TEXT NOT NULL, role TEXT NOT NULL,
            name TEXT NOT NULL, condition TEXT NOT NULL, terms TEXT NOT NULL,
            language TEXT, consented_at REAL, score INTEGER, score_date TEXT)""",
        # `author` is the collected learner whose translation a judge's task quotes.
        """CREATE TABLE tasks (
            person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE, position INTEGER NOT NULL,
            task TEXT NOT NULL, author INTEGER REFERENCES people ON DELETE CASCADE,
            shown_at REAL, draft TEXT, answer TEXT, answered_at REAL, timed_out INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (person, position))""",
        "CREATE INDEX tasks_by_author ON tasks (author) WHERE author IS NOT NULL",
        "CREATE INDEX open_tasks ON tasks (person, position) WHERE answer IS NULL",
        """CREATE TABLE exports (
            path TEXT PRIMARY KEY, digest TEXT NOT NULL, corpus TEXT NOT NULL, kind TEXT NOT NULL,
            design TEXT NOT NULL, from_panel INTEGER NOT NULL)""",
    ),
    "002_served_port": ("ALTER TABLE organiser ADD COLUMN port INTEGER",),
    # `segments` is the whole corpus at an invitation, as a JSON list of [id, [source, references]].
    "003_corpus_versions": ("CREATE TABLE corpus_versions (id INTEGER PRIMARY KEY, segments TEXT NOT NULL)",),
    # `versions` is a JSON object: when each field of the draft was edited.
    "004_edit_versions": ("ALTER TABLE tasks ADD COLUMN versions TEXT NOT NULL DEFAULT '{}'",),
    "005_refusals_and_other_exams": (
        "ALTER TABLE people ADD COLUMN declined_at REAL",
        "ALTER TABLE people ADD COLUMN other_exam TEXT",
        "ALTER TABLE people ADD COLUMN other_score TEXT",
    ),
    # A walkover is a pair that needs no judge. It has its answer from the start, and is never shown.
    "006_walkovers": ("ALTER TABLE tasks ADD COLUMN walkover INTEGER NOT NULL DEFAULT 0",),
}


def new_token() -> str:
    """128 random bits, in hexadecimal because mail programs cut a link that ends in `-` or `_`."""
    return secrets.token_hex(16)


@contextmanager
def open_store(root: Path, *, create: bool = False) -> Iterator[Store]:
    """The store of the project at `root`, brought up to date."""
    path = root / FOLDER / FILE
    if not create and not path.exists():
        raise InputError(
            f"Nobody has been invited in {root}. Start with `mteval collect invite CORPUS --count N`."
        )
    private_folder(path.parent)
    if not path.exists():
        path.touch(mode=0o600)
    try:
        with closing(
            sqlite3.connect(path, isolation_level=None, timeout=LOCK_SECONDS, check_same_thread=False)
        ) as store:
            store.row_factory = sqlite3.Row
            for pragma in (
                "journal_mode = WAL",
                "synchronous = FULL",
                "foreign_keys = ON",
                "secure_delete = ON",
            ):
                store.execute(f"PRAGMA {pragma}")
            _migrate(store, path)
            yield store
    except sqlite3.OperationalError as error:
        raise RunError(f"{path} cannot be used: {error}.") from None
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
        raise InputError(f"{path} is damaged: {error}. Restore it from a backup.") from None


@contextmanager
def transaction(store: Store) -> Iterator[None]:
    """Write all or nothing, with no other writer in between."""
    store.execute("BEGIN IMMEDIATE")
    with store:
        yield


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def organiser_secret(store: Store) -> str:
    return str(store.execute("SELECT secret FROM organiser").fetchone()[0])


def _migrate(store: Store, path: Path) -> None:
    with transaction(store):
        store.execute("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
        applied = {row["name"] for row in store.execute("SELECT name FROM migrations")}
        if store.execute("PRAGMA user_version").fetchone()[0] > FORMAT or applied - MIGRATIONS.keys():
            raise InputError(f"{path} was written by a newer version of mteval. Upgrade to open it.")
        for name in (name for name in MIGRATIONS if name not in applied):
            for statement in MIGRATIONS[name]:
                store.execute(statement)
            store.execute("INSERT INTO migrations VALUES (?)", (name,))
            store.execute(f"PRAGMA user_version = {FORMAT}")
        if not applied:
            store.execute("INSERT INTO organiser (secret) VALUES (?)", (new_token(),))
