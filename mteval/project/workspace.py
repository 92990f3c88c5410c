"""What one command shares among all its systems and corpora."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import msgspec

from mteval import __version__
from mteval.corpus.corpus import Corpus
from mteval.io.cache import Cache, open_cache
from mteval.io.digests import json_digest
from mteval.io.progress import Advance, ignore_progress
from mteval.io.text import read_bytes
from mteval.project.project import Project
from mteval.toefl.reader import Reader
from mteval.toeic.calibration import Calibration, calibrate_corpus, panel_files
from mteval.toeic.scale import load_scale

Track = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Opens a progress display, given its label and total."""


def untracked(_label: str, _total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(ignore_progress)


@dataclass(frozen=True)
class Workspace:
    project: Project
    cache: Cache
    track: Track

    @cached_property
    def reader(self) -> Reader | None:
        if self.project.settings.reader is None:
            return None
        from mteval.toefl.reader_registry import build_reader

        return build_reader(self.project.settings.reader, self.project.root)

    def calibration(self, corpus: Corpus) -> Calibration | None:
        """A panel is calibrated again only when it, its corpus or a setting has changed."""
        if corpus.settings.scale:
            return Calibration(load_scale(corpus.folder / corpus.settings.scale).require_corpus(corpus), ())
        if corpus.settings.panel is None:
            return None
        files = [hashlib.sha256(read_bytes(path)).hexdigest() for path in panel_files(corpus)]
        key = json_digest([__version__, corpus.fingerprint, corpus.settings, files])
        shelf = self.cache.shelf("calibration", corpus.name)
        if stored := shelf.get(key):
            return msgspec.json.decode(stored, type=Calibration)
        with self.track(f"Calibrating {corpus.name}", None) as advance:
            calibration = calibrate_corpus(corpus, advance)
        shelf.clear()
        shelf[key] = msgspec.json.encode(calibration)
        return calibration


@contextmanager
def open_workspace(project: Project, track: Track = untracked) -> Iterator[Workspace]:
    with open_cache(project.root) as cache:
        yield Workspace(project, cache, track)
