import csv

import numpy as np
import pytest

from mteval import toefl
from mteval.toefl.marking import Marked
from mteval.toefl.responses import Answer
from mteval.toefl.scoring import score_marked

MARKED = "examinee passage question system correct"


def study(chance, readers=24, condition="", seconds=lambda reader: 30.0):
    """Readers of 12 passages in two systems; `chance(reader, passage, question, system)` plants the truth."""
    rng = np.random.default_rng(0)
    answers = []
    for r, p, q in np.ndindex(readers, 12, 5):
        system = ("control", "mt")[(r + p) % 2]
        names = (f"{condition}{r}", f"p{p}", str(q), system, condition, str(p // 6))
        answers.append(Answer(*names, rng.random() < chance(r, p, q, system), False, 4, seconds(r)))
    return answers


def usual(reader, passage, question, system):
    return 0.9 if system == "control" else 0.6


def test_the_papers_two_evaluations_give_its_scores_and_improvements(cli, responses_file):
    percents = {
        "none": {"A": 55, "B": 56, "C": 58, "Human": 91},
        "prize": {"A": 68, "B": 76, "C": 76, "D": 74},
    }
    rows = [
        (f"{condition}{system}{n % 5}", f"p{n // 5 % 5}", n // 25, system, int(n < percent), condition)
        for condition, systems in percents.items()
        for system, percent in systems.items()
        for n in range(100)
    ]

    path = responses_file(f"{MARKED} condition", rows)
    result = cli("toefl", "score", path, "--json").json

    assert [(s["condition"], s["name"], s["score"]) for s in result["systems"]] == [
        *[("none", "Human", 620), ("none", "C", 477), ("none", "B", 471), ("none", "A", 465)],
        *[("prize", "B", 550), ("prize", "C", 550), ("prize", "D", 544), ("prize", "A", 518)],
    ]
    assert not any(system["extrapolated"] for system in result["systems"])
    improvements = {e["system"]: (e["a"], round(e["improvement"])) for e in result["condition_effects"]}
    assert improvements == {"A": ("prize", 11), "B": ("prize", 17), "C": ("prize", 15)}
    assert len(result["differences"]) == 12
    assert [(note.kind, note.subject) for note in toefl.score(path).notes] == [("toefl.no-control", "prize")]


def test_real_readers_give_the_published_accuracies(data):
    with (data / "ats-eval" / "published.tsv").open() as file:
        published = {
            row["system"]: float(row["percent_correct"]) for row in csv.DictReader(file, delimiter="\t")
        }
    published["EditCL-Grade7"] = 69.444444  # What the released marks give.

    result = toefl.score(data / "ats-eval" / "responses.csv", control="Original")

    assert {system.name: system.accuracy for system in result.systems} == pytest.approx(published)
    significant = {pair.b for pair in result.differences if pair.a == "Original" and pair.significant}
    assert significant == {"KIS"}
    assert [note.kind for note in result.notes] == ["toefl.unusual-control"]


def test_a_planted_gap_is_found_by_test_and_relative_to_the_control():
    result = score_marked(
        Marked(study(lambda r, p, q, s: 0.9 if s == "control" else 0.7 - p // 6 * 0.2)), "control"
    )

    [gap], relative = result.differences, result.systems[1].relative_to_control
    assert (gap.a, gap.b, gap.significant) == ("control", "mt", True)
    assert gap.low < 30 < gap.high
    assert relative.low < 0.6 / 0.9 < relative.high < 0.9
    assert [test.accuracy for test in result.tests] == pytest.approx([90, 90, 70, 50], abs=6)
    assert result.notes == []


def test_the_order_of_the_rows_changes_nothing():
    answers = study(usual)

    assert score_marked(Marked(answers), "control", trim=1) == score_marked(
        Marked(answers[::-1]), "control", trim=1
    )


def test_a_question_with_a_wrong_key_stands_out():
    result = score_marked(Marked(study(lambda r, p, q, s: 0.05 if (p, q) == (3, 2) else 0.9)), "control")

    assert [(failed.passage, failed.question) for failed in result.failed_questions] == [("p3", "2")]


def test_guessing_and_hurrying_readers_are_flagged():
    answers = study(
        lambda r, *rest: 0.25 if r == 3 else usual(r, *rest), seconds=lambda r: 4.0 if r == 7 else 30.0
    )

    flags = {reader.name: reader.flags for reader in score_marked(Marked(answers)).readers if reader.flags}

    assert flags == {"3": ("chance",), "7": ("fast",)}


@pytest.mark.parametrize("trim", [1, 0.05])
def test_trimming_drops_both_ends_without_claiming_more_certainty(trim):
    marked = Marked(study(lambda r, *rest: {3: 0, 8: 1}.get(r, usual(r, *rest))))

    whole, trimmed = score_marked(marked), score_marked(marked, trim=trim)

    assert {reader.name for reader in trimmed.readers if reader.trimmed} == {"3", "8"}
    assert trimmed.systems[0].readers == 22
    assert trimmed.systems[0].accuracy > whole.systems[0].accuracy
    widths = [result.differences[0].high - result.differences[0].low for result in (whole, trimmed)]
    assert widths[1] >= widths[0] - 1e-6


def test_trimming_is_within_each_condition():
    marked = Marked(study(usual, condition="a") + study(lambda *_: 0.3, condition="b"))

    assert [r.condition for r in score_marked(marked, trim=1).readers if r.trimmed].count("a") == 2


@pytest.mark.parametrize(
    "option", [("--trim", "1"), ("--trim", "0.7"), ("--trim", "nan"), ("--control", "t")]
)
def test_impossible_options_are_refused(cli, responses_file, option):
    path = responses_file(MARKED, [("a", "p", 1, "s", 1), ("b", "p", 1, "s", 0)])

    assert cli("toefl", "score", path, *option).code == 2


def test_scores_are_also_given_without_leaked_questions(small_design):
    # The rough text leaves a word of question 2 in English.
    answers = [
        Answer(booklet.reader, "bees", question, each.system, right=question == "2" or each.system != "rough")
        for booklet in small_design.booklets
        for each in booklet.readings
        if each.passage == "bees"
        for question in "12"
    ]

    result = score_marked(Marked(answers, design=small_design))

    assert [system.accuracy for system in result.systems] == [100, 50]
    assert result.without_leaks.questions == [("bees", "2")]
    assert [system.accuracy for system in result.without_leaks.systems] == [100, 0]


def test_a_single_answer_gives_valid_json_that_claims_nothing(cli, responses_file):
    path = responses_file(
        f"{MARKED} simulated", [("a", "p", 1, "control", 1, 1), ("b", "p", 1, "\x1b[2J", 0, 1)]
    )

    result, text = cli("toefl", "score", path, "--json").json, cli("toefl", "score", path, "--readers").stdout

    assert {(s["accuracy_low"], s["accuracy_high"]) for s in result["systems"]} == {(None, None)}
    assert [(d["p_value"], d["low"], d["significant"]) for d in result["differences"]] == [
        (None, None, False)
    ]
    assert result["simulated"]
    assert "simulated readers" in text
    assert "\x1b" not in text


def test_a_control_of_three_readers_gives_a_share_but_no_bounds_on_it():
    readings = [(f"r{r}", f"p{p}", "human" if r < 3 else "mt") for r in range(20) for p in range(12)]
    answers = [
        Answer(reader, passage, str(q), system, "", "", q < (4 if system == "human" else 2), False, 4, 30.0)
        for reader, passage, system in readings
        for q in range(5)
    ]

    relative = score_marked(Marked(answers), "human").systems[1].relative_to_control

    assert (relative.share, relative.low, relative.high) == (0.5, None, None)
