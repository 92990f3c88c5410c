"""Ranking: false splits among equally good systems, agreement with people's clusters, and speed.

Usage: MTEVAL_DATA=... python -m scripts.benchmarks.ranking [TRIALS]
"""

import csv
import os
import subprocess
import sys
from itertools import combinations

import numpy as np

import mteval
from mteval.gate.ranking import cluster_numbers
from scripts.benchmarks.gate import PublicSet


def false_splits(public, count, trials, rng):
    """Each segment's translations by `count` real systems are dealt at random to equally good ones."""
    metric = next(metric for metric in public.evaluator.metrics if metric.measure.name == "chrf")
    paths = sorted((public.folder / "systems").iterdir())[:count]
    real = np.stack(
        [public.side(public.lines(p.stem)).measurements["chrf"].statistics for p in paths], axis=1
    )
    splits = 0
    for _ in range(trials):
        dealt = np.take_along_axis(real, rng.random(real.shape[:2]).argsort(axis=1)[:, :, None], axis=1)
        order = np.argsort(-metric.measure.score(dealt.sum(axis=0)))
        splits += cluster_numbers(metric.measure, dealt[:, order].astype(float), 0.05, rng)[-1] > 1
    return splits / trials


def agreement(public, files):
    ours = {s.name: s for s in mteval.rank_files(files, [public.folder / "ref.A.txt"], "ja-en").systems}
    with (public.folder / "human-wins.tsv").open(encoding="utf-8") as file:
        wins = {
            tuple(row[:2]) for row in [*csv.reader(file, delimiter="\t")][1:] if {*row[:2]} <= ours.keys()
        }
    apart = {(a, b) for a, b in combinations(ours, 2) if ours[a].cluster < ours[b].cluster}
    against = {(b, a) for a, b in apart} & wins
    print(f"{max(s.cluster for s in ours.values())} clusters. Of {len(wins)} pairs that people separate,")
    print(f"ours separate {len(apart & wins)} the same way and {len(against)} the other way.")
    print(f"Ours also separate {len(apart - wins) - len(against)} pairs that people's do not.")


def children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    wmt23, trials = PublicSet("wmt23-ja-en"), int(sys.argv[1]) if sys.argv[1:] else 500
    systems = sorted((wmt23.folder / "systems").iterdir())
    agreement(wmt23, systems)
    generator = np.random.default_rng(0)
    for size in (2, 3, 10):
        print(f"{size} equally good systems: split in {false_splits(wmt23, size, trials, generator):.1%}")
    command = [
        sys.executable,
        "-m",
        "mteval",
        "rank",
        "--pair",
        "ja-en",
        "--ref",
        wmt23.folder / "ref.A.txt",
        *systems,
    ]
    for label, more in (("without", []), ("with", ["--source", wmt23.folder / "source.txt"])):
        started = children_cpu_seconds()
        subprocess.run([*command, *more], check=True, capture_output=True)
        print(f"{len(systems)} systems, {label} the source: {children_cpu_seconds() - started:.2f} s of CPU")
