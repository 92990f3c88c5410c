"""Characters that were damaged on the way: replaced, or decoded wrongly."""

import re
from collections.abc import Iterator

from mteval.checks.base import Flaw, Lines
from mteval.checks.scanning import counts
from mteval.corpus.corpus import Segment

# How the later bytes of a UTF-8 character look in Latin-1 or Windows-1252.
_TRAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_DAMAGE = re.compile(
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
_SIGNS = r"[\x00-\x08\x0b-\x1f\x7f-\x9fÂÃÐÑâãä-éïð‚\ud800-\uf8ff\ufffd-\uffff⁇〓¤縺繧繝窶\\]"
_ODD_QUESTION_MARK = re.compile(r"\?[?a-z]|^\? ")


def garbled_lines(lines: Lines) -> Iterator[Flaw]:
    signs = counts(lines.hypotheses, _SIGNS).tolist()
    for position, (line, segment) in enumerate(zip(lines.hypotheses, lines.segments, strict=True)):
        if (signs[position] or ("?" in line and _ODD_QUESTION_MARK.search(line))) and (
            damage := _damage(line, segment)
        ):
            got = f"U+{ord(damage[0][0]):04X}" if damage.lastgroup == "control" else damage[0][:20]
            yield Flaw(position, damage.lastgroup or "", got=got, span=damage.span())


def _damage(line: str, segment: Segment) -> re.Match[str] | None:
    """The first damage of a sort that neither the source nor a reference has."""
    if not (found := list(_DAMAGE.finditer(line))):
        return None
    texts = (segment.source, *segment.references)
    usual = {match.lastgroup for text in texts for match in _DAMAGE.finditer(text)}
    return next((match for match in found if match.lastgroup not in usual), None)
