"""`mteval toefl power`."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, say, warn
from mteval.cli.options import Json
from mteval.cli.toefl.options import ResponsesEncoding, StudyOption
from mteval.cli.toefl.studies import responses_with_study
from mteval.errors import InputError
from mteval.toefl.comparison import MAX_ARMS, tally
from mteval.toefl.designs import MAX_READERS
from mteval.toefl.planning import MAX_PASSAGES, Planner, StudySize, assumed_spread, pilot_spread
from mteval.toefl.scoring import design_answered, mark_for_study

_NO_PILOT = "Without a pilot: "


def power(
    difference: Annotated[float, typer.Option(help="The difference to detect, in points of accuracy.")] = 10,
    systems: Annotated[int, typer.Option(min=2, max=MAX_ARMS, help="Systems, counting the control.")] = 4,
    wanted: Annotated[float, typer.Option("--power", help="The chance of detecting it.")] = 0.8,
    readers: Annotated[int | None, typer.Option(min=2, max=MAX_READERS, help="Fix the readers.")] = None,
    passages: Annotated[int | None, typer.Option(min=2, max=MAX_PASSAGES, help="Fix the passages.")] = None,
    per_reader: Annotated[int | None, typer.Option(min=1, help="The most passages in a booklet.")] = None,
    pilot: Annotated[Path | None, typer.Option(help="Responses from which to estimate the spread.")] = None,
    study_name: StudyOption = None,
    accuracy: Annotated[float, typer.Option(help=_NO_PILOT + "the mean percentage right.")] = 70,
    questions: Annotated[float, typer.Option(help=_NO_PILOT + "questions per passage.")] = 5,
    reader_sd: Annotated[
        float, typer.Option(min=0, max=50, help=_NO_PILOT + "SD of readers, in points.")
    ] = 10,
    passage_sd: Annotated[float, typer.Option(min=0, max=50, help=_NO_PILOT + "SD of passages.")] = 12,
    interaction_sd: Annotated[
        float, typer.Option(min=0, max=50, help=_NO_PILOT + "SD of system-by-passage effects.")
    ] = 5,
    encoding: ResponsesEncoding = None,
    as_json: Json = False,
) -> None:
    """Say how many readers and passages will detect a difference between two systems."""
    if not 0 < wanted < 1:
        raise InputError(f"--power is a share between 0 and 1, such as 0.8, not {wanted:g}.")
    simulated = False
    if pilot:
        responses, study = responses_with_study(pilot, study_name, encoding)
        marked, _ = mark_for_study(responses, study, design_answered(responses, study))
        spread, simulated = pilot_spread(tally(marked.answers).cells), marked.simulated
        basis = "Estimated from the pilot" + (" (simulated readers)" if simulated else "")
    else:
        spread = assumed_spread(accuracy, questions, reader_sd, passage_sd, interaction_sd)
        basis = f"Assumed, at {accuracy:g}% right and {questions:g} questions a passage"
    plans = _plans(Planner(difference, systems, spread, per_reader), readers, passages, wanted)
    if not plans:
        warn(
            f"No such study reaches a power of {wanted:.0%}. "
            "Allow more passages and readers, or a larger difference."
        )
    if as_json:
        print_json(
            {
                "difference": difference,
                "systems": systems,
                "spread": spread,
                "plans": plans,
                "simulated": simulated,
            }
        )
        return
    if plans:
        rows = [[plan.passages, plan.readers, plan.per_reader, f"{plan.power:.0%}"] for plan in plans]
        title = f"To detect {difference:g} points of accuracy between two of {systems} systems"
        print_table(["Passages", "Readers", "Passages each", "Power"], rows, title)
    say(
        f"{basis}: standard deviations of {spread.reader:.1f} points for readers, {spread.passage:.1f} for "
        f"passages, {spread.interaction:.1f} for system by passage, and {spread.residual:.1f} for one "
        "reading."
    )


def _plans(planner: Planner, readers: int | None, passages: int | None, wanted: float) -> list[StudySize]:
    if readers and passages:
        plan: StudySize | None = planner.plan(readers, passages)
    elif readers:
        plan = planner.fewest_passages(readers, wanted)
    elif passages:
        plan = planner.fewest_readers(passages, wanted)
    else:
        return planner.trade_offs(wanted)
    return [plan] if plan else []
