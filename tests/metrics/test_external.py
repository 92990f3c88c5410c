import json

import pytest

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError, RunError
from mteval.io.progress import ignore_progress
from mteval.io.settings import convert_settings
from mteval.metrics.settings import MetricSettings
from tests.metrics.building import measured, metrics_on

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
    return metrics_on(segments, Pair("ja", "en"), define(**keys), root, cache, advance)[0]


def asked(root):
    calls = [json.loads(line) for line in (root / "asked.jsonl").read_text().splitlines()]
    return [[segment["hypothesis"] for segment in call] for call in calls]


@pytest.mark.parametrize("way", [COMMAND, CALLABLE])
def test_the_score_is_the_mean_and_text_arrives_whole(tmp_path, way):
    steps = []
    metric = build(tmp_path, way, advance=steps.append)

    measurement = measured(metric, ["あ\n\u2028\r", ""])

    assert metric.score(measurement).score == 2
    assert (metric.measure.span, metric.measure.higher_is_better, sum(steps)) == (10, False, 2)
    assert json.loads((tmp_path / "asked.jsonl").read_text()) == [
        {"pair": "ja-en", "source": "一", "hypothesis": "あ\n\u2028\r", "references": ["one", "1"]},
        {"pair": "ja-en", "source": "二", "hypothesis": "", "references": ["two"]},
    ]


@pytest.mark.parametrize("way", [COMMAND, CALLABLE])
def test_only_new_content_is_scored(tmp_path, way):
    cache = {}
    measured(build(tmp_path, way, cache), ["", "yy"])
    measured(build(tmp_path, way, cache, SEGMENTS[::-1]), ["yy", ""])

    statistics = measured(build(tmp_path, way, cache), ["", "zzz"]).statistics

    assert statistics[:, 0].tolist() == [0, 3]
    assert asked(tmp_path) == [["", "yy"], ["zzz"]]


def test_another_source_or_reference_is_new_content(tmp_path):
    cache = {}
    measured(build(tmp_path, COMMAND, cache), ["x", "y"])
    changed = [Segment("a", "壱", ("one", "1")), Segment("b", "二", ("2",))]

    measured(build(tmp_path, COMMAND, cache, changed), ["x", "y"])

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
    measured(old, ["x", "y"])
    if edited:
        (tmp_path / edited).write_text((tmp_path / edited).read_text() + "# changed\n")

    new = build(tmp_path, keys | change, cache)
    measured(new, ["x", "y"])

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
        measured(build(tmp_path, way, cache), ["x", "y"])

    assert not cache


def test_a_missing_source_is_refused_unless_the_metric_needs_none(tmp_path):
    segments = [Segment("1", "", ("one",))]
    with pytest.raises(InputError, match="needs the source"):
        build(tmp_path, COMMAND, segments=segments)

    assert (
        measured(build(tmp_path, COMMAND | {"needs_source": False}, segments=segments), ["abc"]).statistics[
            0, 0
        ]
        == 3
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


@pytest.mark.usefixtures("plugin")
def test_installed_packages_add_metrics(tmp_path):
    exact, halves = metrics_on(
        SEGMENTS, Pair("ja", "en"), MetricSettings(chosen=("exact", "halves")), tmp_path
    )

    assert measured(exact, ["1", "three"]).statistics[:, 0].tolist() == [1, 0]
    assert measured(halves, ["1", "three"]).statistics[:, 0].tolist() == [0.5, 0.5]
    with pytest.raises(InputError, match="Did you mean `exact`"):
        metrics_on(SEGMENTS, Pair("ja", "en"), MetricSettings(chosen=("exakt",)))
