import time
from threading import Barrier, Event

import pytest

from mteval.engines.threads import map_unordered


def test_a_slow_caller_never_has_more_than_the_concurrency_to_lose():
    started, stored = [], []

    for results in map_unordered(lambda item: started.append(item) or item, range(100), 4, Event()):
        time.sleep(0.002)
        assert len(started) - len(stored) <= 4
        stored += results

    assert sorted(stored) == list(range(100))


def test_a_slow_item_does_not_hold_up_the_rest():
    release, stored = Event(), []

    for results in map_unordered(lambda item: item or release.wait(20) - 1, range(50), 2, Event()):
        stored += results
        if len(stored) == 49:
            release.set()

    assert stored == [*range(1, 50), 0]


def test_after_an_error_nothing_starts_but_work_in_flight_is_kept():
    together, stop, stored = Barrier(3), Event(), []

    def work(item):
        together.wait(20)
        if item == 0:
            raise KeyError("the first")
        stop.wait(20)
        if item == 1:
            raise KeyError("its consequence")
        return item

    with pytest.raises(KeyError, match="the first"):
        stored.extend(map_unordered(work, range(100), 3, stop))

    assert stored == [[2]]
