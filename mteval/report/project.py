"""A project's runs in words and tables."""

from collections.abc import Sequence

from mteval.gate.run import RunHeader
from mteval.metrics.settings import BUILT_IN
from mteval.reasons import Note
from mteval.report.tables import TextTable
from mteval.report.wording import Sentences, amount, counted, listed


def _failing(note: Note) -> str:
    segments = (
        [f"{counted(len(note.segments), 'segment')} ({listed(note.segments, 10)})"] if note.segments else []
    )
    return ", ".join([*note.figures["metrics"], *segments])


SENTENCES: Sentences = {
    "project.unpriced": "The cost is unknown, since the system did not count its {units}.",
    "project.new": lambda note: f"New since the last run: {_failing(note)}.",
    "project.known": lambda note: f"Already failing, since {note.figures['since']}: {_failing(note)}.",
    "project.budget": (
        "`{subject}` comes and goes on different lines: up to {most} a night in the last {nights} runs. "
        "That history supports a budget of `max_new = {{ {subject} = {budget} }}`."
    ),
    "project.waived": "Waived, `{subject}` in {count} ({ids}): {reason}",
    "project.waiver-idle": "No finding matches the waiver of `{subject}` for {ids}. Delete it from {file}.",
    "project.waiver-lapsed": (
        "The waiver of `{subject}` for {ids} has lapsed, as the source changed. Delete it from {file}."
    ),
    "project.waiver-unused": "{subject} waives a finding of a system or corpus that is not run.",
    "project.no-baseline": "`{subject}` has no baseline. Pin one with `mteval promote`, and commit it.",
    "project.baseline-required": (
        "`{subject}` has no baseline, so nothing can be gated. Pin one with `mteval promote`, and commit it. "
        "In CI, only a system with `gate = false` may run without one."
    ),
    "project.dropped": "{count} dropped since the baseline: {ids}.",
    "project.all-reused": "Nothing was freshly translated: all {reused:,} segments were reused.",
    "project.same-file": "The output file has not changed since the run of {time} UTC.",
    "project.no-control": "The study {subject} has no control to score against, so it is skipped.",
    "project.idle": "No system runs on {subject} ({pair}).",
    "project.absent-metric": "The gate's `metrics` lists `{subject}`, but none of these corpora has it.",
    "project.unreadable": "What may be the newest run cannot be read, so there is no verdict. {problem}",
    "project.settings-unused": (
        "The settings in {subject} were not used, so `mteval run` may judge otherwise. "
        "To use them, add `--project .`"
    ),
    "project.floor-unchecked": "`min_toeic` was not checked, since plain text has no scale to be placed on.",
}


def score_text(name: str, score: float) -> str:
    """Two places for a score from 0 to 100, and four for a small one, such as COMET's."""
    return f"{score:.2f}" if name in BUILT_IN or abs(score) >= 10 else f"{score:.4f}"


def placement_text(header: RunHeader) -> str | None:
    if header.toeic is None:
        return None
    from mteval.report.toeic import describe

    return describe(header.toeic)


def reading_text(header: RunHeader) -> str | None:
    if header.reading is None:
        return None
    from mteval.report.toefl import describe_reading

    return describe_reading(header.reading)


def toefl_text(header: RunHeader) -> str | None:
    if header.toefl is None:
        return None
    from mteval.report.toefl import describe_run_score

    return describe_run_score(header.toefl, header.system, header.corpus)


def toefl_cell(header: RunHeader) -> str | None:
    if header.toefl is None:
        return None
    from mteval.report.toefl import run_score_cell

    return run_score_cell(header.toefl)


def runs_table(headers: Sequence[RunHeader], *, with_ids: bool = False) -> TextTable:
    """One row a run: with its id and label, or else with the work that it took."""
    names = list(dict.fromkeys(name for header in headers for name in header.scores))

    def cells(header: RunHeader) -> dict[str, str | None]:
        speed = header.segments_per_second
        work = {
            "translated": f"{header.translated:,}",
            "reused": f"{header.reused:,}",
            "per second": f"{speed:,.1f}" if speed else None,
        }
        latency = header.latency and f"{amount(header.latency.median)} / {amount(header.latency.p95)} s"
        return {
            **({"id": header.id, "label": header.label} if with_ids else {}),
            "system": header.system,
            "corpus": header.corpus,
            "verdict": header.verdict.label,
            **{n: score_text(n, header.scores[n].score) if n in header.scores else None for n in names},
            **({} if with_ids else work),
            "latency, median / 95%": latency or None,
            "cost": None if header.cost is None else amount(header.cost),
            "placement": placement_text(header),
            "TOEFL-style": toefl_cell(header),
        }

    rows = [cells(header) for header in headers]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    return TextTable("runs", columns, [[row[column] or "-" for column in columns] for row in rows])
