"""What `reuse` and `--resume` remember of a system's output."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence

from mteval.adapters.base import Failure
from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.io.cache import Cache, Shelf
from mteval.project.project import Project
from mteval.project.systems import System


class Memory:
    """Where one system's output on one corpus is kept: until its run ends, or with `reuse` for good."""

    def __init__(
        self, project: Project, cache: Cache, system: System, corpus: Corpus, *, resume: bool
    ) -> None:
        self._cache = cache
        self._unfinished = cache.shelf("unfinished", system.name)
        self._corpus = corpus.name
        self._keys = _source_keys(corpus)
        self._attempt = os.urandom(8).hex()
        self._shelf: Shelf | None = None
        if system.adapter.recorded:
            return
        self._key = system.output_key(project.root)
        key, _, attempt = self._unfinished.get(corpus.name, "").partition(" ")
        if resume and attempt:
            if key != self._key:
                raise InputError(
                    f"The system `{system.name}` has changed since its run on {corpus.name} was interrupted, "
                    "so that run cannot be continued. Run again without `--resume`."
                )
            self._attempt = attempt
        # Each attempt has a shelf of its own, so that two runs at once never mix their outputs.
        name = ("reuse", self._key, corpus.name) if system.settings.reuse else ("attempt", self._attempt)
        self._shelf = cache.shelf(*name)

    def recall(self, wanted: Sequence[int]) -> dict[int, str]:
        if self._shelf is None:
            return {}
        known = self._shelf.contents()
        return {at: known[self._keys[at]] for at in wanted if self._keys[at] in known}

    def begin(self) -> None:
        """Become the attempt that `--resume` continues."""
        if self._shelf is not None:
            self._unfinished[self._corpus] = f"{self._key} {self._attempt}"

    def keep(self, outputs: Mapping[int, str | Failure]) -> None:
        if self._shelf is not None:
            self._shelf.update(
                {self._keys[at]: text for at, text in outputs.items() if isinstance(text, str)}
            )

    def finish(self) -> None:
        """Leave nothing for `--resume`, which must never pass off a finished run's output as new."""
        if self._unfinished.get(self._corpus, "").endswith(self._attempt):
            del self._unfinished[self._corpus]
        self._cache.shelf("attempt", self._attempt).clear()


def abandon(cache: Cache, system: System, corpus: Corpus) -> None:
    """Drop what an interrupted run left, so that no `--resume` can take it for a later run's output."""
    unfinished = cache.shelf("unfinished", system.name)
    if attempt := unfinished.pop(corpus.name, "").partition(" ")[2]:
        cache.shelf("attempt", attempt).clear()


def _source_keys(corpus: Corpus) -> list[str]:
    """Repeats of a source are told apart, since a system that sees context may translate them differently."""
    seen: Counter[str] = Counter()
    keys = []
    for segment in corpus.segments:
        seen[segment.source] += 1
        keys.append(f"{seen[segment.source]} {segment.source}")
    return keys
