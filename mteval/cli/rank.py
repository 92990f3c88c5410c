"""`mteval rank`."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from mteval.cli.console import print_result, progress
from mteval.cli.options import (
    ChecksOff,
    Corpora,
    Encoding,
    Glossary,
    Json,
    OptionalReferences,
    ProjectFolder,
    Systems,
    comma_separated,
    refuse_file_options,
)
from mteval.cli.score import MetricNames, MetricsFile, SentencePiece, TokenizerOption, chosen_metrics
from mteval.errors import InputError
from mteval.project.ranking import rank_files, rank_runs
from mteval.report.commands import rank_blocks
from mteval.report.wording import sentence


def rank(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="HYP", help="Files of translations with --pair, or else stored runs."),
    ] = None,
    pair: Annotated[str | None, typer.Option(help="Source and target language, such as ja-en.")] = None,
    references: OptionalReferences = None,
    source: Annotated[Path | None, typer.Option(help="The source text, which most checks need.")] = None,
    names: MetricNames = None,
    by: Annotated[
        str | None, typer.Option(help="The metric that orders them. Default: chrf, or else the first.")
    ] = None,
    systems: Systems = None,
    corpora: Corpora = None,
    glossary: Glossary = None,
    off: ChecksOff = None,
    project: ProjectFolder = None,
    tokenizer: TokenizerOption = None,
    sentencepiece: SentencePiece = None,
    metrics_file: MetricsFile = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Put systems in order, with intervals, significance clusters and the findings of each.

    With --pair and --ref it ranks plain files. Without them it ranks a project's runs: by default, the
    latest run of each system.
    """
    if pair is None:
        refuse_file_options(context, ("inputs", "by", "systems", "corpora", "project", "as_json"))
        rankings = rank_runs(
            project or ".", inputs or (), systems=systems or (), corpora=corpora or (), by=by, track=progress
        )
    elif systems or corpora:
        raise InputError(
            "--system and --corpus choose among a project's runs. Leave them out for plain files."
        )
    else:
        metrics, root = chosen_metrics(names, tokenizer, sentencepiece, metrics_file)
        rankings = [
            rank_files(
                inputs or (),
                references or (),
                pair,
                source,
                metrics=metrics,
                by=by,
                glossary=glossary,
                off=comma_separated(off),
                project=project,
                encoding=encoding,
                root=root,
                track=progress,
            )
        ]
    notes = [note for each in rankings for note in each.notes]
    ranked = [
        asdict(system) | {"corpus": each.corpus, "by": each.by}
        for each in rankings
        for system in each.systems
    ]
    fields = {"systems": ranked, "notes": list(map(sentence, notes))}
    print_result(rank_blocks(rankings), fields, as_json, notes)
