"""What a system is told besides a segment: its neighbours in the document, and its glossary terms."""

from collections.abc import Mapping, Sequence

from mteval.corpus.corpus import Corpus

Context = Mapping[str, str]
"""Some of the texts `before`, `after` and `terms`."""


def contexts_of(corpus: Corpus, parts: Sequence[str], neighbours: int) -> list[Context]:
    """These `parts` of each segment's context, with up to `neighbours` sources on each side.

    Empty if no part is asked for. References are never part of it.
    """
    if not parts:
        return []
    texts = _neighbours(corpus, neighbours) | ({"terms": _terms(corpus)} if "terms" in parts else {})
    return [{part: texts[part][row] for part in parts} for row in range(len(corpus.segments))]


def _neighbours(corpus: Corpus, count: int) -> dict[str, list[str]]:
    """One source to a line. A corpus that names no document is one document."""
    documents: dict[str | None, list[int]] = {}
    for row, segment in enumerate(corpus.segments):
        if segment.source.strip():
            documents.setdefault(segment.document, []).append(row)
    if len(documents) > 1:
        documents.pop(None, None)
    before, after = [""] * len(corpus.segments), [""] * len(corpus.segments)
    for rows in documents.values():
        sources = [corpus.segments[row].source for row in rows]
        for at, row in enumerate(rows):
            before[row] = "\n".join(sources[max(at - count, 0) : at])
            after[row] = "\n".join(sources[at + 1 : at + 1 + count])
    return {"before": before, "after": after}


def _terms(corpus: Corpus) -> list[str]:
    """A line for each term, such as `規約 → policy | terms`."""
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
