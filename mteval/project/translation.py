"""Getting a system's output: from its adapter, from an interrupted run, or where allowed from the cache."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property

from mteval.adapters.base import Batch, Failure, Job
from mteval.corpus.corpus import Corpus
from mteval.engines.secrets import redact
from mteval.errors import MtevalError, RunError
from mteval.io.cache import open_cache
from mteval.io.progress import Advance, ignore_progress
from mteval.io.text import MAX_SEGMENT_CHARACTERS, nfc
from mteval.project.memory import Memory, abandon
from mteval.project.project import Project
from mteval.project.systems import System


@dataclass(frozen=True)
class Translation:
    """Outputs by position in the corpus. With an `error`, only those that had come by then."""

    outputs: Mapping[int, str | Failure]
    reused: int = 0
    seconds: float = 0.0
    usage: Mapping[str, int] = field(default_factory=dict)
    error: MtevalError | None = None

    @cached_property
    def failures(self) -> dict[int, Failure]:
        return {at: output for at, output in sorted(self.outputs.items()) if isinstance(output, Failure)}

    @property
    def translated(self) -> int:
        return len(self.outputs) - self.reused - len(self.failures)


def translate(
    project: Project, system: System, corpus: Corpus, wanted: Sequence[int], memory: Memory, advance: Advance
) -> Translation:
    outputs: dict[int, str | Failure] = dict(memory.recall(wanted))
    reused, usage, error = len(outputs), Counter[str](), None
    bar = _Bar(advance, reused)
    job = Job(corpus, [at for at in wanted if at not in outputs], project.root, bar.announced)
    memory.begin()
    started = time.perf_counter()
    try:
        with closing(checked_batches(system, job)) as batches:
            for batch in batches:
                memory.keep(batch.outputs)
                outputs.update(batch.outputs)
                usage.update(batch.usage)
                bar.finished(len(batch.outputs))
    except MtevalError as failure:
        error = failure
    return Translation(outputs, reused, time.perf_counter() - started, dict(usage), error)


def translate_all(
    project: Project, system: System, corpus: Corpus, advance: Advance = ignore_progress
) -> list[str]:
    """A translation of every segment, outside any run."""
    wanted = range(len(corpus.segments))
    with open_cache(project.root) as cache:
        abandon(cache, system, corpus)
        memory = Memory(project, cache, system, corpus, resume=False)
        translation = translate(project, system, corpus, wanted, memory, advance)
        memory.finish()
    if error := translation.error or too_many_failures(translation, corpus, 0):
        raise type(error)(f"{system.name}: {error}")
    return [str(translation.outputs[at]) for at in wanted]


def too_many_failures(translation: Translation, corpus: Corpus, allowed: int) -> RunError | None:
    failures = translation.failures
    if len(failures) <= allowed and len(failures) < len(translation.outputs):
        return None
    examples = "".join(
        f"\n  segment {corpus.segments[at].id}: {failures[at].reason}" for at in [*failures][:5]
    )
    count = f"{len(failures):,} of {len(translation.outputs):,}"
    return RunError(f"{count} segments failed; `max_failed` is {allowed}.{examples}")


def checked_batches(system: System, job: Job) -> Generator[Batch]:
    """The adapter's batches, held to the protocol: an adapter from another package may break it."""
    missing = set(job.wanted)
    batches: Iterator[Batch] = iter(())
    try:
        batches = iter(system.adapter.translate(job) if missing else ())
        for batch in batches:
            if not batch.outputs.keys() <= missing:
                raise RunError("The adapter returned a segment twice, or one that was not asked for.")
            missing.difference_update(batch.outputs)
            yield Batch({at: _clean(output) for at, output in batch.outputs.items()}, batch.usage)
    except MtevalError:
        raise
    except Exception as error:  # One system's failure must not stop the others.
        raise RunError(redact(f"The adapter raised {type(error).__name__}: {error}")) from None
    finally:
        if isinstance(batches, Generator):
            batches.close()
    if missing:
        raise RunError(f"The adapter left {len(missing):,} of {len(job.wanted):,} segments untranslated.")


def _clean(output: str | Failure) -> str | Failure:
    if isinstance(output, Failure):
        return Failure(output.reason.encode(errors="replace").decode())
    if len(output) > MAX_SEGMENT_CHARACTERS:
        return Failure(f"the output is longer than the limit of {MAX_SEGMENT_CHARACTERS:,} characters")
    if output.encode(errors="replace").decode() != output:
        return Failure("the output is not valid Unicode")
    return nfc(output)


class _Bar:
    """A command announces its lines as they come and yields them at the end; count each once."""

    def __init__(self, advance: Advance, start: int) -> None:
        self._advance = advance
        self._announced = self._finished = 0
        advance(start)

    def announced(self, count: int) -> None:
        self._move(self._announced + count, self._finished)

    def finished(self, count: int) -> None:
        self._move(self._announced, self._finished + count)

    def _move(self, announced: int, finished: int) -> None:
        self._advance(max(announced, finished) - max(self._announced, self._finished))
        self._announced, self._finished = announced, finished
