"""Item analysis, and the figures of a study."""

import lxml.etree
import numpy as np
import pytest
from scipy.special import expit

from mteval import toefl
from mteval.toefl.item_analysis import analyse_items
from mteval.toefl.marking import Marked
from mteval.toefl.responses import Answer
from mteval.toefl.study import Passage, Question
from scripts.simulate_readers import STUDY
from tests.files import write

PASSAGE = Passage("p", "1", ("x",), (), tuple(Question(str(q), "?", tuple("abcd"), 0) for q in range(12)))


def marked(choices, systems=("mt",)):
    """(readers, questions) of options, of which 0 is right. The readers take the systems in turn."""
    return Marked(
        [
            Answer(
                str(r),
                "p",
                str(q),
                systems[r % len(systems)],
                "",
                "",
                bool(choice == 0),
                False,
                4,
                1.0,
                int(choice),
            )
            for (r, q), choice in np.ndenumerate(choices)
        ],
        passages=(PASSAGE,),
    )


@pytest.fixture
def right():
    rng = np.random.default_rng(0)
    return rng.random((200, 12)) < expit(rng.normal(0.5, 1.3, (200, 1)) + rng.normal(0, 0.5, 12))


def test_reliability_is_kr20_and_discrimination_is_the_item_rest_correlation(right):
    result = analyse_items(marked(~right), None)

    kr20 = 12 / 11 * (1 - right.var(axis=0).sum() / right.sum(axis=1).var())
    rest = [np.corrcoef(item, right.sum(axis=1) - item)[0, 1] for item in right.T]
    assert result.reliability[0].alpha == pytest.approx(kr20)
    assert result.frame()["discrimination"].tolist() == pytest.approx(rest)
    assert result.frame()["accuracy"].tolist() == pytest.approx(100 * right.mean(axis=0))


def test_a_gap_between_systems_is_not_taken_for_one_between_readers():
    wrong = np.random.default_rng(0).random((200, 12)) < np.resize([0.1, 0.7], 200)[:, None]

    assert analyse_items(marked(wrong, ("a", "b")), None).reliability[0].alpha < 0.25


def test_a_wrong_key_and_an_idle_option_are_flagged(right):
    choices = np.where(right, 0, np.random.default_rng(1).integers(1, 4, right.shape))
    choices[:, 3] = np.where(right[:, 3], 2, 0)

    questions = analyse_items(marked(choices), None).questions

    assert {each.question: each.flags for each in questions if each.flags} == {
        "3": ("weak", "misleading", "unused-option")
    }
    assert questions[3].choices["C"] == pytest.approx(100 * right[:, 3].mean())


def test_the_largest_fall_below_the_control_comes_first_with_newcombes_interval():
    choices = np.zeros((20, 12), int)
    choices[0, 5] = choices[1:15:2, 5] = choices[1, 7] = 1

    found = analyse_items(marked(choices, ("control", "mt")), "control").shortfalls

    # 9/10 against 3/10 is an example of Newcombe (1998): 0.1705 to 0.8090.
    assert [each.question for each in found] == ["5", "7"]
    assert (found[0].delta, found[0].low, found[0].high) == pytest.approx((-60, -80.90, -17.05), abs=0.01)


def test_a_shortfall_stands_beside_its_passage_unless_the_study_is_restricted(
    cli, small_study, small_design, responses_file
):
    rows = [
        (booklet.reader, "bees", 1, "A" if reading.system == "rough" else "B")
        for booklet in small_design.booklets
        for reading in booklet.readings
        if reading.passage == "bees"
    ]
    path = responses_file("examinee passage question choice", rows, "corpora/nature/r.csv")
    assert "蜂の家" in cli("toefl", "items", path).stdout
    settings = small_study.folder / "study.toml"
    write(settings, 'withhold_text = true\nresponses = "r.csv"\n' + settings.read_text("utf-8"))

    results = [cli("toefl", "items", path), cli("toefl", "items", path, "--json"), cli("run")]

    report = (small_study.folder.parents[1] / "results/report.html").read_text("utf-8")
    assert "question 1 of bees" in report
    assert not any(
        word in shown for word in ("蜂", "巣箱") for shown in (report, *(r.stdout for r in results))
    )
    assert "蜂の家" in cli("toefl", "items", path, "--include-withheld").stdout


def test_figures_draw_each_score_and_difference_where_it_is(tmp_path):
    result = toefl.score(
        STUDY / "responses.csv", figure=tmp_path / "s.svg", differences_figure=tmp_path / "d.svg"
    )

    for name, values in (
        ("s", [s.score for s in result.systems]),
        ("d", [d.delta for d in result.differences]),
    ):
        svg = lxml.etree.parse(tmp_path / f"{name}.svg")
        drawn = [float(x.removesuffix("%")) for x in svg.xpath("//*[local-name()='circle']/@cx")]
        assert np.corrcoef(drawn, values)[0, 1] == pytest.approx(1, abs=1e-5)
        assert "Simulated readers" in svg.xpath("//*[local-name()='text']/text()")


def test_a_figure_never_replaces_the_responses(cli, responses_file):
    path = responses_file("examinee question system correct", [("a", 1, "s", 1), ("b", 1, "s", 0)])
    content = path.read_bytes()

    assert (cli("toefl", "score", path, "--figure", path).code, path.read_bytes()) == (2, content)
