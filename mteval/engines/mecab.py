"""MeCab with the IPA dictionary, as sacrebleu's `ja-mecab` runs it."""

from dataclasses import dataclass
from functools import cache

import ipadic
import MeCab


@dataclass(frozen=True, slots=True)
class Morpheme:
    """Tags are the dictionary's own, such as 名詞 with the detail 固有名詞, or `*` for no detail."""

    surface: str
    part_of_speech: str
    detail: str


def surfaces(text: str) -> list[str]:
    """The words of `text`, without its whitespace."""
    if "\0" in text:  # MeCab would take it for the end of the text.
        return [word for piece in text.split("\0") for word in ("\0", *surfaces(piece))][1:]
    return _parse(text.strip(), "-Owakati").split()


def analyse(text: str) -> list[Morpheme]:
    """The tagged words of `text`."""
    morphemes = []
    for line in _parse(text.replace("\0", " ").strip(), "").split("\n"):
        surface, _, features = line.rpartition("\t")
        if surface.strip():
            tags = features.split(",")
            morphemes.append(Morpheme(surface, tags[0], tags[1]))
    return morphemes


def version() -> str:
    return f"{MeCab.VERSION}-IPA"


def _parse(text: str, options: str) -> str:
    output: str | None = _tagger(options).parse(text)
    if output is None:  # MeCab's path cost overflows on tens of thousands of unknown words, such as digits.
        middle = len(text) // 2
        return _parse(text[:middle], options) + _parse(text[middle:], options)
    return output


@cache
def _tagger(options: str) -> MeCab.Tagger:
    return MeCab.Tagger(f"{ipadic.MECAB_ARGS} {options}")
