"""Figures for docs/measurements.md: false alarms, power, precision and real version steps, on public data.

Usage: MTEVAL_DATA=... python scripts/benchmarks/gate.py [--trials 1000] [PART...]
"""

import argparse
import html
import os
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from unittest import mock

import numpy as np

from mteval.corpus.files import load_plain
from mteval.corpus.output import Output
from mteval.gate.breakage import find_changes
from mteval.gate.evaluator import Evaluator
from mteval.gate.gating import gate_each
from mteval.gate.policy import Policy
from mteval.gate.settings import EvaluationSettings, GateSettings
from mteval.io.text import read_aligned, read_lines
from mteval.report.verdict_json import comparison_result

DAMAGE = {
    "empty": lambda line, source: "",
    "untranslated": lambda line, source: source,
    "truncated": lambda line, source: line[: max(1, len(line) // 3)],
    "repeated": lambda line, source: line + f" {line[-15:]}" * 4,
    "escaped": lambda line, source: html.escape(line),
    "leaked": lambda line, source: f"<think>The register is plain.</think> {line}",
}
GOOD_SYSTEMS = [
    ("wmt23-ja-en", "GPT4-5shot"),
    ("wmt23-ja-en", "SKIM"),
    ("wmt24-en-ja", "GPT-4"),
    ("flores-ja-en", "microsoft"),
    ("flores-en-ja", "microsoft"),
]
# These pairs differ in several kinds of breakage at once, which makes false alarms likeliest.
HARDEST_PAIRS = [("wmt23-ja-en", "KYB", "ONLINE-G"), ("wmt24-en-ja", "CycleL", "Llama3-70B")]

# The bootstrap takes most of a trial's time and has no part in a verdict.
verdict_only = mock.patch("mteval.gate.significance.DRAWS", 40)


class PublicSet:
    """A public test set, gated with the default settings."""

    def __init__(self, name, edit=lambda row, segment: segment):
        self.folder = Path(os.environ["MTEVAL_DATA"], name)
        corpus = load_plain(name[-5:], [self.folder / "ref.A.txt"], self.folder / "source.txt")
        self.segments = tuple(edit(row, segment) for row, segment in enumerate(corpus.segments))
        self.evaluator = Evaluator(replace(corpus, segments=self.segments), EvaluationSettings())

    def lines(self, system, folder="systems"):
        return read_aligned(self.folder / folder / f"{system}.txt", len(self.segments))

    def side(self, lines):
        return self.evaluator.evaluate(Output("", lines))

    def gate(self, baseline, candidates, **settings):
        verdicts = gate_each(baseline, candidates, Policy(GateSettings(**settings)))
        return [comparison_result(verdict, "") for verdict in verdicts]


def mixed(side, other, rows):
    """`side`, with `rows` taken from `other`. Nothing is scored or checked again."""
    taken = np.isin(np.arange(len(side.output.hypotheses)), rows)
    pairs = zip(side.output.hypotheses, other.output.hypotheses, taken.tolist(), strict=True)
    ids = {side.evaluator.corpus.segments[row].id for row in rows}
    return replace(
        side,
        output=Output("", [theirs if take else ours for ours, theirs, take in pairs]),
        measurements={
            name: replace(
                m, statistics=np.where(taken[:, None], other.measurements[name].statistics, m.statistics)
            )
            for name, m in side.measurements.items()
        },
        found={
            kind: [f for f in found if f.segment not in ids]
            + [f for f in other.found[kind] if f.segment in ids]
            for kind, found in side.found.items()
        },
    )


def differing_rows(a, b):
    return np.flatnonzero([x != y for x, y in zip(a.output.hypotheses, b.output.hypotheses, strict=True)])


@verdict_only
def false_alarm(public, a, b, count, rng):
    """A coin deals the two systems' translations of `count` segments, so neither side is the better.

    A strict finding fails by design, whatever was mended, so it is no alarm of a test.
    """
    rows = rng.permutation(differing_rows(a, b))[:count]
    heads = rng.random(len(rows)) < 0.5
    [found] = public.gate(mixed(a, b, rows[heads]), [mixed(a, b, rows[~heads])])
    return any(reason.figures.get("limit") is None for reason in found.grounds.reasons)


@verdict_only
def caught(public, system, kind, trials, rng, with_source=True):
    """The share of trials in which ten damaged lines fail the gate, with nine or more named as `kind`."""
    judged = public if with_source else PublicSet(public.folder.name, lambda row, s: replace(s, source=""))
    baseline = judged.side(public.lines(system))
    pairs = zip(baseline.output.hypotheses, public.segments, strict=True)
    damaged = judged.side([DAMAGE[kind](line, segment.source) for line, segment in pairs])
    rows = differing_rows(baseline, damaged)
    candidates = [mixed(baseline, damaged, rng.choice(rows, 10, replace=False)) for _ in range(trials)]
    results = judged.gate(baseline, candidates)
    return np.mean([r.regressed and sum(broken.kind == kind for broken in r.broken) >= 9 for r in results])


def most_flagged(public, system, kinds=DAMAGE):
    """The most lines of `system` that are given one of `kinds`, with any other system as the baseline."""
    others = {path.stem for path in (public.folder / "systems").iterdir()} - {system, "CycleL"}
    side = public.side(public.lines(system))
    changes = (find_changes(public.side(public.lines(other)), side)[0] for other in others)
    return max(len({segment for kind in kinds for segment in found[kind].broken}) for found in changes)


def version_steps():
    public = PublicSet("flores-en-ja")
    names = sorted(path.stem for path in (public.folder / "versions").glob("*.txt"))
    sides = [public.side(public.lines(name, "versions")) for name in names]
    return {
        name: public.gate(old, [new])[0] for name, (old, new) in zip(names[1:], pairwise(sides), strict=True)
    }


def show_false_alarms(trials, rng):
    for (name, *systems), references in product(HARDEST_PAIRS, ("with", "without")):
        kept = None if references == "with" else 0
        public = PublicSet(name, lambda row, s, kept=kept: replace(s, references=s.references[:kept]))
        a, b = (public.side(public.lines(system)) for system in systems)
        for count in (50, None):
            rate = np.mean([false_alarm(public, a, b, count, rng) for _ in range(trials)])
            print(f"false alarms, {name} {references} references, {count or 'all'} differing: {rate:.1%}")


def show_power(trials, rng):
    for name, system in GOOD_SYSTEMS[0], GOOD_SYSTEMS[2]:
        public = PublicSet(name)
        for kind in DAMAGE:
            rates = [caught(public, system, kind, trials, rng, with_source) for with_source in (True, False)]
            print(f"caught, {name}, {kind}: {rates[0]:.1%} with the source, {rates[1]:.1%} without")


def show_precision(trials, rng):
    for name, system in GOOD_SYSTEMS:
        public = PublicSet(name)
        count = most_flagged(public, system)
        print(f"flagged at most, {name}, {system}: {count} lines, {count / len(public.segments):.2%}")
    public = PublicSet("flores-ja-en")
    [found] = public.gate(public.side(public.lines("microsoft")), [public.side(public.lines("google"))])
    print(f"flores-ja-en, google against microsoft: {found.reasons[-1][:60]}")


def show_versions(trials, rng):
    for name, found in version_steps().items():
        changes = (
            f"{m} {result.delta:+.2f} (p = {result.p_value:.4f})" for m, result in found.metrics.items()
        )
        print(f"step to {name}: {found.verdict}, {', '.join(changes)}")


def show_detectable(trials, rng):
    """Two real systems are the truth, and each trial draws a test set of the size that claims 80% power."""
    public = PublicSet("wmt23-ja-en")
    a, b = (public.side(public.lines(system)) for system in ("ONLINE-W", "ONLINE-B"))
    truth = public.gate(a, [b])[0].metrics["chrf"]
    size = round(len(public.segments) * (truth.detectable / truth.delta) ** 2)
    results = []
    for rows in rng.integers(len(public.segments), size=(trials, size)):
        segments = tuple(replace(public.segments[row], id=str(n)) for n, row in enumerate(rows))
        sample = Evaluator(replace(public.evaluator.corpus, segments=segments), EvaluationSettings())
        old, new = (sample.evaluate(Output("", side.output.texts(rows))) for side in (a, b))
        results.append(public.gate(old, [new])[0].metrics["chrf"])
    print(
        f"a true chrF change of {truth.delta:+.2f} on {size} segments: "
        f"stated as detectable {np.mean([r.detectable for r in results]):.2f}, "
        f"caught {np.mean([r.regressed for r in results]):.1%}, "
        f"inside the interval {np.mean([r.low <= truth.delta <= r.high for r in results]):.1%}"
    )


def show_documents(trials, rng):
    """Four whole documents are emptied."""
    documents = read_lines(Path(os.environ["MTEVAL_DATA"], "wmt24-en-ja/docs.tsv"))
    public = PublicSet("wmt24-en-ja", lambda row, segment: replace(segment, document=documents[row]))
    baseline, blank = public.side(public.lines("GPT-4")), public.side([""] * len(documents))
    rows = np.flatnonzero(np.isin(documents, list(dict.fromkeys(documents))[1:5]))
    for by_document in (False, True):
        [found] = public.gate(baseline, [mixed(baseline, blank, rows)], by_document=by_document)
        bleu = found.metrics["bleu"]
        print(f"four documents emptied, {by_document=}: bleu {bleu.delta:+.2f}, p = {bleu.p_value:.4f}")


PARTS = {
    "false-alarms": show_false_alarms,
    "power": show_power,
    "precision": show_precision,
    "versions": show_versions,
    "detectable": show_detectable,
    "documents": show_documents,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--trials", type=int, default=100)
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.trials, np.random.default_rng(0))
