"""Doing slow work, such as requests, in several threads at once."""

import time
from collections.abc import Callable, Generator, Iterable
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_GRACE_SECONDS = 2.0


def map_unordered(
    work: Callable[[Item], Result], items: Iterable[Item], concurrency: int, stop: Event
) -> Generator[list[Result], None, None]:
    """Yield the results of `work`, as many at a time as have finished.

    Nothing starts while a result waits to be handed over, so at most `concurrency` items are ever
    started and not yet stored by the caller. After the first error, `stop` is set and nothing starts;
    what finishes within `_GRACE_SECONDS` has been paid for and is still yielded; then the error
    is raised.
    """
    inbox: SimpleQueue[list[Item]] = SimpleQueue()
    finished: SimpleQueue[list[Result]] = SimpleQueue()
    errors: list[BaseException] = []

    def serve() -> None:
        while task := inbox.get():
            try:
                finished.put([work(task[0])])
            except BaseException as error:
                errors.append(error)
                stop.set()
                finished.put([])

    waiting, workers, running, deadline = iter(items), 0, 0, None
    try:
        while True:
            if errors:
                deadline = deadline or time.monotonic() + _GRACE_SECONDS
            elif finished.empty():
                for item in islice(waiting, concurrency - running):
                    inbox.put([item])
                    running += 1
            while workers < running:
                # Not a ThreadPoolExecutor, whose threads make Ctrl-C wait for the slowest reply.
                workers += 1
                Thread(target=serve, daemon=True).start()
            if not running or not (arrived := _take_all(finished, deadline)):
                break
            running -= len(arrived)
            if results := [result for outcome in arrived for result in outcome]:
                yield results
    finally:
        stop.set()
        for _ in range(workers):
            inbox.put([])
    if errors:
        raise errors[0]


def _take_all(queue: SimpleQueue[Item], deadline: float | None) -> list[Item]:
    try:
        first = queue.get(timeout=deadline and max(0, deadline - time.monotonic()))
    except Empty:
        return []
    return [first, *(queue.get() for _ in range(queue.qsize()))]
