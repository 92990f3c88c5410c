"""Exporting answers. The store remembers each file's content, so that only our own are ever rewritten."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from mteval.collect.people import Person, corpus_name, list_people
from mteval.collect.progress import progress_of
from mteval.collect.sitting import close_all_overdue
from mteval.collect.store import FOLDER, Store, open_store, transaction
from mteval.collect.tables import (
    REQUIRED,
    AnswerTable,
    Kind,
    Row,
    SegmentIds,
    judgment_tables,
    learner_tables,
    response_tables,
)
from mteval.corpus.corpus import CORPUS_FILE, CorpusSettings, load_corpus
from mteval.corpus.panel import TOEIC, Exam
from mteval.errors import InputError
from mteval.io.files import private_folder
from mteval.io.outputs import TABLES, require_output
from mteval.io.settings import load_settings, suggest
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.project.project import Project, find_project
from mteval.reasons import Note
from mteval.toefl.designs import Design, find_design
from mteval.toefl.study import Passage, load_study

_SCALE = "scale.json"
_NUMBER_COLUMNS = ("score", "correct", "seconds")


@dataclass(frozen=True)
class ExportedFile:
    corpus: str
    table: Kind
    path: Path
    rows: int


@dataclass(frozen=True)
class Exported:
    files: list[ExportedFile]
    next: list[Note]
    """The steps that turn the files into scores."""
    notes: list[Note]


@dataclass(frozen=True)
class StoredExport:
    """The store's record of a file that `export` wrote."""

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


def export(
    corpus: str | Path | None = None,
    *,
    output: str | Path | None = None,
    format: Literal["csv", "tsv", "xlsx"] = "csv",
    finished: bool = False,
    project: str | Path = ".",
) -> Exported:
    """Write the answers so far as tables, in the folder `output` or in collected/CORPUS.

    `finished` leaves out people who stopped midway.
    """
    if f".{format}" not in TABLES:
        raise InputError(f"Tables cannot be written as `{format}`. Choose csv, tsv or xlsx.")
    home, folder = find_project(Path(project)), Path(output).absolute() if output else None
    files: dict[str, dict[Path, AnswerTable]] = defaultdict(dict)
    with open_store(home.root) as store:
        with transaction(store):
            close_all_overdue(store, time.time())
        names = _corpora(home, store, corpus)
        gone = [name for name in names if name not in home.folders]
        notes = [Note("collect.corpus-gone", name) for name in gone]
        for name in (name for name in names if name not in gone):
            tables, own_notes = _tables(store, name, home.folder(name), finished)
            notes += own_notes
            for table in tables:
                files[name][(folder or home.root / FOLDER / name) / f"{table.name}.{format}"] = table
        if not files:
            raise _nothing_to_export(notes)
        written = [(name, path, table) for name, own in files.items() for path, table in own.items()]
        _require_ours(store, home.root, (path for _, path, _ in written))
        if folder:
            notes += _prepare_output(folder, files)
        for name, path, table in written:
            _write(store, home.root, path, name, table)
        exams = {each.corpus: each.terms.exam for each in list_people(store, role="learner")}
    return Exported(
        [ExportedFile(name, table.kind, path, len(table.rows)) for name, path, table in written],
        [
            step
            for name, own in files.items()
            for step in _next_steps(name, home.folder(name), own, exams.get(name))
        ],
        notes,
    )


def _corpora(project: Project, store: Store, given: str | Path | None) -> list[str]:
    names = list(dict.fromkeys(person.corpus for person in list_people(store)))
    if given is None:
        return names
    if (name := corpus_name(project, given)) not in names:
        raise InputError(f"Nobody was invited to `{given}`. {suggest(name, names)}")
    return [name]


def _tables(
    store: Store, name: str, folder: Path, only_finished: bool
) -> tuple[list[AnswerTable], list[Note]]:
    """One corpus's tables that have rows, and notes on what they lack."""
    roles: dict[str, list[Person]] = {"learner": [], "reader": [], "judge": []}
    unfinished = 0
    for person in list_people(store, name):
        progress = progress_of(store, person)
        unfinished += 0 < progress.answered < progress.tasks
        if progress.state == "finished" or not only_finished:
            roles[person.role].append(person)
    tables = []
    if roles["reader"]:
        design = find_design(folder)
        tables += response_tables(store, roles["reader"], design, _keyed_passages(folder, design))
    if roles["learner"] or roles["judge"]:
        ids = SegmentIds(store, load_corpus(folder).segments)
        scores, answers = learner_tables(store, roles["learner"], ids)
        exported = {str(row[0]) for row in scores.rows}
        tables += [scores, answers, *judgment_tables(store, roles["judge"], exported, ids)]
    kind = "collect.unfinished-left-out" if only_finished else "collect.unfinished-included"
    notes = [Note(kind, name, figures={"people": unfinished})] if unfinished else []
    notes += [
        Note("collect.sentences-changed", name, figures={"rows": table.left_out, "table": table.kind})
        for table in tables
        if table.left_out
    ]
    notes += [
        Note("collect.corrected-keys", name, figures={"questions": table.corrected, "table": table.name})
        for table in tables
        if table.corrected
    ]
    return [table for table in tables if table.rows], notes


def _keyed_passages(folder: Path, design: Design | None) -> Iterator[Passage]:
    """The passages as frozen, and then as written now. The study is read only if its keys are needed."""
    yield from design.passages if design else ()
    yield from load_study(folder).passages


def _nothing_to_export(notes: Sequence[Note]) -> InputError:
    from mteval.report.wording import sentence

    advice = "There are no answers to export yet. `mteval collect status` shows everyone's progress."
    return InputError("\n".join([advice, *map(sentence, notes)]))


def _prepare_output(folder: Path, files: Mapping[str, Iterable[Path]]) -> list[Note]:
    """Check the folder that the user named, and create it if need be."""
    if len(files) > 1:
        raise InputError(f"--output takes the tables of one corpus. Name one of: {', '.join(files)}.")
    if not folder.exists():
        private_folder(folder)
    elif not folder.is_dir():
        raise InputError(f"{folder} is a file. --output takes a folder, since there may be several tables.")
    for path in chain.from_iterable(files.values()):
        require_output(path, TABLES)
    return [] if (folder / ".gitignore").exists() else [Note("collect.not-ignored", figures={"path": folder})]


def _next_steps(
    name: str, folder: Path, files: Mapping[Path, AnswerTable], exam: Exam | None
) -> Iterator[Note]:
    learners = next((path for path, table in files.items() if table.kind == "learners"), None)
    for path, table in files.items():
        paths = {"path": path, "folder": folder, "learners": learners}
        if table.kind == "answers":
            yield from _calibration_steps(folder, paths, exam)
        elif table.from_panel:
            yield Note("collect.place-on-panel", name, figures=paths)
        elif table.kind == "judgments":
            yield Note("collect.place", name, figures={**paths, "exam": None if exam == TOEIC else exam})
        elif table.name == "responses":
            yield Note("collect.score", name, figures={"path": path})
        elif table.kind == "responses":
            yield Note("collect.score-marked", name, figures={"path": path, "design": table.design})


def _calibration_steps(folder: Path, paths: Mapping[str, Path | None], exam: Exam | None) -> Iterator[Note]:
    """The steps to a scale file. A [panel] that named these tables would fail in CI, which lacks them."""
    path = folder / CORPUS_FILE
    settings = load_settings(path, CorpusSettings)
    if settings.panel and settings.panel.simulated:
        yield Note("collect.remove-simulated", figures={"path": path})
    implied = settings.panel.exam if settings.panel else TOEIC
    options = {
        "scale": folder / _SCALE,
        "encoding": settings.encoding,
        "exam": None if exam == implied else exam,
    }
    yield Note("collect.calibrate", figures={**paths, **options})
    if settings.scale != _SCALE:
        replaces = "[panel]" if settings.panel else "`scale`" if settings.scale else None
        yield Note("collect.name-scale", figures={"path": path, "scale": _SCALE, "replaces": replaces})


def list_exports(store: Store, root: Path) -> list[StoredExport]:
    return [
        StoredExport(**{**dict(row), "path": root / row["path"]})
        for row in store.execute("SELECT * FROM exports")
    ]


def _require_ours(store: Store, root: Path, paths: Iterable[Path]) -> None:
    ours = {each.path.resolve() for each in list_exports(store, root) if each.unchanged}
    for path in paths:
        if (path.exists() or path.is_symlink()) and path.resolve() not in ours:
            raise InputError(
                f"{path} was not written by `mteval collect export`, or was edited since. "
                "Move it away, or choose another folder with --output."
            )


def _write(store: Store, root: Path, path: Path, corpus: str, table: AnswerTable) -> None:
    # Inside the project the path is kept relative, so that it holds when the project is moved.
    whole, home = path.resolve(), root.resolve()
    stored = whole.relative_to(home) if whole.is_relative_to(home) else whole
    with transaction(store):
        write_table(whole, table.header, table.rows)
        store.execute(
            "REPLACE INTO exports VALUES (?, ?, ?, ?, ?, ?)",
            (str(stored), _digest(whole), corpus, table.kind, table.design, table.from_panel),
        )


def remove_rows(store: Store, root: Path, stored: StoredExport, column: str, name: str) -> bool:
    """Rewrite an unchanged export without the rows that have `name` in `column`. True if it had any."""
    required = REQUIRED[stored.kind]
    table = read_table(stored.path, required, keep_extra=True)
    columns = [_typed(header, table.text(header)) for header in (*required, *table.extra)]
    rows: list[Row] = [
        tuple(row) for who, *row in zip(table.text(column), *columns, strict=True) if who != name
    ]
    if not rows:
        stored.path.unlink()
    elif len(rows) < len(table):
        kept = AnswerTable(stored.path.stem, stored.kind, table.extra, rows, stored.design, stored.from_panel)
        _write(store, root, stored.path, stored.corpus, kept)
    return len(rows) < len(table)


def _typed(column: str, cells: list[str]) -> Sequence[str | int | float | None]:
    if column not in _NUMBER_COLUMNS:
        return cells
    return [None if not cell else int(cell) if cell.isdigit() else float(cell) for cell in cells]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
