"""Which of a run's time and cost can be set beside a baseline's."""

from datetime import UTC, datetime

import pytest

from mteval.gate.run import RunHeader


@pytest.mark.parametrize(
    ("translated", "expected"),
    [(100, {"cost": 0.05, "seconds": 0.1}), (50, {"cost": 0.1}), (19, {})],
)
def test_reuse_leaves_out_the_time_and_too_few_fresh_segments_leave_out_all(translated, expected):
    names = {"id": "r", "system": "s", "corpus": "c", "pair": "ja-en", "mteval": ""}
    counts = {"segments": 100, "translated": translated, "reused": 100 - translated}
    header = RunHeader(
        **names, **counts, time=datetime.now(UTC), seconds=10, segments_per_second=translated / 10, cost=5
    )

    assert header.spending == pytest.approx(expected)
