"""What `reuse` and `--resume` keep of a system's output."""

import os
from collections.abc import Callable, Mapping

import msgspec

from mteval.adapters.base import Failure
from mteval.corpus.corpus import Corpus
from mteval.corpus.matching import Texts, match_texts
from mteval.engines.workspace import Workspace
from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.project.systems import System

_Entry = tuple[int, Texts, str, str]
"""A segment's row and texts, a digest of the context that was sent with it, and its translation."""


class SavedOutput:
    """One system's translations of one corpus, kept until its run ends, or with `reuse` for good."""

    def __init__(self, workspace: Workspace, system: System, corpus: Corpus, *, resume: bool) -> None:
        self._workspace, self._corpus = workspace, corpus
        self._unfinished = workspace.cached("unfinished", system.name)
        self._key, self._attempt = system.output_key(workspace.root, corpus), os.urandom(8).hex()
        key, _, attempt = self._unfinished.get(corpus.name, "").partition(" ")
        if resume and attempt:
            if key != self._key:
                raise InputError(
                    f"The system `{system.name}` has changed since its run on {corpus.name} was interrupted, "
                    "so that run cannot be continued. Run again without `--resume`."
                )
            self._attempt = attempt
        # Each attempt has a section of its own, so that two runs at once never mix their outputs.
        name = ("reuse", self._key, corpus.name) if system.settings.reuse else ("attempt", self._attempt)
        self._saved = workspace.cached(*name)
        self._entries = sorted(map(msgspec.json.Decoder(_Entry).decode, self._saved.values()))
        self._today = [(segment.id, segment.source, segment.references) for segment in corpus.segments]
        contexts = system.adapter.contexts(system.view_of(corpus))
        self._contexts = [json_digest(context)[:32] for context in contexts] or [""] * len(self._today)
        found = match_texts([entry[1] for entry in self._entries], self._today)
        matched = ((row, self._entries[at]) for row, at in enumerate(found) if at is not None)
        self.known = {row: text for row, (_, _, context, text) in matched if context == self._contexts[row]}
        """The translations that need not be asked for again, by row of today's corpus."""

    def begin(self) -> None:
        """Become the attempt that `--resume` continues, with what is known filed under today's rows."""
        self._unfinished[self._corpus.name] = f"{self._key} {self._attempt}"
        if self._entries != self._as_entries(self.known):
            self._saved.clear()
            self.keep(self.known)

    def keep(self, outputs: Mapping[int, str | Failure]) -> None:
        self._saved.update({str(entry[0]): msgspec.json.encode(entry) for entry in self._as_entries(outputs)})

    def _as_entries(self, outputs: Mapping[int, str | Failure]) -> list[_Entry]:
        return [
            (row, self._today[row], self._contexts[row], text)
            for row, text in outputs.items()
            if isinstance(text, str)
        ]

    def finisher(self) -> Callable[[], None]:
        """A function that leaves nothing for `--resume`, which must never pass off old output as new.

        It holds none of the texts, so a job can keep one for each of its runs.
        """
        unfinished, corpus, attempt = self._unfinished, self._corpus.name, self._attempt
        saved = self._workspace.cached("attempt", attempt)

        def finish() -> None:
            if unfinished.get(corpus, "").endswith(attempt):
                del unfinished[corpus]
            saved.clear()

        return finish


def saved_output(workspace: Workspace, system: System, corpus: Corpus, *, resume: bool) -> SavedOutput | None:
    """A recorded output goes by position and not by source, so it is never kept."""
    return None if system.adapter.recorded else SavedOutput(workspace, system, corpus, resume=resume)


def abandon(workspace: Workspace, system: System, corpus: Corpus) -> None:
    """Drop what an interrupted run left, so that no `--resume` can take it for a later run's output."""
    if attempt := workspace.cached("unfinished", system.name).pop(corpus.name, "").partition(" ")[2]:
        workspace.cached("attempt", attempt).clear()
