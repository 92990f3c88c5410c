"""`politeness`: Japanese that has moved between です/ます and the plain form."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from mteval.checks.base import REMEMBERED, Flaw, Lines, Span
from mteval.checks.wordlists import load_words
from mteval.corpus.corpus import Corpus

PREVAILING = 0.6
"""The share of a text's sentences that must have one form, for that to be the text's form."""

LONGEST_ENDING = 8

_WORDS = {name: "|".join(patterns) for name, patterns in load_words("politeness").items()}
_ENDING = re.compile(
    rf"(?:(?P<polite>{_WORDS['polite']})|{_WORDS['neither']}|(?P<plain>{_WORDS['plain']}))"
    rf"(?:{_WORDS['particles']}){{0,3}}$"
)
_QUOTATION = re.compile(r"「[^「」]*」|『[^『』]*』|“[^“”]*”|\"[^\"]*\"|（[^（）]*）|\([^()]*\)")
_STOP = re.compile(r"[。．！？!?.](?<![^ぁ-ん]\.)(?!(?<=\.)\.)")
_OTHER = {"polite": "plain", "plain": "polite"}


def politeness_lines(lines: Lines) -> Iterator[Flaw]:
    """A sentence is not in the form that the corpus states, or else that the references keep to."""
    if lines.pair.target != "ja":
        return
    if lines.other:
        yield from _moved_lines(lines, lines.other)
        return
    stated = lines.once(_stated_forms)
    for position, (row, hypothesis) in enumerate(zip(lines.rows, lines.hypotheses, strict=True)):
        if len(forms := set(stated[row])) == 1:
            form = forms.pop()
            if spans := _endings(hypothesis).get(_OTHER[form]):
                yield Flaw(position, _OTHER[form], form, hypothesis[slice(*spans[0])], spans[0])


def _moved_lines(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """Lines with fewer sentences in their form than the other side's has, and more in the other form.

    Where neither the corpus nor the references give a form, it is the one that prevails in the baseline.
    """
    settled = lines.having("politeness") ^ others.having("politeness")
    stated = lines.once(_stated_forms)
    usual = None if lines.corpus.settings.politeness else _prevailing(_forms(filter(None, lines.baseline)))
    for position, (row, segment) in enumerate(zip(lines.rows, lines.segments, strict=True)):
        if not (form := _prevailing(stated[row]) or usual) or segment.id in settled:
            continue
        hypothesis, own = lines.hypotheses[position], _endings(lines.hypotheses[position])
        if spans := own.get(_OTHER[form]):
            other = _forms([others.hypotheses[position]])
            if len(spans) > other.count(_OTHER[form]) and len(own.get(form, ())) < other.count(form):
                yield Flaw(position, _OTHER[form], got=hypothesis[slice(*spans[0])], span=spans[0])


def _stated_forms(corpus: Corpus) -> list[list[str]]:
    """For each segment, the corpus's form, or else the form of each sentence of its references."""
    if form := corpus.settings.politeness:
        return [[form]] * len(corpus.segments)
    return [_forms(segment.references) for segment in corpus.segments]


def _forms(texts: Iterable[str]) -> list[str]:
    return [form for text in texts for form, spans in _endings(text).items() for _ in spans]


def _prevailing(forms: list[str]) -> str | None:
    return next((form for form in set(forms) if forms.count(form) >= PREVAILING * len(forms)), None)


@lru_cache(REMEMBERED)
def _endings(text: str) -> dict[str, list[Span]]:
    """By form, the endings of the sentences that are outside quotations and brackets."""
    text = _QUOTATION.sub(lambda quotation: "〓" * len(quotation[0]), text).rstrip()
    # A quotation may also begin before the line, or run on after it.
    start, end = text.rfind("」") + 1, len(text.partition("「")[0])
    stops = [match.start() for match in _STOP.finditer(text, start, end)]
    endings: dict[str, list[Span]] = {}
    for stop in [*stops, end] if end == len(text) and stops[-1:] != [end - 1] else stops:
        ending = _ENDING.search(text, max(stop - LONGEST_ENDING, 0), stop)
        # A line with no full stop may be a heading or a button, which are in the plain form in any text.
        if ending and ending.lastgroup and (stops or ending.lastgroup == "polite"):
            endings.setdefault(ending.lastgroup, []).append(ending.span())
    return endings
