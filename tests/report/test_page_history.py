"""The report's trends and events, and which run heads it."""

import json
from datetime import UTC, datetime, timedelta

import lxml.html
import pytest

from mteval.gate.run import BaselineUse, RunHeader, microseconds
from mteval.gate.spending import Latency
from mteval.gate.verdict import Verdict, decide
from mteval.metrics.base import Score
from mteval.reasons import Reason
from mteval.report.figures import Axis
from mteval.report.page_trends import Past, dated_ticks, trends_of
from tests.report.page_project import REFERENCES, released, with_lines

START = datetime(2026, 3, 1, 2, tzinfo=UTC)


def night(day, bleu=30.0, signature="a", **fields):
    time = START + timedelta(days=day)
    usual = {
        "fingerprint": "one",
        "verdict": Verdict("pass"),
        "scores": {"bleu": Score(bleu, signature)} if bleu else {},
        "sequence": microseconds(time),
    }
    return RunHeader(
        id=f"n{day}", system="s", corpus="c", pair="ja-en", time=time, mteval="", **usual | fields
    )


def failure(message):
    return decide([Reason("gate.incomplete", message=message, effect="failed")])


def trend_of(nights, baselines=()):
    [trend] = trends_of(nights[-1:], Past(lambda *_: nights, lambda *_: next(iter(baselines), None)))
    return trend


def events(trend):
    return [(event.kind, [run.id for run in event.runs]) for event in reversed(trend.events)]


def document(project):
    return lxml.html.fromstring(project.html)


def test_runs_lie_at_their_dates():
    trend = trend_of([night(0), night(1), night(10)])
    a, b, c = (point.x for point in trend.charts[0].points)

    assert (b - a) / (c - a) == pytest.approx(0.1, abs=0.001)
    for x, label in trend.dates:
        day = datetime.strptime(f"{label} 2026 +0000", "%d %b %Y %z")
        assert (x - a) / (c - a) == pytest.approx((day - START) / timedelta(days=10), abs=0.001)


@pytest.mark.parametrize("seconds", [2.3, 70, 5000, 90_000, 200_000, 4e6, 9e7])
def test_an_axis_of_any_length_has_a_few_dates(seconds):
    labels = [label for _, label in dated_ticks(Axis(START.timestamp(), START.timestamp() + seconds))]

    assert 2 <= len(set(labels)) <= len(labels) <= 5


def test_a_night_that_erred_with_scores_is_no_healthy_dot():
    damaged = decide([Reason("gate.as-stated", figures={"text": "damaged"}, effect="invalid")])
    trend = trend_of([night(0), night(1, verdict=damaged), night(2, None, verdict=failure("down"))])
    [chart] = trend.charts

    assert ([point.shape for point in chart.points], len(chart.gaps)) == (["pass", "error"], 1)
    assert chart.current is None
    assert [event.text for event in trend.events] == ["down", "damaged"]


def test_a_change_of_corpus_shows_though_every_run_has_a_failed_segment():
    nights = [night(day, 30 + 5 * (day > 1), fingerprint=str(day > 1), failed=1) for day in range(4)]
    trend = trend_of(nights)

    assert events(trend) == [("partial", ["n0", "n1", "n2", "n3"]), ("change", ["n2"])]
    assert (len(trend.charts[0].breaks), trend.charts[0].lines) == (1, [])


def test_nights_with_one_cause_are_one_event_and_promotions_are_inferred():
    first, second = (BaselineUse(id=name, system="s") for name in ("n0", "n4"))
    nights = [
        night(0, baseline=first),
        *(night(day, None, verdict=failure(why)) for day, why in enumerate(["down", "down", "no key"], 1)),
        night(4, baseline=first),
        night(5, signature="b", baseline=second),
    ]

    assert events(trend_of(nights)) == [
        ("error", ["n1", "n2"]),
        ("error", ["n3"]),
        ("recovered", ["n4"]),
        ("change", ["n5"]),
        ("baseline", ["n5"]),
    ]
    assert [trend_of(nights, [nights[n]]).pinned for n in (4, 5)] == [None, nights[5]]


def test_speed_and_cost_are_charted_per_segment_even_without_scores():
    spent = {"segments": 500, "segments_per_second": 10.0, "latency": Latency(0.2, 0.9, 50)}
    nights = [
        night(0, None, translated=500, seconds=50, cost=1.0, **spent),
        night(1, None, translated=100, seconds=10, cost=0.4, **spent),
    ]

    assert {chart.name: chart.current for chart in trend_of(nights).charts} == {
        "cost per 1,000 segments": "4",
        "seconds per 1,000 segments": "100",
        "median latency, s": "0.2",
        "95th-percentile latency, s": "0.9",
    }


def test_an_old_run_heads_its_own_report(tmp_path, cli):
    project = released(tmp_path, cli)
    old = project.run(with_lines({7: ""}))
    project.run(REFERENCES)

    [run] = project("report", old.stem, "--json").json["runs"]

    page = document(project)
    assert all(text in page.find(".//header").text_content() for text in (old.stem, run["time"][:10]))
    assert "1 later run" in page.get_element_by_id("outdated").text_content()
    chart = page.get_element_by_id("history").find(".//figure")
    assert chart.find("h4/span").text == f"{run['scores']['bleu']['score']:.2f}"
    assert len(chart.find(".//polyline").get("points").split()) == 2


def test_a_deleted_system_heads_no_output_but_is_named(tmp_path, cli, monkeypatch):
    project = released(tmp_path, cli)
    project.write("systems/t.toml", 'adapter = "file"\npair = "ja-en"\npath = "missing.txt"\n')
    project.run(REFERENCES)
    (project.root / "systems/t.toml").unlink()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "step.md"))

    written = project("report", "--json").json

    assert project.status == "pass"
    assert written["retired"] == [run["id"] for run in written["runs"] if run["system"] == "t"]
    assert "t on c" in document(project).get_element_by_id("retired").text_content()
    assert "<error" not in (project.root / "results/junit.xml").read_text("utf-8")
    assert "missing.txt" not in (tmp_path / "step.md").read_text("utf-8")
    project("report", "--system", "t")
    assert project.status == "error"


def test_an_earlier_nights_error_is_withheld_once_the_test_set_is_restricted(tmp_path, cli):
    project = released(tmp_path, cli)
    path = project.run(REFERENCES)
    first, _, rest = path.read_text("utf-8").partition("\n")
    reason = {"kind": "gate.incomplete", "message": "choked on zebra", "effect": "failed"}
    header = json.loads(first) | {"grounds": {"status": "error", "reasons": [reason]}}
    path.write_text(f"{json.dumps(header)}\n{rest}", "utf-8")
    project.run(REFERENCES)
    assert "zebra" in project.html
    project.write("mteval.toml", "withhold_text = true")

    project("report")

    assert "zebra" not in project.html
    assert document(project).xpath("//li[@data-kind='error']")
