"""`mteval score`, and the choice of metrics that it shares with `compare`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, progress, say, warn
from mteval.cli.options import Encoding, Json, OptionalReferences, PairOption, comma_separated
from mteval.errors import InputError
from mteval.io.settings import convert_settings, read_toml, suggest
from mteval.metrics.scoring import Metrics, Scores, score_files
from mteval.metrics.settings import BUILT_IN, MetricSettings
from mteval.metrics.tokenizers import TOKENIZERS
from mteval.report.wording import sentence

MetricNames = Annotated[
    list[str] | None,
    typer.Option(
        "--metric",
        "-m",
        help=f"{', '.join(BUILT_IN)}, or one from --metrics-file. Repeat for more. Default: bleu and chrf.",
    ),
]
TokenizerOption = Annotated[
    str | None,
    typer.Option("--tokenizer", help=f"{', '.join(TOKENIZERS)}. Default: the target language's."),
]
SentencePiece = Annotated[
    Path | None, typer.Option("--sentencepiece", help="A SentencePiece model, for the metric spbleu.")
]
MetricsFile = Annotated[
    Path | None,
    typer.Option("--metrics-file", help="A TOML file with a [metrics] table, such as an mteval.toml."),
]


def score(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="HYP...", help="Translations: one per line, TMX, XLIFF, PO or JSON Lines."),
    ],
    pair: PairOption,
    references: OptionalReferences = None,
    source: Annotated[Path | None, typer.Option(help="The source text, for metrics that read it.")] = None,
    names: MetricNames = None,
    tokenizer: TokenizerOption = None,
    sentencepiece: SentencePiece = None,
    metrics_file: MetricsFile = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Score plain files against their references. Needs no project."""
    metrics, root = chosen_metrics(names, tokenizer, sentencepiece, metrics_file)
    scores = score_files(
        files, references or (), pair, source, metrics=metrics, encoding=encoding, root=root, track=progress
    )
    notes = list(map(sentence, scores.notes))
    for note in notes:
        warn(f"Note: {note}")
    if as_json:
        systems = [{"name": name, "scores": each} for name, each in scores.systems.items()]
        print_json({"systems": systems, "notes": notes})
    else:
        _print_scores(scores)


def chosen_metrics(
    names: list[str] | None, tokenizer: str | None, sentencepiece: Path | None, metrics_file: Path | None
) -> tuple[Metrics, Path]:
    """The metrics that the options ask for, and the folder that their paths start from."""
    listed = comma_separated(names)
    if not (tokenizer or sentencepiece or metrics_file):
        return listed or None, Path()
    if tokenizer and tokenizer not in TOKENIZERS:
        raise InputError(f"There is no tokenizer `{tokenizer}`. {suggest(tokenizer, TOKENIZERS)}")
    table = read_toml(metrics_file).get("metrics") if metrics_file else {}
    if not isinstance(table, dict):
        raise InputError(
            f"{metrics_file} has no [metrics] table. Define a metric under [metrics.external.NAME]."
        )
    given = {
        "names": listed,
        "tokenizer": tokenizer,
        "sentencepiece": sentencepiece and str(sentencepiece.absolute()),
    }
    where = f"{metrics_file}, [metrics]" if metrics_file else "The options"
    settings = convert_settings(table | {k: v for k, v in given.items() if v}, MetricSettings, where)
    return settings, metrics_file.parent if metrics_file else Path()


def _shown(score: float, span: float) -> str | None:
    """A judge that could judge nothing has no score."""
    return None if math.isnan(score) else f"{score:.{2 if span > 10 else 4}f}"


def _print_scores(scores: Scores) -> None:
    rows = [
        [name, *(_shown(each[m.name].score, m.span) for m in scores.measures)]
        for name, each in scores.systems.items()
    ]
    print_table(["system", *(measure.name for measure in scores.measures)], rows)
    for measure in scores.measures:
        say(f"{measure.name}{'' if measure.higher_is_better else ' (lower is better)'}: {measure.signature}")
