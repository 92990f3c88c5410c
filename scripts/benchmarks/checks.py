"""Figures for docs/measurements.md: recall, false flags and speed of the checks, on public data.

Usage: MTEVAL_DATA=... python -m scripts.benchmarks.checks [--kind KIND]... [--set NAME]... [--show] [PART...]
"""

import argparse
import csv
import os
import random
import time
from collections import Counter
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from mteval.checks.registry import Checker
from mteval.checks.rules import CHECKS
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.gate.breakage import judge_checks
from mteval.gate.evaluator import Evaluation
from mteval.gate.policy import Policy
from mteval.gate.settings import EvaluationSettings
from mteval.io.text import read_lines
from mteval.report.findings import message

STRICT = {check.kind for check in CHECKS if check.strict} | {"glossary"}
SHARE = 0.05 / 3
"""The checks' share of alpha beside BLEU and chrF."""

PEOPLE = {
    "wmt23-ja-en": ["ref.A.txt"],
    "wmt24-en-ja": ["ref.A.txt"],
    "flores-ja-en": ["ref.A.txt"],
    "flores-en-ja": ["ref.A.txt"],
    "mtpedocs-ja-en": ["ref.A.txt", "post-edited/TexTra.txt", "post-edited/Google.txt"],
    "ui-en-ja": ["ref.A.txt"],
    "markup-en-ja": ["ref.A.txt"],
    "cocoa-en-ja": ["polite.txt", "plain.txt"],
}
# The output into which faults are planted, and another system's that is about as good.
SYSTEMS = {
    "wmt23-ja-en": ("systems/GPT4-5shot.txt", "systems/SKIM.txt"),
    "wmt24-en-ja": ("systems/GPT-4.txt", "systems/ONLINE-B.txt"),
    "flores-ja-en": ("systems/microsoft.txt", "systems/bergamot-base.txt"),
    "flores-en-ja": ("systems/microsoft.txt", "systems/google.txt"),
    "ui-en-ja": ("ref.A.txt", None),
    "markup-en-ja": ("systems/example.txt", None),
}
EVERY = 20
"""Faults are planted in every 20th line at a time, since some rules look at the whole output."""


class CheckedSet:
    """A public test set, with the checks alone."""

    def __init__(self, name, references=True, lines=None):
        self.name, self.folder = name, Path(os.environ["MTEVAL_DATA"], name)
        sources = self.lines("source.txt")
        given = self.lines("ref.A.txt") if references else [""] * len(sources)
        pairs = enumerate(list(zip(sources, given, strict=True))[:lines], 1)
        segments = [Segment(str(n), source, (text,) if text.strip() else ()) for n, (source, text) in pairs]
        self.corpus = plain_corpus(name, parse_pair(name[-5:]), segments)
        self.checker = Checker(self.corpus, EvaluationSettings(), Workspace())

    def lines(self, name):
        return read_lines(self.folder / name)

    def side(self, lines):
        output = Output("", lines)
        return Evaluation(self, output, {}, self.checker.check(output), ())

    def findings(self, lines):
        return [finding for found in self.side(lines).found.values() for finding in found]

    def judge(self, baseline, candidate):
        return judge_checks(baseline, candidate, Policy(), SHARE)


def mixed(side, other, rows):
    """`side`, with the translations and findings of `rows` taken from `other`."""
    rows, lines = set(rows), side.output.hypotheses
    texts = [other.output.hypotheses[row] if row in rows else line for row, line in enumerate(lines)]
    found = {
        kind: [f for f in own if int(f.segment) - 1 not in rows]
        + [f for f in other.found[kind] if int(f.segment) - 1 in rows]
        for kind, own in side.found.items()
    }
    return replace(side, output=Output("", texts), found=found)


def planters():
    """By kind, a function from a segment, its line, the pair and a generator to a damaged line or None."""
    names = sorted(path.stem for path in Path(__file__).with_name("faults").glob("*.py"))
    return {
        k: f for name in names for k, f in import_module(f"scripts.benchmarks.faults.{name}").PLANTERS.items()
    }


def damaged_sides(public, lines, kind, rng, enough=200):
    """By row, an evaluation of `lines` in which that row and a few others have a fault of `kind`."""
    segments, pair = public.corpus.segments, public.corpus.pair
    if kind == "shifted":
        damaged = {row: lines[row + 1] for row in range(len(lines) - 1)}
    else:
        plant = planters()[kind]
        damaged = {row: plant(segments[row], line, pair, rng) for row, line in enumerate(lines)}
    rows = [row for row, text in damaged.items() if text is not None and text != lines[row]]
    rows, sides = sorted(rng.sample(rows, min(enough, len(rows)))), {}
    batches = -(-len(rows) * EVERY // len(lines))
    for batch in (set(rows[start::batches]) for start in range(batches)):
        side = public.side([damaged[row] if row in batch else line for row, line in enumerate(lines)])
        sides |= dict.fromkeys(batch, side)
    return sides


def planted(side, sides, rows):
    for damaged in {id(sides[row]): sides[row] for row in rows}.values():
        side = mixed(side, damaged, [row for row in rows if sides[row] is damaged])
    return side


def named(found, kind, rows):
    return {int(finding.segment) - 1 for finding in found.broken if finding.kind == kind} & set(rows)


def fails(found, kinds):
    """Whether the gate fails for one of `kinds`, or for the pool."""
    return any(reason.effect and reason.subject in ("", *kinds) for reason in found.reasons)


def power(public, kind, trials, rng, show=False):
    """The number of lines that can take the fault, the recall, and the share of trials that are caught."""
    lines = public.lines(SYSTEMS[public.name][0])
    baseline, sides = public.side(lines), damaged_sides(public, lines, kind, rng)
    count, least = (1, 1) if kind in STRICT else (20, 10) if kind == "negation" else (10, 8)
    if len(sides) < max(2 * count, 10):
        return None
    caught = set()
    for side in {id(side): side for side in sides.values()}.values():
        caught |= named(public.judge(baseline, side), kind, [row for row in sides if sides[row] is side])
    for row in sorted(sides.keys() - caught)[:15] if show else ():
        print(f"  missed {row + 1}: {public.corpus.segments[row].source}\n    {lines[row]}")
        print(f"    {sides[row].output.hypotheses[row]}")
    wins = 0
    for _ in range(trials):
        found = public.judge(baseline, planted(baseline, sides, rows := rng.sample(sorted(sides), count)))
        wins += fails(found, [kind]) and len(named(found, kind, rows)) >= least
    return len(sides), len(caught) / len(sides), wins / trials


def shifted_run(public, trials, rng):
    """The share of trials caught in which ten lines in a row hold their neighbour's translation."""
    lines = public.lines(SYSTEMS[public.name][0])
    baseline, wins = public.side(lines), 0
    for start in (rng.randrange(len(lines) - 11) for _ in range(trials)):
        moved = [*lines[:start], *lines[start + 1 : start + 11], *lines[start + 10 :]]
        found = public.judge(baseline, public.side(moved))
        wins += fails(found, ["shifted"]) and len(named(found, "shifted", range(start, start + 10))) >= 8
    return wins / trials


def show_power(options, rng):
    for name in options.sets or SYSTEMS:
        for references in (True, False) if SYSTEMS[name][0] != "ref.A.txt" else (False,):
            public = CheckedSet(name, references)
            label = f"{name} {'with' if references else 'without'} references"
            for kind in options.kinds or [*planters(), "shifted"]:
                if (SYSTEMS[name][1] or kind in STRICT) and (
                    found := power(public, kind, options.trials, rng, options.show)
                ):
                    print(
                        f"{label}, {kind}: recall {found[1]:.1%} of {found[0]}, trials caught {found[2]:.1%}"
                    )
                if kind == "shifted" and SYSTEMS[name][1]:
                    print(f"{label}, a shifted run: {shifted_run(public, options.trials // 5, rng):.1%}")


def dealt(a, b, rng):
    """A coin deals two systems' translations to the two sides, so that neither is the better."""
    heads = [row for row in range(len(a.output.hypotheses)) if rng.random() < 0.5]
    return mixed(a, b, heads), mixed(b, a, heads)


def show_noisy(options, rng):
    """Every line changes, as between two equally good systems."""
    statistical = [check.kind for check in CHECKS if not check.strict]
    for name in (name for name in options.sets or SYSTEMS if SYSTEMS[name][1]):
        public = CheckedSet(name)
        a, b = (public.side(public.lines(system)) for system in SYSTEMS[name])
        trials = options.trials // 5
        for kind in (k for k in options.kinds or [*planters(), "shifted"] if k not in STRICT):
            if len(sides := damaged_sides(public, a.output.hypotheses, kind, rng)) >= 30:
                pairs = (dealt(a, b, rng) for _ in range(trials))
                found = (
                    public.judge(old, planted(new, sides, rng.sample(sorted(sides), 30)))
                    for old, new in pairs
                )
                caught = sum(fails(each, statistical) for each in found)
                print(f"{name}, 30 {kind} lines: {caught} of {trials} trials")


def show_people(options, rng):
    """`lint` on people's translations, with no reference and no glossary."""
    for name in options.sets or PEOPLE:
        public = CheckedSet(name, references=False)
        for file in PEOPLE[name]:
            lines = public.lines(file)
            found = [f for f in public.findings(lines) if not options.kinds or f.kind in options.kinds]
            strict, flagged = {f.segment for f in found if f.strict}, {f.segment for f in found}
            kinds = dict(Counter(kind for kind, _ in {(f.kind, f.segment) for f in found}).most_common())
            shares = f"strict {len(strict) / len(lines):.2%}, any {len(flagged) / len(lines):.2%}"
            print(f"{name}/{file}: {shares} {kinds}")
            for f in found if options.show else ():
                row = int(f.segment) - 1
                texts = (message(f), public.corpus.segments[row].source, lines[row])
                print(f"  {f.segment} {f.kind}:", "\n    ".join(texts))


def show_peer(options, rng):
    from translate.filters.checks import FilterFailure, StandardChecker

    def peer_flags(source, line):
        try:
            return not StandardChecker().numbers(source, line)
        except FilterFailure:
            return True

    for name in options.sets or PEOPLE:
        public = CheckedSet(name, references=False)
        lines = [public.lines(file) for file in PEOPLE[name]]
        ours = sum(len({f.segment for f in public.findings(each) if f.kind == "number"}) for each in lines)
        sources = public.lines("source.txt")
        theirs = sum(peer_flags(*texts) for each in lines for texts in zip(sources, each, strict=True))
        print(f"{name}: `number` flags {ours} lines, pofilter's `numbers` {theirs}")


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def demetr(references=True):
    """The correct lines that are flagged; and by edit, its lines, those flagged, and their kinds."""
    public = CheckedSet("demetr-ja-en", references)
    correct, edits = public.side(public.lines("systems/correct.txt")), {}
    for row in read_rows(public.folder / "edits.tsv"):
        edits.setdefault(row["edit"], {})[int(row["segment"]) - 1] = row["translation"]
    results = {}
    for edit, texts in edits.items():
        lines = [texts.get(row, line) for row, line in enumerate(correct.output.hypotheses)]
        broken = {(f.segment, f.kind) for f in public.judge(correct, public.side(lines)).broken}
        results[edit] = len(texts), len(dict(broken)), Counter(kind for _, kind in broken)
    return len({f.segment for found in correct.found.values() for f in found}), results


def show_demetr(options, rng):
    for references in (True, False):
        flagged, results = demetr(references)
        print(
            f"demetr-ja-en {'with' if references else 'without'} references: {flagged} correct lines flagged"
        )
        for edit, (count, found, kinds) in results.items():
            if found:
                print(f"  {edit}: {found} of {count} {dict(kinds)}")


def show_major_errors(options, rng):
    public = CheckedSet("mtpedocs-ja-en")
    rows = read_rows(public.folder / "human-segments.tsv")
    for system in sorted({row["system"] for row in rows}):
        major = {row["segment"] for row in rows if row["system"] == system and int(row["major_errors"])}
        flagged = {finding.segment for finding in public.findings(public.lines(f"systems/{system}.txt"))}
        found, others = len(flagged & major), len(flagged - major)
        print(f"mtpedocs-ja-en, {system}: {found} of {len(major)} lines with a major error; {others} others")


def show_speed(options, rng):
    """CPU time once the rules are loaded. Only the first output pays for analysing the sources."""
    for name in (name for name in options.sets or SYSTEMS if SYSTEMS[name][1]):
        warm = CheckedSet(name, lines=50)
        warm.side(warm.lines(SYSTEMS[name][1])[:50])
        public, times, sides = CheckedSet(name), [], []
        for lines in map(public.lines, SYSTEMS[name][::-1]):
            started = time.process_time()
            sides.append(public.side(lines))
            times.append(time.process_time() - started)
        started = time.process_time()
        public.judge(*sides)
        print(
            f"{name}, {len(lines):,} lines: {times[0]:.3f} s, then {times[1]:.3f} s an output, "
            f"and {time.process_time() - started:.3f} s to set two side by side"
        )
        for size in (25_000, 100_000):
            print(f"  one line of {size:,} characters: {one_long_line(public, lines, size):.3f} s")


def one_long_line(public, lines, size):
    text = " ".join(lines * 9)[:size]
    count = len(lines) * size // len(" ".join(lines))
    source = " ".join((public.lines("source.txt") * 9)[:count])
    checker = Checker(plain_corpus("long", public.corpus.pair, [Segment("1", source, ())]))
    started = time.process_time()
    checker.check(Output("", [text]))
    return time.process_time() - started


PARTS = {
    "people": show_people,
    "power": show_power,
    "noisy": show_noisy,
    "demetr": show_demetr,
    "major-errors": show_major_errors,
    "peer": show_peer,
    "speed": show_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--kind", dest="kinds", action="append")
    parser.add_argument("--set", dest="sets", action="append")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--show", action="store_true", help="Print false flags and missed lines.")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments, random.Random(0))
