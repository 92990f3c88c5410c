"""Getting a system's output: from its adapter, from an interrupted run, or where allowed from the cache."""

import time
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace

from mteval.adapters.base import Batch, Failure, Job
from mteval.corpus.corpus import Corpus
from mteval.corpus.output import Output
from mteval.engines.secrets import redact, redact_outputs
from mteval.engines.workspace import Workspace
from mteval.errors import MtevalError, RunError
from mteval.io.progress import Advance, ignore_progress
from mteval.io.text import MAX_SEGMENT_CHARACTERS, nfc
from mteval.project.project import Project
from mteval.project.reuse import SavedOutput, abandon, saved_output
from mteval.project.systems import System
from mteval.reasons import Note


@dataclass(frozen=True)
class Translation:
    """A system's output, with the time and usage that it took. After an `error`, the output is partial."""

    output: Output
    translated: int
    reused: int
    failed: int
    seconds: float
    usage: Mapping[str, int]
    latencies: Sequence[float]
    error: MtevalError | None
    saved: SavedOutput | None

    def complete_output(self) -> Output:
        if self.error:
            raise self.error
        return self.output


def translate(
    workspace: Workspace, system: System, corpus: Corpus, rows: Sequence[int], *, resume: bool = False
) -> Translation:
    outputs: dict[int, str | Failure] = {}
    latencies: list[float] = []
    notes: list[Note] = []
    saved, reused, usage, error, started = None, 0, Counter[str](), None, time.perf_counter()
    try:
        if saved := saved_output(workspace, system, corpus, resume=resume):
            outputs = {row: saved.known[row] for row in rows if row in saved.known}
            saved.begin()
        reused, started = len(outputs), time.perf_counter()
        with workspace.track(f"{system.name} on {corpus.name}", len(rows)) as advance:
            bar = _Bar(advance, reused)
            wanted = [row for row in rows if row not in outputs]
            job = Job(system.view_of(corpus), wanted, workspace.root, bar.announced)
            with closing(checked_batches(system, job)) as batches:
                for batch in batches:
                    if saved:
                        saved.keep(batch.outputs)
                    outputs.update(batch.outputs)
                    usage.update(batch.usage)
                    latencies += batch.latencies
                    notes += batch.notes
                    bar.finished(len(batch.outputs))
    except MtevalError as failure:
        error = failure
    seconds = time.perf_counter() - started
    failures = {row: each.reason for row, each in sorted(outputs.items()) if isinstance(each, Failure)}
    error = error or _too_many(failures, len(rows), corpus, system.settings.max_failed)
    hypotheses = [
        text if isinstance(text := outputs.get(row), str) else None for row in range(len(corpus.segments))
    ]
    output = Output(
        system.name, hypotheses, {row: "not reached" for row in rows if row not in outputs} | failures, notes
    )
    if "characters" in system.settings.prices and "characters" not in usage:
        usage["characters"] = sum(len(corpus.segments[row].source) for row in [*outputs][reused:])
    fresh = len(outputs) - reused - len(failures)
    return Translation(output, fresh, reused, len(failures), seconds, dict(usage), latencies, error, saved)


def translate_all(
    project: Project, system: System, corpus: Corpus, advance: Advance = ignore_progress
) -> list[str]:
    """A translation of every segment, outside any run."""
    rows = range(len(corpus.segments))
    with project.workspace(lambda label, total: nullcontext(advance)) as workspace:
        abandon(workspace, system, corpus)
        translation = translate(workspace, system, corpus, rows)
        if translation.saved:
            finish = translation.saved.finisher()
            finish()
    if error := translation.error or _too_many(translation.output.failures, len(rows), corpus, 0):
        raise type(error)(f"{system.name}: {error}")
    return translation.output.texts(rows)


def _too_many(failures: Mapping[int, str], total: int, corpus: Corpus, allowed: int) -> RunError | None:
    if len(failures) <= allowed and len(failures) < total:
        return None
    examples = "".join(f"\n  segment {corpus.segments[row].id}: {failures[row]}" for row in [*failures][:5])
    return RunError(f"{len(failures):,} of {total:,} segments failed; `max_failed` is {allowed}.{examples}")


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
            cleaned = redact_outputs(map(_clean, batch.outputs.values()))
            yield replace(batch, outputs=dict(zip(batch.outputs, cleaned, strict=True)))
    except MtevalError as error:
        raise type(error)(redact(str(error))) from None
    except Exception as error:  # One system's failure must not stop the others.
        raise RunError(redact(f"The adapter raised {type(error).__name__}: {error}")) from None
    finally:
        if isinstance(batches, Generator):
            batches.close()
    if missing:
        raise RunError(f"The adapter left {len(missing):,} of {len(job.wanted):,} segments untranslated.")


def _clean(output: str | Failure) -> str | Failure:
    if isinstance(output, Failure):
        return Failure(redact(output.reason.encode(errors="replace").decode()))
    if len(output) > MAX_SEGMENT_CHARACTERS:
        return Failure(f"the output is longer than the limit of {MAX_SEGMENT_CHARACTERS:,} characters")
    if output.encode(errors="replace").decode() != output:
        return Failure("the output is not valid Unicode")
    return nfc(output)


class _Bar:
    """A progress bar. A command announces lines as they come and yields them later; each counts once."""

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
