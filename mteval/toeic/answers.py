"""People's translations of a corpus: reading them, checking that they fit it, and marking them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.panel import Blank
from mteval.errors import InputError, RunError
from mteval.grouping import grouped
from mteval.io.progress import Advance, ignore_progress
from mteval.metrics.tokenizers import words
from mteval.reasons import Note
from mteval.toeic.marker import Marker
from mteval.toeic.overlap import normalise
from mteval.toeic.tables import Known, PanelCells, PanelTable, T, read_answers

_ANSWERS_PER_BATCH = 10_000

# For finding answers that are filed under the wrong segment.
_FEWEST_ANSWERS, _MOST_TEXTS = 2, 8
_FEWEST_IN_A_ROW = 3
_COMMON_WORD = 200
"""A word in more segments than this does not say which segment an answer is to."""


def read_corpus_answers(
    path: PanelTable, corpus: Corpus, learners: Collection[str] | None, blank: Blank | None, encoding: str
) -> PanelCells[str]:
    """A table of translations of `corpus`, by any of `learners`, or by anyone if that is `None`."""
    answers = read_answers(path, Known.of(corpus, learners), blank, encoding)
    _require_same_numbering(corpus, answers, path)
    return answers


def with_references(cells: PanelCells[T], corpus: Corpus, path: PanelTable) -> PanelCells[T]:
    """`cells` without the segments that have no reference, on which no system could be marked."""
    bare = {segment.id for segment in corpus.segments if not segment.references}
    if not bare or not (lost := tuple(name for name in cells.segments if name in bare)):
        return cells
    if not (kept := {key: value for key, value in cells.values.items() if key[1] not in bare}):
        raise InputError(f"{path}: none of its segments has a reference in `{corpus.name}`. Add references.")
    return PanelCells(kept, (*cells.notes, Note("toeic.no-reference", segments=lost)))


def mark_answers(
    marker: Marker, segments: Sequence[Segment], answers: PanelCells[str], advance: Advance = ignore_progress
) -> PanelCells[float]:
    """The marks of answers to those of `segments` that have a reference. `advance` counts answers."""
    given: dict[str, dict[str, str]] = {}
    for (learner, name), text in answers.values.items():
        given.setdefault(name, {})[learner] = text
    asked = [segment for segment in segments if segment.id in given and segment.references]
    size = max(1, _ANSWERS_PER_BATCH // max(map(len, given.values()), default=1))
    marks: dict[tuple[str, str], float] = {}
    for start in range(0, len(asked), size):
        batch = asked[start : start + size]
        texts = [list(given[segment.id].values()) for segment in batch]
        for segment, row in zip(batch, marker.marks(batch, texts), strict=True):
            marks.update(zip(((who, segment.id) for who in given[segment.id]), row.tolist(), strict=True))
        advance(sum(map(len, texts)))
    made = {key: mark for key, mark in marks.items() if not math.isnan(mark)}
    if len(made) == len(marks):
        return PanelCells(made, answers.notes)
    figures = {"left_out": len(marks) - len(made), "total": len(marks)}
    if 2 * len(made) < len(marks):
        raise RunError(
            f"`{marker.marking.name}` could mark only {len(made)} of {len(marks)} translations, "
            "which is too few to rest on. Try it with `mteval check`."
        )
    return PanelCells(made, (*answers.notes, Note("toeic.unmarked", marker.marking.name, figures=figures)))


def _require_same_numbering(corpus: Corpus, answers: PanelCells[str], path: PanelTable) -> None:
    """Refuse answers that, for several segments in a row, are to the segment a fixed distance away.

    Where ids are line numbers, a line added to the corpus gives the answers to the wrong segments.
    """
    for distance, found in groupby(_distances(corpus, answers), key=lambda pair: pair[1]):
        rows = [row for row, _ in found]
        if distance and len(rows) >= _FEWEST_IN_A_ROW:
            named, meant = (corpus.segments[row].id for row in (rows[0], rows[0] + distance))
            raise InputError(
                f"{path}: the answers to segment `{named}` read like translations of segment `{meant}`, and "
                "those after it are out of step too. Were segments added, removed or moved since? "
                "Restore their order and add new ones at the end, or renumber the answers."
            )


def _distances(corpus: Corpus, answers: PanelCells[str]) -> Iterator[tuple[int, int]]:
    """Each answered segment's row, and the distance to the segment that its answers seem to translate.

    That is 0, unless another segment's references share rare words with the answers over twice as well.
    """
    given = grouped((name, text) for (_, name), text in answers.values.items() if text.strip())
    language = corpus.pair.target
    references = [_vocabulary(segment.references, language) for segment in corpus.segments]
    rows_of = grouped((word, row) for row, vocabulary in enumerate(references) for word in vocabulary)
    rarity = {w: math.log(len(references) / len(r)) for w, r in rows_of.items() if len(r) <= _COMMON_WORD}
    norms = [math.hypot(*(rarity.get(word, 0) for word in vocabulary)) or 1 for vocabulary in references]
    for row, segment in enumerate(corpus.segments):
        if len(given.get(segment.id, ())) < _FEWEST_ANSWERS or not segment.references:
            continue
        fits: dict[int, float] = defaultdict(float, {row: 0})
        for word in filter(rarity.__contains__, _vocabulary(given[segment.id], language)):
            for other in rows_of[word]:
                fits[other] += rarity[word] ** 2 / norms[other]
        best = max(fits, key=fits.__getitem__)
        yield row, best - row if fits[best] > 2 * fits[row] else 0


def _vocabulary(texts: Sequence[str], language: str) -> list[str]:
    tokens = words([normalise(text) for text in [*dict.fromkeys(texts)][:_MOST_TEXTS]], language)
    return sorted({word for text in tokens for word in text})
