"""The nightly job: each system translates each of its corpora, and the result is assessed and stored."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from mteval import __version__
from mteval.adapters.base import Failure
from mteval.corpus.corpus import fingerprint
from mteval.errors import InputError, MtevalError
from mteval.io.text import storable
from mteval.project.assessment import assess
from mteval.project.bench import Bench
from mteval.project.gating import gate_settings, gates_reading
from mteval.project.memory import Memory, abandon
from mteval.project.project import Assignment
from mteval.project.records import Run, RunHeader, SegmentResult, digest
from mteval.project.store import read_baselines, read_history, store_run
from mteval.project.systems import System
from mteval.project.translation import Translation, too_many_failures, translate
from mteval.project.workspace import Workspace


@dataclass(frozen=True)
class Outcome:
    run: Run
    path: Path
    bad_input: bool
    """It failed for a fault in the user's files or settings, not in the system."""
    needs_baseline: bool
    """Its system is gated, and it had no baseline."""


@dataclass(frozen=True)
class Plan:
    """Everything is loaded and checked before the first request is paid for."""

    work: Sequence[tuple[System, Bench]]
    notes: Sequence[str]


def plan(workspace: Workspace, assignments: Sequence[Assignment]) -> Plan:
    settings = workspace.project.settings
    if settings.gate.min_toeic is not None and not workspace.project.has_scale:
        raise InputError(
            "`min_toeic` is set, but no corpus has a `scale` or a [panel] to place a system on. "
            "Add one, or remove the floor."
        )
    benches = {name: Bench(workspace, name) for name in dict.fromkeys(a.corpus for a in assignments)}
    skipped = [name for name, bench in benches.items() if not bench.has_references]
    work = [(a.system, benches[a.corpus]) for a in assignments if a.corpus not in skipped]
    notes = [
        f"The study {name} has no control translation to score against, so it is skipped." for name in skipped
    ]
    if gates_reading(settings) and any(a.system.settings.gate and a.corpus in skipped for a in assignments):
        raise InputError(
            f"The reader is gated, but a study with no control translation cannot be: {', '.join(skipped)}. "
            "Add a control, or leave the study out of the systems' `corpora`."
        )
    if "toeic" in (settings.gate.metrics or ()) and not workspace.project.has_scale:
        notes.append("The gate's `metrics` lists `toeic`, but no corpus has a scale, so no mark is gated.")
    if not work:
        raise InputError(" ".join(["There is nothing to run.", *notes]))
    for system, bench in work:
        names = [measure.name for measure in bench.measures]
        names += ["reading"] if bench.reader and gates_reading(settings) else []
        if system.settings.gate:
            gate_settings(settings).gated(names)
    return Plan(work, notes)


def run_all(
    workspace: Workspace, plan: Plan, *, label: str | None = None, resume: bool = False
) -> Iterator[Outcome]:
    """One system's failure does not stop the others."""
    project, commit = workspace.project, _git_commit(workspace.project.root)
    earlier = read_baselines(project).latest() | read_history(project).latest(complete=True)
    previous = {key: entry.header for key, entry in earlier.items()}
    if not resume:
        # All at once: this job may itself be interrupted before it reaches a system.
        for system, bench in plan.work:
            abandon(workspace.cache, system, bench.corpus)
    finished: list[Memory] = []
    for system, bench in plan.work:
        memory, translation = _translate(system, bench, resume)
        run = _unassessed(system, bench, translation, label, commit)
        error = translation.error or too_many_failures(translation, bench.corpus, system.settings.max_failed)
        if error is None:
            try:
                run = assess(bench, system, _with_freshness(run, system, previous))
            except MtevalError as failure:
                error = failure
        if error:
            run = Run(replace(run.header, status="failed", error=storable(str(error))), run.segments)
        elif memory:
            finished.append(memory)
        lacks_baseline = system.settings.gate and not error and run.header.comparison is None
        yield Outcome(run, store_run(project, run), isinstance(error, InputError), lacks_baseline)
    # Only now: if the job is killed sooner, `--resume` must not pay again for the systems that had finished.
    for memory in finished:
        memory.finish()


def _translate(system: System, bench: Bench, resume: bool) -> tuple[Memory | None, Translation]:
    workspace = bench.workspace
    try:
        memory = Memory(workspace.project, workspace.cache, system, bench.corpus, resume=resume)
    except MtevalError as error:
        return None, Translation({}, error=error)
    with workspace.track(f"{system.name} on {bench.corpus.name}", len(bench.positions)) as advance:
        return memory, translate(workspace.project, system, bench.corpus, bench.positions, memory, advance)


def _unassessed(
    system: System, bench: Bench, translation: Translation, label: str | None, commit: str | None
) -> Run:
    lines = []
    for position, segment in zip(bench.positions, bench.segments, strict=True):
        output = translation.outputs.get(position, Failure("not reached"))
        text, failure = (None, output.reason) if isinstance(output, Failure) else (output, None)
        lines.append(
            SegmentResult(
                segment=segment.id, source=segment.source, hypothesis=text, failure=failure, tag=segment.tag
            )
        )
    now, name = datetime.now(UTC), bench.corpus.name
    # An id is typed into shells and forms, so it keeps only the plain characters of the names.
    plain = re.sub(r"[^A-Za-z0-9]+", "-", f"{system.name[:40]}-{name[:40]}-{os.urandom(3).hex()}").strip("-")
    timed = translation.translated and not system.adapter.recorded
    header = RunHeader(
        id=f"{now:%Y%m%d-%H%M%S}-{plain}",
        system=system.name,
        corpus=name,
        pair=str(bench.corpus.pair),
        label=label and storable(label),
        commit=commit,
        time=now,
        mteval=__version__,
        fingerprint=fingerprint(bench.segments),
        digest=digest(lines),
        status="ok",
        segments=len(lines),
        translated=translation.translated,
        reused=translation.reused,
        failed=len(translation.failures),
        seconds=round(translation.seconds, 3),
        segments_per_second=round(translation.translated / translation.seconds, 2) if timed else None,
        usage=dict(translation.usage),
        withhold_text=bench.workspace.project.withholds_text(name),
    )
    return Run(header, lines)


def _with_freshness(run: Run, system: System, previous: Mapping[tuple[str, str], RunHeader]) -> Run:
    """Stale output must never hide a regression, so the verdict says when the output may be stale."""
    header, notes = run.header, []
    before = previous.get((header.system, header.corpus))
    if not header.translated:
        notes.append(f"Nothing was freshly translated: all {header.reused:,} segments were reused.")
    if system.adapter.recorded and before and before.digest == header.digest:
        notes.append(f"The output file has not changed since the run of {before.time:%Y-%m-%d %H:%M} UTC.")
    return Run(replace(header, notes=notes), run.segments)


def _git_commit(root: Path) -> str | None:
    try:
        answer = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"], cwd=root, capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return answer.stdout.strip()
