"""Judging an output in a project: the one path of tonight's run, and of a stored run compared again."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from mteval.corpus.output import Output
from mteval.errors import InputError
from mteval.gate.evaluator import Evaluation, Evaluator
from mteval.gate.gating import gate
from mteval.gate.policy import Policy, Rates
from mteval.gate.recording import all_findings, judged, output_of, scored_lines, stored_measurements
from mteval.gate.run import BaselineUse, Run, RunHeader
from mteval.gate.spending import judge_spending
from mteval.project.project import Project
from mteval.project.store import BASELINE_REQUIRED, load_baseline
from mteval.project.systems import System
from mteval.project.waivers import waived_by, waiver_notes, waivers_for
from mteval.reasons import Note, Reason


def judge(
    project: Project,
    evaluator: Evaluator,
    header: RunHeader,
    output: Output,
    name: str,
    baseline: Run | None = None,
    *,
    system: System | None = None,
    require_baseline: bool = False,
    notes: Sequence[Note] = (),
) -> Run:
    """Gate `output` with today's references and settings, against `baseline` or else the pinned one.

    `name` names the comparison. By default, `system` is the one that the header names, if it still exists.
    """
    system, corpus = system or project.systems.get(header.system), evaluator.corpus
    pinned = system.baseline_name if system else header.system
    # `gate = false` is about the pinned baseline. Whoever names another is asking for a verdict.
    enforced = bool(baseline or system is None or system.settings.gate)
    waivers = waivers_for(project, header.system, corpus)
    covering = waived_by(waivers, corpus)
    policy = Policy(
        project.settings.gate, project.gated_pairs, enforced, lambda finding: bool(covering(finding))
    )
    evaluation, before, use, given = evaluator.evaluate(output), None, None, list(notes)
    try:
        if baseline := baseline or load_baseline(project, pinned, header.corpus):
            before, use = _evaluated(baseline, evaluation)
        elif enforced:
            required = Reason(BASELINE_REQUIRED, pinned, effect="invalid")
            given.append(required if require_baseline else Note("project.no-baseline", pinned))
    except InputError as error:
        given.append(Reason("gate.as-stated", figures={"text": str(error)}, effect="invalid"))
    if baseline and use:
        given += judge_spending(baseline.header.spending, header.spending, policy.settings.max_ratio)
        if corpus.settings.changes_nightly:
            policy = dataclasses.replace(policy, rates=_rates(baseline, evaluator))
            use = replace(use, added=[], dropped=[])
        elif use.dropped:
            given.append(Note("project.dropped", segments=tuple(use.dropped)))
    verdict = gate(before, evaluation, policy, given)
    used = {waiver for finding in all_findings(evaluation, verdict) for waiver in covering(finding)}
    verdict = replace(verdict, notes=(*verdict.notes, *waiver_notes(waivers, used)))
    if verdict.comparison is None:
        before = use = None
    else:
        verdict = replace(verdict, comparison=replace(verdict.comparison, name=name))
    lines = scored_lines(evaluation, before, verdict, np.flatnonzero(output.tried).tolist())
    return Run(replace(judged(header, evaluation, verdict), baseline=use), lines)


def _rates(baseline: Run, evaluator: Evaluator) -> Rates:
    """The baseline's findings on its own segments, which are checked again by today's rules."""
    segments = baseline.test_set()
    checker = evaluator.checker.on(dataclasses.replace(evaluator.corpus, segments=segments))
    found = checker.check(output_of(baseline.header.id, baseline.segments))
    return Rates(len(segments), {kind: {f.segment for f in found.get(kind, ())} for kind in checker.kinds})


def _evaluated(baseline: Run, candidate: Evaluation) -> tuple[Evaluation, BaselineUse]:
    """The baseline's translations of the segments that the candidate tried, scored as the candidate was."""
    header, corpus, tried = baseline.header, candidate.evaluator.corpus, candidate.output.tried.tolist()
    if header.pair != str(corpus.pair):
        raise InputError(f"The baseline {header.id} is for {header.pair}, not for {corpus.pair}.")
    if header.scores and not candidate.evaluator.compared:
        raise InputError(
            f"The baseline {header.id} was scored against references, but {corpus.name} has none today. "
            "Restore them. To gate on checks alone, promote this run with `--accept-regression`."
        )
    paired = baseline.paired_with(corpus.segments, loosely=True)
    lines = [line if tried[row] else None for row, line in enumerate(paired)]
    kept = {line.segment for line in lines if line}
    use = BaselineUse(
        id=header.id,
        system=header.system,
        label=header.label,
        added=[corpus.segments[row].id for row, line in enumerate(lines) if tried[row] and not line],
        dropped=[line.segment for line in baseline.segments if line.segment not in kept],
    )
    if output_of(candidate.output.name, lines) == candidate.output:
        return candidate, use
    known = stored_measurements(baseline, candidate.evaluator)
    return candidate.evaluator.evaluate_compared(output_of(header.id, lines), known), use
