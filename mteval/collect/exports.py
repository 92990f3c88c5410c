"""Exported files. The store remembers each one's content, so that only our own are ever rewritten."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mteval.collect.people import Person
from mteval.collect.store import Store, transaction
from mteval.collect.tables import REQUIRED, Kind, Row, Sheet
from mteval.errors import InputError
from mteval.io.sheets import write_table
from mteval.io.tables import read_table

_NUMBER_COLUMNS = {"score": int, "correct": int, "seconds": float}


@dataclass(frozen=True)
class Export:
    path: Path
    digest: str
    corpus: str
    kind: Kind
    design: str
    from_panel: bool

    @property
    def unchanged(self) -> bool:
        return self.path.is_file() and _digest(self.path) == self.digest

    def column_of(self, person: Person) -> str | None:
        """The column in which this person's id would be, if the table can hold their data."""
        if (self.corpus, self.design) != (person.corpus, person.terms.design):
            return None
        if person.role == "judge":
            return "judge" if self.kind == "judgments" else None
        if person.role == "learner":
            return None if self.from_panel else "learner"
        return "examinee"


def list_exports(store: Store, root: Path) -> list[Export]:
    return [
        Export(**{**dict(row), "path": root / row["path"]}) for row in store.execute("SELECT * FROM exports")
    ]


def require_ours(store: Store, root: Path, paths: Iterable[Path]) -> None:
    ours = {export.path.resolve() for export in list_exports(store, root) if export.unchanged}
    for path in paths:
        if (path.exists() or path.is_symlink()) and path.resolve() not in ours:
            raise InputError(
                f"{path} was not written by `mteval collect export`, or was edited since. "
                "Move it away, or choose another folder with --output."
            )


def write_export(store: Store, root: Path, path: Path, corpus: str, sheet: Sheet) -> None:
    # Inside the project the path is kept relative, so that it holds when the project is moved.
    whole, home = path.resolve(), root.resolve()
    stored = whole.relative_to(home) if whole.is_relative_to(home) else whole
    with transaction(store):
        write_table(whole, sheet.header, sheet.rows)
        store.execute(
            "REPLACE INTO exports VALUES (?, ?, ?, ?, ?, ?)",
            (str(stored), _digest(whole), corpus, sheet.kind, sheet.design, sheet.from_panel),
        )


def remove_rows(store: Store, root: Path, export: Export, column: str, name: str) -> bool:
    """Rewrite an unchanged export without the rows that have `name` in `column`. True if it had any."""
    required = REQUIRED[export.kind]
    table = read_table(export.path, required, keep_extra=True)
    columns = [_typed(header, table.text(header)) for header in (*required, *table.extra)]
    rows: list[Row] = [
        tuple(row) for who, *row in zip(table.text(column), *columns, strict=True) if who != name
    ]
    if not rows:
        export.path.unlink()
    elif len(rows) < len(table):
        sheet = Sheet(export.path.stem, export.kind, table.extra, rows, export.design, export.from_panel)
        write_export(store, root, export.path, export.corpus, sheet)
    return len(rows) < len(table)


def _typed(column: str, cells: list[str]) -> Sequence[str | int | float]:
    return list(map(_NUMBER_COLUMNS.get(column, str), cells))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
