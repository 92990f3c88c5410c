"""Prompts for chat models, and the context that a system gets with a segment: neighbours and terms."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from mteval.adapters.base import Context
from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import Pair, language_name
from mteval.corpus.sentences import split_sentences
from mteval.grouping import grouped
from mteval.io.settings import suggest

DEFAULT_PROMPT = (
    "Translate the following {source_language} text into {target_language}. "
    "Reply with the translation only.\n\n{source}"
)
PLACEHOLDERS = ("source", "source_language", "target_language")
_CONTEXT_PLACEHOLDERS = ("before", "after", "terms")
_DEFAULT_NEIGHBOURS = 2

# Other braces, such as those of a JSON example, are plain text.
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True)
class Prompt:
    """The templates that ask a chat model for a translation."""

    user: str
    system: str | None
    neighbours: int | None
    source_language: str | None
    target_language: str | None
    """What the languages are called, in place of their English names."""

    def check(self) -> None:
        """Raise `ValueError` if the templates do not fit the settings."""
        used = self._placeholders()
        if "source" not in used:
            raise ValueError("`prompt` must hold `{source}`, where the text to translate goes")
        if self.neighbours and not used & {"before", "after"}:
            raise ValueError("`neighbours` needs `{before}` or `{after}` in `prompt`, where they go")

    def contexts(self, corpus: Corpus) -> list[Context]:
        """For each segment, the parts of its context that the templates take. Empty if they take none."""
        parts = [part for part in _CONTEXT_PLACEHOLDERS if part in self._placeholders()]
        if not parts:
            return []
        contexts = neighbours_of(corpus, self.neighbours or _DEFAULT_NEIGHBOURS)
        if "terms" in parts:
            contexts = [
                {**each, "terms": terms} for each, terms in zip(contexts, _terms(corpus), strict=True)
            ]
        return [{part: context[part] for part in parts} for context in contexts]

    def messages(self, source: str, pair: Pair, context: Context) -> list[dict[str, str]]:
        values = {
            **context,
            "source": source,
            "source_language": self.source_language or language_name(pair.source_tag),
            "target_language": self.target_language or language_name(pair.target_tag),
        }
        templates = {"system": self.system or "", "user": self.user}
        return [
            {"role": role, "content": fill(needed, values)}
            for role, template in templates.items()
            if (needed := _without_idle_headings(template, values))
        ]

    def _placeholders(self) -> set[str]:
        return placeholders(f"{self.system or ''}\n{self.user}", PLACEHOLDERS + _CONTEXT_PLACEHOLDERS)


def placeholders(template: str, known: Collection[str]) -> set[str]:
    """The placeholders in `template`. An unknown one raises `ValueError`, so that no typo is sent."""
    found = set(_PLACEHOLDER.findall(template))
    if unknown := sorted(found.difference(known)):
        raise ValueError(f"`{{{unknown[0]}}}` is not a placeholder. {suggest(unknown[0], known)}")
    return found


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fill the placeholders in one pass, so that braces inside a value stay text."""
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def _without_idle_headings(template: str, values: Mapping[str, str]) -> str:
    """Drop each paragraph that would only announce a context which this segment does not have.

    A paragraph of several sentences, or one that names a language, may be the instruction itself, and stays.
    """

    def is_needed(paragraph: str) -> bool:
        names = _PLACEHOLDER.findall(paragraph)
        if not names or "source" in names or any(values[name] for name in names):
            return True
        lines = filter(str.strip, _PLACEHOLDER.sub("", paragraph).splitlines())
        return sum(len(split_sentences(line, "en")) for line in lines) > 1

    return "\n\n".join(filter(is_needed, template.split("\n\n")))


def neighbours_of(corpus: Corpus, count: int) -> list[Context]:
    """For each segment, up to `count` sources `before` and `after` it in its document, one to a line.

    A corpus that names no document is one document.
    """
    documents = grouped((s.document, row) for row, s in enumerate(corpus.segments) if s.source.strip())
    if len(documents) > 1:
        documents.pop(None, None)
    contexts: list[Context] = [{"before": "", "after": ""}] * len(corpus.segments)
    for rows in documents.values():
        sources = [corpus.segments[row].source for row in rows]
        for at, row in enumerate(rows):
            before, after = sources[max(at - count, 0) : at], sources[at + 1 : at + 1 + count]
            contexts[row] = {"before": "\n".join(before), "after": "\n".join(after)}
    return contexts


def _terms(corpus: Corpus) -> list[str]:
    """For each segment, a line for each glossary term in its source, such as `規約 → policy | terms`."""
    if not corpus.settings.glossary:
        return [""] * len(corpus.segments)
    from mteval.corpus.termbase import read_glossary
    from mteval.corpus.terms import TermFinder, accepted_targets
    from mteval.engines.mecab import surfaces

    glossary = read_glossary(corpus.folder / corpus.settings.glossary, corpus.pair, corpus.settings.encoding)
    finder = TermFinder(glossary, corpus.pair.source, surfaces)
    return [
        "\n".join(f"{entries[0].source} → {' | '.join(accepted_targets(entries))}" for entries in terms)
        for terms in (finder.occurring(segment.source) for segment in corpus.segments)
    ]
