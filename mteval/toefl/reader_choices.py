"""Which option a reply in words has chosen."""

import re
import unicodedata
from collections.abc import Sequence

from mteval.toefl.reader import NO_CHOICE
from mteval.toefl.study import LETTERS, option_index

# A capital alone may be a word ("A man", "I think") or part of an option ("vitamin C"), so it must be marked.
_LETTER = r"([A-Z])(?=\s*$|\s*[.:,()\]}<。、」]|\s+[-–—]|\s*(?:です|である|が正解)|\s+(?:because|since))"
_OPENED = rf"(?i:option\s+|選択肢\s*)?(?:[(\[「]|\$*\\boxed\{{)?{_LETTER}"
_DECLARED = re.compile(
    rf"(?i:answer|(?:option|choice)(?=\s+is)|答え?|正解)(?:\s+is|\s*は)?\s*[:、>]?\s*{_OPENED}", re.MULTILINE
)
_LEADING = re.compile(rf"^[^\S\n]*{_OPENED}", re.MULTILINE)
_HEDGED = re.compile(r"\b[A-Z]\)?\s*(?:[,/、]|,?\s*(?:or|and))\s*\(?[A-Z]\b(?!\s+[a-z'])")


def chosen_option(reply: str, options: Sequence[str]) -> int:
    """The index of the one option that `reply` names, by its letter or its whole text; else `NO_CHOICE`."""
    text = _plain(reply)
    # A number is never a position: options go by letter, and "3" may be an option's text.
    if not any(map(str.isdigit, text)) and (index := option_index(text, len(options))) is not None:
        return index
    spelt = [_plain(option).casefold().rstrip(".。") for option in options]
    if (said := text.casefold().rstrip(".。")) in spelt:
        return spelt.index(said)
    for pattern in (_DECLARED, _LEADING):
        matches = [match for match in pattern.finditer(text) if LETTERS.index(match[1]) < len(options)]
        if matches:
            clear = len({match[1] for match in matches}) == 1 and not _HEDGED.match(text, matches[0].start(1))
            return LETTERS.index(matches[0][1]) if clear else NO_CHOICE
    return NO_CHOICE


def _plain(text: str) -> str:
    """Without full-width forms, Markdown's emphasis, or quotes."""
    return re.sub(r"[*_`\"]", "", unicodedata.normalize("NFKC", text)).strip()
