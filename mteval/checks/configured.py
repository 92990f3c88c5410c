"""The checks that settings and installed packages define. A fault in one shows before any translation."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from mteval.checks.base import Check
from mteval.checks.settings import CheckSettings, CustomSettings
from mteval.corpus.corpus import Corpus, require_sources
from mteval.errors import InputError

ENTRY_POINTS = "mteval.checks"


def glossary_check(corpus: Corpus, settings: CheckSettings) -> Check:
    if not (corpus.settings.glossary and settings.is_on("glossary")):
        return Check("glossary", lambda lines: ())
    from mteval.checks.glossary import Glossary
    from mteval.corpus.termbase import read_glossary

    require_sources(corpus.segments, "A glossary")
    entries = read_glossary(corpus.folder / corpus.settings.glossary, corpus.pair, corpus.settings.encoding)
    glossary = Glossary(entries, corpus.pair, preferred=corpus.settings.glossary_preferred)
    return Check("glossary", glossary.find)


def custom_checks(
    corpus: Corpus, settings: CheckSettings, root: Path, taken: Collection[str]
) -> Iterator[Check]:
    """A table in mteval.toml replaces an installed check of its name."""
    for name, definition in (_installed() | settings.custom).items():
        from mteval.checks.custom import CustomCheck

        if name in taken:
            raise InputError(f"`{name}` is a built-in kind of check. Give your own check another name.")
        check = CustomCheck(name, definition, root)
        if settings.is_on(name):
            check.rehearse(corpus)
        yield Check(name, check.find, strict=True)


@cache
def _installed() -> dict[str, CustomSettings]:
    from importlib.metadata import entry_points

    return {point.name: CustomSettings(callable=point.value) for point in entry_points(group=ENTRY_POINTS)}
