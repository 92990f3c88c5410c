"""History, which is a folder of run files, and baselines, which are run files pinned for git."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.io.settings import require_known, suggest
from mteval.project.pairing import pair_by_source
from mteval.project.project import Project
from mteval.project.records import Run, RunHeader, read_header, read_run, write_run


@dataclass(frozen=True)
class Entry:
    path: Path
    header: RunHeader


@dataclass(frozen=True)
class History:
    entries: Sequence[Entry]
    """Oldest first."""
    unreadable: Sequence[str]
    """A message for each file that is damaged or too new."""

    def only(self, systems: Sequence[str], corpora: Sequence[str]) -> "History":
        """Narrowed to the names given, each of which must have a run."""
        for names, kind in ((systems, "system"), (corpora, "corpus")):
            require_known(names, {getattr(e.header, kind) for e in self.entries}, f"{kind} with a stored run")
        entries = [
            entry
            for entry in self.entries
            if (not systems or entry.header.system in systems)
            and (not corpora or entry.header.corpus in corpora)
        ]
        return History(entries, self.unreadable)

    def latest(self, *, complete: bool = False) -> dict[tuple[str, str], Entry]:
        """The newest run of each system and corpus."""
        entries = (entry for entry in self.entries if entry.header.status == "ok" or not complete)
        return dict(sorted({(e.header.system, e.header.corpus): e for e in entries}.items()))


def history_folder(project: Project) -> Path:
    return project.results / "runs"


def baseline_path(project: Project, system: str, corpus: str) -> Path:
    return project.root / "baselines" / system / f"{corpus}.jsonl"


def history_files(project: Project) -> list[Path]:
    return sorted(history_folder(project).rglob("[!.]*.jsonl"))


def read_history(project: Project) -> History:
    return _read_headers(history_files(project))


def read_baselines(project: Project) -> History:
    return _read_headers((project.root / "baselines").glob("*/[!.]*.jsonl"))


def _read_headers(paths: Iterable[Path]) -> History:
    entries, unreadable = {}, []
    for path in sorted(paths):
        try:
            header = read_header(path)
            entries[header.id] = Entry(path, header)  # Merged jobs may each bring a copy.
        except (InputError, OSError) as error:
            unreadable.append(str(error))
    return History(sorted(entries.values(), key=lambda e: (e.header.time, e.header.id)), unreadable)


def store_run(project: Project, run: Run) -> Path:
    path = history_folder(project) / f"{run.header.id}.jsonl"
    write_run(path, run)
    return path


def find_run(project: Project, name: str) -> Run:
    """A run by its file's path, or by its id or enough of the id's start."""
    if name.endswith(".jsonl") and Path(name).is_file():
        return read_run(Path(name))
    for path in history_folder(project).glob("*.jsonl"):
        if path.stem == name:
            return read_run(path)  # Even a damaged one, so that the error names the cause.
    entries = {e.header.id: e for e in (*read_baselines(project).entries, *read_history(project).entries)}
    matches = [entry for run_id, entry in entries.items() if run_id.startswith(name)]
    if not matches:
        raise InputError(f"There is no run `{name}`; `mteval history` lists them. {suggest(name, entries)}")
    if len(matches) > 1:
        raise InputError(f"`{name}` starts the ids of {len(matches)} runs. Give more of the id.")
    return read_run(matches[0].path)


def load_baseline(project: Project, system: str, corpus: str) -> Run | None:
    path = baseline_path(project, system, corpus)
    if not path.exists():
        return None
    run = read_run(path)
    if run.header.status != "ok":
        raise InputError(f"{path} is a failed run, which cannot be a baseline. Promote a complete one.")
    return run


def promote(project: Project, runs: Sequence[Run], *, accept_regression: bool = False) -> list[Path]:
    """Pin every one of `runs`, or none if any is unfit."""
    paths = [baseline_path(project, run.header.system, run.header.corpus) for run in runs]
    for run, path in zip(runs, paths, strict=True):
        if run.header.status != "ok":
            raise InputError(f"The run {run.header.id} failed, so it cannot be a baseline.")
        if run.header.verdict == "regressed" and not accept_regression:
            raise InputError(
                f"The run {run.header.id} regressed. To pin it all the same, add `--accept-regression`."
            )
        if paths.count(path) > 1:
            raise InputError(
                f"Two of these runs are of {run.header.system} on {run.header.corpus}. Give one."
            )
    for run, path in zip(runs, paths, strict=True):
        write_run(path, run)
    return paths


def latest_hypotheses(project: Project, system_name: str, corpus: Corpus) -> dict[str, str]:
    """The newest complete run's translations, by the ids that their sources have in `corpus` today."""
    entry = read_history(project).latest(complete=True).get((system_name, corpus.name))
    if entry is None:
        raise InputError(
            f"There is no complete run of `{system_name}` on {corpus.name}. "
            f"Make one with `mteval run --system {system_name} --corpus {corpus.name}`."
        )
    lines = pair_by_source(corpus.segments, read_run(entry.path).segments)
    return {
        segment.id: line.hypothesis
        for segment, line in zip(corpus.segments, lines, strict=True)
        if line and line.hypothesis is not None
    }
