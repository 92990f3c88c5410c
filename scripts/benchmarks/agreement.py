"""Figures for docs/measurements.md: how the metrics and the gate agree with people, on public data.

Usage: MTEVAL_DATA=... python scripts/benchmarks/agreement.py [--project DIR] [--metrics ...] [SET...]

`meaning` reads about 1.5 million tokens. A project, even one with an empty mteval.toml, keeps its values.
"""

import argparse
import os
from pathlib import Path

import pandas as pd

import mteval

SETS = {
    "wmt24-esa": ("en-ja", "z"),
    "wmt23-ja-en": ("ja-en", "score"),
    "mtpedocs-ja-en": ("ja-en", "score"),
}
"""Each one's pair, and its column of people's scores. `z` is standardised for each annotator."""

OVERLAP = {"bleu", "chrf"}
RULES = {
    "BLEU or chrF falls": lambda fell, rose: bool(fell & OVERLAP),
    "both fall": lambda fell, rose: fell >= OVERLAP,
    "chrF falls": lambda fell, rose: "chrf" in fell,
    "meaning falls": lambda fell, rose: "meaning" in fell,
    "any of the three falls": lambda fell, rose: bool(fell),
    "any falls, and none rises": lambda fell, rose: bool(fell) and not rose,
    "any falls, and meaning does not rise": lambda fell, rose: bool(fell) and "meaning" not in rose,
    "two of the three fall": lambda fell, rose: len(fell) >= 2,
    "all three fall": lambda fell, rose: len(fell) == 3,
}
"""Whether a step is blocked, from the metrics that significantly fell and rose."""


def measure(name, metrics, off, project):
    folder, (pair, column) = Path(os.environ["MTEVAL_DATA"]) / name, SETS[name]
    tables = {"judgments": folder / "human-segments.tsv", "wins": folder / "human-wins.tsv"}
    return mteval.agreement_files(
        sorted(folder.glob("systems/*.txt")),
        [folder / "ref.A.txt"],
        pair,
        **{key: path for key, path in tables.items() if path.exists()},
        column=column,
        source=folder / "source.txt",
        metrics=metrics,
        off=off,
        project=project,
    )


def rule_counts(steps):
    upgrade, rows = steps.step == "upgrade", []
    for rule, blocks in RULES.items():
        blocked = pd.Series([blocks(set(step.regressed), set(step.improved)) for step in steps.itertuples()])
        rows.append([rule, (blocked & upgrade).sum(), (~blocked & ~upgrade).sum()])
    return pd.DataFrame(rows, columns=["the gate blocks when", "upgrades blocked", "downgrades passed"])


def show(title, frame):
    print(f"\n{title}\n{frame.round(3).to_string(index=False)}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--metrics", default="bleu,chrf,chrf++,ter,meaning")
    parser.add_argument("--parts", default="metrics,rules,gate")
    parser.add_argument("--project")
    options = parser.parse_args()
    for name in options.sets:
        if "metrics" in options.parts:
            show(name, measure(name, options.metrics.split(","), ["all"], options.project).metrics)
        if "rules" in options.parts:
            steps = measure(name, [*sorted(OVERLAP), "meaning"], ["all"], options.project).steps
            if len(steps):
                show(f"{name}: rules for metrics that disagree, with the checks off", rule_counts(steps))
        if "gate" in options.parts:
            found = measure(name, sorted(OVERLAP), [], options.project)
            show(f"{name}: the default gate, with its checks", found.gate)
            kinds = found.steps.query("step == 'upgrade'").broken.explode().value_counts()
            show("Upgrades that each kind of check blocks", kinds.reset_index())


if __name__ == "__main__":
    main()
