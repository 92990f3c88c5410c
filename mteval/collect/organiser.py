"""The organiser's progress page: how far everyone has come, and whether the learners give a scale yet."""

import asyncio
import math
import secrets
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mteval import toeic
from mteval.collect.pages import page, visitor_language
from mteval.collect.people import Person, list_people
from mteval.collect.progress import progress_of
from mteval.collect.sitting import close_all_overdue
from mteval.collect.store import Store, open_store, organiser_secret
from mteval.collect.tables import SegmentIds, learner_tables
from mteval.corpus.files import load_corpus
from mteval.corpus.panel import Exam
from mteval.engines.functions import call_function
from mteval.errors import InputError, RunError
from mteval.grouping import grouped
from mteval.io.records import rows_frame
from mteval.project.project import find_project
from mteval.toeic.planning import precision_with
from mteval.toeic.scale import MIN_LEARNERS

ADVISED_LEARNERS = 30
_RANGE_STARTS = (0.0, 0.4, 0.55, 0.7, 0.85)
"""Where each range of scores starts, as a share of the scale. Few people score near the bottom."""
_TRIAL_SECONDS = 600


@dataclass(frozen=True)
class ScoreRange:
    """A range of exam scores, its `learners`, and how many more are `wanted` for an even panel."""

    low: float
    high: float
    learners: int
    wanted: int


class Trial(msgspec.Struct, frozen=True):
    """A calibration on the answers so far. A margin is half the 95% interval of a system's placement."""

    learners: int
    lowest: float
    highest: float
    mean_error: float
    margin: float | None
    doubled_margin: float | None
    """The margin with twice as many learners. A margin is None if the interval is unbounded."""
    informative: bool
    """Whether it beats guessing the panel's middle score."""


@dataclass(frozen=True)
class Recruitment:
    """The state of one corpus's panel, counting the learners who have answered anything."""

    exam: Exam
    ranges: list[ScoreRange]
    unscored: int
    needed: int
    """How many more learners with a score it takes to try a calibration."""
    trial: Trial | str | None
    """The calibration, or why it failed; None if it was not tried."""


async def organiser_page(request: Request) -> Response:
    """Show counts, and nobody's link, score or answers."""
    state = request.app.state
    store: Store = state.store
    if not secrets.compare_digest(request.path_params["secret"].encode(), organiser_secret(store).encode()):
        raise HTTPException(404)
    now = state.clock()
    await state.writer.write(lambda writing: close_all_overdue(writing, now))
    everyone = [(person, progress_of(store, person)) for person in list_people(store)]
    groups = grouped(((person.corpus, person.role), progress) for person, progress in everyone)
    learners = grouped((p.corpus, (p, progress.answered)) for p, progress in everyone if p.role == "learner")
    panels = {corpus: await _recruitment(request, corpus, each) for corpus, each in learners.items()}
    return page(
        "organiser.html", visitor_language(request), title="mteval collect", groups=groups, panels=panels
    )


def score_ranges(scores: Sequence[float], exam: Exam) -> list[ScoreRange]:
    starts = sorted({exam.nearest(exam.low + share * (exam.high - exam.low)) for share in _RANGE_STARTS})
    ends = [*(exam.nearest(start - exam.step) for start in starts[1:]), exam.high]
    counts = Counter(bisect_right(starts, score) - 1 for score in scores)
    share = math.ceil(max(ADVISED_LEARNERS, len(scores)) / len(starts))
    return [
        ScoreRange(low, high, counts[n], max(0, share - counts[n]))
        for n, (low, high) in enumerate(zip(starts, ends, strict=True))
    ]


def try_calibration(corpus: str) -> object:
    """Calibrate on the current folder's answers. Returns a `Trial` as JSON values, or why that failed."""
    try:
        folder = find_project().folder(corpus)
        with open_store(Path()) as store:
            people = list_people(store, corpus, "learner")
            tables = learner_tables(store, people, SegmentIds(store, load_corpus(folder).segments))
        learners, answers = (rows_frame(table.rows, table.header) for table in tables)
        exam = msgspec.structs.astuple(people[0].terms.exam)
        made = toeic.calibrate(folder, learners=learners, answers=answers, exam=exam)
        scale, scoring = made.scale, made.scale.require_scoring()
    except InputError as error:
        return str(error)
    panel = scoring.panel
    trial = Trial(
        learners=panel.learners,
        lowest=panel.lowest_score,
        highest=panel.highest_score,
        mean_error=scoring.errors.mean_error,
        margin=precision_with(scale, panel.learners).system,
        doubled_margin=precision_with(scale, 2 * panel.learners).system,
        informative=all(note.kind != "toeic.uninformative" for note in made.notes),
    )
    return msgspec.to_builtins(trial)


async def _recruitment(request: Request, corpus: str, answered: Sequence[tuple[Person, int]]) -> Recruitment:
    exam = answered[0][0].terms.exam
    stated = [person.certificate.score for person, count in answered if count]
    scores = [score for score in stated if score is not None]
    needed, trial = max(0, MIN_LEARNERS - len(scores)), None
    if not needed:
        # A corpus has one trial running at most, and its result is reused until another answer comes.
        trials, answers = request.app.state.trials, [(person.name, count) for person, count in answered]
        if corpus not in trials or (trials[corpus][0] != answers and trials[corpus][1].done()):
            running = asyncio.to_thread(_trial_in_child, request.app.state.root, corpus)
            trials[corpus] = answers, asyncio.create_task(running)
        trial = await asyncio.shield(trials[corpus][1])
        if isinstance(trial, str):
            trials.pop(corpus, None)  # Try again next time: the project's files may have been corrected.
    return Recruitment(exam, score_ranges(scores, exam), len(stated) - len(scores), needed, trial)


def _trial_in_child(root: Path, corpus: str) -> Trial | str:
    """Calibrate in another process: in a thread of this one, it would hold up people's answers."""
    try:
        result = call_function(f"{__name__}:{try_calibration.__name__}", root, corpus, timeout=_TRIAL_SECONDS)
    except RunError as error:
        return str(error)
    return result if isinstance(result, str) else msgspec.convert(result, Trial)
