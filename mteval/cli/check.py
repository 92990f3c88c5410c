"""`mteval check`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import typer

from mteval.cli.console import print_json, print_table, progress, warn
from mteval.cli.main import BAD_INPUT, COULD_NOT_RUN
from mteval.cli.options import Corpora, Json, Systems
from mteval.errors import InputError, MtevalError
from mteval.metrics.settings import BUILT_IN
from mteval.project.bench import Bench
from mteval.project.pipeline import plan
from mteval.project.preview import try_metric, try_reader, try_system
from mteval.project.project import find_project
from mteval.project.store import load_baseline
from mteval.project.systems import System
from mteval.project.workspace import Workspace, open_workspace

app = typer.Typer()

_WITHHELD = "It failed. Its message may quote the test set, so `withhold_text` hides it."


@dataclass(frozen=True)
class Trial:
    system: str
    corpus: str
    status: str
    translation: str | None = None
    baseline: str | None = None
    error: str | None = None


@dataclass(frozen=True)
class ScorerTrial:
    """Of an external metric, or of the model reader, whose `name` is `reading`."""

    name: str
    corpus: str
    status: str
    answer: str | None
    error: str | None


@app.command()
def check(systems: Systems = None, corpora: Corpora = None, as_json: Json = False) -> None:
    """Validate the project, and try each system on one sentence of each of its corpora. Stores no run.

    Each external metric is tried on one sentence too, and the model reader on one question of each study.
    """
    project = find_project()
    assignments = project.assignments(systems or (), corpora or ())
    with open_workspace(project, progress) as workspace:
        planned = plan(workspace, assignments)
        idle = [] if systems or corpora else sorted(set(project.folders) - {a.corpus for a in assignments})
        for name in idle:
            Bench(workspace, name)
        trials = [_trial(system, bench) for system, bench in planned.work]
        scorers = list(_scorer_trials(workspace, list(dict.fromkeys(bench for _, bench in planned.work))))
    notes = [
        *planned.notes,
        *(f"No system runs on {name} ({project.pair(name)})." for name in idle),
        *(f"{bench.corpus.name}: {note}" for _, bench in planned.work for note in bench.notes),
    ]
    for note in [
        *dict.fromkeys(notes),
        *(f"Error: {t.system} on {t.corpus}: {t.error}" for t in trials if t.error),
        *(f"Error: {t.name} on {t.corpus}: {t.error}" for t in scorers if t.error),
    ]:
        warn(note)
    statuses = {trial.status for trial in trials} | {trial.status for trial in scorers}
    if as_json:
        print_json({"ok": statuses == {"ok"}, "systems": trials, "scorers": scorers})
    else:
        _print(trials, scorers)
    raise typer.Exit(COULD_NOT_RUN if "failed" in statuses else BAD_INPUT if "invalid" in statuses else 0)


def _trial(system: System, bench: Bench) -> Trial:
    name = bench.corpus.name
    try:
        baseline = load_baseline(bench.workspace.project, system.baseline_name, name)
    except InputError as error:
        return Trial(system.name, name, "invalid", error=str(error))
    status, translation, problem = _attempt(bench, partial(try_system, system, bench))
    return Trial(system.name, name, status, translation, baseline.header.id if baseline else None, problem)


def _scorer_trials(workspace: Workspace, benches: Sequence[Bench]) -> Iterator[ScorerTrial]:
    """A metric is tried once for each language pair, since it may load a large model each time."""
    outside = [name for name in workspace.project.settings.metrics.names if name not in BUILT_IN]
    for bench in {bench.corpus.pair: bench for bench in benches}.values():
        for name in outside:
            yield ScorerTrial(name, bench.corpus.name, *_attempt(bench, partial(try_metric, bench, name)))
    for bench in benches:
        if bench.reader:
            yield ScorerTrial("reading", bench.corpus.name, *_attempt(bench, partial(try_reader, bench)))


def _attempt(bench: Bench, ask: Callable[[], str]) -> tuple[str, str | None, str | None]:
    """The status, the answer and the error, without what may quote a withheld test set."""
    withheld = bench.workspace.project.withholds_text(bench.corpus.name)
    try:
        answer = ask()
    except InputError as error:
        return "invalid", None, str(error)
    except MtevalError as error:
        return "failed", None, _WITHHELD if withheld else str(error)
    return "ok", None if withheld else answer, None


def _print(trials: Sequence[Trial], scorers: Sequence[ScorerTrial]) -> None:
    rows = [
        (t.system, t.corpus, t.status, "yes" if t.baseline else None, t.translation and t.translation[:60])
        for t in trials
    ]
    print_table(["system", "corpus", "status", "baseline", "first translation"], rows)
    if scorers:
        answers = [(t.name, t.corpus, t.status, t.answer and t.answer[:60]) for t in scorers]
        print_table(["metric", "corpus", "status", "answer"], answers)
