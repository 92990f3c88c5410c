"""Splitting a paragraph into sentences, in time linear in its length."""

import re
from itertools import pairwise

_TITLES = "dr mr mrs ms prof st etc vs"
_ABBREVIATIONS = {
    "en": """jr sr mt ft gen gov sen rep rev lt col sgt capt maj cpl adm hon pres supt det messrs inc ltd co
    corp dept ave blvd rd approx est fig figs vol ver cf al pp ext tel jan feb apr aug sept sep oct nov
    dec""",
    "de": "bzw ca evtl ggf hr fr inkl nr usw vgl abs str mio mrd",
    "fr": "mme mlle mm av bd env cf",
    "es": "sr sra srta dra ud uds av pág núm",
    "pt": "sr sra dra av pág",
    "it": "sig dott avv ecc pag",
    "nl": "dhr mevr bijv ca nr",
    "ru": "гг ул им др см стр тыс руб млн млрд",
}
_SHORTENED = {code: frozenset(f"{_TITLES} {words}".split()) for code, words in _ABBREVIATIONS.items()}
_SHORTENED_ANYWHERE = frozenset(_TITLES.split())

_STOP = re.compile(r"""([.!?…。｡．！？।؟۔։።။។][.!?…。｡．！？]*)(["'”’»)\]」』）】]*)(\s*)""")
_SPACED_STOPS = ".!?…"
_LAST_WORD = re.compile(r"(?<![\w'’])\w{1,7}$")
_QUOTING_PARTICLE = re.compile(r"と(?!ころ|ても|にかく|はいえ|り|も)|って|など|の[^ど]|[をがはにで、]")


def split_sentences(text: str, language: str) -> list[str]:
    """The sentences of `text`, each with the spaces that follow it, so that they join back to `text`.

    >>> split_sentences("Dr. Sato left at 3 p.m. on foot. Why?", "en")
    ['Dr. Sato left at 3 p.m. on foot. ', 'Why?']
    """
    size = len(text)
    cuts = [
        stop.end()
        for stop in _STOP.finditer(text)
        if stop.end() < size and stop.start() and _ends_sentence(text, stop, language)
    ]
    return [text[start:end] for start, end in pairwise([0, *cuts, size]) if start < end]


def _ends_sentence(text: str, stop: re.Match[str], language: str) -> bool:
    marks, closers, spaces = stop.groups()
    before, after = text[stop.start() - 1], text[stop.end()]
    if not spaces and (closers or marks[-1] in "!?！？") and _QUOTING_PARTICLE.match(text, stop.end()):
        return False
    if marks[-1] not in _SPACED_STOPS:
        return not (marks == "．" and (before.isdigit() or before.isupper()))
    if not spaces:
        return marks[-1] in "!?" and not before.isascii() and not after.isascii()
    if after.islower() and (closers or marks[-1] not in "!?"):
        return False
    word = _LAST_WORD.search(text, max(stop.start() - 7, 0), stop.start()) if marks == "." else None
    return bool(closers) or not word or not _is_shortened(word, after, language)


def _is_shortened(word: re.Match[str], after: str, language: str) -> bool:
    """Whether the full stop after `word` marks an abbreviation, an initial or an item's number."""
    if word[0].isdigit():
        return len(word[0]) <= 2 and (word.start() == 0 or language == "de")
    if len(word[0]) == 1:
        return word[0].lower() != word[0].upper()
    if word[0].lower() == "no":
        return after.isdigit()
    return word[0].lower() in _SHORTENED.get(language, _SHORTENED_ANYWHERE)
