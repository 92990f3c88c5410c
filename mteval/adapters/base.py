"""The protocol between the pipeline and every way of calling an MT system."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from mteval.corpus.corpus import Corpus
from mteval.io.progress import Advance, ignore_progress
from mteval.io.settings import Settings
from mteval.reasons import Note

Context = Mapping[str, str]
"""The texts that are sent with a segment's source, by name: `before`, `after`, `terms`."""


@dataclass(frozen=True)
class Job:
    """Some segments of a corpus, to be translated."""

    corpus: Corpus
    wanted: Sequence[int]
    """Positions in `corpus.segments`, ascending. A resumed run or a short scale wants only some."""
    root: Path
    """The project's folder, against which a system's paths are resolved."""
    advance: Advance = ignore_progress
    """Moves the progress bar, for an adapter that can yield nothing until all its segments are done."""

    @property
    def sources(self) -> list[str]:
        return [self.corpus.segments[position].source for position in self.wanted]


@dataclass(frozen=True)
class Failure:
    """A segment that got no translation: a null, refused or cut-off reply. An empty one is not a failure."""

    reason: str


@dataclass(frozen=True)
class Batch:
    """Finished segments, by position in the corpus, with their cost (`characters`, `input_tokens` ...)."""

    outputs: Mapping[int, str | Failure]
    usage: Mapping[str, int] = field(default_factory=dict)
    latencies: Sequence[float] = ()
    """The seconds that each of its requests or calls took, without waits to retry."""
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class Identity:
    """What decides a system's output besides its source text. Holds no secret."""

    facts: Mapping[str, object]
    """The settings that bear on the output, library versions, and digests of model files."""
    pins_model: bool = False
    """Whether `facts` change with the model itself. If not, reuse needs a `version` from the user."""


class Adapter(Settings, frozen=True, kw_only=True):
    """A way to call a system. A subclass's fields are the keys of the system's TOML file."""

    recorded: ClassVar[bool] = False
    """Whether the output was made elsewhere. Such output belongs to a position, so it is never cached."""

    def translate(self, job: Job) -> Iterator[Batch]:
        """Yield each wanted segment exactly once, in any order; raise `RunError` if the system fails."""
        raise NotImplementedError

    def contexts(self, corpus: Corpus) -> Sequence[Context]:
        """What is sent with each segment besides its source, if anything. A change to it prevents reuse."""
        return ()

    def identity(self, root: Path) -> Identity:
        raise NotImplementedError

    def plan(self, job: Job) -> str:
        """In one line, what `translate` would start or send, and where. Starts and sends nothing."""
        raise NotImplementedError
