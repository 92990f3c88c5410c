"""`mteval agreement`."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_result, progress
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
from mteval.project.agreement import agreement_files
from mteval.report.commands import agreement_blocks


def agreement(
    files: Annotated[
        list[Path], typer.Argument(metavar="HYP", help="Each system's translations, one per line.")
    ],
    pair: PairOption,
    references: References,
    judgments: Annotated[
        Path | None,
        typer.Option(
            help="People's scores: a table with the columns system, segment (a line number) and score."
        ),
    ] = None,
    column: Annotated[str, typer.Option(help="The column of --judgments that holds the score.")] = "score",
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="People's scores count errors, as MQM's do.")
    ] = False,
    wins: Annotated[
        Path | None,
        typer.Option(
            help="Which systems people preferred: a table with the columns better and worse. "
            "Default: worked out from --judgments."
        ),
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
    tables = {name: getattr(found, name).to_dict("records") for name in ("metrics", "gate", "steps")}
    print_result(agreement_blocks(found), tables, as_json, found.notes)
