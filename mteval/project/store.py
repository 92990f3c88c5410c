"""Storing and finding runs. The history is a folder of run files; a baseline is one pinned for git."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.gate.run import Run, RunHeader
from mteval.gate.verdict import decide
from mteval.grouping import grouped
from mteval.io.settings import require_known, require_lists, suggest
from mteval.io.text import file_name
from mteval.project.project import Project
from mteval.project.runfile import RunFiles, read_header, read_run, write_run
from mteval.reasons import Reason

BASELINE_REQUIRED = "project.baseline-required"
_UNREADABLE = "project.unreadable"
_TIME_IN_ID = len("20270102-050657")
_RUN_FILE = re.compile(r"\d{8}-\d{6}-(?P<names>.*)[0-9a-f]{6}\.jsonl")


@dataclass(frozen=True)
class StoredRun:
    path: Path
    header: RunHeader


@dataclass(frozen=True)
class History:
    entries: Sequence[StoredRun]
    """In the order in which they were made."""
    unreadable: dict[Path, str]
    """Why each file that is damaged or too new cannot be read."""

    def only(self, systems: Sequence[str], corpora: Sequence[str]) -> "History":
        """Narrowed to the names given, each of which must have a run."""
        require_lists(systems=systems, corpora=corpora)
        for names, kind in ((systems, "system"), (corpora, "corpus")):
            require_known(names, {getattr(e.header, kind) for e in self.entries}, f"{kind} with a stored run")
        entries = [
            entry
            for entry in self.entries
            if (not systems or entry.header.system in systems)
            and (not corpora or entry.header.corpus in corpora)
        ]
        return History(entries, self.unreadable)

    def latest(self, *, complete: bool = False) -> dict[tuple[str, str], StoredRun]:
        """The newest run of each system and corpus."""
        entries = (entry for entry in self.entries if entry.header.complete or not complete)
        return dict(sorted({entry.header.key: entry for entry in entries}.items()))

    def by_pair(self) -> dict[tuple[str, str], list[StoredRun]]:
        """The runs of each system on each corpus, oldest first."""
        return grouped((entry.header.key, entry) for entry in self.entries)

    def possibly_latest(self, project: Project) -> dict[Path, str]:
        """The unreadable files that may be newer than the latest run of a pair that the project has."""
        times = (
            entry.header.id[:_TIME_IN_ID]  # A run's id, which names its file, opens with its time.
            for (system, corpus), entry in self.latest().items()
            if (project.root / "systems" / f"{system}.toml").exists()
            and (project.root / "corpora" / corpus).exists()
        )
        oldest = min(times, default="")
        return {path: problem for path, problem in self.unreadable.items() if path.name >= oldest}


@dataclass(frozen=True)
class Chosen:
    """The runs that a report, an export or a ranking is about."""

    runs: Sequence[Run]
    """A file that cannot be read, and may be a latest run, stands here as an error with no segments."""
    unreadable: Sequence[str]

    @property
    def lost(self) -> bool:
        return any(reason.kind == _UNREADABLE for run in self.runs for reason in run.header.verdict.reasons)


def choose_runs(
    project: Project, names: Sequence[str | Path], systems: Sequence[str], corpora: Sequence[str]
) -> Chosen:
    """The runs named, or else the latest of each system and corpus."""
    require_names_or_filters(names, systems, corpora)
    if names:
        runs = (run for name in names for run in find_runs(project, name))
        return Chosen(list({run.header.id: run for run in runs}.values()), [])
    stored = read_history(project).only(systems, corpora)
    latest, unreadable = stored.latest().values(), list(stored.unreadable.values())
    found = [_lost(_nameless(path), problem) for path, problem in stored.possibly_latest(project).items()]
    files = RunFiles(entry.header for entry in latest)
    for entry in latest:
        try:
            run = files.read(entry.path)  # Now, so that a damaged file shows as an error.
            found.append(files.deferred(entry.path, run.header, len(run.segments)))
        except (InputError, OSError) as error:
            unreadable.append(str(error))
            found.append(_lost(entry.header, str(error)))
    if not found:
        raise InputError("There is no such run yet. Make one with `mteval run`.")
    return Chosen(found, unreadable)


def _nameless(path: Path) -> RunHeader:
    time, name = datetime.fromtimestamp(path.lstat().st_mtime, UTC), file_name(path)
    return RunHeader(id=name, system=name, corpus="an unknown corpus", pair="", time=time, mteval="")


def _lost(header: RunHeader, problem: str) -> Run:
    """An error that stands in for a run whose file cannot be read."""
    verdict = decide([Reason(_UNREADABLE, figures={"problem": problem}, effect="invalid")])
    return Run(
        replace(header, verdict=verdict, scores={}, toeic=None, reading=None, toefl=None, baseline=None), ()
    )


def require_names_or_filters(names: Sequence[object], systems: Sequence[str], corpora: Sequence[str]) -> None:
    require_lists(runs=names)
    if names and (systems or corpora):
        raise InputError("Name runs, or narrow the default with --system and --corpus, but not both.")


def read_history(project: Project) -> History:
    return _read_headers(project.history_folder.rglob("[!.]*.jsonl"))


class PairHistories:
    """The history of one system on one corpus at a time, read without opening the other pairs' runs.

    A run's file is named by its id, which holds those two names. Any other file is opened to see whose it is.
    """

    def __init__(self, project: Project) -> None:
        self._paths: dict[str, list[str]] = {}
        others = []
        for folder, _, files in os.walk(project.history_folder):
            for name in files:
                if named := _RUN_FILE.fullmatch(name):
                    self._paths.setdefault(named["names"], []).append(f"{folder}/{name}")
                elif name.endswith(".jsonl") and not name.startswith("."):
                    others.append(Path(folder, name))
        for entry in _read_headers(others).entries:
            names = _names_in_id(entry.header.system, entry.header.corpus)
            self._paths.setdefault(names, []).append(str(entry.path))

    def of(self, system: str, corpus: str) -> list[StoredRun]:
        """The runs that can be read, oldest first."""
        paths = map(Path, self._paths.get(_names_in_id(system, corpus), ()))
        return _read_headers(paths).by_pair().get((system, corpus), [])


def new_run_id(time: datetime, system: str, corpus: str) -> str:
    return f"{time:%Y%m%d-%H%M%S}-{_names_in_id(system, corpus)}{os.urandom(3).hex()}"


def _names_in_id(system: str, corpus: str) -> str:
    """An id is typed into shells and forms, so it keeps only the plain characters of the names."""
    return re.sub(r"[^A-Za-z0-9]+", "-", f"{system[:40]}-{corpus[:40]}-").lstrip("-")


def baseline_header(project: Project, system: str, corpus: str) -> RunHeader | None:
    """The header of the pinned run, if there is one and it can be read."""
    entries = _read_headers([project.baseline_path(system, corpus)]).entries
    return entries[0].header if entries else None


def read_baselines(project: Project) -> History:
    return _read_headers(project.baseline_files.values())


def _read_headers(paths: Iterable[Path]) -> History:
    entries, unreadable = {}, {}
    for path in sorted(paths):
        try:
            header = read_header(path)
            entries[header.id] = StoredRun(path, header)  # Merged jobs may each bring a copy.
        except (InputError, OSError) as error:
            unreadable[path] = str(error)
    return History(sorted(entries.values(), key=lambda e: (e.header.sequence, e.header.id)), unreadable)


def store_run(project: Project, run: Run) -> Path:
    path = project.history_folder / f"{run.header.id}.jsonl"
    write_run(path, run, with_learners=True)
    return path


def find_runs(project: Project, run: str | Path) -> list[Run]:
    """The runs that `run` names. It is a file's path, an id or the start of one, or a label.

    Where a label was used more than once for a system and corpus, it means the latest of those runs.
    """
    name = str(run)
    if name.endswith(".jsonl") and Path(name).is_file():
        return [read_run(Path(name))]
    for path in project.history_folder.glob("*.jsonl"):
        if path.stem == name:
            return [read_run(path)]  # Even a damaged one, so that the error names the cause.
    entries = {e.header.id: e for e in (*read_baselines(project).entries, *read_history(project).entries)}
    in_order = sorted(entries.values(), key=lambda entry: entry.header.sequence)
    if labelled := History([entry for entry in in_order if entry.header.label == name], {}).latest():
        return [read_run(entry.path) for entry in labelled.values()]
    matches = [entry for run_id, entry in entries.items() if run_id.startswith(name)]
    if not matches:
        known = {*entries, *filter(None, (entry.header.label for entry in in_order))}
        raise InputError(f"There is no run `{name}`; `mteval history` lists them. {suggest(name, known)}")
    if len(matches) > 1:
        raise InputError(f"`{name}` starts the ids of {len(matches)} runs. Give more of the id.")
    return [read_run(matches[0].path)]


def find_run(project: Project, run: str | Path) -> Run:
    first, *others = runs = find_runs(project, run)
    if others:
        ids = ", ".join(each.header.id for each in runs[:10])
        raise InputError(f"{len(runs)} runs have the label `{run}`. Give the id of one: {ids}.")
    return first


def load_baseline(project: Project, system: str, corpus: str) -> Run | None:
    path = project.baseline_path(system, corpus)
    if not path.exists():
        return None
    run = read_run(path)
    if not run.header.complete:
        raise InputError(f"{path} is a failed run, which cannot be a baseline. Promote a complete one.")
    return run


def latest_hypotheses(project: Project, system_name: str, corpus: Corpus) -> dict[str, str]:
    """The newest complete run's translations, by the ids that their sources have in `corpus` today."""
    entry = read_history(project).latest(complete=True).get((system_name, corpus.name))
    if entry is None:
        raise InputError(
            f"There is no complete run of `{system_name}` on {corpus.name}. "
            f"Make one with `mteval run --system {system_name} --corpus {corpus.name}`."
        )
    lines = read_run(entry.path).paired_with(corpus.segments)
    return {
        segment.id: line.hypothesis
        for segment, line in zip(corpus.segments, lines, strict=True)
        if line and line.hypothesis is not None
    }
