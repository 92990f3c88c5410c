"""Language pairs, however their codes are spelt."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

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
_TAG = r"([A-Za-z]+?(?:_[A-Za-z0-9]+|-(?:[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*)"
_NO_REGION = "XX"  # As in mBART's `ja_XX`.


@dataclass(frozen=True)
class Tag:
    """A language, with the script and region that were stated. `str` gives BCP 47: `zh-Hant`, `pt-PT`."""

    language: str
    script: str | None = None
    region: str | None = None

    def __str__(self) -> str:
        return "-".join(filter(None, (self.language, self.script, self.region)))

    @property
    def likely_script(self) -> str | None:
        """The stated script, or else the usual one: `Hant` for `zh-TW`, `Hans` for `zh`."""
        if self.script:
            return self.script
        from babel.core import get_global

        likely = get_global("likely_subtags")
        full = likely.get(f"{self.language}_{self.region}") or likely.get(self.language)
        return parse_tag(full).script if full else None

    def admits(self, other: "Tag") -> bool:
        """Whether text marked `other` can serve as this language. `en` admits `en-GB`; `en-US` does not."""
        if self.language != other.language:
            return False
        if not ((self.script or self.region) and (other.script or other.region)) or self == other:
            return True
        same_region = None in (self.region, other.region) or self.region == other.region
        return same_region and self.likely_script == other.likely_script

    def within(self, other: "Tag") -> "Tag":
        """This tag, or `other` if this one states neither script nor region."""
        return self if self.script or self.region else other


@dataclass(frozen=True)
class Pair:
    """Source and target language, as ISO 639-1 codes where the language has one.

    Pairs that differ only in script or region are equal, and `str` shows neither.
    """

    source: str
    target: str
    stated: tuple[Tag, Tag] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def source_tag(self) -> Tag:
        return self.stated[0] if self.stated else Tag(self.source)

    @property
    def target_tag(self) -> Tag:
        return self.stated[1] if self.stated else Tag(self.target)

    def within(self, other: "Pair") -> "Pair":
        """This pair, with the script and region of the equal pair `other` on a side that states none."""
        tags = self.source_tag.within(other.source_tag), self.target_tag.within(other.target_tag)
        return Pair(self.source, self.target, tags)


def parse_pair(text: str) -> Pair:
    """Reads `en-ja`, `en-ja_JP`, `en-US-ja-JP` and `eng_Latn-jpn_Jpan` as equal pairs."""
    match = re.fullmatch(f"{_TAG}-{_TAG}", str(text).strip())
    tags = list(map(parse_tag, match.groups())) if match else []
    if not tags or not all(2 <= len(tag.language) <= 3 for tag in tags):
        raise InputError(f"`{text}` is not a language pair. Write source-target, as in `ja-en` or `en-ja`.")
    source, target = tags
    return Pair(source.language, target.language, (source, target))


@lru_cache
def parse_tag(text: str) -> Tag:
    """Reads `zh_hant`, `ZH-Hant` and `zho_Hant` alike. Parts other than script and region are dropped."""
    code, *parts = re.split(r"[-_]", text.strip().lower())
    scripts = [part.title() for part in parts if re.fullmatch("[a-z]{4}", part)]
    regions = [part.upper() for part in parts if re.fullmatch(r"[a-z]{2}|\d{3}", part)]
    region = next((region for region in regions if region != _NO_REGION), None)
    return Tag(_CODES.get(code, code), next(iter(scripts), None), region)


def language_code(tag: str) -> str:
    """The language of a tag such as `ja_JP`, spelt as in a `Pair`."""
    return parse_tag(tag).language


def language_name(tag: Tag | str) -> str:
    """The English name, as in `Chinese (Traditional, Taiwan)`, or the tag itself if CLDR has none."""
    tag = parse_tag(tag) if isinstance(tag, str) else tag
    if str(tag) in _NAMES:
        return _NAMES[tag.language]
    from babel.core import Locale, get_global

    english = Locale("en")
    code = language_code(get_global("language_aliases").get(tag.language, tag.language))
    name = _NAMES.get(tag.language) or english.languages.get(tag.language) or english.languages.get(code)
    if not name:
        return str(tag)
    # A language's usual script goes without saying, but neither script of Chinese does.
    telling = tag.language == "zh" or tag.likely_script not in (None, Tag(code).likely_script)
    script = tag.likely_script if telling else None
    details = [english.scripts.get(script, script), english.territories.get(tag.region, tag.region)]
    return f"{name} ({', '.join(filter(None, details))})" if any(details) else str(name)
