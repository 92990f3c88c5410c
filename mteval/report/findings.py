"""What each finding says."""

from mteval.checks.base import Finding

MESSAGES = {
    "empty": "The translation is empty.",
    "untranslated": "The line is left in the source's words or script.",
    "truncated": "The translation is cut short.",
    "repeated": "The translation repeats itself.",
    "escaped": "The translation has an HTML entity.",
    "leaked": "The translation has a model's marker or chat.",
    "placeholder": "A placeholder is lost, added or changed.",
    "placeholder.order": "The placeholders change places without numbers, so {expected} gets another value.",
    "placeholder.syntax": "The ICU message is malformed at: {got}",
    "markup": "A tag is lost, added or badly nested.",
    "markup.nesting": "{got} is badly nested.",
    "url": "An address or handle is lost or changed.",
    "glossary": "A term departs from the glossary.",
    "glossary.unused": "The glossary's term is not used: {expected}.",
    "glossary.translated": "{expected} is missing; the glossary says not to translate it.",
    ".missing": "{expected} is missing.",
    ".added": "{got} is not in the source.",
    ".changed": "{expected} is missing; the translation has {got}.",
    ".forbidden": "The translation has {got}, which is forbidden.",
    ".unmatched": "The translation does not match {expected}.",
    ".said": "{got}",
    "number": "A number, date, time or sum is lost or changed.",
    "negation": "A negation is lost or added.",
    "negation.lost": 'The negation "{got}" is lost.',
    "negation.added": 'The translation adds a negation: "{got}".',
    "politeness": "The translation moves between the polite and the plain form.",
    "politeness.plain": "A sentence ends in the plain form ({got}), where です/ます is expected.",
    "politeness.polite": "A sentence ends in the polite form ({got}), where the plain form is expected.",
    "failed": "The system gave no translation.",
}
"""By kind, with no text of the segment; and by `kind.problem`, as a template of `expected` and `got`."""


def message(finding: Finding) -> str:
    """A finding whose text is withheld has no `problem`, so it gets its kind's general sentence."""
    general = MESSAGES.get(finding.kind, f"The translation fails the check `{finding.kind}`.")
    wording = MESSAGES.get(f"{finding.kind}.{finding.problem}") or MESSAGES.get(f".{finding.problem}")
    return wording.format(expected=finding.expected, got=finding.got) if wording else general
