"""A learner's exam score, as they state it on the consent page."""

import calendar
import re
import unicodedata
from collections.abc import Mapping
from datetime import date, timedelta

import msgspec

from mteval.corpus.panel import Exam

MAX_LABEL = 40
"""The most characters in the name of another exam, or in a result on it."""


class Certificate(msgspec.Struct, frozen=True):
    """A score on the panel's exam and its ISO date, or a result on another exam as typed, or neither."""

    score: float | None = None
    score_date: str | None = None
    other_exam: str | None = None
    other_score: str | None = None


def read_certificate(
    form: Mapping[str, str], exam: Exam, today: date, months: int
) -> Certificate | list[str]:
    """The certificate that the consent form states, or the keys of its faults in wording.toml.

    Full-width digits are accepted. A date must start with its year.
    """

    def typed(field: str) -> str:
        return unicodedata.normalize("NFKC", form.get(field, "")).strip()

    if form.get("certificate") == "none":
        return Certificate()
    if form.get("certificate") == "other":
        name, result = typed("other_exam"), typed("other_score")
        if all(0 < len(text) <= MAX_LABEL and text.isprintable() for text in (name, result)):
            return Certificate(other_exam=name, other_score=result)
        return ["bad_other"]

    number = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,6})?) ?点?", typed("score"))
    score = float(number[1]) if number else None
    faults = [] if score is not None and exam.nearest(score) == score else ["bad_score"]
    if (day := _read_date(typed("date"))) is None:
        return [*faults, "bad_date"]
    if day > today + timedelta(days=1):  # The learner may be a day ahead of the server.
        faults.append("future_date")
    if day < _months_before(today, months):
        faults.append("old_date")
    return faults or Certificate(score, day.isoformat())


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _read_date(typed: str) -> date | None:
    match = re.fullmatch(r"([0-9]{4})[-/.年]([0-9]{1,2})[-/.月]([0-9]{1,2})日?", typed)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None
