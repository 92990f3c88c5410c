"""`politeness`: Japanese that has moved between です/ます and the plain form."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from mteval.checks.base import Flaw, Lines, Span
from mteval.checks.wordlists import load_words
from mteval.corpus.corpus import Corpus

PREVAILING = 0.6
"""The share of a baseline's lines that must have one form, for it to be the baseline's form."""

LONGEST_ENDING = 12

_WORDS = {name: "|".join(patterns) for name, patterns in load_words("politeness").items()}
_ENDING = re.compile(
    rf"(?:(?P<polite>{_WORDS['polite']})|{_WORDS['neither']}|(?P<plain>{_WORDS['plain']}))"
    rf"(?:{_WORDS['particles']}){{0,3}}$"
)
_QUOTATION = re.compile(r"「[^「」]*」|『[^『』]*』|“[^“”]*”|\"[^\"]*\"|（[^（）]*）|\([^()]*\)")
_STOP = re.compile(r"[。．！？!?]|\.(?!\.)(?<=[ぁ-ん]\.)")
_OTHER = {"polite": "plain", "plain": "polite"}


def politeness_lines(lines: Lines) -> Iterator[Flaw]:
    """A sentence is not in the form that the corpus states, or else that all the references keep to.

    Where those say nothing, the form is the one that prevails in the baseline, and only a line that has
    moved away from it counts.
    """
    if lines.pair.target != "ja":
        return
    stated = lines.once(_stated_forms)
    usual = _prevailing_form(lines.baseline) if lines.other and not all(stated) else None
    for position, (row, hypothesis) in enumerate(zip(lines.rows, lines.hypotheses, strict=True)):
        if lines.other is None:
            forms = stated[row]
        elif usual and not stated[row] and _endings(lines.other.hypotheses[position]).keys() == {usual}:
            forms = {usual}
        else:
            continue
        if len(forms) == 1:
            (form,) = forms
            if span := _endings(hypothesis).get(_OTHER[form]):
                yield Flaw(position, _OTHER[form], form, hypothesis[slice(*span)], span)


def _stated_forms(corpus: Corpus) -> list[set[str]]:
    """For each segment, the corpus's form, or else the forms that its references use."""
    if form := corpus.settings.politeness:
        return [{form}] * len(corpus.segments)
    return [set().union(*map(_endings, segment.references)) for segment in corpus.segments]


def _prevailing_form(hypotheses: Iterable[str | None]) -> str | None:
    counts = Counter(form for hypothesis in hypotheses for form in _endings(hypothesis or ""))
    return next((form for form, count in counts.items() if count >= PREVAILING * counts.total()), None)


def _endings(text: str) -> dict[str, Span]:
    """The first sentence ending in each form, outside quotations and brackets."""
    text = _QUOTATION.sub(lambda quotation: "〓" * len(quotation[0]), text).rstrip()
    # A quotation may also begin before the line, or run on after it.
    start, end = text.rfind("」") + 1, len(text.partition("「")[0])
    endings: dict[str, Span] = {}
    for stop in [*(match.start() for match in _STOP.finditer(text, start, end)), len(text)]:
        ending = _ENDING.search(text, max(stop - LONGEST_ENDING, 0), stop)
        form = ending and ending.lastgroup
        # With no full stop, the plain form is also that of headings and buttons.
        if ending and form and (stop < end or (form == "polite" and stop == end)):
            endings.setdefault(form, ending.span())
    return endings
