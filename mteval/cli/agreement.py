"""`mteval agreement`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_notes, print_table, progress, say
from mteval.cli.options import (
    ChecksOff,
    Encoding,
    Json,
    PairOption,
    ProjectFolder,
    References,
    comma_separated,
)
from mteval.cli.score import MetricNames, MetricsFile, SentencePiece, TokenizerOption, chosen_metrics
from mteval.gate.agreement import Agreement
from mteval.project.agreement import agreement_files


def agreement(
    files: Annotated[
        list[Path], typer.Argument(metavar="HYP...", help="Each system's translations, one per line.")
    ],
    pair: PairOption,
    references: References,
    judgments: Annotated[
        Path | None, typer.Option(help="People's scores: a table of system, segment (its line) and score.")
    ] = None,
    column: Annotated[str, typer.Option(help="The column of --judgments that holds the score.")] = "score",
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="People's scores count errors, as MQM's do.")
    ] = False,
    wins: Annotated[
        Path | None,
        typer.Option(help="A table of better and worse systems. Default: worked out from --judgments."),
    ] = None,
    source: Annotated[Path | None, typer.Option(help="The source text, for checks and metrics.")] = None,
    names: MetricNames = None,
    tokenizer: TokenizerOption = None,
    sentencepiece: SentencePiece = None,
    metrics_file: MetricsFile = None,
    off: ChecksOff = None,
    project: ProjectFolder = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Measure how each metric, and the gate's verdict, agree with people's judgments."""
    metrics, root = chosen_metrics(names, tokenizer, sentencepiece, metrics_file)
    found = agreement_files(
        files,
        references,
        pair,
        judgments,
        wins=wins,
        column=column,
        lower_is_better=lower_is_better,
        source=source,
        metrics=metrics,
        off=comma_separated(off),
        project=project,
        encoding=encoding,
        root=root,
        track=progress,
    )
    print_notes(found.notes, "Note: ")
    if as_json:
        print_json({name: getattr(found, name).to_dict("records") for name in ("metrics", "gate", "steps")})
    else:
        _print_agreement(found)


def _print_agreement(found: Agreement) -> None:
    rows = [
        [
            row["metric"],
            f"{row['segments']:,}",
            _with_interval(row["correlation"], row["correlation_low"], row["correlation_high"], 3),
            row["pairs"],
            _with_interval(row["ordered"], row["ordered_low"], row["ordered_high"], 0)
            if row["pairs"]
            else None,
        ]
        for row in found.metrics.to_dict("records")
    ]
    columns = ["metric", "segments", "r within a segment (95%)", "pairs", "ordered as by people (95%)"]
    print_table(columns, rows)
    if found.steps.empty:
        say("People told no two systems apart, so there is no verdict to hold the gate to.")
        return
    steps = {"upgrade": "to the system that people preferred", "downgrade": "back to the other"}
    print_table(
        ["the gate, on a step", "pairs", "passed", "blocked by a metric", "by checks alone"],
        [[steps[step], *counts] for step, *counts in found.gate.itertuples(index=False)],
    )


def _with_interval(value: float, low: float, high: float, places: int) -> str | None:
    if math.isnan(value):
        return None
    return f"{value:.{places}f}" + ("" if math.isnan(low) else f" ({low:.{places}f} to {high:.{places}f})")
