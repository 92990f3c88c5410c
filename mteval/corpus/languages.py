"""Language pairs, however their codes are spelt."""

import re
from dataclasses import dataclass

from mteval.errors import InputError

# ISO 639-1 code, English name, and the other codes in use for that language.
_LANGUAGES = """
ar Arabic ara arb | bg Bulgarian bul | bn Bengali ben | bo Tibetan bod tib | ca Catalan cat
cs Czech ces cze | da Danish dan | de German deu ger | el Greek ell gre | en English eng | es Spanish spa
et Estonian est | fa Persian fas pes | fi Finnish fin | fr French fra fre | he Hebrew heb | hi Hindi hin
hr Croatian hrv | hu Hungarian hun | id Indonesian ind | is Icelandic isl | it Italian ita
ja Japanese jpn jp jap | km Khmer khm | ko Korean kor | lo Lao lao | lt Lithuanian lit | lv Latvian lav lvs
ms Malay msa zsm | my Burmese mya bur | nl Dutch nld dut | no Norwegian nor | pl Polish pol
pt Portuguese por | ro Romanian ron | ru Russian rus | sk Slovak slk | sl Slovenian slv | sr Serbian srp
sv Swedish swe | sw Swahili swa swh | ta Tamil tam | th Thai tha | tl Tagalog tgl | tr Turkish tur
uk Ukrainian ukr | ur Urdu urd | vi Vietnamese vie | zh Chinese zho chi cmn
"""
_ROWS = [row.split() for row in re.split(r"[|\n]", _LANGUAGES.strip())]
_NAMES = {row[0]: row[1] for row in _ROWS} | {"yue": "Cantonese"}
_CODES = {spelling.lower(): row[0] for row in _ROWS for spelling in row}

UNSPACED = frozenset({"ja", "zh", "yue", "th", "km", "lo", "my", "bo"})
"""Languages written without spaces between words."""

# A language, then any script or region: after `_`, or after `-` when it is spelt as in BCP 47.
_TAG = r"([A-Za-z]+?)(?:_[A-Za-z0-9]+|-(?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*"


@dataclass(frozen=True)
class Pair:
    """Source and target language, as ISO 639-1 codes where the language has one."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"


def parse_pair(text: str) -> Pair:
    """Reads `en-ja`, `en-ja_JP`, `en-US-ja-JP` and `eng_Latn-jpn_Jpan` as the same pair."""
    match = re.fullmatch(f"{_TAG}-{_TAG}", str(text).strip())
    codes = [_CODES.get(code.lower(), code.lower()) for code in match.groups()] if match else []
    if not codes or not all(2 <= len(code) <= 3 for code in codes):
        raise InputError(f"`{text}` is not a language pair. Write source-target, as in `ja-en` or `en-ja`.")
    return Pair(*codes)


def language_code(tag: str) -> str:
    """The language of a tag such as `ja_JP`, spelt as in a `Pair`."""
    code = re.split(r"[-_]", tag.strip().lower())[0]
    return _CODES.get(code, code)


def language_name(code: str) -> str:
    """The English name, or the code itself for a language that is not listed here."""
    return _NAMES.get(code, code)
