import random
from datetime import UTC, datetime

import pytest

from mteval.engines.faults import Cause, Fault, backoff, retry_after


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:30 GMT"}, 30),
        ({"retry-after": "Wed Oct 21 07:28:30 2015"}, 30),
        ({"retry-after": "Wed, 21 Oct 2015 07:00:00 GMT"}, 0),
        ({"retry-after": "-1"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_each_of_its_forms(headers, seconds):
    assert retry_after(headers, datetime(2015, 10, 21, 7, 28, tzinfo=UTC)) == seconds


def test_waits_double_up_to_a_cap():
    rng = random.Random(0)

    for earlier, least in [(0, 0.1), (1, 0.2), (5, 3.2), (6, 4), (5000, 4)]:
        assert least <= backoff(Fault(Cause.TRANSIENT, ""), earlier, rng) <= 1.25 * least


def test_the_default_retries_outlast_a_limit_by_the_minute():
    assert sum(backoff(Fault(Cause.THROTTLED, ""), n, random.Random(0)) for n in range(10)) > 60
