"""A `toeic` function's result as a figure, or as a statement for a customer."""

from pathlib import Path

from mteval import __version__
from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.outputs import PAGES, require_output
from mteval.io.templates import render
from mteval.report.figures import Figure
from mteval.report.toeic import headline, panel_name, panel_phrase, points
from mteval.report.toeic_figures import Ruler, calibration_figure, length_figure
from mteval.toeic.calibration import Calibration
from mteval.toeic.marker import WITHOUT_MODEL
from mteval.toeic.panel_workflows import Validation
from mteval.toeic.scale_workflows import Placements


def figure(result: Placements | Calibration | Validation) -> Figure:
    """The ruler of `place`, the calibration of `calibrate`, or `validate`'s error against length."""
    if isinstance(result, Placements):
        return Ruler("", result.placements, Calibration(result.scale).sketch()).figure()
    if isinstance(result, Calibration):
        if result.scale.scoring is None:
            raise InputError("The scale is made, but its figure needs learners with scores. Leave it out.")
        learners = result.scale.scoring.panel.learners
        return calibration_figure(result.sketch(), panel_phrase(learners, result.scale.simulated))
    if isinstance(result, Validation):
        return length_figure(result)
    raise InputError("Only the results of `place`, `calibrate` and `validate` have a figure.")


def statement(result: Placements, output: str | Path | None = None) -> str:
    """HTML that prints as one page for each system: its score, what that means, and what it rests on."""
    if output:
        require_output(Path(output), PAGES)
    if result.scale.is_outdated:
        raise InputError("This scale is from an earlier release. Calibrate again for a statement.")
    if any(placement.placed_as != "system" for placement in result.placements):
        raise InputError("A statement is for systems. Give their outputs, or `--system-marks`.")
    outline = Calibration(result.scale).sketch()
    page = render(
        "statement.html",
        "mteval.report",
        pages=[(p, Ruler("", [p], outline).figure()) for p in result.placements],
        scale=result.scale,
        digest=outline.digest,
        version=__version__,
        by_overlap=WITHOUT_MODEL,
        headline=headline,
        panel_name=panel_name,
        points=points,
    )
    if output:
        write_atomically(Path(output), page)
    return page
