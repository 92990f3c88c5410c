"""`mteval toefl`: start, plan, audit, design and score a reading study, and have a model read it."""

from pathlib import Path
from typing import Any

from click import Choice, argument, option

from mteval import toefl
from mteval.cli import options
from mteval.cli.console import print_result, progress
from mteval.cli.main import Commands
from mteval.cli.options import file, flag, folder, repeated, together
from mteval.report import toefl_results as report

app = Commands()

_texts = together(
    argument("study", required=False, help="A study's name or folder. By default, the project's only study."),
    repeated(
        "--system",
        "systems",
        metavar="NAME",
        help="A system to include. Repeat for more. Default: all that run on the study.",
    ),
    flag("--include-withheld", help="Show words and errors that may quote a restricted study."),
)
_study = option("--study", metavar="NAME", help="The name or folder of the answers' study.")
_encoding = option("--encoding", metavar="NAME", help="The tables' encoding. Default: the study's, or UTF-8.")
_responses = together(
    argument(
        "responses", nargs=-1, required=True, type=Path, help="Tables with one row per reader and question."
    ),
    _study,
    file("--design", help="The file of an earlier design that readers saw."),
    option("--control", metavar="NAME", help="The system that is the control translation."),
    _encoding,
)
_table = file("--table", help="Your own conversion, with the columns percent and score.")
_one_system = flag("--one-system", help="Each reader sees only one system.")


@app.command
@argument("name", help="The study's folder under corpora/.")
@options.pair(required=True, help="The language pair, such as en-ja. Readers read the second.")
@file("--from", "sheet", help="A table with passage, source, control, question, A, B ... and answer.")
@options.encoding
@options.as_json
def init(as_json: bool, **given: Any) -> None:
    """Start a study, from a spreadsheet or as an outline.

    The spreadsheet has one row per question.
    """
    result = toefl.init(**given)
    print_result(report.started_text(result), result, as_json)


@app.command
@option("--difference", default=10.0, help="The difference to detect, in points of accuracy.")
@option("--systems", default=4, help="The number of systems, counting the control.")
@option("--power", default=0.8, help="The chance of detecting it.")
@option("--readers", type=int, help="Plan for this number of readers.")
@option("--passages", type=int, help="Plan for this number of passages.")
@option("--per-reader", type=int, help="The most passages in a booklet.")
@_one_system
@flag("--fixed", help="Plan for a result on these passages alone.")
@file("--pilot", help="Responses from which to estimate the spread.")
@_study
@_encoding
@option("--accuracy", default=70.0, help="Without a pilot: the mean percentage right.")
@option("--questions", default=5.0, help="Without a pilot: questions per passage.")
@option("--reader-sd", default=10.0, help="Without a pilot: SD of readers, in points.")
@option("--passage-sd", default=12.0, help="Without a pilot: SD of passages.")
@option("--interaction-sd", default=5.0, help="Without a pilot: SD of system-by-passage effects.")
@options.as_json
def power(as_json: bool, **given: Any) -> None:
    """Say how many readers and passages a study needs.

    The plans are for detecting a difference between two systems.
    """
    result = toefl.power(**given)
    print_result(report.power_text(result), report.power_json(result), as_json, result.notes)


@app.command
@_texts
@flag("--fresh", help="Translate now, even if a design is frozen.")
@options.as_json
def audit(as_json: bool, **given: Any) -> None:
    """List wording that hides an answer or gives it away.

    It lists the key terms that a translation lacks, and the source words that it keeps.

    It reads the texts of the frozen design. With none, it reads those of the latest runs. With --fresh
    or --system, it translates.
    """
    result = toefl.audit(**given, track=progress)
    print_result(report.audit_text(result), report.audit_json(result), as_json, result.notes)


@app.command
@_texts
@option("--readers", type=int, help="The number of booklets. Default: 60, or as many as a wave needs.")
@option("--per-reader", type=int, help="Passages in a booklet. Default: all.")
@repeated("--condition", "conditions", metavar="NAME", help="Repeat to divide the readers among conditions.")
@option("--seed", type=int, help="Another seed gives another arrangement. Default: 0.")
@_one_system
@option("--add", metavar="SYSTEM", help="Add a top-up wave for this system's newest text.")
@flag("--fresh", help="Translate now, in place of the latest runs.")
@flag("--replace", help="Set the frozen design aside, and make a new one.")
@folder("--output", help="Where to write. Default: print/ in the study.")
@options.as_json
def design(as_json: bool, **given: Any) -> None:
    """Freeze a balanced design, and write its booklets.

    The texts are those of the latest runs.

    Once a design is frozen, this prints its newest wave again, and a larger --readers adds booklets to it.
    """
    result = toefl.design(**given, track=progress)
    print_result(report.design_text(result), report.design_json(result), as_json, result.notes)


@app.command
@_responses
@option(
    "--passages",
    type=Choice(["sampled", "fixed"]),
    help="With `fixed`, the default for one passage, results are for these texts alone.",
)
@_table
@option(
    "--trim", default=0.0, help="Drop this many of the best and of the worst readers, or this share of each."
)
@file("--figure", help="Draw the scores in this SVG or PNG file.")
@file("--differences-figure", help="Draw the differences in this SVG or PNG file.")
@flag("--readers", "all_readers", help="List every reader, not only flagged ones.")
@options.as_json
def score(all_readers: bool, as_json: bool, **given: Any) -> None:
    """Turn readers' answers into accuracies and TOEFL-style scores.

    The table needs examinee, passage and question, and either system and correct, or choice with a study.
    """
    result = toefl.score(**given)
    print_result(report.study_text(result, all_readers), report.study_json(result), as_json)


@app.command
@_responses
@option("--top", default=3, help="For each system, show this many falls below the control.")
@flag("--include-withheld", help="Show words that may quote a restricted study.")
@options.as_json
def items(as_json: bool, **given: Any) -> None:
    """Show how well the questions work.

    It also lists those on which each system falls furthest below the control.
    """
    result = toefl.items(**given)
    print_result(report.items_text(result), report.items_json(result), as_json, result.notes)


@app.command
@argument("percent", help="The percentage of right answers, from 0 to 100.")
@_table
@options.encoding
@options.as_json
def convert(as_json: bool, **given: Any) -> None:
    """Convert a percentage of right answers to a TOEFL-style score."""
    result = toefl.convert(**given)
    print_result(report.conversion_text(result), report.conversion_json(result), as_json, result.notes)


@app.command
@_texts
@option(
    "--model",
    metavar="NAME",
    help="A folder, a hub name or a server's model, in place of the project's reader.",
)
@option("--base-url", metavar="URL", help="The OpenAI-compatible server that has --model.")
@option("--key-env", metavar="VARIABLE", help="The environment variable with that server's key.")
@options.as_json
def read(as_json: bool, **given: Any) -> None:
    """Have a language model answer a study's questions.

    It answers on each system's translation, and with no passage.

    The results are model-read accuracies: a proxy for people's, and not themselves scores.
    """
    result = toefl.read(**given, track=progress)
    print_result(report.readings_text(result), report.readings_json(result), as_json, result.notes)
