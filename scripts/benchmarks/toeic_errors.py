"""Held-out errors of the selection methods.

The parts on real learners need MTEVAL_DATA to name a folder with `celer-toeic`.
"""

import os
from pathlib import Path

import numpy as np
from toeic_simulation import world

from mteval.cli.console import print_table
from mteval.corpus.panel import PanelSettings, SelectionSettings
from mteval.toeic.panel import PanelSource, load_panel
from mteval.toeic.selection import SELECTORS
from mteval.toeic.validation import guessing_error, held_out


def error(marks, scores, method, length=None, protocol="nested"):
    settings = SelectionSettings(method=method, length=length)
    return np.abs(held_out(marks, scores, settings, protocol).residuals).mean()


def ratios(name, panels):
    """Each panel's nested error over that of `all`, averaged."""
    each = [
        np.array([error(*panel, "auto"), error(*panel, "auto", quarter), error(*panel, "random", quarter)])
        / error(*panel, "all")
        for panel in panels
        for quarter in [panel[0].shape[1] // 4]
    ]
    return [name, len(each), *(f"{ratio:.2f}" for ratio in np.mean(each, axis=0))]


def celer(data, items):
    folder = data / "celer-toeic"
    settings = PanelSettings(learners=f"{folder}/learners.csv", marks=f"{folder}/marks-{items}.csv")
    panel = load_panel(PanelSource(settings))
    return panel.marks, panel.scores


def subsamples(marks, scores, learners, segments, count=40):
    rng = np.random.default_rng(0)
    for _ in range(count):
        rows, columns = rng.permutation(len(scores))[:learners], rng.permutation(marks.shape[1])[:segments]
        yield marks[np.ix_(rows, columns)], scores[rows]


def simulations(count, learners, **changes):
    panels = (world(seed, **changes).panel(learners) for seed in range(count))
    return [(panel.marks, panel.scores) for panel in panels]


def print_noise():
    rng = np.random.default_rng(0)
    panels = [((rng.random((22, 330)) < 0.3).astype(float), rng.uniform(255, 745, 22)) for _ in range(100)]
    guess = np.mean([guessing_error(scores) for _, scores in panels])
    rows = [
        [
            method,
            *(
                f"{np.mean([error(*p, method, None, how) for p in panels]) / guess:.2f}"
                for how in ("nested", "fixed")
            ),
        ]
        for method in SELECTORS
    ]
    print_table(
        ["Method", "Nested", "Fixed"], rows, "Pure noise, 100 panels of 22 x 330: error over guessing's"
    )


def main():
    rows = []
    if data := os.environ.get("MTEVAL_DATA"):
        long, short = celer(Path(data), 128), celer(Path(data), 50)
        cases = [(long, "fixed"), (long, "nested"), (short, "nested")]
        errors = [[m, *(f"{error(*panel, m, None, how):.1f}" for panel, how in cases)] for m in SELECTORS]
        print_table(["Method", "128, fixed", "128, nested", "50, nested"], errors, "CELER: mean error")
        rows += [
            ratios("CELER, 40 x 128", [long]),
            ratios("CELER, 40 x 50", [short]),
            ratios("CELER samples, 30 x 128", subsamples(*long, 30, 128)),
            ratios("CELER samples, 20 x 128", subsamples(*long, 20, 128)),
            ratios("CELER samples, 40 x 64", subsamples(*long, 40, 64)),
            ratios("CELER samples, 25 x 50", subsamples(*short, 25, 50)),
        ]
    rows += [
        ratios("Simulated, 100 x 330", simulations(30, 100)),
        ratios("Simulated, 22 x 330", simulations(100, 22)),
        ratios("Simulated, 50 x 330, easy", simulations(30, 50, difficulty=0)),
        ratios("Simulated, 50 x 330, one skill", simulations(30, 50, second_skill=0)),
        ratios("Simulated, 22 x 60, one skill", simulations(100, 22, segments=60, second_skill=0)),
    ]
    header = ["Learners x segments", "Panels", "auto", "auto, a quarter", "random, a quarter"]
    print_table(header, rows, "Nested error over that of `all`")
    print_noise()


if __name__ == "__main__":
    main()
