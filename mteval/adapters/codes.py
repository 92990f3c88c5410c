"""Languages as each service and each family of multilingual models spells them."""

import re
from collections.abc import Iterable, Iterator, Mapping

from mteval.corpus.languages import Tag, parse_tag

# Each table holds the codes that are not the bare language. DeepL's sources have no variants.
DEEPL_SOURCES = {"no": "NB"}
DEEPL_TARGETS = DEEPL_SOURCES | {
    "en": "EN-US",
    "en-001": "EN-GB",
    "es-419": "ES-419",
    "pt": "PT-BR",
    "pt-PT": "PT-PT",
    "zh-Hans": "ZH-HANS",
}
GOOGLE = {"fr-CA": "fr-CA", "pt-BR": "pt-BR", "pt-PT": "pt-PT", "zh-Hans": "zh-CN", "zh-Hant": "zh-TW"}
AZURE = {
    "fr-CA": "fr-ca",
    "mn": "mn-Cyrl",
    "no": "nb",
    "pt-PT": "pt-pt",
    "sr": "sr-Cyrl",
    "tl": "fil",
    "zh": "zh-Hans",
}
# Its models' own names, which old and new servers both take.
LIBRETRANSLATE = {"no": "nb", "pt-BR": "pb", "zh-Hant": "zt"}

LANGUAGE_TOKEN = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|__[a-z]{2,3}__|[a-z]{2}_[A-Z]{2}")
"""The tokens that name both languages: NLLB's `jpn_Jpan`, M2M-100's `__ja__` and mBART's `ja_XX`."""
_TARGET_TOKEN = re.compile(r">>\w+<<|<2[a-z]{2,3}(_[A-Za-z]{2,4})?>")


def service_code(tag: Tag, codes: Mapping[str, str]) -> str:
    """The service's nearest variant of `tag`.

    A region that the service does not tell apart is dropped. An unusual script never is, so a service
    that lacks it refuses the request and does not answer in another script.
    """
    if not (tag.script or tag.region):
        return codes.get(tag.language, tag.language)
    written = f"{tag.language}-{tag.likely_script}"
    if _has_unusual_script(tag):
        return codes.get(written, written)
    names = [*_regional_names(tag), written, tag.language]
    return next((codes[name] for name in names if name in codes), tag.language)


def short_code(tag: Tag) -> str:
    """BCP 47 without what goes without saying: `ja-JP` is `ja`, but `en-GB` and `zh-Hant` stay."""
    if not (tag.script or tag.region):
        return tag.language
    from babel.core import get_global

    usual = parse_tag(get_global("likely_subtags").get(tag.language, tag.language))
    # Services disagree on which Portuguese `pt` is.
    telling = tag.region != usual.region or tag.language == "pt"
    script = tag.script if _has_unusual_script(tag) else None
    return str(Tag(tag.language, script, tag.region if telling else None))


def _has_unusual_script(tag: Tag) -> bool:
    # NLLB calls the script of Korean `Hang`, and CLDR `Kore`.
    return tag.likely_script not in (Tag(tag.language).likely_script, "Hang")


def _regional_names(tag: Tag) -> Iterator[str]:
    """`es-MX`, and then `es-419`: the tag's region, and those that it follows in CLDR."""
    from babel.core import get_global

    name = f"{tag.language}_{tag.region}"
    while name:
        yield name.replace("_", "-")
        name = get_global("parent_exceptions").get(name, "")


def target_tokens(vocabulary: Iterable[str]) -> list[str]:
    """OPUS-MT's `>>jpn<<` or MADLAD's `<2ja>`, if the model has several target languages to choose from."""
    tokens = sorted(filter(_TARGET_TOKEN.fullmatch, vocabulary))
    return tokens if len(tokens) > 1 else []


def model_code(tag: Tag, codes: Iterable[str]) -> str | None:
    """The one of a model's `codes` that means `tag`; None if there is none, or a choice."""
    meanings = {code: parse_tag(code.removeprefix("<2").strip("<>_")) for code in codes}
    alike = {code: each for code, each in meanings.items() if each.language == tag.language}
    if len(alike) > 1 or _has_unusual_script(tag):
        alike = {code: each for code, each in alike.items() if each.likely_script == tag.likely_script}
    for region in (tag.region, None):
        alike = {code: each for code, each in alike.items() if each.region == region} or alike
    return next(iter(alike)) if len(alike) == 1 else None


def is_mbart25(codes: Iterable[str]) -> bool:
    """The first mBART ends a source with its code, and starts decoding from the target's. It lacks Polish."""
    return {"en_XX", "pl_PL"}.intersection(codes) == {"en_XX"}
