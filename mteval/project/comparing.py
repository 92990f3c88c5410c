"""Comparing after the fact: lists, plain files or stored runs, by the path that a nightly run takes."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from mteval import __version__
from mteval.corpus.corpus import labelled
from mteval.corpus.files import load_outputs, require_same_units, with_labels
from mteval.corpus.lists import checked_hypotheses, load_lists
from mteval.engines.workers import shared_out
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, withholding
from mteval.gate.evaluator import Evaluation, Evaluator
from mteval.gate.gating import gate_each
from mteval.gate.policy import Policy
from mteval.gate.recording import judged, scored_lines, stored_output
from mteval.gate.run import BaselineUse, Run, RunHeader
from mteval.gate.verdict import exit_code
from mteval.io.progress import Track, untracked
from mteval.io.settings import PROJECT_FILE, project_root, require_lists
from mteval.metrics.scoring import Metrics
from mteval.project.plain import Plain, prepare_plain
from mteval.reasons import Note
from mteval.report.explanation import telling_segments
from mteval.report.verdict_json import ComparisonResult, comparison_result


@dataclass(frozen=True)
class Comparisons:
    """What `mteval.compare_files` and `mteval.compare_runs` return. None of these runs is stored."""

    runs: Sequence[Run]
    """One for each candidate. A plain file's holds only the lines that its explanation shows."""
    notes: Sequence[Note] = ()

    @property
    def results(self) -> list[ComparisonResult]:
        return [
            comparison_result(run.header.verdict, run.header.id or run.header.system) for run in self.runs
        ]

    @property
    def exit_code(self) -> int:
        return exit_code(run.header.verdict for run in self.runs)


def compare(
    baseline: Sequence[str],
    candidate: Sequence[str],
    references: Sequence[Sequence[str | None]] | None,
    pair: str,
    sources: Sequence[str] | None = None,
    *,
    metrics: Metrics = None,
    alpha: float | None = None,
    margin: Mapping[str, float] | None = None,
    max_new: Mapping[str, int] | None = None,
    seed: int | None = None,
    documents: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
) -> ComparisonResult:
    """Gate `candidate` against `baseline`. `references` holds one list of references per segment.

    With `None` for `references`, only the checks are gated. `off` names kinds of check to leave out.
    `alpha`, `margin`, `max_new` and `seed` are as in the `[gate]` table. With `documents`, one name per
    segment, whole documents are resampled. With `tags`, the result also has the scores of each tag.
    With `project`, a project's folder, whatever is not given comes from its settings.

    >>> compare(["The cat sat."], [""], [["The cat sat down."]], "ja-en").verdict
    'regressed'
    """
    corpus, outputs = load_lists({"baseline": baseline, "candidate": candidate}, references, pair, sources)
    for field, labels in (("document", documents), ("tag", tags)):
        if labels is not None:
            checked = checked_hypotheses(labels, corpus.segments, f"{field}s")
            corpus = dataclasses.replace(corpus, segments=tuple(labelled(corpus.segments, field, checked)))
    by_document = None if documents is None else True
    gate = {"alpha": alpha, "margin": margin, "max_new": max_new, "seed": seed, "by_document": by_document}
    plain = prepare_plain(corpus, outputs, project, metrics=metrics, gate=gate, glossary=glossary, off=off)
    return Comparisons(_compare_plain(plain, untracked)).results[0]


def compare_files(
    files: Sequence[str | Path],
    references: Sequence[str | Path],
    pair: str,
    source: str | Path | None = None,
    *,
    metrics: Metrics = None,
    gate: Mapping[str, object] | None = None,
    documents: str | Path | None = None,
    tags: str | Path | None = None,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
    withhold_text: bool = False,
    encoding: str = "utf-8",
    root: Path = Path(),
    track: Track = untracked,
) -> Comparisons:
    """Gate each later file against the first. `gate` holds keys of `[gate]`; `root` is that of `metrics`."""
    if len(files) < 2:
        raise InputError("Give two or more files: the baseline, and then each candidate.")
    corpus, outputs = load_outputs(files, references, pair, source, encoding)
    require_same_units(outputs[0], outputs[1:])
    plain = prepare_plain(
        with_labels(corpus, documents, tags, encoding),
        outputs,
        project,
        metrics=metrics,
        gate={**(gate or {}), **({"by_document": True} if documents else {})},
        glossary=glossary,
        off=off,
        withhold_text=withhold_text,
        root=root,
    )
    unused = project_root(Path()) if project is None else None
    notes = [Note("project.settings-unused", str(unused / PROJECT_FILE))] if unused else []
    return Comparisons(_compare_plain(plain, track), notes)


def _compare_plain(plain: Plain, track: Track) -> list[Run]:
    corpus, (first, *others) = plain.corpus, plain.outputs
    policy = Policy(plain.settings.gate, plain.gated_pairs)
    evaluator = Evaluator(corpus, plain.settings, Workspace(plain.root, track=track))
    evaluator.gated(policy.settings)  # A misspelt name should not wait for slow metrics.
    given = [] if policy.settings.min_toeic is None else [Note("project.floor-unchecked")]
    given += first.notes
    pair, use = str(corpus.pair), BaselineUse(id=first.name, system=first.name)
    header = RunHeader(
        id="", system="", corpus=pair, pair=pair, time=datetime.now(UTC), mteval=__version__, baseline=use
    )

    def gated(baseline: Evaluation, candidates: Sequence[Evaluation]) -> list[Run]:
        verdicts, runs = gate_each(baseline, candidates, policy, given), []
        for candidate, verdict in zip(candidates, verdicts, strict=True):
            shown = [corpus.rows[name] for name in telling_segments(verdict)]
            lines = scored_lines(candidate, baseline, verdict, shown)
            run = Run(judged(replace(header, system=candidate.output.name), candidate, verdict), lines)
            runs.append(run.redacted(plain.restricted))
        return runs

    with withholding(plain.restricted):
        if len(others) == 1:
            baseline, candidate = evaluator.evaluate_few(plain.outputs)
            return gated(baseline, [candidate])
        baseline, workers = evaluator.evaluate(first), evaluator.workers_for(others)
        return shared_out(
            lambda share: gated(baseline, list(map(evaluator.evaluate, share))), others, workers
        )


def compare_runs(
    runs: Sequence[str | Path], project_dir: str | Path = ".", *, track: Track = untracked
) -> Comparisons:
    """Gate one stored run against its pinned baseline, as `run` does, or each later run against the first."""
    from mteval.project.judging import judge
    from mteval.project.project import find_project
    from mteval.project.store import find_runs

    require_lists(runs=runs)
    if not runs:
        raise InputError(
            "Name runs as `mteval history` lists them, or give plain files with --pair and --ref."
        )
    project = find_project(project_dir)
    first, *others = [find_runs(project, name) for name in runs]
    stored = [*first, *chain(*others)]
    for run in stored:
        if not run.header.complete:
            raise InputError(f"The run {run.header.id} failed, so it cannot be compared.")
    pairs: Sequence[tuple[Run | None, Run]] = [(_counterpart(run, first), run) for run in chain(*others)]
    pairs = pairs or [(None, run) for run in first]
    restricted = any(project.redacted(run).header.withhold_text for run in stored)
    results = []
    with project.workspace(track) as workspace, withholding(restricted):
        names = dict.fromkeys(run.header.corpus for _, run in pairs)
        evaluators = {name: project.evaluator(name, workspace) for name in names}
        for baseline, run in pairs:
            evaluator = evaluators[run.header.corpus]
            output, name = stored_output(run, evaluator), run.header.id
            results.append(
                judge(project, evaluator, run.header, output, name, baseline, require_baseline=True)
            )
    return Comparisons([run.redacted(restricted) for run in results])


def _counterpart(run: Run, baselines: Sequence[Run]) -> Run:
    """The baseline for `run` among those of one label: on its corpus and, if several are, of its system."""
    header = run.header
    for key in ("corpus", "system"):
        if len(baselines) > 1:
            baselines = [other for other in baselines if getattr(other.header, key) == getattr(header, key)]
    if not baselines:
        raise InputError(
            f"The first label has no run of {header.system} on {header.corpus}. Name the runs by id."
        )
    return baselines[0]
