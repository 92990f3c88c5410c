import sys

import pytest

from tests.files import write_package

PLUGIN = """
from mteval.metrics.settings import ExternalSettings
from mteval.stats.measure import Measure, mean_score, mean_statistics

halves = ExternalSettings(
    callable="own_metrics:half", range=(0, 1), higher_is_better=True, version="1", needs_source=False
)

def half(segments):
    return [0.5] * len(segments)

class Exact:
    measure = Measure("exact", "exact:1", mean_score, span=1)

    def __init__(self, context):
        self.segments = context.segments

    def statistics(self, hypotheses):
        return mean_statistics([h in s.references for h, s in zip(hypotheses, self.segments)])
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """An installed package with the metrics `exact` and `halves`."""
    entry_points = "[mteval.metrics]\nexact = own_metrics:Exact\nhalves = own_metrics:halves\n"
    write_package(tmp_path, "own_metrics", PLUGIN, entry_points)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own_metrics", None)
