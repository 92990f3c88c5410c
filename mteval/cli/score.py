"""`mteval score`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, say
from mteval.cli.metric_options import MetricNames, MetricsFile, SentencePiece, TokenizerOption, chosen_metrics
from mteval.cli.options import Encoding, Json, PairOption, References
from mteval.corpus.corpus import load_plain
from mteval.io.text import file_names, read_aligned
from mteval.metrics.base import Score, score_hypotheses
from mteval.stats.measure import Measure

app = typer.Typer()


@app.command()
def score(
    files: Annotated[
        list[Path], typer.Argument(metavar="HYP...", help="Files with one translation per line.")
    ],
    pair: PairOption,
    references: References,
    source: Annotated[Path | None, typer.Option(help="The source text, for metrics that read it.")] = None,
    names: MetricNames = None,
    tokenizer: TokenizerOption = None,
    sentencepiece: SentencePiece = None,
    metrics_file: MetricsFile = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Score plain files against their references. Needs no project."""
    corpus = load_plain(pair, references, source, encoding)
    outputs = [read_aligned(path, len(corpus.segments), encoding) for path in files]
    with chosen_metrics(corpus, len(files), names, tokenizer, sentencepiece, metrics_file) as metrics:
        results = [score_hypotheses(metrics, hypotheses) for hypotheses in outputs]
    systems = dict(zip(file_names(files), results, strict=True))
    if as_json:
        print_json({"systems": [{"name": name, "scores": scores} for name, scores in systems.items()]})
    else:
        _print_scores(systems, [metric.measure for metric in metrics])


def _print_scores(systems: Mapping[str, Mapping[str, Score]], measures: Sequence[Measure]) -> None:
    rows = [
        [name, *(f"{scores[m.name].score:.{2 if m.span > 10 else 4}f}" for m in measures)]
        for name, scores in systems.items()
    ]
    print_table(["system", *(measure.name for measure in measures)], rows)
    for measure in measures:
        say(f"{measure.name}{'' if measure.higher_is_better else ' (lower is better)'}: {measure.signature}")
