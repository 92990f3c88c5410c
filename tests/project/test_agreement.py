"""Agreement with people. The judgments here are planted, not people's."""

import numpy as np
import pandas as pd
import pytest
from sacrebleu import sentence_chrf

import mteval
from tests.files import write
from tests.projects import sentences

GOOD = sentences(30)
REFERENCES = [[text] for text in GOOD]
SYSTEMS = {
    "good": GOOD,
    "fair": [f"zebra {text[6:]}" for text in GOOD],
    "poor": [f"zebra yak gnu {text[15:]}" for text in GOOD],
}


def judged(**levels):
    """Each system's level, on segments that differ far more than the systems do."""
    rng = np.random.default_rng(0)
    rows = [
        (name, n + 1, level + 100 * (n % 4) + rng.normal())
        for name, level in levels.items()
        for n in range(30)
    ]
    return pd.DataFrame(rows, columns=["system", "segment", "score"])


def agreement(judgments, **options):
    return mteval.agreement(SYSTEMS, REFERENCES, "ja-en", judgments, **{"metrics": ["chrf"]} | options)


def test_the_correlation_is_pearsons_once_each_segments_mean_is_removed():
    table = judged(good=9, fair=6, poor=5).drop([3, 34, 64])  # Segment 5 is left with one judgment.

    [row] = agreement(table).metrics.itertuples()

    pairs = zip(table.system, table.segment, strict=True)
    table["chrf"] = [sentence_chrf(SYSTEMS[name][n - 1], REFERENCES[n - 1]).score for name, n in pairs]
    centred = table[["score", "chrf"]] - table.groupby("segment")[["score", "chrf"]].transform("mean")
    assert (row.segments, row.correlation) == (29, pytest.approx(centred.corr().iloc[0, 1]))
    assert row.correlation_low < row.correlation < row.correlation_high < 1


def test_a_gate_that_disagrees_with_people_on_one_pair_is_counted_in_both_directions():
    found = agreement(judged(good=6, fair=9, poor=1))

    assert found.metrics[["pairs", "ordered", "ordered_low", "ordered_high"]].to_numpy().tolist() == [
        [3, 2, 2, 2]
    ]
    assert found.gate.to_numpy().tolist() == [["upgrade", 3, 2, 1, 0], ["downgrade", 3, 1, 2, 0]]
    [wrong] = found.steps.query("step == 'upgrade' and blocked").itertuples()
    assert (wrong.baseline, wrong.candidate, wrong.regressed) == ("good", "fair", ["chrf"])


def test_an_upgrade_that_only_a_check_blocks_is_told_apart():
    systems = {"old": SYSTEMS["poor"], "new": ["", *GOOD[1:]]}
    wins = pd.DataFrame({"better": ["new"], "worse": ["old"]})

    found = mteval.agreement(systems, REFERENCES, "ja-en", wins=wins)

    assert found.gate.iloc[0].tolist() == ["upgrade", 1, 0, 0, 1]
    assert found.steps.broken[0] == ["empty"]
    assert found.metrics.correlation.isna().all()


def test_direction_is_respected_for_people_and_for_metrics():
    table = judged(good=9, fair=6, poor=3)
    errors = table.assign(mqm=-table.score).drop(columns="score")

    upright = agreement(table, metrics=["chrf", "ter"]).metrics
    inverted = agreement(errors, column="MQM", lower_is_better=True, metrics=["chrf", "ter"]).metrics

    pd.testing.assert_frame_equal(upright, inverted)
    assert (upright.correlation > 0.8).all()
    assert upright.ordered.tolist() == [3, 3]


def test_several_judgments_of_one_translation_are_averaged_and_blanks_are_left_out():
    table = judged(good=9, fair=6, poor=3)
    repeated = pd.concat([table.assign(score=table.score + shift) for shift in (-1, 1, np.nan)])

    assert agreement(repeated).segments.people.tolist() == pytest.approx(table.score.tolist())


def test_too_few_segments_get_a_correlation_but_no_interval():
    found = agreement(judged(good=9, fair=5, poor=0).query("segment < 20")).metrics

    assert found.correlation[0] > 0.5
    assert np.isnan(found.correlation_low[0])


def test_systems_that_people_score_alike_make_no_pair_and_no_correlation():
    found = agreement(judged(good=0, fair=0, poor=0).assign(score=0.1))

    assert (found.metrics.pairs[0], len(found.steps)) == (0, 0)
    assert np.isnan(found.metrics.correlation[0])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("good", 0, 1), ("fair", 0, 2)], "no segment `0`.*1 to 30"),
        ([("good", 1, 1), ("fiar", 1, 2)], "`fiar`.*`fair`"),
        ([("good", 1, 1), ("fair", 2, 2)], "no segment with scores for two"),
        ([("good", 1, "high"), ("fair", 1, 2)], "not a number"),
        (None, "--judgments"),
    ],
)
def test_judgments_that_cannot_be_used_are_refused(rows, message):
    with pytest.raises(mteval.InputError, match=message):
        agreement(rows and pd.DataFrame(rows, columns=["system", "segment", "score"]))


def test_a_pair_that_is_listed_both_ways_is_refused():
    with pytest.raises(mteval.InputError, match="both better and worse"):
        agreement(None, wins=pd.DataFrame({"better": ["good", "fair"], "worse": ["fair", "good"]}))


def test_the_command_gives_the_figures_of_the_function(cli, tmp_path):
    table = judged(good=6, fair=9, poor=1)
    table.to_csv(tmp_path / "people.csv", index=False)
    for name, texts in {"ref": GOOD, **SYSTEMS}.items():
        write(tmp_path / f"{name}.txt", "\n".join(texts) + "\n")
    arguments = (
        "agreement --pair ja-en --ref ref.txt --judgments people.csv -m chrf good.txt fair.txt poor.txt"
    )

    printed, found = cli(*arguments.split()), cli(*arguments.split(), "--json").json

    expected = agreement(table)
    assert found["metrics"] == [pytest.approx(expected.metrics.iloc[0].to_dict())]
    assert found["gate"] == expected.gate.to_dict("records")
    assert (printed.code, f"{expected.metrics.correlation[0]:.3f}" in printed.stdout) == (0, True)
