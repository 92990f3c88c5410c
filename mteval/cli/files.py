"""The commands that judge plain files without a baseline: `score`, `lint`, `rank` and `agreement`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import argument, command, option
from msgspec.structs import asdict

import mteval
from mteval.cli import options
from mteval.cli.console import print_result, progress
from mteval.cli.metrics import metric_options
from mteval.cli.options import file, flag, refuse_file_options
from mteval.errors import InputError
from mteval.report import commands
from mteval.report.wording import sentence


@command
@options.translations
@options.pair(required=True)
@options.references()
@options.source
@metric_options
@options.encoding
@options.as_json
def score(as_json: bool, **given: Any) -> None:
    """Score plain files against their references. Needs no project."""
    found = mteval.score_files(**given, track=progress)
    systems = [{"name": name, "scores": scores} for name, scores in found.systems.items()]
    fields = {"systems": systems, "notes": list(map(sentence, found.notes))}
    print_result(commands.score_blocks(found), fields, as_json, found.notes)


@command
@options.translations
@options.pair(required=True)
@file("--source", help="The source text. A bilingual file, such as PO, needs none.")
@options.references()
@options.glossary
@options.off
@options.project
@options.withhold_text
@options.encoding
@options.as_json
def lint(as_json: bool, **given: Any) -> int:
    """List the faults in translations, with no baseline.

    Exits 1 if any is of a strict kind, such as a broken placeholder.
    """
    found = mteval.lint_files(**given, track=progress)
    fields = {"systems": found.systems, "notes": list(map(sentence, found.notes))}
    print_result(commands.lint_blocks(found), fields, as_json, found.notes)
    return found.exit_code


@command
@argument(
    "inputs", nargs=-1, metavar="[HYP]...", help="Files of translations with --pair, or else stored runs."
)
@options.pair()
@options.references()
@options.source
@metric_options
@option("--by", metavar="METRIC", help="The metric that orders them. Default: chrf, or else the first.")
@options.selection
@options.glossary
@options.off
@options.project
@options.encoding
@options.as_json
def rank(
    inputs: Sequence[str],
    by: str | None,
    systems: Sequence[str],
    corpora: Sequence[str],
    project: Path | None,
    as_json: bool,
    **for_files: Any,
) -> None:
    """Put systems in order, with intervals, significance clusters and the findings of each.

    With --pair and --ref it ranks plain files. Without them it ranks a project's runs: by default, the
    latest run of each system.
    """
    if for_files["pair"] is None:
        refuse_file_options(allowed=("inputs", "by", "systems", "corpora", "project", "as_json"))
        rankings = mteval.rank_runs(
            project or ".", inputs, systems=systems, corpora=corpora, by=by, track=progress
        )
    elif systems or corpora:
        raise InputError(
            "--system and --corpus choose among a project's runs. Leave them out for plain files."
        )
    else:
        rankings = [mteval.rank_files(inputs, by=by, project=project, **for_files, track=progress)]
    notes = [note for each in rankings for note in each.notes]
    ranked = [
        asdict(system) | {"corpus": each.corpus, "by": each.by}
        for each in rankings
        for system in each.systems
    ]
    fields = {"systems": ranked, "notes": list(map(sentence, notes))}
    print_result(commands.rank_blocks(rankings), fields, as_json, notes)


@command
@options.translations
@options.pair(required=True)
@options.references(required=True)
@file(
    "--judgments", help="People's scores: a table with the columns system, segment (a line number) and score."
)
@option("--column", default="score", metavar="NAME", help="The column of --judgments that holds the score.")
@flag("--lower-is-better", help="People's scores count errors, as MQM's do.")
@file(
    "--wins",
    help="Which systems people preferred: a table with the columns better and worse. "
    "Default: worked out from --judgments.",
)
@options.source
@metric_options
@options.off
@options.project
@options.encoding
@options.as_json
def agreement(as_json: bool, **given: Any) -> None:
    """Measure how each metric, and the gate's verdict, agree with people's judgments."""
    found = mteval.agreement_files(**given, track=progress)
    tables = {name: getattr(found, name).to_dict("records") for name in ("metrics", "gate", "steps")}
    print_result(commands.agreement_blocks(found), tables, as_json, found.notes)
