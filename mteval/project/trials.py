"""Looking before running: what a run would send, and whether each system and metric answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from mteval.adapters.base import Failure, Job
from mteval.engines.secrets import redact
from mteval.errors import InputError, MtevalError, RunError, withholding
from mteval.gate.evaluator import Evaluator
from mteval.io.progress import Track, untracked
from mteval.metrics.settings import CORPUS_METRICS
from mteval.project.job import JobPlan, plan_job
from mteval.project.project import Project, find_project
from mteval.project.reuse import saved_output
from mteval.project.store import load_baseline
from mteval.project.systems import System
from mteval.project.translation import checked_batches
from mteval.reasons import Note
from mteval.report.wording import sentence

TrialStatus = Literal["ok", "invalid", "failed"]


@dataclass(frozen=True)
class Preview:
    system: str
    corpus: str
    segments: int
    characters: int
    reused: int
    action: str


@dataclass(frozen=True)
class SystemTrial:
    system: str
    corpus: str
    status: TrialStatus
    translation: str | None = None
    error: str | None = None
    baseline: str | None = None


@dataclass(frozen=True)
class MetricTrial:
    """The trial of a metric that calls an outside program or a model."""

    name: str
    corpus: str
    status: TrialStatus
    answer: str | None
    error: str | None


@dataclass(frozen=True)
class Trials:
    """What `mteval.check` returns."""

    systems: Sequence[SystemTrial]
    scorers: Sequence[MetricTrial]
    notes: Sequence[Note]
    corpus_notes: Mapping[str, Sequence[Note]]

    @property
    def exit_code(self) -> int:
        statuses = {trial.status for trial in self.systems} | {trial.status for trial in self.scorers}
        return 3 if "failed" in statuses else 2 if "invalid" in statuses else 0


def preview(
    project_dir: str | Path = ".",
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    resume: bool = False,
    track: Track = untracked,
) -> list[Preview]:
    """What `run` would start or send. It starts and sends nothing."""
    project = find_project(project_dir)
    with project.workspace(track) as workspace:
        plan = plan_job(project, workspace, project.assignments(systems, corpora))
        return [_preview(plan, system, evaluator, resume) for system, evaluator in plan.work]


def _preview(plan: JobPlan, system: System, evaluator: Evaluator, resume: bool) -> Preview:
    saved = saved_output(plan.workspace, system, evaluator.corpus, resume=resume)
    wanted = [row for row in evaluator.rows if not (saved and row in saved.known)]
    job = Job(system.view_of(evaluator.corpus), wanted, plan.project.root)
    actions = [system.adapter.plan(job) if wanted else "reuse everything"]
    actions += [sentence(metric.cost) for metric in evaluator.metrics if metric.cost]
    reused, characters = len(evaluator.rows) - len(wanted), sum(map(len, job.sources))
    return Preview(system.name, evaluator.corpus.name, len(wanted), characters, reused, "; ".join(actions))


def check(
    project_dir: str | Path = ".",
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    track: Track = untracked,
) -> Trials:
    """Read every file, and try each system, outside metric and model reader once. Stores no run."""
    project = find_project(project_dir)
    with project.workspace(track) as workspace:
        plan = plan_job(project, workspace, project.assignments(systems, corpora))
        for name in () if systems or corpora else project.idle:
            project.evaluator(name, workspace)
        evaluators = list(dict.fromkeys(evaluator for _, evaluator in plan.work))
        notes = {each.corpus.name: each.notes for each in evaluators}
        tried = [_system_trial(project, system, evaluator) for system, evaluator in plan.work]
        return Trials(tried, list(_metric_trials(project, evaluators)), plan.notes, notes)


def _system_trial(project: Project, system: System, evaluator: Evaluator) -> SystemTrial:
    name = evaluator.corpus.name
    try:
        baseline = load_baseline(project, system.baseline_name, name)
    except InputError as error:
        return SystemTrial(system.name, name, "invalid", error=str(error))
    outcome = _attempt(project, name, partial(_first_translation, project.root, system, evaluator))
    return SystemTrial(system.name, name, *outcome, baseline.header.id if baseline else None)


def _first_translation(root: Path, system: System, evaluator: Evaluator) -> str:
    if system.settings.reuse and not system.adapter.recorded:
        system.output_key(root, evaluator.corpus)
    job = Job(system.view_of(evaluator.corpus), evaluator.rows[:1], root)
    with closing(checked_batches(system, job)) as batches:
        [output] = [output for batch in batches for output in batch.outputs.values()]
    if isinstance(output, Failure):
        raise RunError(f"The segment failed: {output.reason}")
    return output


def _metric_trials(project: Project, evaluators: Sequence[Evaluator]) -> Iterator[MetricTrial]:
    """A named metric is tried once for each language pair, since it may load a large model each time."""
    chosen = {
        (name, each.corpus.name if name in CORPUS_METRICS else each.corpus.pair): (metric, each.corpus.name)
        for each in evaluators
        for metric in each.metrics
        if metric.calls_outside and (name := metric.measure.name)
    }
    for metric, corpus in chosen.values():
        yield MetricTrial(metric.measure.name, corpus, *_attempt(project, corpus, metric.try_once))


def _attempt(
    project: Project, corpus: str, ask: Callable[[], str]
) -> tuple[TrialStatus, str | None, str | None]:
    """The status, the answer and the error, without what may quote a restricted test set."""
    restricted = project.withholds_text(corpus)
    try:
        with withholding(restricted):
            answer = ask()
    except MtevalError as error:
        return "invalid" if isinstance(error, InputError) else "failed", None, redact(str(error))
    return "ok", None if restricted else answer, None
