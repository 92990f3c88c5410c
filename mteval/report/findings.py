"""What each finding says."""

from mteval.checks.base import Finding

MESSAGES = {
    "empty": "The translation is empty.",
    "untranslated": "The line is left in the source's words or script.",
    "truncated": "The translation is cut short.",
    "repeated": "The translation repeats itself.",
    "escaped": "The translation has an HTML entity.",
    "leaked": "The translation has a model's marker or chat.",
    "failed": "The system gave no translation.",
}
"""By kind, with no text of the segment; and by `kind.problem`, as a template of `expected` and `got`."""


def message(finding: Finding) -> str:
    """A finding whose text is withheld has no `problem`, so it gets its kind's general sentence."""
    general = MESSAGES.get(finding.kind, f"The translation fails the check `{finding.kind}`.")
    wording = MESSAGES.get(f"{finding.kind}.{finding.problem}") or MESSAGES.get(f".{finding.problem}")
    return wording.format(expected=finding.expected, got=finding.got) if wording else general
