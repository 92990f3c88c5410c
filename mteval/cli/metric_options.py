"""The choice of metrics for the commands that take plain files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import progress
from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.io.progress import ignore_progress
from mteval.io.settings import convert_settings, read_toml, suggest
from mteval.metrics.base import Metric
from mteval.metrics.registry import build_metrics
from mteval.metrics.settings import BUILT_IN, MetricSettings
from mteval.metrics.tokenizers import TOKENIZERS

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


@contextmanager
def chosen_metrics(
    corpus: Corpus,
    systems: int,
    names: Sequence[str] | None,
    tokenizer: str | None,
    sentencepiece: Path | None,
    metrics_file: Path | None,
) -> Iterator[list[Metric]]:
    """The metrics that the options ask for. The block shows progress through `systems` systems."""
    given = {
        "names": [name.strip() for value in names or () for name in value.split(",")],
        "tokenizer": tokenizer,
        "sentencepiece": sentencepiece and str(sentencepiece.absolute()),
    }
    if tokenizer and tokenizer not in TOKENIZERS:
        raise InputError(f"There is no tokenizer `{tokenizer}`. {suggest(tokenizer, TOKENIZERS)}")
    table = _metrics_table(metrics_file) if metrics_file else {}
    where = f"{metrics_file}, [metrics]" if metrics_file else "The options"
    settings = convert_settings(table | {k: v for k, v in given.items() if v}, MetricSettings, where)
    root = metrics_file.parent if metrics_file else Path()
    total = len(settings.slow) * systems * len(corpus.segments)
    with (
        progress(f"Scoring {', '.join(settings.slow)}", total)
        if total
        else nullcontext(ignore_progress) as advance
    ):
        yield build_metrics(corpus.segments, corpus.pair, settings, root=root, advance=advance)


def _metrics_table(path: Path) -> dict[str, object]:
    table = read_toml(path).get("metrics")
    if not isinstance(table, dict):
        raise InputError(f"{path} has no [metrics] table. Define a metric under [metrics.external.NAME].")
    return table
