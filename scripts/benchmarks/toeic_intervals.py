"""How often the 95% intervals hold, and how often the flags are raised, on simulated learners."""

import numpy as np
from toeic_simulation import by_segment, world

from mteval.cli.console import print_table
from mteval.corpus.panel import TOEIC, SelectionSettings
from mteval.toeic.calibration import calibrate_panel
from mteval.toeic.paired_comparison import outcomes_from_marks, place_paired
from mteval.toeic.placement import difference, place_person
from mteval.toeic.selection import SELECTORS


def coverage(panels, learners, settings, panel_asked=1.0, newcomer_asked=1.0):
    """Of the newcomers who are given an interval, the share whose certified score is in it."""
    hits = []
    for seed in range(panels):
        made = world(seed)
        scale = calibrate_panel(made.panel(learners, panel_asked), settings).scale
        new = made.panel(4000 // panels, newcomer_asked)
        placed = (place_person(scale, "", by_segment(row)) for row in new.marks)
        hits += [p.low <= s <= p.high for p, s in zip(placed, new.scores, strict=True) if p.range == "inside"]
    return f"{np.mean(hits):.1%}"


def difference_coverage():
    """Two versions whose true scores are 520 and 480. The truth is from a panel of 3,000."""
    hits = []
    for seed in range(100):
        made = world(seed)
        large = made.panel(3000)
        slope = np.polyfit(large.marks.mean(axis=1), large.scores, 1)[0]
        truth = slope * -np.diff(made.chances(np.array([520, 480]), np.zeros(2)).mean(axis=1))[0]
        scale = calibrate_panel(made.panel(22), SelectionSettings(method="all")).scale
        for _ in range(10):
            gap = difference(scale, *map(by_segment, made.answer([520, 480], [0, 0])))
            hits.append(gap.low <= truth <= gap.high)
    return f"{np.mean(hits):.1%}"


def paired_coverage(sugaya, asked):
    """A system with a true score of 550. The truth is where the line of a panel of 2,000 crosses one half."""
    hits = []
    for seed in range(200):
        made = world(seed)
        large, chances = made.panel(2000), made.chances(np.array([550]), [0])
        line = np.polyfit(large.scores, 0.5 + 0.5 * (chances - large.marks).mean(axis=1), 1)
        truth = (0.5 - line[1]) / line[0]
        panel = made.panel(22, asked)
        outcomes = outcomes_from_marks(made.answer([550], [0])[0], panel.marks)
        crossing = place_paired("", outcomes, panel.scores, TOEIC, sugaya=sugaya)
        if crossing.range == "inside":
            hits.append(crossing.low <= truth <= crossing.high)
    return f"{np.mean(hits):.1%}"


def flag_rates():
    ordinary, shuffled, far = [], [], []
    for seed in range(100):
        made = world(seed)
        calibration = calibrate_panel(made.panel(22), SelectionSettings())
        far += [point.outlier for point in calibration.points]
        for row in made.panel(20).marks:
            ordinary.append(place_person(calibration.scale, "", by_segment(row)).unusual)
            shuffled.append(
                place_person(calibration.scale, "", by_segment(made.rng.permutation(row))).unusual
            )
    rates = {
        "Ordinary newcomers: unusual": ordinary,
        "Their marks shuffled: unusual": shuffled,
        "Ordinary learners: far from the line": far,
    }
    return [[name, f"{np.mean(flags):.1%}"] for name, flags in rates.items()]


def main():
    settings = {m: SelectionSettings(method=m) for m in SELECTORS if m != "max-correlation"}
    settings["auto, a quarter"] = SelectionSettings(length=82)
    rows = [[name, coverage(80, 22, each), coverage(16, 100, each)] for name, each in settings.items()]
    print_table(["Method", "22 learners", "100 learners"], rows, "Coverage of 4,000 newcomers, 330 segments")
    auto = SelectionSettings()
    rows = [
        ["Newcomers answer 25% of the segments", coverage(40, 30, auto, 1, 0.25)],
        ["Newcomers answer 5%", coverage(40, 30, auto, 1, 0.05)],
        ["The panel answers 30%, newcomers all", coverage(40, 30, auto, 0.3)],
        ["Both answer 30%", coverage(40, 30, auto, 0.3, 0.3)],
        ["Difference between two versions", difference_coverage()],
        ["Paired comparison", paired_coverage(False, 1)],
        ["Paired comparison, 20% of pairs", paired_coverage(False, 0.2)],
        ["Paired comparison, Sugaya's selection", paired_coverage(True, 1)],
    ]
    print_table(["Case", "Coverage"], rows, "Other intervals")
    print_table(["Flag", "Raised"], flag_rates(), "Flags, with 22 learners")


if __name__ == "__main__":
    main()
