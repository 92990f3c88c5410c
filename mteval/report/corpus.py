"""The wording of notes on the files of a test set and its outputs."""

from mteval.reasons import Note
from mteval.report.wording import Sentences, counted, listed

_WHAT = {
    "untranslated": "with no translation, or only part of one",
    "fuzzy": "marked fuzzy",
    "unreviewed": "marked as new or in need of review",
    "locked": "locked or marked as not for translation",
    "textless": "with no source text",
    "extra": "that the test set lacks",
}
_TREATED = {"left-out": "left out", "kept": "used as written", "empty": "taken as empty"}
_MOST_IDS = 10


def _units(note: Note) -> str:
    status, count = note.kind.removeprefix("corpus."), counted(len(note.segments), "unit")
    has = f"lacks {count} of the other files" if status == "absent" else f"has {count} {_WHAT[status]}"
    return f"{note.subject} {has} ({_TREATED[note.figures['treated']]}): {listed(note.segments, _MOST_IDS)}."


SENTENCES: Sentences = {
    **{f"corpus.{status}": _units for status in (*_WHAT, "absent")},
    "corpus.in-order": "{subject} shares no ids or sources with the test set, so it was paired in order.",
    "corpus.short-lines": (
        "{subject} cannot be above 0 for {name}, since none of its lines has {words} words. "
        "Use chrf for such short lines."
    ),
}
