"""`mteval compare`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from mteval.api.comparing import compare_outputs, gate_settings
from mteval.cli.console import warn
from mteval.cli.metric_options import MetricNames, MetricsFile, SentencePiece, TokenizerOption, chosen_metrics
from mteval.cli.options import Encoding, Json
from mteval.cli.verdicts import JUnitFile, MarkdownFile, conclude
from mteval.corpus.corpus import labelled, load_plain
from mteval.errors import InputError
from mteval.gate.explanation import explain
from mteval.gate.wording import score_changes
from mteval.io.text import file_names, read_aligned
from mteval.report.ci import Check

app = typer.Typer()

T = TypeVar("T")

_FOR_RUNS_TOO = ("inputs", "as_json", "junit", "markdown")
# sacrebleu takes `A B` as two references; after one --ref, B would become the baseline here.
_REFERENCE_NAME = re.compile(r"(?<![a-z])ref(s|erences?)?(?![a-z])", re.IGNORECASE)


@app.command()
def compare(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="BASELINE CANDIDATE...", help="Files with one translation per line; without --ref, runs."
        ),
    ] = None,
    pair: Annotated[str | None, typer.Option(help="Source and target language, such as ja-en.")] = None,
    references: Annotated[
        list[Path] | None, typer.Option("--ref", help="A file with one reference per line. Repeat for more.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option(help="The source text, to show it and to find copies of it.")
    ] = None,
    names: MetricNames = None,
    alpha: Annotated[
        float | None, typer.Option(help="The accepted chance of a false alarm. Default: 0.05.")
    ] = None,
    margin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=DROP", help="The smallest drop that matters. Default: 0.2% of the range."
        ),
    ] = None,
    max_new: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=COUNT", help="A hard limit on newly broken segments, such as empty=0."),
    ] = None,
    by_document: Annotated[
        Path | None, typer.Option(help="Resample whole documents; the file names each line's document.")
    ] = None,
    tags: Annotated[
        Path | None, typer.Option(help="Give results by tag; the file names each line's tag.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the resampling.")] = None,
    withhold_text: Annotated[
        bool, typer.Option("--withhold-text", help="Name segments without showing their text.")
    ] = False,
    junit: JUnitFile = None,
    markdown: MarkdownFile = None,
    tokenizer: TokenizerOption = None,
    sentencepiece: SentencePiece = None,
    metrics_file: MetricsFile = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Gate each candidate against the baseline. Exits 1 if any has regressed.

    With --pair and --ref it takes plain files, and needs no project. Without them it takes a project's runs.
    """
    if not references:
        _refuse_file_options(context)
        if plain := [name for name in inputs or () if Path(name).is_file() and not name.endswith(".jsonl")]:
            raise InputError(f"{plain[0]} is no run file. To compare plain files, add --pair and --ref.")
        from mteval.cli.compare_runs import compare_runs

        compare_runs(inputs or [], as_json, junit, markdown)
        return
    paths = [Path(name) for name in inputs or ()]
    if not pair or len(paths) < 2:
        raise InputError(
            "Give the language pair and two or more files: --pair ja-en --ref REF BASELINE CANDIDATE"
        )
    if len(paths) > 2 and paths[0] not in references and _REFERENCE_NAME.search(paths[0].name):
        raise InputError(
            f"{paths[0]} would be the baseline, but is named like a reference. Repeat --ref before each "
            "reference. If it is the baseline, rename it, or give one candidate at a time."
        )
    settings = gate_settings(
        "The options",
        alpha=alpha,
        margin=_assignments(margin, float, "--margin", "chrf=0.5"),
        max_new=_assignments(max_new, int, "--max-new", "empty=0"),
        by_document=by_document is not None,
        seed=seed,
    )
    corpus = load_plain(pair, references, source, encoding)
    segments = list(corpus.segments)
    for field, path in (("document", by_document), ("tag", tags)):
        if path:
            segments = labelled(segments, field, read_aligned(path, len(segments), encoding))
    outputs = [read_aligned(path, len(segments), encoding) for path in paths]
    (against, baseline), *others = zip(file_names(paths), outputs, strict=True)
    candidates = dict(others)
    with chosen_metrics(corpus, len(paths), names, tokenizer, sentencepiece, metrics_file) as metrics:
        comparisons = compare_outputs(baseline, candidates, metrics, segments, corpus.pair, settings)
    checks = [
        Check(
            suite=str(corpus.pair),
            name=f"{found.name} against {against}",
            status=found.verdict,
            summary=score_changes(found),
            comparison=found,
            explanation=explain(found, segments, baseline, candidates[found.name], withhold_text),
        )
        for found in comparisons
    ]
    if len(candidates) > 1 and not as_json:
        warn(f"The baseline is {paths[0]}.")
    signatures = {metric.measure.name: metric.measure.signature for metric in metrics}
    conclude(checks, junit, markdown, as_json, {"baseline": against, "signatures": signatures})


def _refuse_file_options(context: typer.Context) -> None:
    """Runs are gated by their project's settings, and an option must never be ignored."""
    for option in context.command.params:
        given = context.params.get(option.name or "")
        if option.name not in _FOR_RUNS_TOO and given not in (option.default, (), []):
            raise InputError(
                f"{option.opts[0]} is for plain files, which also need --ref. "
                "To compare a project's runs, leave it out: their settings come from mteval.toml."
            )


def _assignments(
    values: Sequence[str] | None, number: Callable[[str], T], option: str, example: str
) -> dict[str, T]:
    pairs = [value.partition("=") for value in values or ()]
    try:
        return {name.strip().lower(): number(amount) for name, _, amount in pairs}
    except ValueError:
        raise InputError(
            f"{option} takes a name and a number, as in `{option} {example}`. Repeat it for more."
        ) from None
