import pytest

from mteval import toeic
from mteval.corpus.corpus import Segment
from mteval.corpus.files import load_corpus
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.toeic.more_references import best_candidates
from tests.cli.toeic.planted import REFERENCES
from tests.files import write

HEADER = ["approve", "segment", "source", "candidate"]


def test_an_answer_that_several_agree_on_leads_and_known_ones_are_not_listed():
    segment = Segment("1", "駅はどこですか。", ("Where is the station?",))
    people = [
        "Where can I find the station?",
        "where can i find the station",
        "I like trains.",
        "where is the station",
        "",
    ]

    found = best_candidates(segment, people, ["Where can I find the station?", "駅はどこですか。"], "en", 5)

    assert [(c.candidate, c.people, c.systems) for c in found] == [
        ("Where can I find the station?", 2, 1),
        ("I like trains.", 1, 0),
    ]


def test_an_approved_answer_becomes_a_reference_once_and_earns_full_marks(cli, corpus, tmp_path):
    lines = ["=Here is the first sentence.", *REFERENCES[1:]]
    output, own = write(tmp_path / "mt.txt", lines), (corpus / "ref.txt").read_bytes()
    cli("toeic", "references", corpus, output, "--output", "sheet.xlsx")
    listed = read_table(tmp_path / "sheet.xlsx", HEADER)
    rows = zip(*(listed.text(column) for column in HEADER[1:]), strict=True)
    write_table(tmp_path / "back.csv", HEADER, [["Yes" if row[2] == lines[0] else "", *row] for row in rows])

    first, again = (cli("toeic", "approve", corpus, "back.csv", "--json").json for _ in range(2))

    assert [(each["added"], each["known"]) for each in (first, again)] == [(1, 0), (0, 1)]
    assert [s.references for s in load_corpus(corpus).segments[:2]] == [
        (REFERENCES[0], lines[0]),
        (REFERENCES[1],),
    ]
    scale = toeic.calibrate(corpus, marking="exact", method="all").scale
    assert toeic.place(scale, [output], corpus=corpus).placements[0].mark == pytest.approx(1)
    assert ((corpus / "ref.txt").read_bytes(), "person-" in str(listed.columns)) == (own, False)
    assert cli("toeic", "references", corpus, "--output", "sheet.xlsx").code == 2


def test_approved_references_add_up_and_follow_their_source_when_lines_move(cli, corpus, tmp_path):
    for number in (1, 2):
        write_table(tmp_path / "back.csv", HEADER, [["yes", number, f"文{number}", f"Line {number}."]])
        toeic.approve(corpus, tmp_path / "back.csv")
    for path in (corpus / "source.txt", corpus / "ref.txt"):
        write(path, ["new", *path.read_text("utf-8").splitlines()])

    assert [s.references[1:] for s in load_corpus(corpus).segments[:4]] == [
        (),
        ("Line 1.",),
        ("Line 2.",),
        (),
    ]


@pytest.mark.parametrize(
    "row", [["maybe", 2, "文2", "Two."], ["yes", 2, "another source", "Two."], ["yes", 2, "文2", ""]]
)
def test_a_doubtful_sheet_changes_nothing(cli, corpus, tmp_path, row):
    write_table(tmp_path / "back.csv", HEADER, [["yes", 1, "文1", "One."], row])
    before = {path: path.read_bytes() for path in corpus.iterdir()}

    assert cli("toeic", "approve", corpus, "back.csv").code == 2
    assert {path: path.read_bytes() for path in corpus.iterdir()} == before


@pytest.mark.parametrize("settings", ["corpora/planted/corpus.toml", "mteval.toml"])
@pytest.mark.parametrize("command", ["segments", "references"])
def test_restricted_text_is_listed_only_on_request(cli, corpus, scale, tmp_path, settings, command):
    path, sheet = tmp_path / settings, tmp_path / "sheet.csv"
    path.write_text("withhold_text = true\n" + (path.read_text() if path.exists() else ""))
    words = ["toeic", command, *([scale, "--sources"] if command == "segments" else [corpus]), "-o", sheet]

    assert (cli(*words).code, sheet.exists()) == (2, False)
    assert cli(*words, "--include-withheld").code == 0
    assert "文" in sheet.read_text("utf-8")
