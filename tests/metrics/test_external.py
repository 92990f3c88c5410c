import json
import sys

import pytest

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError, RunError
from mteval.io.progress import ignore_progress
from mteval.io.settings import convert_settings
from mteval.metrics.base import corpus_score
from mteval.metrics.registry import build_metrics
from mteval.metrics.settings import MetricSettings
from tests.files import write_package

SEGMENTS = [Segment("a", "一", ("one", "1")), Segment("b", "二", ("two",))]
LENGTH = """
import json, sys

def length(segments):
    with open("asked.jsonl", "a") as log:
        print(json.dumps(segments), file=log)
    return [len(segment["hypothesis"]) for segment in segments]

if __name__ == "__main__":
    print(*length([json.loads(line) for line in sys.stdin]), sep="\\n")
"""
COMMAND, CALLABLE = {"command": ["{python}", "length.py"]}, {"callable": "length:length"}


@pytest.fixture(autouse=True)
def script(tmp_path):
    (tmp_path / "length.py").write_text(LENGTH)
    return tmp_path / "length.py"


def define(name="length", **keys):
    definition = {"range": [0, 10], "higher_is_better": False, "version": "1"} | keys
    return convert_settings({"names": [name], "external": {name: definition}}, MetricSettings, "mteval.toml")


def build(root, keys, cache=None, segments=SEGMENTS, advance=ignore_progress):
    return build_metrics(segments, Pair("ja", "en"), define(**keys), root=root, cache=cache, advance=advance)[
        0
    ]


def asked(root):
    calls = [json.loads(line) for line in (root / "asked.jsonl").read_text().splitlines()]
    return [[segment["hypothesis"] for segment in call] for call in calls]


@pytest.mark.parametrize("way", [COMMAND, CALLABLE])
def test_the_score_is_the_mean_and_text_arrives_whole(tmp_path, way):
    steps = []
    metric = build(tmp_path, way, advance=steps.append)

    statistics = metric.statistics(["あ\n\u2028\r", ""])

    assert corpus_score(metric.measure, statistics).score == 2
    assert (metric.measure.span, metric.measure.higher_is_better, sum(steps)) == (10, False, 2)
    assert json.loads((tmp_path / "asked.jsonl").read_text()) == [
        {"pair": "ja-en", "source": "一", "hypothesis": "あ\n\u2028\r", "references": ["one", "1"]},
        {"pair": "ja-en", "source": "二", "hypothesis": "", "references": ["two"]},
    ]


@pytest.mark.parametrize("way", [COMMAND, CALLABLE])
def test_only_new_content_is_scored(tmp_path, way):
    cache = {}
    build(tmp_path, way, cache).statistics(["", "yy"])
    build(tmp_path, way, cache, SEGMENTS[::-1]).statistics(["yy", ""])

    statistics = build(tmp_path, way, cache).statistics(["", "zzz"])

    assert statistics[:, 0].tolist() == [0, 3]
    assert asked(tmp_path) == [["", "yy"], ["zzz"]]


def test_another_source_or_reference_is_new_content(tmp_path):
    cache = {}
    build(tmp_path, COMMAND, cache).statistics(["x", "y"])
    changed = [Segment("a", "壱", ("one", "1")), Segment("b", "二", ("2",))]

    build(tmp_path, COMMAND, cache, changed).statistics(["x", "y"])

    assert asked(tmp_path) == [["x", "y"], ["x", "y"]]


@pytest.mark.parametrize(
    ("way", "change", "edited"),
    [
        (COMMAND, {"version": "2"}, None),
        (COMMAND, {"command": ["{python}", "length.py", "--large"]}, None),
        (COMMAND, {}, "length.py"),
        (CALLABLE, {}, "length.py"),
        ({"command": ["{python}", "-m", "length"]}, {}, "length.py"),
        (COMMAND, {}, "weights.bin"),
    ],
)
def test_a_changed_metric_reuses_nothing_and_has_another_signature(tmp_path, way, change, edited):
    (tmp_path / "weights.bin").write_text("0")
    cache, keys = {}, way | {"files": ["weights.bin"]}
    old = build(tmp_path, keys, cache)
    old.statistics(["x", "y"])
    if edited:
        (tmp_path / edited).write_text((tmp_path / edited).read_text() + "# changed\n")

    new = build(tmp_path, keys | change, cache)
    new.statistics(["x", "y"])

    assert asked(tmp_path) == [["x", "y"], ["x", "y"]]
    assert new.measure.signature != old.measure.signature


@pytest.mark.parametrize("way", [COMMAND, CALLABLE])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("[1, float('nan')]", "nan.* for segment b"),
        ("[float('inf'), 1]", "inf.* for segment a"),
        ("[1, None]", "None.* for segment b"),
        ("[1, 85]", "85.*from 0 to 10"),
        ("[1]", "1 (lines|values) for 2"),
        ("[1, 2, 3]", "3 (lines|values) for 2"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_bad_values_fail_and_are_never_cached(tmp_path, script, way, values, message):
    script.write_text(LENGTH.replace('[len(segment["hypothesis"]) for segment in segments]', values))
    cache = {}

    with pytest.raises(RunError, match=message):
        build(tmp_path, way, cache).statistics(["x", "y"])

    assert not cache


def test_a_missing_source_is_refused_unless_the_metric_needs_none(tmp_path):
    segments = [Segment("1", "", ("one",))]
    with pytest.raises(InputError, match="needs the source"):
        build(tmp_path, COMMAND, segments=segments)

    assert (
        build(tmp_path, COMMAND | {"needs_source": False}, segments=segments).statistics(["abc"])[0, 0] == 3
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "exactly one of"),
        (COMMAND | CALLABLE, "exactly one of"),
        (COMMAND | {"range": [1, 0]}, "lowest value"),
        (COMMAND | {"version": None}, "`files`.*`version`"),
        (COMMAND | {"name": "chrf"}, "built in"),
        (COMMAND | {"name": "My Metric"}, "lower-case"),
        (COMMAND | {"timeot": 1}, "Did you mean `timeout`"),
    ],
)
def test_bad_definitions_say_what_to_do(keys, message):
    with pytest.raises(InputError, match=message):
        define(**keys)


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
    entry_points = "[mteval.metrics]\nexact = own_metrics:Exact\nhalves = own_metrics:halves\n"
    write_package(tmp_path, "own_metrics", PLUGIN, entry_points)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("own_metrics", None)


@pytest.mark.usefixtures("plugin")
def test_installed_packages_add_metrics():
    exact, halves = build_metrics(SEGMENTS, Pair("ja", "en"), MetricSettings(chosen=("exact", "halves")))

    assert exact.statistics(["1", "three"])[:, 0].tolist() == [1, 0]
    assert halves.statistics(["1", "three"])[:, 0].tolist() == [0.5, 0.5]
    with pytest.raises(InputError, match="Did you mean `exact`"):
        build_metrics(SEGMENTS, Pair("ja", "en"), MetricSettings(chosen=("exakt",)))
