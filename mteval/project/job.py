"""The nightly job: each system translates each of its corpora, and the result is judged and stored."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from mteval import __version__
from mteval.engines.secrets import redact
from mteval.engines.workers import shared_out, worker_count
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, MtevalError
from mteval.gate.evaluator import Evaluator
from mteval.gate.recording import bare_lines
from mteval.gate.run import INCOMPLETE, Run, RunHeader, lines_digest, microseconds
from mteval.gate.spending import cost_of, latency_of
from mteval.gate.verdict import decide, exit_code
from mteval.io.progress import Track, untracked
from mteval.io.text import storable
from mteval.project.judging import judge
from mteval.project.project import Assignment, Project, find_project
from mteval.project.recurrence import with_history
from mteval.project.results import write_results
from mteval.project.reuse import abandon
from mteval.project.runfile import open_runs
from mteval.project.store import PairHistories, baseline_header, new_run_id, store_run
from mteval.project.systems import System
from mteval.project.translation import Translation, translate
from mteval.project.waivers import require_valid, unused_notes
from mteval.reasons import Note, Reason
from mteval.toefl.study import is_study

_KEPT_CHARACTERS = 2_000_000
"""Test sets stay indexed for the next system up to this size in all, and the first at any size."""
_BATCH_RUNS, _BATCH_CHARACTERS = 32, 4_000_000
"""The most that is held to be judged at one time."""


@dataclass(frozen=True)
class JobPlan:
    """What a job will run, with every file loaded and checked before the first request is paid for."""

    project: Project
    workspace: Workspace
    work: Sequence[tuple[System, Evaluator]]
    notes: Sequence[Note]


@dataclass(frozen=True)
class JobResult:
    """What `mteval.run` returns."""

    runs: Sequence[Run]
    """Their `segments` are read from `paths` when they are wanted."""
    paths: Sequence[Path]
    """Each run's file."""
    notes: Sequence[Note]
    """Notes on the project as a whole."""
    report: Path

    @property
    def exit_code(self) -> int:
        return exit_code(run.header.verdict for run in self.runs)


@dataclass(frozen=True)
class _Pending:
    """An output that waits to be judged."""

    system: System
    evaluator: Evaluator
    translation: Translation
    run: Run


def run(
    project_dir: str | Path = ".",
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    label: str | None = None,
    resume: bool = False,
    require_baseline: bool = False,
    track: Track = untracked,
) -> JobResult:
    """Translate, score, place, gate, store and report. One system's failure does not stop the others.

    With `require_baseline`, as in CI, a gated system that has none is an error.
    """
    project = find_project(project_dir, clear_results=True)
    assignments = project.assignments(systems, corpora)
    paths, notes = make_runs(project, assignments, track, label, resume, require_baseline)
    runs = open_runs(paths)
    return JobResult([run.redacted() for run in runs], paths, notes, write_results(project, runs))


def make_runs(
    project: Project,
    assignments: Sequence[Assignment],
    track: Track,
    label: str | None,
    resume: bool = False,
    require_baseline: bool = False,
) -> tuple[list[Path], Sequence[Note]]:
    """The file of each new run, and notes on the project. The test sets and indexes go when it returns."""
    with project.workspace(track) as workspace:
        plan = plan_job(project, workspace, assignments)
        return _run_all(plan, label, resume, require_baseline), plan.notes


def plan_job(project: Project, workspace: Workspace, assignments: Sequence[Assignment]) -> JobPlan:
    """Load every corpus, and refuse settings that would leave something ungated."""
    gate = project.settings.gate
    if gate.min_toeic is not None and not project.has_scale:
        raise InputError(
            "`min_toeic` is set, but no corpus has a `scale` or a [panel] to place a system on. "
            "Add one, or remove the floor."
        )
    names = dict.fromkeys(name for _, name in assignments)
    evaluators = {name: project.evaluator(name, workspace) for name in names}
    skipped = [
        name
        for name, each in evaluators.items()
        if is_study(each.corpus.folder) and not each.segments[0].references
    ]
    project.require_baselines_in_use(skipped)
    require_valid(project, list(evaluators.values()))
    for system, name in assignments:
        if not system.settings.gate:
            continue
        if name not in skipped:
            evaluators[name].gated(gate)
        elif gated := [m.measure.name for m in evaluators[name].compared if m.is_gated(gate)]:
            raise InputError(
                f"`{gated[0]}` is gated, but {name} has no control translation, so {system.name} cannot be. "
                "Add a control, or leave the study out of the systems' `corpora`."
            )
    work = [(system, evaluators[name]) for system, name in assignments if name not in skipped]
    if not work:
        raise InputError(
            f"There is nothing to run: {', '.join(skipped)} has no control translation to score against."
        )
    scored = {name for _, evaluator in work for name in evaluator.measures}
    notes = [Note("project.no-control", name) for name in skipped]
    notes += [Note("project.idle", name, figures={"pair": str(project.pair(name))}) for name in project.idle]
    notes += [Note("project.absent-metric", name) for name in gate.metrics or () if name not in scored]
    return JobPlan(project, workspace, work, [*notes, *unused_notes(project)])


def _run_all(plan: JobPlan, label: str | None, resume: bool, require_baseline: bool) -> list[Path]:
    """Make and store each run, and return their files. Nothing else is kept of a run once it is stored."""
    project, commit, histories = plan.project, _git_commit(plan.project.root), PairHistories(plan.project)
    if not resume:
        # All at once: this job may itself be interrupted before it reaches a system.
        for system, evaluator in plan.work:
            abandon(plan.workspace, system, evaluator.corpus)

    def conclude(share: Sequence[_Pending]) -> list[tuple[Path, bool]]:
        runs = (_judged(project, each, histories, require_baseline) for each in share)
        return [(store_run(project, run), run.header.complete) for run in runs]

    paths: dict[int, Path] = {}
    finishers: list[Callable[[], None]] = []
    sequence = 0
    for batch in _batches(plan):
        pending = []
        for system, evaluator in batch:
            translation = translate(plan.workspace, system, evaluator.corpus, evaluator.rows, resume=resume)
            bare = _unjudged(project, system, evaluator, translation)
            sequence = max(sequence + 1, microseconds(bare.header.time))
            header = replace(bare.header, label=label and storable(label), commit=commit, sequence=sequence)
            pending.append(_Pending(system, evaluator, translation, Run(header, bare.segments)))
        workers = worker_count(each.translation.output.hypotheses for each in pending)
        # In this order, each worker indexes as few test sets as it can.
        pending.sort(key=lambda each: each.run.header.corpus)
        for each, (path, complete) in zip(pending, shared_out(conclude, pending, workers), strict=True):
            paths[each.run.header.sequence] = path
            if each.translation.saved and complete:
                finishers.append(each.translation.saved.finisher())
    # Only now: if the job is killed sooner, `--resume` must not pay again for the systems that had finished.
    for finish in finishers:
        finish()
    return [paths[sequence] for sequence in sorted(paths)]


def _batches(plan: JobPlan) -> Iterator[list[tuple[System, Evaluator]]]:
    """Recorded outputs are judged several at a time. Any other is stored before the next system is called."""
    kept: set[str] = set()
    room = _KEPT_CHARACTERS
    batch: list[tuple[System, Evaluator]] = []
    size = 0
    for system, evaluator in plan.work:
        name = evaluator.corpus.name
        characters = sum(len(s.source) + sum(map(len, s.references)) for s in evaluator.segments)
        if name not in kept and (characters <= room or not kept):
            kept.add(name)
            room -= characters
        # An evaluator gathers indexes as it works. Beyond the room, each run has a fresh one to throw away.
        pair = system, evaluator if name in kept else plan.project.evaluator(name, plan.workspace)
        together = system.adapter.recorded and evaluator.self_contained
        if batch and (not together or len(batch) == _BATCH_RUNS or size + characters > _BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        if together:
            batch.append(pair)
            size += characters
        else:
            yield [pair]
    if batch:
        yield batch


def _judged(project: Project, pending: _Pending, histories: PairHistories, require_baseline: bool) -> Run:
    """The run with its verdict, which is an error if its system or a metric failed."""
    header = pending.run.header
    earlier = histories.of(*header.key)
    if earlier:  # Their clock may have been ahead of this one.
        header = replace(header, sequence=max(header.sequence, earlier[-1].header.sequence + 1))
    complete = [entry.header for entry in earlier if entry.header.complete]
    previous = complete[-1] if complete else baseline_header(project, *header.key)
    try:
        result = judge(
            project,
            pending.evaluator,
            header,
            pending.translation.complete_output(),
            f"{header.system} on {header.corpus}",
            system=pending.system,
            require_baseline=require_baseline,
            notes=list(_caveats(header, pending.system, previous)),
        )
        verdict = with_history(result.header, pending.evaluator.corpus, earlier)
        return Run(replace(result.header, verdict=verdict), result.segments)
    except MtevalError as error:
        return Run(replace(header, verdict=decide([_incomplete(error)])), pending.run.segments)


def _unjudged(project: Project, system: System, evaluator: Evaluator, translation: Translation) -> Run:
    corpus, output, now = evaluator.corpus, translation.output, datetime.now(UTC)
    lines = list(bare_lines(corpus.segments, output, evaluator.rows))
    timed = translation.translated and not system.adapter.recorded
    header = RunHeader(
        id=new_run_id(now, system.name, corpus.name),
        system=system.name,
        corpus=corpus.name,
        pair=str(corpus.pair),
        time=now,
        mteval=__version__,
        fingerprint=evaluator.fingerprint,
        digest=lines_digest(lines),
        segments=len(lines),
        translated=translation.translated,
        reused=translation.reused,
        failed=translation.failed,
        seconds=round(translation.seconds, 3),
        segments_per_second=round(translation.translated / translation.seconds, 2) if timed else None,
        latency=latency_of(translation.latencies),
        usage=dict(translation.usage),
        cost=cost_of(translation.usage, system.settings.prices),
        withhold_text=project.withholds_text(corpus.name),
    )
    return Run(header, lines)


def _incomplete(error: MtevalError) -> Reason:
    message = redact(storable(str(error)))
    return Reason(
        INCOMPLETE, message=message, effect="invalid" if isinstance(error, InputError) else "failed"
    )


def _caveats(header: RunHeader, system: System, previous: RunHeader | None) -> Iterator[Note]:
    """Notes on how the output came: above all that it may be stale, which could hide a regression."""
    if not header.translated:
        yield Note("project.all-reused", figures={"reused": header.reused})
    if system.settings.prices and header.translated and header.cost is None:
        uncounted = [unit for unit in system.settings.prices if unit not in header.usage]
        yield Note("project.unpriced", figures={"units": " or ".join(uncounted)})
    if system.adapter.recorded and previous and previous.digest == header.digest:
        yield Note("project.same-file", figures={"time": f"{previous.time:%Y-%m-%d %H:%M}"})


def _git_commit(root: Path) -> str | None:
    try:
        answer = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"], cwd=root, capture_output=True, text=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return answer.stdout.strip()
