from datetime import UTC, datetime

import pytest

from mteval.engines.retries import Cause, Fault, backoff_seconds, pause_seconds, retry_after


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
    for attempts, least in [(1, 0.1), (2, 0.2), (6, 3.2), (7, 4), (5000, 4)]:
        assert least <= backoff_seconds(Fault(Cause.TRANSIENT, ""), attempts - 1) <= 1.25 * least


def test_six_refusals_outlast_a_limit_by_the_minute():
    assert sum(pause_seconds(Fault(Cause.THROTTLED, ""), refusals) for refusals in range(6)) > 60
