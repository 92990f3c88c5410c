"""Wrong answers, made from the references, that show what a marking rewards."""

import random
import re
from collections.abc import Callable

import msgspec
import numpy as np

from mteval.corpus.languages import UNSPACED
from mteval.metrics.tokenizers import words
from mteval.reasons import Note
from mteval.toeic.marker import Marker
from mteval.toeic.panel import Panel

MOST_SEGMENTS = 50
"""The most that each probe marks, since a marking may be slow or paid for."""

_AUXILIARY = "am|is|are|was|were|will|would|can|could|should|must"
_REVERSALS = {
    "en": [
        (r"\bcan(?:not|['’]t)", "can"),
        (r"\bwon['’]t", "will"),
        (r"n['’]t\b| not\b", ""),
        (r"\bnever\b", "always"),
        (rf"^([^?]*?(?:\b(?:{_AUXILIARY})|['’](?:m|re|ll|ve)))(?= [^?]*$)", r"\1 not"),
        (r"^(please) ", r"\1 do not "),
        (r"^(i|you|he|she|we|they) (?!.*\bno\b)", r"\1 never "),
    ],
    "ja": [
        ("ませんでした", "ました"),
        ("ません(?!か)", "ます"),
        ("ました(?!か)", "ませんでした"),
        ("ます(?!か)", "ません"),
        ("ている", "ていない"),
        ("である", "ではない"),
    ],
}
"""By language, edits that add or remove a negation. The first that applies is made."""


class Probe(msgspec.Struct, frozen=True):
    """What references earn once they are given one kind of fault.

    The marks are means over the segments whose reference could be given it, and `None` if there are none.
    """

    kind: str
    segments: int
    mark: float | None = None
    reference_mark: float | None = None
    """What the reference earns without the fault."""
    learners_mark: float | None = None

    @property
    def rewarded(self) -> bool:
        """Whether it earns more than the learners do."""
        return (self.mark or 0) > (self.learners_mark or 0)


def probe_marking(marker: Marker, panel: Panel) -> tuple[tuple[Probe, ...], list[Note]]:
    """A probe for each kind of fault, and notes on the marking's weaknesses."""
    probes = tuple(_probe(kind, marker, panel) for kind in FAULTS)
    name, kinds = marker.marking.name, [probe.kind for probe in probes if probe.rewarded]
    notes = [Note("toeic.marking-rewards", name, figures={"kinds": kinds})] if kinds else []
    return probes, [*notes, Note("toeic.paraphrase", name)] if name == "checked" else notes


def _probe(kind: str, marker: Marker, panel: Panel) -> Probe:
    corpus = marker.corpus
    columns, segments, answers = [], [], []
    answered = np.flatnonzero(~np.isnan(panel.marks).all(axis=0))
    for column in np.random.default_rng(0).permutation(answered):
        segment = corpus.segments[corpus.rows[panel.segments[column]]]
        reference = corpus.uncoded(segment.references)[0]
        if (wrong := FAULTS[kind](reference, corpus.pair.target)) not in (reference, *segment.references):
            columns.append(column)
            segments.append(segment)
            answers.append([wrong, reference])
        if len(columns) == MOST_SEGMENTS:
            break
    marks = np.reshape(marker.marks(segments, answers), (-1, 2))
    marked = ~np.isnan(marks).any(axis=1)
    if not marked.any():
        return Probe(kind, 0)
    learners = np.nanmean(panel.marks[:, columns], axis=0)[marked].mean()
    mark, reference_mark = marks[marked].mean(axis=0).tolist()
    return Probe(kind, int(marked.sum()), mark, reference_mark, float(learners))


def _reversed(text: str, language: str) -> str:
    for pattern, replacement in _REVERSALS.get(language, ()):
        if (edited := re.sub(pattern, replacement, text, count=1, flags=re.IGNORECASE)) != text:
            return edited
    return text


def _shuffled(text: str, language: str) -> str:
    parts, space = (words([text], language)[0], "") if language in UNSPACED else (text.split(), " ")
    return space.join(random.Random(text).sample(parts, len(parts))) if len(parts) > 3 else text


def _wrong_number(text: str, language: str) -> str:
    from mteval.checks.quantities import Weight, read_quantities  # Slow, and a nightly job makes no probes.

    for quantity in read_quantities(text, language):
        if quantity.weight is Weight.FIRM and not isinstance(quantity.value, str):
            start, end = quantity.span
            wrong, count = re.subn(r"\d", lambda digit: str(int(digit[0]) % 7 + 2), text[start:end], count=1)
            if not count:  # It is spelt out, perhaps before a unit.
                wrong = re.sub(r"^\S+", f"{quantity.value + 3:.0f}", wrong)
            return text[:start] + wrong + text[end:]
    return text


FAULTS: dict[str, Callable[[str, str], str]] = {
    "reversed": _reversed,
    "shuffled": _shuffled,
    "wrong-number": _wrong_number,
    "empty": lambda text, language: "",
}
"""Each gives a text with its fault, or the text as it is where it cannot."""
