"""`mteval compare`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from mteval.cli.console import print_json, print_notes, progress, warn
from mteval.cli.log import add_to_step_summary, print_log
from mteval.cli.options import (
    ChecksOff,
    Encoding,
    Glossary,
    Json,
    OptionalReferences,
    ProjectFolder,
    Verbose,
    WithholdText,
    comma_separated,
    refuse_file_options,
)
from mteval.cli.score import MetricNames, MetricsFile, SentencePiece, TokenizerOption, chosen_metrics
from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.outputs import require_output
from mteval.project.comparing import Comparisons, compare_files, compare_runs
from mteval.report.explanation import explain
from mteval.report.log import comparisons_log
from mteval.report.markdown import COMMENT_BYTES, summary_markdown

T = TypeVar("T")

_FOR_RUNS_TOO = ("inputs", "as_json", "verbose", "junit", "markdown", "project")
# sacrebleu takes `A B` as two references; after one --ref, B would become the baseline here.
_REFERENCE_NAME = re.compile(r"(?<![a-z])ref(s|erences?)?(?![a-z])", re.IGNORECASE)


def compare(
    context: typer.Context,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="VERSION", help="The baseline and then each candidate: files with --pair, or else runs."
        ),
    ] = None,
    pair: Annotated[str | None, typer.Option(help="Source and target language, such as ja-en.")] = None,
    references: OptionalReferences = None,
    source: Annotated[Path | None, typer.Option(help="The source text, which most checks need.")] = None,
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
        typer.Option(
            metavar="KIND=COUNT", help="Allow this many newly broken segments of a kind, as in number=2."
        ),
    ] = None,
    by_document: Annotated[
        Path | None,
        typer.Option(help="A file that gives each line's document. Whole documents are then resampled."),
    ] = None,
    tags: Annotated[
        Path | None, typer.Option(help="A file that gives each line's tag, for results by tag.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The seed of the resampling.")] = None,
    glossary: Glossary = None,
    off: ChecksOff = None,
    withhold_text: WithholdText = False,
    project: ProjectFolder = None,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML to this .xml file.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Write a summary to this .md file.")] = None,
    tokenizer: TokenizerOption = None,
    sentencepiece: SentencePiece = None,
    metrics_file: MetricsFile = None,
    encoding: Encoding = "utf-8",
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Gate each candidate against the baseline. Exits 1 if any has regressed.

    With --pair it compares plain files, and needs no project. If you give no --ref, only the checks decide.
    Without --pair it compares a project's stored runs.
    """
    paths = [Path(name) for name in inputs or ()]
    for output, suffix in ((junit, ".xml"), (markdown, ".md")):
        require_output(output, [suffix], [*paths, *(references or ()), source, by_document, tags, glossary])
    if not (pair or references):
        refuse_file_options(context, _FOR_RUNS_TOO)
        if plain := [path for path in paths if path.is_file() and path.suffix != ".jsonl"]:
            raise InputError(
                f"{plain[0]} is not a run file. To compare plain files, add --pair, and --ref or --source."
            )
        _conclude(
            compare_runs(inputs or (), project or ".", track=progress), junit, markdown, as_json, verbose
        )
        return
    if not pair or len(paths) < 2:
        raise InputError(
            "Give the language pair and two or more files: --pair ja-en --ref REF BASELINE CANDIDATE"
        )
    if len(paths) > 2 and references and paths[0] not in references and _REFERENCE_NAME.search(paths[0].name):
        raise InputError(
            f"{paths[0]} would be the baseline, but is named like a reference. Repeat --ref before each "
            "reference. If it is the baseline, rename it, or give one candidate at a time."
        )
    metrics, root = chosen_metrics(names, tokenizer, sentencepiece, metrics_file)
    gate = {
        "alpha": alpha,
        "margin": _assignments(margin, float, "--margin", "chrf=0.5"),
        "max_new": _assignments(max_new, int, "--max-new", "empty=0"),
        "seed": seed,
    }
    found = compare_files(
        paths,
        references or (),
        pair,
        source,
        metrics=metrics,
        gate=gate,
        documents=by_document,
        tags=tags,
        glossary=glossary,
        off=comma_separated(off),
        project=project,
        withhold_text=withhold_text,
        encoding=encoding,
        root=root,
        track=progress,
    )
    if len(paths) > 2 and not as_json:
        warn(f"The baseline is {paths[0]}.")
    _conclude(found, junit, markdown, as_json, verbose)


def _conclude(
    found: Comparisons, junit: Path | None, markdown: Path | None, as_json: bool, verbose: bool
) -> None:
    """Print the verdicts, write the files that were asked for, and exit."""
    first = found.runs[0].header
    baseline = first.baseline and first.baseline.id
    explanations = [
        explain(run, run.header.id or f"{run.header.system} against {baseline}") for run in found.runs
    ]
    print_notes(found.notes)
    print_log(comparisons_log(explanations, verbose=verbose, tables=not as_json), as_json)
    if junit:
        from mteval.report.junit import junit_xml

        write_atomically(junit, junit_xml(explanations))
    if markdown:
        write_atomically(markdown, summary_markdown(explanations, COMMENT_BYTES))
    add_to_step_summary(explanations)
    if as_json:
        signatures = {name: score.signature for name, score in first.scores.items()}
        fields = {"baseline": baseline, "signatures": signatures, "comparisons": found.results}
        errors = [each.summary for each in explanations if each.status == "error"]
        print_json({**fields, "error": errors[0]} if errors else fields)
    raise typer.Exit(found.exit_code)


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
