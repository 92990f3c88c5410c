"""The newest run of each system and corpus. Where that run cannot be read, an older one never stands in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from mteval.errors import InputError
from mteval.project.project import Project
from mteval.project.records import Run, RunHeader, read_header, read_run
from mteval.project.store import history_files, read_history

# A run's id, which is its file's name: the time, the plain characters of its two names, and a random part.
_ID = re.compile(r"(\d{8}-\d{6})-(.*?)[0-9a-f]{6}")
_UNKNOWN = "an unknown corpus"


@dataclass(frozen=True)
class Latest:
    runs: Sequence[Run]
    """A run that was lost is here as a failed one with no segments, whose `gate_error` names its file."""
    unreadable: Sequence[str]

    @property
    def lost(self) -> list[RunHeader]:
        return [run.header for run in self.runs if not run.header.digest]


def latest_runs(project: Project, systems: Sequence[str], corpora: Sequence[str]) -> Latest:
    history = read_history(project)
    newest = [entry.header for entry in history.latest().values()]
    chosen = history.only(systems, corpora).latest()
    runs, unreadable = {}, list(history.unreadable)
    for key, entry in chosen.items():
        try:
            runs[key] = read_run(entry.path)
        except (InputError, OSError) as error:
            unreadable.append(str(error))
            runs[key] = _lost(entry.header.id, *key, entry.header.time, str(error))
    for path, message in _bad_headers(project) if history.unreadable else ():
        for key in _possibly_newest_of(path, newest):
            if key in chosen or key[1] == _UNKNOWN:
                time = datetime.fromtimestamp(path.lstat().st_mtime, UTC)
                runs[key] = _lost(path.stem, *key, time, message)
    if not runs:
        raise InputError("There is no such run yet. Make one with `mteval run`.")
    return Latest(list(runs.values()), unreadable)


def _bad_headers(project: Project) -> Iterator[tuple[Path, str]]:
    for path in history_files(project):
        try:
            read_header(path)
        except (InputError, OSError) as error:
            yield path, str(error)


def _possibly_newest_of(path: Path, newest: Sequence[RunHeader]) -> list[tuple[str, str]]:
    """The systems and corpora whose newest run this file may be, going by its name."""
    time, names = _parts(path.stem)
    alike = [header for header in newest if time and _parts(header.id)[1] == names]
    if not alike:
        return [(path.name, _UNKNOWN)]
    return [(h.system, h.corpus) for h in alike if _parts(h.id)[0] <= time and h.id != path.stem]


def _parts(run_id: str) -> tuple[str, str]:
    match = _ID.fullmatch(run_id)
    return (match[1], match[2]) if match else ("", run_id)


def _lost(run_id: str, system: str, corpus: str, time: datetime, message: str) -> Run:
    header = RunHeader(
        id=run_id,
        system=system,
        corpus=corpus,
        pair="",
        time=time,
        mteval="",
        fingerprint="",
        digest="",
        status="failed",
        gate_error=f"What may be the newest run cannot be read, so there is no verdict. {message}",
    )
    return Run(header, ())
