"""`mteval toefl score`."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json
from mteval.cli.options import Json
from mteval.cli.toefl.options import ResponsesEncoding, StudyOption, TableOption
from mteval.cli.toefl.results import print_study
from mteval.cli.toefl.studies import responses_with_study
from mteval.toefl.conversion import load_conversion
from mteval.toefl.designs import read_design
from mteval.toefl.scoring import design_answered, score_responses


def score(
    path: Annotated[
        Path, typer.Argument(metavar="RESPONSES", help="A table with one row per reader and question.")
    ],
    study_name: StudyOption = None,
    design: Annotated[
        Path | None, typer.Option(help="The file of an earlier design that readers saw.")
    ] = None,
    control: Annotated[str | None, typer.Option(help="The system that is the control translation.")] = None,
    table: TableOption = None,
    trim: Annotated[
        float,
        typer.Option(help="Drop this many of the best and of the worst readers, or this share of each."),
    ] = 0,
    all_readers: Annotated[
        bool, typer.Option("--readers", help="List every reader, not only flagged ones.")
    ] = False,
    encoding: ResponsesEncoding = None,
    as_json: Json = False,
) -> None:
    """Turn readers' answers into accuracies, TOEFL-style scores and differences.

    The table needs examinee, passage and question, and either system and correct, or choice with a study.
    """
    responses, study = responses_with_study(path, study_name, encoding, has_key=design is not None)
    result = score_responses(
        responses,
        study,
        read_design(design) if design else design_answered(responses, study),
        control=control,
        conversion=load_conversion(table, encoding or "utf-8") if table else None,
        trim=trim,
    )
    if as_json:
        print_json(result)
    else:
        print_study(result, all_readers=all_readers)
