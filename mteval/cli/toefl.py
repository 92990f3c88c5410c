"""`mteval toefl`: start, plan, audit, design and score a reading study, and have a model read it."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from mteval import toefl
from mteval.cli.console import print_result, progress
from mteval.cli.options import Encoding, Json
from mteval.report import toefl_results as report

app = typer.Typer()

_STUDY_HELP = "A study's name or folder. By default, the project's only study."
_NO_PILOT = "Without a pilot: "
StudyArgument = Annotated[str | None, Argument(metavar="[STUDY]", help=_STUDY_HELP, show_default=False)]
StudyOption = Annotated[str | None, Option("--study", help="The name or folder of the answers' study.")]
Systems = Annotated[
    list[str] | None,
    Option("--system", help="A system to include; repeat for more. By default, all that run on the study."),
]
TableOption = Annotated[
    Path | None, Option("--table", help="Your own conversion, with the columns percent and score.")
]
ResponsesEncoding = Annotated[
    str | None,
    Option("--encoding", help="The tables' encoding, such as cp932. By default the study's, or UTF-8."),
]
IncludeWithheld = Annotated[
    bool, Option("--include-withheld", help="Show words and errors that may quote a restricted study.")
]
Responses = Annotated[
    list[Path], Argument(metavar="RESPONSES...", help="Tables with one row per reader and question.")
]
EarlierDesign = Annotated[
    Path | None, Option("--design", help="The file of an earlier design that readers saw.")
]
Control = Annotated[str | None, Option("--control", help="The system that is the control translation.")]
OneSystem = Annotated[bool, Option("--one-system", help="Each reader sees only one system.")]


@app.command()
def init(
    name: Annotated[str, Argument(help="The study's folder under corpora/.")],
    pair: Annotated[str, Option(help="The language pair, such as en-ja. Readers read the second.")],
    sheet: Annotated[
        Path | None,
        Option("--from", help="A table with passage, source, control, question, A, B ... and answer."),
    ] = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Start a study, from a spreadsheet or as an outline.

    The spreadsheet has one row per question.
    """
    result = toefl.init(name, pair, sheet=sheet, encoding=encoding)
    print_result(report.started_text(result), result, as_json)


@app.command()
def power(
    difference: Annotated[float, Option(help="The difference to detect, in points of accuracy.")] = 10,
    systems: Annotated[int, Option(help="The number of systems, counting the control.")] = 4,
    power: Annotated[float, Option(help="The chance of detecting it.")] = 0.8,
    readers: Annotated[int | None, Option(help="Plan for this number of readers.")] = None,
    passages: Annotated[int | None, Option(help="Plan for this number of passages.")] = None,
    per_reader: Annotated[int | None, Option(help="The most passages in a booklet.")] = None,
    one_system: OneSystem = False,
    fixed: Annotated[bool, Option("--fixed", help="Plan for a result on these passages alone.")] = False,
    pilot: Annotated[Path | None, Option(help="Responses from which to estimate the spread.")] = None,
    study: StudyOption = None,
    accuracy: Annotated[float, Option(help=_NO_PILOT + "the mean percentage right.")] = 70,
    questions: Annotated[float, Option(help=_NO_PILOT + "questions per passage.")] = 5,
    reader_sd: Annotated[float, Option(help=_NO_PILOT + "SD of readers, in points.")] = 10,
    passage_sd: Annotated[float, Option(help=_NO_PILOT + "SD of passages.")] = 12,
    interaction_sd: Annotated[float, Option(help=_NO_PILOT + "SD of system-by-passage effects.")] = 5,
    encoding: ResponsesEncoding = None,
    as_json: Json = False,
) -> None:
    """Say how many readers and passages a study needs.

    The plans are for detecting a difference between two systems.
    """
    result = toefl.power(
        difference,
        systems,
        power=power,
        readers=readers,
        passages=passages,
        per_reader=per_reader,
        one_system=one_system,
        fixed=fixed,
        pilot=pilot,
        study=study,
        encoding=encoding,
        accuracy=accuracy,
        questions=questions,
        reader_sd=reader_sd,
        passage_sd=passage_sd,
        interaction_sd=interaction_sd,
    )
    print_result(report.power_text(result), report.power_json(result), as_json, result.notes)


@app.command()
def audit(
    study: StudyArgument = None,
    systems: Systems = None,
    fresh: Annotated[bool, Option("--fresh", help="Translate now, even if a design is frozen.")] = False,
    include_withheld: IncludeWithheld = False,
    as_json: Json = False,
) -> None:
    """List wording that hides an answer or gives it away.

    It lists the key terms that a translation lacks, and the source words that it keeps.

    It reads the texts of the frozen design. With none, it reads those of the latest runs. With --fresh
    or --system, it translates.
    """
    result = toefl.audit(
        study, systems=systems or (), fresh=fresh, include_withheld=include_withheld, track=progress
    )
    print_result(report.audit_text(result), report.audit_json(result), as_json, result.notes)


@app.command()
def design(
    study: StudyArgument = None,
    readers: Annotated[
        int | None, Option(help="The number of booklets; 60 by default, or as many as a wave needs.")
    ] = None,
    systems: Systems = None,
    per_reader: Annotated[int | None, Option(help="Passages in a booklet; all by default.")] = None,
    conditions: Annotated[
        list[str] | None, Option("--condition", help="Repeat to divide the readers among conditions.")
    ] = None,
    seed: Annotated[int | None, Option(help="Another seed gives another arrangement; 0 by default.")] = None,
    one_system: OneSystem = False,
    add: Annotated[
        str | None, Option(metavar="SYSTEM", help="Add a top-up wave for this system's newest text.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Translate now, in place of the latest runs.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Set the frozen design aside, and make a new one.")
    ] = False,
    output: Annotated[Path | None, Option(help="Where to write; by default, print/ in the study.")] = None,
    include_withheld: IncludeWithheld = False,
    as_json: Json = False,
) -> None:
    """Freeze a balanced design, and write its booklets.

    The texts are those of the latest runs.

    Once a design is frozen, this prints its newest wave again, and a larger --readers adds booklets to it.
    """
    result = toefl.design(
        study,
        readers=readers,
        systems=systems or (),
        per_reader=per_reader,
        conditions=conditions or (),
        seed=seed,
        one_system=one_system,
        add=add,
        fresh=fresh,
        replace=replace,
        output=output,
        include_withheld=include_withheld,
        track=progress,
    )
    print_result(report.design_text(result), report.design_json(result), as_json, result.notes)


@app.command()
def score(
    paths: Responses,
    study: StudyOption = None,
    design: EarlierDesign = None,
    control: Control = None,
    passages: Annotated[
        Literal["sampled", "fixed"] | None,
        Option(help="With `fixed`, the default for one passage, results are for these texts alone."),
    ] = None,
    table: TableOption = None,
    trim: Annotated[
        float, Option(help="Drop this many of the best and of the worst readers, or this share of each.")
    ] = 0,
    figure: Annotated[Path | None, Option(help="Draw the scores in this SVG or PNG file.")] = None,
    differences_figure: Annotated[
        Path | None, Option(help="Draw the differences in this SVG or PNG file.")
    ] = None,
    all_readers: Annotated[
        bool, Option("--readers", help="List every reader, not only flagged ones.")
    ] = False,
    encoding: ResponsesEncoding = None,
    as_json: Json = False,
) -> None:
    """Turn readers' answers into accuracies and TOEFL-style scores.

    The table needs examinee, passage and question, and either system and correct, or choice with a study.
    """
    result = toefl.score(
        paths,
        study=study,
        design=design,
        control=control,
        table=table,
        trim=trim,
        passages=passages,
        figure=figure,
        differences_figure=differences_figure,
        encoding=encoding,
    )
    print_result(report.study_text(result, all_readers), report.study_json(result), as_json)


@app.command()
def items(
    paths: Responses,
    study: StudyOption = None,
    design: EarlierDesign = None,
    control: Control = None,
    top: Annotated[int, Option(help="For each system, show this many falls below the control.")] = 3,
    encoding: ResponsesEncoding = None,
    include_withheld: IncludeWithheld = False,
    as_json: Json = False,
) -> None:
    """Show how well the questions work.

    It also lists those on which each system falls furthest below the control.
    """
    result = toefl.items(
        paths,
        study=study,
        design=design,
        control=control,
        top=top,
        encoding=encoding,
        include_withheld=include_withheld,
    )
    print_result(report.items_text(result), report.items_json(result), as_json, result.notes)


@app.command()
def convert(
    percent: Annotated[str, Argument(help="The percentage of right answers, from 0 to 100.")],
    table: TableOption = None,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Convert a percentage of right answers to a TOEFL-style score."""
    result = toefl.convert(percent, table=table, encoding=encoding)
    print_result(report.conversion_text(result), report.conversion_json(result), as_json, result.notes)


@app.command()
def read(
    study: StudyArgument = None,
    systems: Systems = None,
    model: Annotated[
        str | None, Option(help="A folder, a hub name or a server's model, in place of the project's reader.")
    ] = None,
    base_url: Annotated[str | None, Option(help="The OpenAI-compatible server that has --model.")] = None,
    key_env: Annotated[str | None, Option(help="The environment variable with that server's key.")] = None,
    include_withheld: IncludeWithheld = False,
    as_json: Json = False,
) -> None:
    """Have a language model answer a study's questions.

    It answers on each system's translation, and with no passage.

    The results are model-read accuracies: a proxy for people's, and not themselves scores.
    """
    result = toefl.read(
        study,
        systems=systems or (),
        model=model,
        base_url=base_url,
        key_env=key_env,
        include_withheld=include_withheld,
        track=progress,
    )
    print_result(report.readings_text(result), report.readings_json(result), as_json, result.notes)
