"""The reading study's workflows that start from people's answers: `score`, `items` and `power`."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import cast

from mteval.errors import InputError
from mteval.io.frames import TableSource, path_of
from mteval.io.settings import project_withholds
from mteval.project.studies import find_study
from mteval.reasons import Note
from mteval.toefl import planning
from mteval.toefl.conversion import load_conversion
from mteval.toefl.designs import (
    read_design,
)
from mteval.toefl.item_analysis import ItemAnalysis, analyse_items
from mteval.toefl.marking import Marked, mark_tables
from mteval.toefl.responses import Responses, read_responses
from mteval.toefl.scoring import Passages, StudyResult, score_marked
from mteval.toefl.study import Study, is_study
from mteval.toefl.waves import tally


def score(
    responses: "TableSource | Sequence[TableSource]",
    *,
    study: str | Path | None = None,
    design: str | Path | None = None,
    control: str | None = None,
    table: "TableSource | None" = None,
    trim: float = 0,
    passages: Passages | None = None,
    figure: str | Path | None = None,
    differences_figure: str | Path | None = None,
    encoding: str | None = None,
) -> StudyResult:
    """Turn readers' answers, one row per reader and question, into accuracies, scores and differences.

    `design` is the file of an earlier design, and `table` a conversion with `percent` and `score`.
    Each figure is a file to write, as SVG or PNG.
    """

    result = score_marked(
        _marked(responses, study, design, encoding),
        control=control,
        conversion=None if table is None else load_conversion(table, encoding or "utf-8"),
        trim=trim,
        passages=passages,
    )
    if figure or differences_figure:
        from mteval.report.toefl_figures import save_figures

        save_figures(result, figure, differences_figure)
    return result


def items(
    responses: "TableSource | Sequence[TableSource]",
    *,
    study: str | Path | None = None,
    design: str | Path | None = None,
    control: str | None = None,
    top: int = 3,
    encoding: str | None = None,
    include_withheld: bool = False,
) -> ItemAnalysis:
    """Find the reliability, how each question works, and each system's `top` falls below the control."""

    if top < 0:
        raise InputError(f"Cannot list the top {top} questions. Give 0 or more.")
    marked = _marked(responses, study, design, encoding)
    # A design's file does not say whether it is restricted, so the study in its folder is asked too.
    owner = find_study(Path(design).parent) if design and is_study(Path(design).parent) else None
    restricted = any(each.settings.withhold_text for each in (marked.study, owner) if each)
    withhold_text = not include_withheld and (restricted or project_withholds(Path()))
    return analyse_items(marked, marked.control(control), top, withhold_text=withhold_text)


def power(
    difference: float = 10,
    systems: int = 4,
    *,
    power: float = 0.8,
    readers: int | None = None,
    passages: int | None = None,
    per_reader: int | None = None,
    one_system: bool = False,
    fixed: bool = False,
    pilot: "TableSource | None" = None,
    study: str | Path | None = None,
    encoding: str | None = None,
    accuracy: float = 70,
    questions: float = 5,
    reader_sd: float = 10,
    passage_sd: float = 12,
    interaction_sd: float = 5,
) -> planning.PowerAnalysis:
    """Find the numbers of readers and passages that detect `difference` points between two of `systems`.

    The spread is estimated from the responses in `pilot`, or else assumed from the last five arguments.
    """

    seconds: list[float] = []
    if pilot is None:
        spread = planning.assumed_spread(accuracy, questions, reader_sd, passage_sd, interaction_sd)
        basis = Note("toefl.assumed-spread", figures={"accuracy": accuracy, "questions": questions})
        simulated = False
    else:
        marked = _marked(pilot, study, None, encoding)
        cells = tally([answer for answer in marked.answers if answer.wave == 1] or marked.answers).cells
        spread, simulated, questions = planning.pilot_spread(cells), marked.simulated, cells.asked.mean()
        seconds = [answer.seconds for answer in marked.answers if answer.seconds > 0]
        basis = Note("toefl.simulated-pilot" if simulated else "toefl.pilot")
    minutes = float(questions * (fmean(seconds) if seconds else planning.SECONDS_A_QUESTION) / 60)
    planner = planning.Planner(difference, systems, spread, per_reader, one_system, fixed, minutes)
    sizes = planner.sizes(readers, passages, power)
    notes = (
        [*planning.sitting_notes(sizes)]
        if sizes
        else [Note("toefl.power-not-reached", figures={"power": power})]
    )
    return planning.PowerAnalysis(difference, systems, spread, sizes, simulated, basis, notes)


def _marked(
    sources: "TableSource | Sequence[TableSource]",
    name: str | Path | None,
    design: str | Path | None,
    encoding: str | None,
) -> Marked:
    """Read and mark one table or several."""
    tables, study = [], None
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        table, study = _responses_with_study(
            cast(TableSource, source), study.folder if study else name, encoding, has_key=design is not None
        )
        tables.append(table)
    if not tables:
        raise InputError("There are no responses to read. Give a table.")
    return mark_tables(tables, study, None if design is None else read_design(Path(design)))


def _responses_with_study(
    source: TableSource, name: str | Path | None, encoding: str | None, *, has_key: bool = False
) -> tuple[Responses, Study | None]:
    """Read responses, and find their study: the one named, or that holds the file, or the project's only one.

    The last is looked for only if the table needs it: choices need a key, and a top-up wave its design.
    """
    path = path_of(source)
    name = name or next(filter(is_study, path.resolve().parents if path else ()), None)
    study = find_study(name) if name else None
    responses = read_responses(source, encoding or (study.settings.encoding if study else "utf-8"))
    if not (study or has_key) and (responses.has_waves or not responses.table.has("correct")):
        try:
            study = find_study(None)
        except InputError as error:
            held = "a top-up wave" if responses.has_waves else "choices"
            raise InputError(
                f"{responses.table.path} holds {held}, so it needs its --study. {error}"
            ) from None
    return responses, study
