"""Sharing work among the processor's cores, in forked copies of this process."""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 8
CHARACTERS_PER_WORKER = 100_000
"""Less text than this is scored sooner than a worker is started."""

_allowed = False


def allow_workers() -> None:
    """The command calls this. A library must not fork a program that it knows nothing about."""
    global _allowed
    _allowed = True


def worker_count(outputs: Iterable[Sequence[str | None]]) -> int:
    """How many processes should share the work on these texts. It is 1 wherever forking is not safe."""
    # A fork keeps only its own thread, with any lock that another held. Only Linux lists them all.
    if not _allowed or sys.platform != "linux" or len(list(Path("/proc/self/task").glob("*"))) != 1:
        return 1
    most, characters = min(len(os.sched_getaffinity(0)), MOST_WORKERS), 0
    for texts in outputs:
        characters += sum(map(len, filter(None, texts)))
        if characters >= most * CHARACTERS_PER_WORKER:
            return most
    return max(1, characters // CHARACTERS_PER_WORKER)


def shared_out(work: Callable[[Sequence[T]], list[R]], items: Sequence[T], workers: int) -> list[R]:
    """`work(items)`, for work that treats each item by itself, and uses no open connection or model.

    If a worker fails, this process does its share again, and so raises what it would have raised alone.
    """
    workers = max(1, min(workers, len(items)))
    edges = [len(items) * n // workers for n in range(workers + 1)]
    own, *others = (items[start:stop] for start, stop in pairwise(edges))
    with ExitStack() as stack:
        pipes = [_start(work, share, stack) for share in others]
        results = work(own)
        for pipe, share in zip(pipes, others, strict=True):
            try:
                results += pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                results += work(share)
    return results


def _start(work: Callable[[Sequence[T]], list[R]], share: Sequence[T], stack: ExitStack) -> BinaryIO:
    """The pipe that the worker's results come through. The worker ends with the `stack`."""
    reading, writing = os.pipe()
    pipe = stack.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as results:
        try:
            worker = os.fork()
        except OSError:  # No more processes are allowed. The empty pipe reads as a failure.
            return pipe
        if not worker:
            try:
                pipe.close()
                gc.freeze()  # Looking for garbage among inherited objects would copy their pages.
                pickle.dump(work(share), results)
                results.flush()
            finally:
                os._exit(0)
    stack.callback(os.waitpid, worker, 0)
    stack.callback(os.kill, worker, signal.SIGKILL)
    return pipe
