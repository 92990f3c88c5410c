"""Short tests from small panels, tests for the strongest, and the check for drift between waves.

The parts on real learners need MTEVAL_DATA to name a folder with `celer-toeic`.
"""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from toeic_errors import celer
from toeic_simulation import World, world

from mteval.cli.console import print_table
from mteval.corpus.panel import SelectionSettings
from mteval.stats.fitting import fit_line
from mteval.toeic.item_responses import fit_profiles
from mteval.toeic.selection import select
from mteval.toeic.validation import supported_length
from mteval.toeic.waves import link_waves


def newcomers_error(marks, scores, learners, settings):
    """The test is made on the first `learners` rows, and places the rest."""
    totals = marks @ select(marks[:learners], scores[:learners], settings).weights
    return np.abs(scores - fit_line(totals[:learners], scores[:learners]).at(totals))[learners:].mean()


def short_tests(name, panels, learners):
    """Newcomers' error over that of `all`: at a quarter, and at the panel's supported length."""
    errors, lengths = [], []
    for marks, scores in panels:
        known = marks[:learners], scores[:learners]
        lengths.append(supported_length(*known, fit_profiles(*known)))
        tests = [SelectionSettings(length=length) for length in (marks.shape[1] // 4, lengths[-1])]
        errors.append(
            [newcomers_error(marks, scores, learners, s) for s in (*tests, SelectionSettings(method="all"))]
        )
    quarter, supported, full = np.mean(errors, axis=0)
    warned = np.mean(np.array(lengths) > marks.shape[1] // 4)
    return [
        name,
        f"{quarter / full:.2f}",
        f"{warned:.0%}",
        f"{np.median(lengths):.0f}",
        f"{supported / full:.2f}",
    ]


def shuffled(marks, scores):
    orders = (np.random.default_rng(seed).permutation(len(scores)) for seed in range(200))
    return [(marks[order], scores[order]) for order in orders]


def simulated(**changes):
    panels = (world(seed, **changes).panel(222) for seed in range(100))
    return [(panel.marks, panel.scores) for panel in panels]


def separation(settings, difficulty):
    """The gap in mark between true scores of 750 and 900, over the standard deviation of a mark."""
    gaps = []
    for seed in range(100):
        made = world(seed, 300, difficulty=difficulty)
        panel = made.panel(30)
        weights = select(panel.marks, panel.scores, settings).weights
        good, better = (
            made.answer(np.full(200, score), made.rng.normal(size=200)) @ weights for score in (750, 900)
        )
        gaps.append((better.mean() - good.mean()) / np.sqrt((good.var() + better.var()) / 2))
    return f"{np.mean(gaps):.2f}"


def drift_rates(easier_segments=0, stronger_by=0):
    """30 learners, then 20 more who share 40 of their segments."""
    links = []
    for seed in range(300):
        made = world(seed, 40, difficulty=0)
        first = made.panel(30)
        b = made.b - stronger_by / 140 * made.a
        b[:easier_segments] -= 4
        second = World(made.a, b, made.c, made.rng).panel(20)
        joined = {
            key: np.concatenate([getattr(first, key), getattr(second, key)])
            for key in ("marks", "scores", "professional")
        }
        links += link_waves(
            replace(first, **joined, waves=np.repeat([0, 1], [30, 20]), wave_names=("1", "2"))
        )[1]
    return [
        f"{np.mean([link.shifted for link in links]):.0%}",
        f"{np.mean([bool(link.drifted) for link in links]):.0%}",
    ]


def main():
    rows = []
    if data := os.environ.get("MTEVAL_DATA"):
        rows += [
            short_tests(f"CELER, {learners} x {items}", shuffled(*celer(Path(data), items)), learners)
            for learners, items in ((20, 128), (25, 128), (20, 50), (25, 50))
        ]
    rows += [
        short_tests("Simulated, 22 x 330", simulated(), 22),
        short_tests("Simulated, 22 x 330, one skill", simulated(second_skill=0), 22),
        short_tests("Simulated, 22 x 60, one skill", simulated(segments=60, second_skill=0), 22),
    ]
    header = ["Learners x segments", "A quarter", "Warned of it", "Supported length", "At that length"]
    print_table(header, rows, "Newcomers' error over that of `all`")

    tests = {
        "random": SelectionSettings(method="random", length=40),
        "auto": SelectionSettings(length=40),
        "strongest": SelectionSettings(length=40, strongest=True),
    }
    rows = [[name, *(separation(each, level) for level in (-2, 0, 2))] for name, each in tests.items()]
    print_table(["40 of 300", "Easy", "Centred", "Hard"], rows, "Standard deviations between 750 and 900")

    rows = [
        ["None", *drift_rates()],
        ["The second wave does 100 points better", *drift_rates(stronger_by=100)],
        ["Three segments became much easier", *drift_rates(easier_segments=3)],
    ]
    print_table(["Drift", "Wave flagged", "A segment flagged"], rows, "300 pairs of simulated waves")


if __name__ == "__main__":
    main()
