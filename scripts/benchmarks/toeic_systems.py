"""A system's placement: its interval and bound, its dependence on who was recruited, and its standing.

The parts on real people need MTEVAL_DATA to name a folder with `celer-toeic` and `crowdwsa`.
"""

import os
from pathlib import Path

import numpy as np
from toeic_errors import celer
from toeic_markings import crowd_marks
from toeic_simulation import as_panel, by_segment, world

from mteval.cli.console import print_table
from mteval.corpus.panel import SelectionSettings
from mteval.errors import InputError
from mteval.toeic.calibration import calibrate_panel
from mteval.toeic.placement import place_system
from mteval.toeic.selection import SELECTORS

RECRUITED = {"low": (255, 550), "even": (255, 745), "high": (450, 745)}
METHODS = [method for method in SELECTORS if method != "max-correlation"]


def simulated_systems(method, recruited, seeds, asked=1.0, **changes):
    """Placements with the true scores behind them: 10 in the range that was recruited, and 10 up to 990."""
    for seed in seeds:
        made = world(seed, 300, **{"difficulty": 0} | changes)
        try:
            scale = calibrate_panel(made.panel(30, asked, recruited), SelectionSettings(method=method)).scale
        except InputError:
            continue
        truths = np.concatenate([made.rng.uniform(*recruited, 10), made.rng.uniform(recruited[1], 990, 10)])
        for truth, row in zip(truths, made.systems(truths), strict=True):
            yield place_system(scale, "", by_segment(row)), truth, truth <= recruited[1]


def interval_figures(systems):
    systems = list(systems)
    within = [(p, truth) for p, truth, is_within in systems if is_within]
    scored = [(p, truth) for p, truth in within if p.score is not None]
    bounded = [p.at_least <= truth for p, truth, _ in systems if p.at_least is not None]
    return [
        f"{np.mean([p.low <= truth <= p.high for p, truth in scored]):.1%}",
        f"±{np.median([p.high - p.low for p, _ in scored]) / 2:.0f}",
        f"{np.mean(bounded):.1%}",
        f"{np.mean([p.no_score == 'weak-panel' for p, _ in within]):.0%}",
    ]


def print_simulations(seeds):
    rows = [
        [method, name, *interval_figures(simulated_systems(method, recruited, seeds))]
        for method in METHODS
        for name, recruited in RECRUITED.items()
    ]
    others = {"hard": {"difficulty": 2}, "one skill": {"second_skill": 0}, "30% asked": {"asked": 0.3}}
    rows += [
        ["auto", f"{name}, {kind}", *interval_figures(simulated_systems("auto", recruited, seeds, **changes))]
        for kind, changes in others.items()
        for name, recruited in RECRUITED.items()
    ]
    header = ["Method", "Recruited", "Covers", "Median", "Bound holds", "Panels refused"]
    print_table(header, rows, f"{len(seeds)} panels of 30 simulated learners x 300 segments")


def recruiting_shift(marks, scores, method):
    """Each learner is left out of both panels, and placed on each by both lines."""
    pairs, settings = [], SelectionSettings(method=method)
    for learner, row in enumerate(marks):
        order = [n for n in np.argsort(scores, kind="stable") if n != learner]
        panels = (as_panel(marks[rows], scores[rows]) for rows in (order[:25], order[-25:]))
        pairs.append([place_system(calibrate_panel(p, settings).scale, "", by_segment(row)) for p in panels])
    pairs = [(low, high) for low, high in pairs if low.score is not None and high.score is not None]
    by_line = np.mean([abs(high.line_score - low.line_score) for low, high in pairs])
    as_system = np.mean([abs(high.score - low.score) for low, high in pairs])
    return [len(pairs), f"{by_line:.0f}", f"{as_system:.0f}", f"{as_system / by_line:.2f}"]


def standing_coverage(marks, least_answers, splits=10):
    """Each translator is left out, and placed on half of their sentences and on the other half."""
    rng, holds, widths = np.random.default_rng(0), [], []
    for person in np.flatnonzero((~np.isnan(marks)).sum(axis=1) >= least_answers):
        others = np.delete(marks, person, axis=0)
        scale = calibrate_panel(as_panel(others, np.full(len(others), np.nan)), SelectionSettings()).scale
        own = list(by_segment(marks[person]).items())
        for _ in range(splits):
            halves = np.array_split(rng.permutation(len(own)), 2)
            first, second = (place_system(scale, "", dict(own[n] for n in half)).standing for half in halves)
            holds.append(first.low <= second.beats <= first.high)
            widths.append(first.high - first.low)
    return [len(holds) // splits, f"{np.mean(holds):.1%}", f"{np.median(widths):.0f}"]


def main():
    print_simulations(range(1000, 1100))
    if data := os.environ.get("MTEVAL_DATA"):
        rows = [
            [items, method, *recruiting_shift(*celer(Path(data), items), method)]
            for items in (128, 50)
            for method in ("auto", "all")
        ]
        header = ["Items", "Method", "Placed by both", "The paper's line", "As a system", "Ratio"]
        print_table(header, rows, "CELER: points moved between the lower and the upper 25 learners")
        marks = crowd_marks(Path(data, "crowdwsa"), "checked")
        rows = [[least, *standing_coverage(marks, least)] for least in (8, 30, 100)]
        header = ["Least answers", "Translators", "Holds", "Median width, of 110"]
        print_table(header, rows, "CrowdWSA: a standing's interval, against that on the other sentences")


if __name__ == "__main__":
    main()
