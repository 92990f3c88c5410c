"""`mteval compare`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from click import argument, command, option

from mteval.cli import options
from mteval.cli.console import print_json, print_notes, progress, warn
from mteval.cli.log import add_to_step_summary, print_log
from mteval.cli.metrics import metric_options
from mteval.cli.options import file, refuse_file_options, repeated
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


@command
@argument(
    "inputs",
    nargs=-1,
    metavar="[VERSION]...",
    help="The baseline and then each candidate: files with --pair, or else runs.",
)
@options.pair()
@options.references()
@options.source
@metric_options
@option("--alpha", type=float, help="The accepted chance of a false alarm. Default: 0.05.")
@repeated(
    "--margin", metavar="METRIC=DROP", help="The smallest drop that matters. Default: 0.2% of the range."
)
@repeated(
    "--max-new", metavar="KIND=COUNT", help="Allow this many newly broken segments of a kind, as in number=2."
)
@option("--seed", type=int, help="The seed of the resampling.")
@file("--by-document", "documents", help="Each line's document. Whole documents are then resampled.")
@file("--tags", help="Each line's tag, for results by tag.")
@options.glossary
@options.off
@options.withhold_text
@options.project
@file("--junit", help="Write JUnit XML to this .xml file.")
@file("--markdown", help="Write a summary to this .md file.")
@options.encoding
@options.verbose
@options.as_json
def compare(
    inputs: Sequence[str],
    junit: Path | None,
    markdown: Path | None,
    verbose: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Gate each candidate against the baseline. Exits 1 if any has regressed.

    With --pair it compares plain files, and needs no project. If you give no --ref, only the checks decide.
    Without --pair it compares a project's stored runs.
    """
    paths = list(map(Path, inputs))
    read = [
        *paths,
        *given["references"],
        *(given[name] for name in ("source", "documents", "tags", "glossary")),
    ]
    require_output(junit, [".xml"], read)
    require_output(markdown, [".md"], read)
    if given["pair"] or given["references"]:
        found = _compare_files(paths, **given)
        if len(paths) > 2 and not as_json:
            warn(f"The baseline is {paths[0]}.")
    else:
        refuse_file_options(_FOR_RUNS_TOO)
        if plain := [path for path in paths if path.is_file() and path.suffix != ".jsonl"]:
            raise InputError(
                f"{plain[0]} is not a run file. To compare plain files, add --pair, and --ref or --source."
            )
        found = compare_runs(inputs, given["project"] or ".", track=progress)
    _report(found, junit, markdown, as_json, verbose)
    return found.exit_code


def _compare_files(
    paths: Sequence[Path],
    references: Sequence[Path],
    pair: str | None,
    alpha: float | None,
    margin: Sequence[str],
    max_new: Sequence[str],
    seed: int | None,
    **given: Any,
) -> Comparisons:
    if not pair or len(paths) < 2:
        raise InputError(
            "Give the language pair and two or more files: --pair ja-en --ref REF BASELINE CANDIDATE"
        )
    if len(paths) > 2 and references and paths[0] not in references and _REFERENCE_NAME.search(paths[0].name):
        raise InputError(
            f"{paths[0]} would be the baseline, but is named like a reference. Repeat --ref before each "
            "reference. If it is the baseline, rename it, or give one candidate at a time."
        )
    gate = {
        "alpha": alpha,
        "margin": _assignments(margin, float, "--margin", "chrf=0.5"),
        "max_new": _assignments(max_new, int, "--max-new", "empty=0"),
        "seed": seed,
    }
    return compare_files(paths, references, pair, gate=gate, **given, track=progress)


def _report(
    found: Comparisons, junit: Path | None, markdown: Path | None, as_json: bool, verbose: bool
) -> None:
    """Print the verdicts, and write the files that were asked for."""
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


def _assignments(values: Sequence[str], number: Callable[[str], T], name: str, example: str) -> dict[str, T]:
    pairs = [value.partition("=") for value in values]
    try:
        return {key.strip().lower(): number(amount) for key, _, amount in pairs}
    except ValueError:
        raise InputError(
            f"{name} takes a name and a number, as in `{name} {example}`. Repeat it for more."
        ) from None
