"""Ranking lists, plain files or stored runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from mteval.checks.settings import CheckSettings
from mteval.corpus.corpus import plain_corpus
from mteval.corpus.files import load_outputs
from mteval.corpus.languages import parse_pair
from mteval.corpus.lists import load_lists
from mteval.engines.workers import shared_out, worker_count
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, withholding
from mteval.gate.evaluator import Evaluator
from mteval.gate.ranking import DEFAULT_METRIC, Ranking, rank_evaluations
from mteval.gate.recording import output_of, stored_measurements, stored_output
from mteval.gate.run import Run
from mteval.gate.settings import EvaluationSettings
from mteval.grouping import grouped
from mteval.io.progress import Track, untracked
from mteval.metrics.scoring import Metrics
from mteval.metrics.settings import MetricSettings
from mteval.project.plain import Plain, prepare_plain

MOST_REPORTED = 30
"""Ranking takes time and memory by the square of the systems, so a report leaves more to `mteval rank`."""


def rank(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[str | None]],
    pair: str,
    sources: Sequence[str] | None = None,
    *,
    metrics: Metrics = None,
    by: str | None = None,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
) -> Ranking:
    """Order the named systems `by` one metric, which is chrF if that is scored, or else the first."""
    corpus, outputs = load_lists(systems, references, pair, sources)
    if not outputs:
        raise InputError("`systems` is empty. Give each system's name and its hypotheses.")
    plain = prepare_plain(corpus, outputs, project, metrics=metrics, glossary=glossary, off=off)
    return _rank_plain(plain, by, untracked)


def rank_files(
    files: Sequence[str | Path],
    references: Sequence[str | Path],
    pair: str,
    source: str | Path | None = None,
    *,
    metrics: Metrics = None,
    by: str | None = None,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
    encoding: str = "utf-8",
    root: Path = Path(),
    track: Track = untracked,
) -> Ranking:
    """`rank` for files."""
    if not files:
        raise InputError("Give the files of the systems to rank.")
    corpus, outputs = load_outputs(files, references, pair, source, encoding)
    plain = prepare_plain(corpus, outputs, project, metrics=metrics, glossary=glossary, off=off, root=root)
    return _rank_plain(plain, by, track)


def _rank_plain(plain: Plain, by: str | None, track: Track) -> Ranking:
    evaluator = Evaluator(plain.corpus, plain.settings, Workspace(plain.root, track=track))
    with withholding(plain.restricted):
        return rank_evaluations(evaluator.evaluate_each(plain.outputs), plain.settings.gate, by)


def rank_runs(
    project_dir: str | Path = ".",
    runs: Sequence[str | Path] = (),
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    by: str | None = None,
    track: Track = untracked,
) -> list[Ranking]:
    """One ranking for each corpus that has references: by default, of each system's latest run."""
    from mteval.project.project import find_project
    from mteval.project.store import choose_runs

    project = find_project(project_dir)
    chosen = choose_runs(project, runs, systems, corpora).runs
    if not runs:  # Retired pairs are left out, but not a run that cannot be read.
        chosen = [run for run in chosen if run.header.key in project.pairs or not run.segments]
    for run in chosen:
        if not run.header.complete or not run.segments:
            raise InputError(
                f"The run {run.header.id} failed or cannot be read. Run it again, or name the runs to rank."
            )
    rankings = []
    with project.workspace(track) as workspace:
        for name in dict.fromkeys(run.header.corpus for run in chosen):
            evaluator = project.evaluator(name, workspace)
            own = [run for run in chosen if run.header.corpus == name]
            if not evaluator.compared:
                continue
            with withholding(any(project.redacted(run).header.withhold_text for run in own)):
                evaluations = [
                    evaluator.evaluate_compared(replace(stored_output(run, evaluator), name=label), {})
                    for run, label in zip(own, _names(own), strict=True)
                ]
            rankings.append(rank_evaluations(evaluations, project.settings.gate, by))
    if not rankings:
        raise InputError("None of these runs is on a corpus that has references, so none can be ranked.")
    return rankings


def _names(runs: Sequence[Run]) -> list[str]:
    """A distinct name for each run: its system, or else its system and label, or else its id."""
    choices = [(h.system, f"{h.system} {h.label or h.id}", h.id) for h in (run.header for run in runs)]
    counts = Counter(name for names in choices for name in names)
    return [next((name for name in names if counts[name] == 1), names[-1]) for names in choices]


def reported_rankings(runs: Sequence[Run]) -> list[Ranking]:
    """The report's rankings by chrF: one for each version of a test set on which several runs were made."""
    usable = (run for run in runs if run.header.complete and run.segments)
    alike = grouped(((run.header.corpus, run.header.fingerprint), run) for run in usable)
    groups = [group for group in alike.values() if 1 < len(group) <= MOST_REPORTED]
    workers = worker_count([line.hypothesis for line in run.segments] for run in chain(*groups))
    return shared_out(lambda share: list(filter(None, map(_stored_ranking, share))), groups, workers)


def _stored_ranking(runs: Sequence[Run]) -> Ranking | None:
    runs = [run for run in runs if any(line.references for line in run.segments)]
    if len(runs) < 2:
        return None
    settings = EvaluationSettings(
        metrics=MetricSettings(chosen=(DEFAULT_METRIC,)), checks=CheckSettings(off=("all",))
    )
    header, segments = runs[0].header, runs[0].test_set()
    evaluator = Evaluator(plain_corpus(header.corpus, parse_pair(header.pair), segments), settings)
    evaluations = []
    for run, name in zip(runs, _names(runs), strict=True):
        output, known = output_of(name, run.segments), stored_measurements(run, evaluator)
        found = grouped((finding.kind, finding) for line in run.segments for finding in line.findings)
        evaluations.append(replace(evaluator.evaluate_compared(output, known), found=found))
    if not np.all([each.output.translated for each in evaluations], axis=0).any():
        return None
    return rank_evaluations(evaluations, settings.gate)
