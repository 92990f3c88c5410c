"""The wording of the reasons and notes that `project/` gives."""

from mteval.reasons import Note
from mteval.report.wording import Sentences, listed


def _failing(note: Note) -> str:
    ids = listed(note.segments, 10)
    segments = [f"segment{'s' * (len(note.segments) > 1)} {ids}"] if note.segments else []
    return ", ".join([*note.figures["metrics"], *segments])


SENTENCES: Sentences = {
    "project.unpriced": "The cost is unknown, since the system did not count its {units}.",
    "project.new": lambda note: f"New since the last run: {_failing(note)}.",
    "project.known": lambda note: f"Failing since {note.figures['since']}: {_failing(note)}.",
    "project.budget": (
        "`{subject}` is found in different segments each night: up to {most} in the last {nights} runs. "
        "That history supports a budget of `max_new = {{ {subject} = {budget} }}`."
    ),
    "project.waived": "`{subject}` is waived in {count} ({ids}): {reason}",
    "project.waiver-idle": (
        "No finding matches the waiver of `{subject}` for segment {ids}. Delete it from {file}."
    ),
    "project.waiver-lapsed": (
        "The waiver of `{subject}` for segment {ids} has lapsed, as the source changed. "
        "Delete it from {file}."
    ),
    "project.waiver-unused": "{subject} waives a finding of a system or corpus that is not run.",
    "project.no-baseline": "`{subject}` has no baseline. Pin one with `mteval promote`, and commit it.",
    "project.baseline-required": (
        "`{subject}` has no baseline, so nothing can be gated. Pin one with `mteval promote`, and commit it. "
        "In CI, only a system with `gate = false` may run without one."
    ),
    "project.dropped": "The test set has lost {count} since the baseline: {ids}.",
    "project.all-reused": "Nothing was freshly translated: all {reused:,} segments were reused.",
    "project.same-file": "The output file has not changed since the run of {time} UTC.",
    "project.no-control": "The study {subject} has no control to score against, so it is skipped.",
    "project.idle": "No system runs on the corpus {subject} ({pair}).",
    "project.absent-metric": "`metrics` under [gate] lists `{subject}`, but these runs have no such score.",
    "project.unreadable": (
        "There is no verdict, since a run file cannot be read and it may be the latest. {problem}"
    ),
    "project.settings-unused": (
        "The settings in {subject} were not used, so `mteval run` may judge otherwise. "
        "To use them, add `--project .`"
    ),
    "project.floor-unchecked": "`min_toeic` was not checked, since plain text has no scale to be placed on.",
}
