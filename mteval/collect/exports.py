"""Writing the answers to files. The store keeps their digests, so that no other file is ever replaced."""

import hashlib
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mteval.collect.people import Person, corpus_name, learners_exam, list_people
from mteval.collect.progress import progress_of
from mteval.collect.sitting import close_all_overdue
from mteval.collect.store import FOLDER, Store, open_store, transaction
from mteval.collect.tables import (
    AnswerTable,
    Kind,
    SegmentIds,
    judgment_tables,
    learner_tables,
    response_tables,
)
from mteval.corpus.corpus import CORPUS_FILE, CorpusSettings
from mteval.corpus.files import load_corpus
from mteval.corpus.panel import TOEIC, Exam
from mteval.errors import InputError
from mteval.io.files import private_folder
from mteval.io.outputs import TABLES, require_output
from mteval.io.settings import load_settings, suggest
from mteval.io.sheets import write_table
from mteval.project.project import Project, find_project
from mteval.reasons import Note
from mteval.report.wording import sentence
from mteval.toefl.designs import Design, find_design
from mteval.toefl.study import Passage, load_study

_SCALE = "scale.json"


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
    home, folder = find_project(project), Path(output).absolute() if output else None
    files: dict[str, dict[Path, AnswerTable]] = {}
    notes: list[Note] = []
    with open_store(home.root) as store:
        with transaction(store):
            close_all_overdue(store, time.time())
        for name in _corpora(home, store, corpus):
            if name not in home.folders:
                notes.append(Note("collect.corpus-gone", name))
                continue
            tables, own_notes = _tables(store, name, home.folder(name), finished)
            notes += own_notes
            if tables:
                place = folder or home.root / FOLDER / name
                files[name] = {place / f"{table.name}.{format}": table for table in tables}
        if not files:
            advice = "There are no answers to export yet. `mteval collect status` shows everyone's progress."
            raise InputError("\n".join([advice, *map(sentence, notes)]))
        if folder and len(files) > 1:
            raise InputError(f"--output takes the tables of one corpus. Name one of: {', '.join(files)}.")
        paths = [path for own in files.values() for path in own]
        _require_ours(store, home.root, paths)
        if folder:
            notes += _prepare_output(folder, paths)
        written: list[ExportedFile] = []
        steps: list[Note] = []
        for name, own in files.items():
            for path, table in own.items():
                write_export(store, home.root, path, name, table)
                written.append(ExportedFile(name, table.kind, path, len(table.rows)))
            steps += _next_steps(name, home.folder(name), own, learners_exam(store, name))
    return Exported(written, steps, notes)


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
    """The design's passages, and then the study's, whose keys win. The study is loaded only on demand."""
    yield from design.passages if design else ()
    yield from load_study(folder).passages


def _prepare_output(folder: Path, paths: Iterable[Path]) -> list[Note]:
    """Check the folder that the user named, and create it if need be."""
    if not folder.exists():
        private_folder(folder)
    elif not folder.is_dir():
        raise InputError(f"{folder} is a file. --output takes a folder, since there may be several tables.")
    for path in paths:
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
    """The steps that make and name a scale file. A [panel] would not do, since CI lacks these tables."""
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


def write_export(store: Store, root: Path, path: Path, corpus: str, table: AnswerTable) -> None:
    """Write a table, and record it as ours."""
    # A path inside the project is stored relative to it, so that the project can be moved.
    whole, home = path.resolve(), root.resolve()
    stored = whole.relative_to(home) if whole.is_relative_to(home) else whole
    with transaction(store):
        write_table(whole, table.header, table.rows)
        store.execute(
            "REPLACE INTO exports VALUES (?, ?, ?, ?, ?, ?)",
            (str(stored), _digest(whole), corpus, table.kind, table.design, table.from_panel),
        )


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
