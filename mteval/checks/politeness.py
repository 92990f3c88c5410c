"""`politeness`: Japanese that has moved between です/ます and the plain form."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from mteval.checks.base import REMEMBERED, Flaw, Lines, Span, of_references
from mteval.checks.texts import Texts
from mteval.checks.wordlists import lazy_pattern, load_words
from mteval.corpus.corpus import Corpus

PREVAILING = 0.6
"""The share of a text's sentences that must have one form, for that to be the text's form."""

LONGEST_ENDING = 8

_WORDS = {name: "|".join(patterns) for name, patterns in load_words("politeness").items()}
_ENDING = lazy_pattern(
    rf"(?:(?P<polite>{_WORDS['polite']})|{_WORDS['neither']}|(?P<plain>{_WORDS['plain']}))"
    rf"(?:{_WORDS['particles']}){{0,3}}$"
)
_QUOTATION = lazy_pattern(r"「[^「」]*」|『[^『』]*』|“[^“”]*”|\"[^\"]*\"|（[^（）]*）|\([^()]*\)")
_STOP = lazy_pattern(r"[。．！？!?.](?<![^ぁ-ん]\.)(?!(?<=\.)\.)")
_FORMS = ("polite", "plain")
"""A form is given by its place here."""
_NO_FORM = -1


def politeness_lines(lines: Lines) -> Iterator[Flaw]:
    """A sentence is not in the form that the corpus states, or else that the references keep to."""
    if lines.pair.target != "ja":
        return
    forms = _prevailing(lines.expected(_stated_counts), share=1)
    for position, line, _ in lines.where(forms != _NO_FORM):
        if flaw := _in_other_form(position, line, forms[position]):
            yield flaw._replace(expected=_FORMS[forms[position]])


def politeness_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """Lines with fewer sentences in their form than the other side's has, and more in the other form.

    Where neither the corpus nor the references give a form, it is the one that prevails in the baseline.
    """
    if lines.pair.target != "ja":
        return
    forms = _prevailing(lines.expected(_stated_counts))
    forms[forms == _NO_FORM] = _prevailing(lines.baseline.analysed(_counts).sum(axis=0))
    polite, plain = (lines.measured(_counts) - others.measured(_counts)).T
    moved = np.select([(polite < 0) & (plain > 0), (plain < 0) & (polite > 0)], [0, 1], _NO_FORM)
    settled = lines.having("politeness") ^ others.having("politeness")
    for position, line, _ in lines.where((moved == forms) & (forms != _NO_FORM), settled):
        if flaw := _in_other_form(position, line, forms[position]):
            yield flaw


def _in_other_form(position: int, line: str, form: int) -> Flaw | None:
    other = _FORMS[1 - form]
    spans = _endings(line)[other]
    return Flaw(position, other, got=line[slice(*spans[0])], span=spans[0]) if spans else None


def _stated_counts(corpus: Corpus) -> np.ndarray:
    """(segments, forms): one sentence of the corpus's form, or else the sentences of the references."""
    if stated := corpus.settings.politeness:
        return np.tile([int(form == stated) for form in _FORMS], (len(corpus.segments), 1))
    return np.asarray(np.nansum(of_references(corpus, _counts), axis=1))


def _counts(texts: Texts) -> np.ndarray:
    """(texts, forms): how many sentences end in each form."""
    counts = [len(spans) for line in texts.lines for spans in _endings(line).values()]
    return np.array(counts, int).reshape(-1, len(_FORMS))


def _prevailing(counts: np.ndarray, share: float = PREVAILING) -> np.ndarray:
    """(..., forms) -> (...): the form that has at least this share of the sentences, or `_NO_FORM`."""
    most = counts.max(axis=-1)
    return np.where((most > 0) & (most >= share * counts.sum(axis=-1)), counts.argmax(axis=-1), _NO_FORM)


@lru_cache(REMEMBERED)
def _endings(text: str) -> dict[str, list[Span]]:
    """By form, the endings of the sentences that are outside quotations and brackets."""
    text = _QUOTATION.sub(lambda quotation: "〓" * len(quotation[0]), text).rstrip()
    # A quotation may also begin before the line, or run on after it.
    start, end = text.rfind("」") + 1, len(text.partition("「")[0])
    stops = [match.start() for match in _STOP.finditer(text, start, end)]
    endings: dict[str, list[Span]] = {form: [] for form in _FORMS}
    for stop in [*stops, end] if end == len(text) and stops[-1:] != [end - 1] else stops:
        ending = _ENDING.search(text, max(stop - LONGEST_ENDING, 0), stop)
        # A line with no full stop may be a heading or a button, which are in the plain form in any text.
        if ending and ending.lastgroup and (stops or ending.lastgroup == "polite"):
            endings[ending.lastgroup].append(ending.span())
    return endings
