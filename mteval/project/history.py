"""Listing the stored runs, pinning them as baselines, and pruning them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from mteval.errors import InputError
from mteval.gate.run import Run, RunHeader
from mteval.project.project import Project, find_project
from mteval.project.runfile import read_run, write_run
from mteval.project.store import (
    BASELINE_REQUIRED,
    StoredRun,
    find_runs,
    read_baselines,
    read_history,
    require_names_or_filters,
)


@dataclass(frozen=True)
class Listing:
    """What `mteval.history` returns."""

    runs: Sequence[RunHeader]
    baselines: Sequence[str]
    """The ids of the pinned runs."""
    unreadable: Sequence[str]


@dataclass(frozen=True)
class Pruned:
    """What `mteval.prune` returns."""

    removed: Sequence[str]
    """The ids of the runs."""
    kept: int


def history(
    project_dir: str | Path = ".",
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    label: str | None = None,
    last: int | None = None,
) -> Listing:
    """The stored runs' headers, oldest first."""
    project = find_project(project_dir)
    stored, pinned = read_history(project).only(systems, corpora), read_baselines(project)
    headers = [entry.header for entry in stored.entries if label in (None, entry.header.label)]
    return Listing(
        [header.redacted(project.withholds_text(header.corpus)) for header in headers[-(last or 0) :]],
        [entry.header.id for entry in pinned.entries],
        [*stored.unreadable.values(), *pinned.unreadable.values()],
    )


def promote(
    project_dir: str | Path = ".",
    runs: Sequence[str | Path] = (),
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    accept_regression: bool = False,
) -> list[StoredRun]:
    """Pin all of `runs` as baselines, or none if any is unfit. By default, pin the latest runs."""
    project = find_project(project_dir)
    require_names_or_filters(runs, systems, corpora)
    named = [run for name in runs for run in find_runs(project, name)]
    chosen = named or _latest_to_promote(project, systems, corpora)
    paths = [project.baseline_path(*run.header.key) for run in chosen]
    for run, path in zip(chosen, paths, strict=True):
        _require_fit(run.header, accept_regression)
        if paths.count(path) > 1:
            raise InputError(
                f"Two of these runs are of {run.header.system} on {run.header.corpus}. Give one."
            )
    for run, path in zip(chosen, paths, strict=True):
        write_run(path, run)
    headers = [run.header.redacted(project.withholds_text(run.header.corpus)) for run in chosen]
    return list(map(StoredRun, paths, headers))


def _latest_to_promote(project: Project, systems: Sequence[str], corpora: Sequence[str]) -> list[Run]:
    stored = read_history(project).only(systems, corpora)
    for problem in stored.possibly_latest(project).values():
        raise InputError(f"{problem} It may be the latest run: delete it, or name the runs to promote.")
    # The history outlives a system or corpus, whose last run must neither be pinned again nor block the rest.
    latest = [entry for pair, entry in stored.latest().items() if systems or corpora or pair in project.pairs]
    if not latest:
        raise InputError("There is no run to promote. Make one with `mteval run`.")
    return [read_run(entry.path) for entry in latest]


def _require_fit(header: RunHeader, accept_regression: bool) -> None:
    subject = f"The run {header.id}, of {header.system} on {header.corpus},"
    if not header.complete:
        raise InputError(f"{subject} failed, so it cannot be a baseline. Run it again, or name another run.")
    effects = {reason.effect for reason in header.verdict.reasons if reason.kind != BASELINE_REQUIRED}
    if effects and not accept_regression:
        fault = "regressed" if "regressed" in effects else "ended in an error, so it may have regressed"
        raise InputError(f"{subject} {fault}. To pin it all the same, add `--accept-regression`.")


def prune(
    project_dir: str | Path = ".",
    *,
    keep: int | None = None,
    days: int | None = None,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    dry_run: bool = False,
) -> Pruned:
    """Delete all runs but the `keep` newest of each system and corpus, and those of the last `days`.

    Baselines stay, with the runs that they were pinned from. So do each system's latest run, its latest
    complete one, and any file that cannot be read.
    """
    if (keep is None and days is None) or any(limit is not None and limit < 1 for limit in (keep, days)):
        raise InputError("Say what to keep: `--keep RUNS` or `--days DAYS`, each 1 or more.")
    project = find_project(project_dir)
    stored, pinned = read_history(project).only(systems, corpora), read_baselines(project)
    for problem in pinned.unreadable.values():
        raise InputError(f"{problem} The history may hold its only good copy, so nothing was pruned.")
    safe = {entry.header.id for entry in (*pinned.entries, *stored.latest(complete=True).values())}
    since = datetime.now(UTC) - timedelta(days=min(days or 0, 100_000))
    old = [
        entry
        for entries in stored.by_pair().values()
        for entry in entries[: -(keep or 1)]
        if entry.header.id not in safe and not (days and entry.header.time >= since)
    ]
    for entry in () if dry_run else old:
        entry.path.unlink()
    return Pruned([entry.header.id for entry in old], len(stored.entries) - len(old))
