"""What the systems, metrics and checks of one command share."""

from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from mteval.io.progress import Advance, Track, ignore_progress, untracked

if TYPE_CHECKING:
    from mteval.io.cache import Cache

T = TypeVar("T")


class Workspace:
    """A folder, a cache, the models that have been loaded, and a progress display."""

    def __init__(self, root: Path = Path(), cache: "Cache | None" = None, track: Track = untracked) -> None:
        self.root, self.cache, self.track = root, cache, track
        self._loaded: dict[str, Any] = {}
        self._advance: Advance = ignore_progress

    def cached(self, *name: str) -> MutableMapping[str, Any]:
        """A section of the cache. It may outlive the process, so a key must identify what made its value."""
        return self.cache.section(*name) if self.cache else self.once(f"cache {name}", dict[str, Any])

    def once(self, name: str, load: Callable[[], T]) -> T:
        if name not in self._loaded:
            self._loaded[name] = load()
        loaded: T = self._loaded[name]
        return loaded

    @contextmanager
    def tracking(self, label: str, total: int) -> Iterator[None]:
        """Within the block, `advance` moves a progress display."""
        with self.track(label, total) as self._advance:
            yield

    def advance(self, count: int) -> None:
        self._advance(count)
