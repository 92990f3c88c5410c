from mteval.io.sheets import write_table
from tests.cli.toeic.planted import SCORES, SEGMENTS, answers_of, loose


def test_paired_comparison_agrees_from_outputs_marks_and_judgments(cli, corpus, system, tmp_path):
    write_table(tmp_path / "marks.csv", ["learner", *map(str, SEGMENTS)], [["system", *[1] * 10, *[0] * 10]])
    right = {who: [text != "Qqq" for text in answers_of(int(who[7:]))] for who in SCORES}
    rows = [
        ("system", who, n, ["tie", "win", "loss"][(n <= 10) - right[who][n - 1]])
        for who in SCORES
        for n in SEGMENTS
    ]
    write_table(tmp_path / "judged.csv", ("system", "learner", "segment", "outcome"), rows)
    ways = (
        [corpus, system],
        [corpus, "--judgments", "judged.csv"],
        [*loose(corpus), "--system-marks", "marks.csv", "--simulated"],
        ["--learners", corpus / "learners.csv", "--judgments", "judged.csv", "--simulated"],
    )

    first, *others = (cli("toeic", "paired", *way, "--json").json["placements"] for way in ways)

    assert first[0]["score"] == 600
    assert others == [first] * 3
