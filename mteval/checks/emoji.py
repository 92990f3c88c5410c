"""Emoji that were lost, as by a model whose vocabulary lacks them."""

from collections.abc import Iterator

import numpy as np
import regex

from mteval.checks.base import Flaw, Lines, original
from mteval.checks.scanning import counts
from mteval.corpus.corpus import Corpus

_EMOJI = regex.compile(
    r"(?V1)[\p{Emoji_Presentation}--\p{Emoji_Modifier}]|\p{Extended_Pictographic}(?=\ufe0f)"
)


def garbled_lines(lines: Lines) -> Iterator[Flaw]:
    wanted = lines.once(_wanted)
    excused = lines.having("empty", "garbled", "leaked", "language", "shifted", "truncated", "omitted")
    for position, segment in enumerate(lines.segments):
        if segment.id in wanted and segment.id not in excused:
            line = lines.hypotheses[position]
            if lost := next((emoji for emoji in wanted[segment.id] if emoji not in line), None):
                at = segment.source.find(lost)
                yield Flaw(position, "emoji", lost, source_span=(at, at + 1) if at >= 0 else None)


def _wanted(corpus: Corpus) -> dict[str, list[str]]:
    """By segment, the emoji that its source and all its references have."""
    texts = [original(segment) for segment in corpus.segments]
    wanted = {}
    for row in np.flatnonzero(counts(texts, r"[\p{Extended_Pictographic}\uffff]")).tolist():
        segment, found = corpus.segments[row], dict.fromkeys(_EMOJI.findall(texts[row]))
        wanted[segment.id] = [emoji for emoji in found if all(emoji in text for text in segment.references)]
    return wanted
