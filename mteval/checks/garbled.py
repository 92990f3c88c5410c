"""Characters that were damaged on the way: replaced, decoded wrongly, or lost."""

import re
from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np
import regex

from mteval.checks.base import Flaw, Lines, original
from mteval.checks.texts import Texts
from mteval.checks.wordlists import lazy_pattern
from mteval.corpus.corpus import Corpus, Segment

# How the later bytes of a UTF-8 character look in Latin-1 or Windows-1252.
_TRAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_DAMAGE = lazy_pattern(
    rf"""
    (?P<replaced> [\ufffd⁇〓]+ | (?<=[のはがをに])\?{{2,}}(?=[のはがをにで]) | ï¿½
      | (?<=[^\W\d_])\?{{1,2}}(?=[a-z]{{1,20}}\b(?![=&_]))(?<!\.php\?)
      | (?<![^\s(])\?{{2,}}(?=\ ?[^\W\d_]) | ^[?\ ]{{4,}}$ )
    | (?P<mojibake> (?:[ÂÃ]{_TRAIL} | [ÐÑ]{_TRAIL}[ÐÑ]{_TRAIL} | [âãï]{_TRAIL}{{2}}
      | (?:[ä-é]{_TRAIL}{{2}}){{2}} | (?:[¤¥][\xa1-\xf6]){{3}} | ðŸ | â€ | ‚[\xa0-\xf1]‚)+
      # UTF-8 read as Shift_JIS: kana, and curly quotes.
      | (?:[縺繧繝][^縺繧繝]{{1,3}}){{2,}} | [縺繧繝][｡-ﾟ] | (?<![ぁ-ん])窶(?![ぁ-ん]) )
    | (?P<escape> (?:\\u[0-9a-fA-F]{{4}})+ | (?:\\x[89a-fA-F][0-9a-fA-F]){{2,}} )
    | (?P<control> [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\uf8ff\ufffe\uffff] )
    """,
    re.VERBOSE,
)
_SIGNS = lazy_pattern(r"[\x80-\x9fÂÃÐÑâãä-éïð‚\ud800-\uf8ff\ufffd-\uffff⁇〓¤縺繧繝窶]")
_ASCII_SIGNS = (
    *map(chr, [*range(0x09), *range(0x0B, 0x20), 0x7F]),
    *("\\", "??", "? ?", "?  "),
    *(f"?{letter}" for letter in ascii_lowercase),
)
"""Damage holds one of the `_SIGNS`, or one of these."""
_EMOJI = regex.compile(
    r"(?V1)[\p{Emoji_Presentation}--\p{Emoji_Modifier}]|\p{Extended_Pictographic}(?=\ufe0f)"
)
_PICTOGRAPH = regex.compile(r"[\p{Emoji_Presentation}\p{Extended_Pictographic}]")


def garbled_lines(lines: Lines) -> Iterator[Flaw]:
    signs = lines.output.count(_SIGNS.findall(lines.output.alphabet))[lines.index] > 0
    for position, line, segment in lines.where(signs | lines.containing(_ASCII_SIGNS)):
        if damage := _damage(line, segment):
            got = f"U+{ord(damage[0][0]):04X}" if damage.lastgroup == "control" else damage[0][:20]
            yield Flaw(position, damage.lastgroup or "", got=got, span=damage.span())


def _damage(line: str, segment: Segment) -> re.Match[str] | None:
    """The first damage of a sort that neither the source nor a reference has."""
    if not (found := list(_DAMAGE.finditer(line))):
        return None
    texts = (segment.source, *segment.references)
    usual = {match.lastgroup for text in texts for match in _DAMAGE.finditer(text)}
    return next((match for match in found if match.lastgroup not in usual), None)


def lost_emoji(lines: Lines) -> Iterator[Flaw]:
    """An emoji of the source and every reference that the line lacks, as when a model has no token for it."""
    wanted = lines.once(_wanted_emoji)
    excused = lines.having("empty", "garbled", "leaked", "language", "shifted", "truncated", "omitted")
    for position, line, segment in lines.where(np.isin(lines.index, list(wanted)), excused):
        if lost := next((emoji for emoji in wanted[lines.rows[position]] if emoji not in line), None):
            at = segment.source.find(lost)
            yield Flaw(position, "emoji", lost, source_span=(at, at + 1) if at >= 0 else None)


def _wanted_emoji(corpus: Corpus) -> dict[int, list[str]]:
    """By row, the emoji that its source and all its references have."""
    texts, wanted = Texts(list(map(original, corpus.segments)), ""), {}
    for row in np.flatnonzero(texts.count(_PICTOGRAPH.findall(texts.alphabet))).tolist():
        references, found = corpus.segments[row].references, dict.fromkeys(_EMOJI.findall(texts.lines[row]))
        wanted[row] = [emoji for emoji in found if all(emoji in text for text in references)]
    return wanted
