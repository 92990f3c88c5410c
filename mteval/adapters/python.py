"""A Python function from a list of sources to a list of translations."""

from collections.abc import Iterator
from pathlib import Path

from mteval.adapters.base import Adapter, Batch, Failure, Identity, Job
from mteval.adapters.identities import identity_with_files
from mteval.engines.callables import load_callable
from mteval.errors import RunError
from mteval.io.settings import Count

_SHAPE = (
    "It is given a list of sources and must return a list of as many strings. "
    "For a function from one string to one string, set `batched = false`."
)


class PythonAdapter(Adapter, frozen=True, kw_only=True):
    """Calls `module:function` in this process. `None` in place of a translation is a failed segment."""

    callable: str
    batched: bool = True
    batch_size: Count = 64
    model_files: tuple[str, ...] = ()

    def translate(self, job: Job) -> Iterator[Batch]:
        if not job.wanted:
            return
        function = load_callable(self.callable, job.root)
        sources = job.sources
        size = self.batch_size if self.batched else 1
        for start in range(0, len(sources), size):
            positions = job.wanted[start : start + size]
            try:
                results = (
                    function(sources[start : start + size]) if self.batched else [function(sources[start])]
                )
            except RunError as error:
                if self.batched and "list" in str(error).partition("\n")[0]:
                    raise RunError(f"{error}\n{_SHAPE}") from None
                raise
            yield Batch(dict(zip(positions, self._checked(results, len(positions)), strict=True)))

    def identity(self, root: Path) -> Identity:
        facts = {"callable": self.callable, "batched": self.batched, "batch_size": self.batch_size}
        return identity_with_files(facts, root, self.model_files, function=self.callable)

    def plan(self, job: Job) -> str:
        size = self.batch_size if self.batched else 1
        return f"call `{self.callable}` on {len(job.wanted):,} segments, {size} at a time"

    def _checked(self, results: object, count: int) -> list[str | Failure]:
        if not isinstance(results, list | tuple):
            raise RunError(f"`{self.callable}` returned a {type(results).__name__}. {_SHAPE}")
        if len(results) != count:
            raise RunError(f"`{self.callable}` returned {len(results)} translations for {count} sources.")
        return [self._output(result) for result in results]

    def _output(self, result: object) -> str | Failure:
        if result is None:
            return Failure("the function returned None")
        if not isinstance(result, str):
            raise RunError(f"`{self.callable}` returned a {type(result).__name__} in place of a string.")
        try:
            return result.encode().decode()
        except UnicodeError:
            return Failure("the function returned a lone surrogate, which is not text")
