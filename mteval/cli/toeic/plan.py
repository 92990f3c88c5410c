"""`mteval toeic plan`: what more learners would buy."""

from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, say
from mteval.cli.options import Json
from mteval.cli.toeic.scales import ScaleFile
from mteval.errors import InputError
from mteval.report.toeic import panel_phrase, points
from mteval.toeic.planning import learners_needed, precision_with
from mteval.toeic.scale import load_scale
from mteval.toeic.tables import MAX_LEARNERS

_SIZES = {10, 20, 30, 50, 100, 200, 500}


def plan(
    path: ScaleFile,
    precision: Annotated[
        float | None, typer.Option(metavar="POINTS", help="The wanted half-width of a 95% interval.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Project a pilot's scale to larger panels, and say how many learners a precision needs."""
    if precision is not None and not precision > 0:
        raise InputError("`--precision` must be above zero.")
    scale = load_scale(path)
    sizes = [precision_with(scale, size) for size in sorted(_SIZES | {scale.panel.learners})]
    floor = precision_with(scale, MAX_LEARNERS).placement
    needed = learners_needed(scale, precision) if precision else None
    if as_json:
        print_json({"sizes": sizes, "floor": floor, "needed": needed, "simulated": scale.simulated})
        return
    print_table(
        ["Learners", "A placement", "The line"],
        [[size.learners, f"±{points(size.placement)}", f"±{points(size.line)}"] for size in sizes],
        f"95% intervals in {scale.exam.name} points, "
        f"projected from {panel_phrase(scale.panel.learners, scale.simulated)}",
    )
    say(
        f"Learners with one mark differ in score, so no panel takes a placement below ±{points(floor)}. "
        "That needs more segments or references, or fresher certificates."
    )
    if needed:
        for what, count in (("A placement", needed.placement), ("The line", needed.line)):
            say(f"{what} to ±{precision:g}: {f'about {count} learners' if count else 'out of reach'}.")
