"""Where wording rather than understanding may decide an answer (Tomita et al. 1993, section 5)."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import msgspec

from mteval.corpus.languages import UNSPACED
from mteval.toefl.designs import Texts
from mteval.toefl.study import Passage, Question
from mteval.toefl.terms import UNSPACED_SCRIPTS, Term, contains, plain, script, terms

_FEWEST_FOR_COMMON = 6  # Passages. In fewer, even a key term can be in most of them.
_FOREIGN_SHARE = 0.2  # A script that makes up less of the questions is not the readers' own.


class WordingFinding(msgspec.Struct, frozen=True):
    """Words that may hinder or help the readers of one system on one question."""

    system: str
    passage: str
    question: str
    words: tuple[str, ...]
    decisive: bool
    """Whether one of them is in the question itself or its right option, and not only in wrong options."""


def missing_terms(
    passages: Sequence[Passage], texts: Mapping[str, Texts], language: str
) -> list[WordingFinding]:
    """Terms of a question or its options that the control passage has and a system's passage lacks."""
    counts = Counter(
        stem for p in passages for stem in {t.stem for t in terms(" ".join(p.control), language)}
    )
    common = {stem for stem, count in counts.items() if count > len(passages) / 2 >= _FEWEST_FOR_COMMON / 2}

    def missing_from(passage: Passage, text: str) -> Callable[[str], bool]:
        in_control, in_text = contains(" ".join(passage.control), language), contains(text, language)
        return lambda stem: stem not in common and in_control(stem) and not in_text(stem)

    return _findings(passages, texts, language, missing_from)


def leaked_words(
    passages: Sequence[Passage], texts: Mapping[str, Texts], source_language: str, language: str
) -> list[WordingFinding]:
    """Source words that survive into both a system's passage and a question or its options.

    `language` is the readers'. A word in their own script that the control uses too, such as a name,
    is no leak.
    """
    wording = plain(" ".join(part for p in passages for q in p.questions for part in (q.text, *q.options)))
    scripts = Counter(script(character) for character in wording if character.isalpha())

    def foreign(name: str) -> bool:
        # A long Latin name can fill much of a few Japanese questions, so the share alone will not do.
        other_kind = (name in UNSPACED_SCRIPTS) != (language in UNSPACED)
        return other_kind or scripts[name] < _FOREIGN_SHARE * scripts.total()

    def leaked_into(passage: Passage, text: str) -> Callable[[str], bool]:
        in_source, in_control, in_text = (
            contains(each, source_language)
            for each in (" ".join(passage.paragraphs), " ".join(passage.control), text)
        )

        def leaked(stem: str) -> bool:
            return in_source(stem) and in_text(stem) and (foreign(script(stem[0])) or not in_control(stem))

        return leaked

    return _findings(passages, texts, source_language, leaked_into)


def _findings(
    passages: Sequence[Passage],
    texts: Mapping[str, Texts],
    language: str,
    test_for: Callable[[Passage, str], Callable[[str], bool]],
) -> list[WordingFinding]:
    findings = []
    for system, own in texts.items():
        for passage in passages:
            at_fault = test_for(passage, " ".join(own[passage.id]))
            findings += [
                f for q in passage.questions if (f := _finding(system, passage, q, language, at_fault)).words
            ]
    return findings


def _finding(
    system: str, passage: Passage, question: Question, language: str, at_fault: Callable[[str], bool]
) -> WordingFinding:
    found = [
        list(_phrases(part, [term for term in terms(part, language) if at_fault(term.stem)], language))
        for part in (question.text, *question.options)
    ]
    words = tuple(dict.fromkeys(phrase for phrases in found for phrase in phrases))
    return WordingFinding(system, passage.id, question.id, words, bool(found[0] or found[1 + question.key]))


def _phrases(text: str, chosen: Sequence[Term], language: str) -> Iterator[str]:
    """The chosen terms as written, with neighbours joined: a compound is one term to its reader."""
    text, spans = plain(text), list[tuple[int, int]]()
    for _, start, end in chosen:
        if spans and text[spans[-1][1] : start] in ("", "・" if language in UNSPACED else " "):
            start = spans.pop()[0]
        spans.append((start, end))
    return (text[start:end] for start, end in spans)
