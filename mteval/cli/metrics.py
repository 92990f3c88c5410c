"""The options that choose metrics, for the commands that work on plain files."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from click import option

from mteval.cli.options import comma_separated, file, repeated
from mteval.errors import InputError
from mteval.io.settings import convert_settings, read_toml, suggest
from mteval.metrics.settings import BUILT_IN, MetricSettings
from mteval.metrics.tokenizers import TOKENIZERS


def metric_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options. The command gets `metrics`, and the `root` that their paths start from."""

    @repeated(
        "--metric",
        "-m",
        "names",
        metavar="NAME",
        callback=comma_separated,
        help=f"{', '.join(BUILT_IN)}, or one from --metrics-file. Repeat for more. Default: bleu and chrf.",
    )
    @option("--tokenizer", metavar="NAME", help=f"{', '.join(TOKENIZERS)}. Default: the target language's.")
    @file("--sentencepiece", help="A SentencePiece model, for the metric spbleu.")
    @file("--metrics-file", help="A TOML file with a [metrics] table, such as an mteval.toml.")
    @wraps(command)
    def with_metrics(
        names: list[str],
        tokenizer: str | None,
        sentencepiece: Path | None,
        metrics_file: Path | None,
        **others: Any,
    ) -> Any:
        if not (tokenizer or sentencepiece or metrics_file):
            return command(metrics=names or None, root=Path(), **others)
        if tokenizer and tokenizer not in TOKENIZERS:
            raise InputError(f"There is no tokenizer `{tokenizer}`. {suggest(tokenizer, TOKENIZERS)}")
        model = sentencepiece and str(sentencepiece.absolute())
        settings = _settings(metrics_file, names=names, tokenizer=tokenizer, sentencepiece=model)
        return command(metrics=settings, root=metrics_file.parent if metrics_file else Path(), **others)

    return with_metrics


def _settings(path: Path | None, **options: object) -> MetricSettings:
    """The [metrics] table of a file, if there is one, with the options that were given on top."""
    table = read_toml(path).get("metrics") if path else {}
    if not isinstance(table, dict):
        raise InputError(f"{path} has no [metrics] table. Define a metric under [metrics.external.NAME].")
    given = {key: value for key, value in options.items() if value}
    return convert_settings(table | given, MetricSettings, f"{path}, [metrics]" if path else "The options")
