"""From `design`, through the printed pages and the entry sheet, to `score`."""

import re
from pathlib import Path

import lxml.html
import pytest

from mteval import toefl
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from tests import patience

ENTRY = ("examinee", "number", "choice", "passage", "question", "design")


@pytest.fixture
def printed(cli, small_study):
    return lambda *options: {
        name: Path(path) for name, path in cli("toefl", "design", *options, "--json").json["files"].items()
    }


def page(path):
    return lxml.html.fromstring(path.read_text(encoding="utf-8"))


def test_a_reader_who_follows_the_printed_key_is_always_right_and_absent_ones_do_not_count(cli, printed):
    files = printed("--readers", 6)
    key = {
        heading.text: " ".join(heading.getnext().xpath(".//b/text()")).split()
        for heading in page(files["key"]).iter("h2")
    }
    assert "still blank" in cli("toefl", "score", files["entry_sheet"]).stderr
    table = read_table(files["entry_sheet"], ENTRY)
    rows = [list(row) for row in zip(*map(table.text, ENTRY), strict=True)]
    for row in rows[:12]:
        row[2] = key[row[0]][int(row[1]) - 1]
    write_table(files["entry_sheet"], ENTRY, rows)

    printed()
    result = cli("toefl", "score", files["entry_sheet"], "--json").json

    assert [(s["accuracy"], s["readers"], s["answers"]) for s in result["systems"]] == [(100, 4, 6)] * 2
    note = toefl.score(files["entry_sheet"]).notes[0]
    assert (note.kind, note.figures) == ("toefl.unused-booklets", {"readers": ["R05", "R06"]})
    assert result["without_leaks"]["questions"] == [["bees", "2"]]


def test_readers_pages_name_no_system_and_keep_the_paragraphs(printed):
    files = printed("--readers", 2)

    for path in files["booklets"].parent.iterdir():
        assert not re.search("rough|reference", path.name + path.read_text(encoding="utf-8"))
    assert sorted(len(text) for text in page(files["booklets"]).find_class("text")) == [1, 1, 2, 2]
    assert len(page(files["answer_sheets"]).find_class("letter")) == 2 * (4 + 4 + 3)


def test_markup_in_a_translation_stays_text(printed, tmp_path):
    (tmp_path / "rough.txt").write_text("<b>x</b>\n<script>y</script>\nz\n")

    booklets = page(printed("--readers", 2)["booklets"])

    assert "<b>x</b>" in booklets.text_content()
    assert not booklets.xpath("//b | //script")


def test_printing_again_uses_the_frozen_texts(cli, printed, tmp_path):
    first = printed("--readers", 2)
    seen = first["booklets"].read_bytes()
    (tmp_path / "rough.txt").write_text("a\nb\nc\n")

    assert printed()["booklets"].read_bytes() == seen
    assert cli("toefl", "design", "--readers", 2, "--seed", 1).code == 2
    assert printed("--readers", 2, "--replace")["booklets"] != first["booklets"]
    assert first["booklets"].read_bytes() == seen


def test_a_near_balance_is_described(cli, small_study):
    balance = cli("toefl", "design", "--readers", 5, "--json").json["balance"]

    assert (balance["exact"], balance["readers_per_text"], balance["readers_multiple"]) == (False, [2, 3], 2)
    assert "2 to 3" in cli("toefl", "design").stdout


@pytest.mark.parametrize(
    "options",
    [
        ("natur",),
        ("--system", "ruogh"),
        ("--per-reader", "3"),
        ("--readers", "0"),
        ("--seed", "-1"),
        ("--output", "rough.txt"),
    ],
)
def test_a_faulty_request_freezes_nothing(cli, small_study, options):
    assert cli("toefl", "design", *options).code == 2
    assert not (small_study.folder / "design.json").exists()


def test_a_booklet_is_set_as_japanese_on_a_page_per_passage(printed, browser):
    tab = browser.new_page()
    tab.set_default_timeout(patience.MILLISECONDS)
    tab.goto((printed("--readers", 2)["booklets"].parent / "R01.html").absolute().as_uri())

    style = tab.locator(".text p").first.evaluate(
        "p => (s => [s.lineBreak, s.textAlign, s.textIndent == s.fontSize])(getComputedStyle(p))"
    )

    assert style == ["strict", "justify", True]
    assert tab.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") == 3


def test_a_study_from_japanese_to_english_without_a_control(cli, tmp_path):
    files = {
        "mteval.toml": "",
        "systems/mt.toml": 'adapter = "file"\npair = "ja-en"\npath = "mt.txt"',
        "mt.txt": "They carry a 神輿.",
        "corpora/祭り/study.toml": 'pair = "ja-en"',
        "corpora/祭り/passages/神輿.toml": 'source = "神輿を担ぐ。"\n[[questions]]\n'
        'text = "What do they carry?"\noptions = ["A shrine (神輿)", "A drum"]\nanswer = "A"',
        "r.csv": "examinee,passage,question,choice\nR01,神輿,1,a\nR02,神輿,1,b",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")

    booklets = page(Path(cli("toefl", "design", "--json").json["files"]["booklets"]))
    result = cli("toefl", "score", "r.csv", "--json").json

    assert (booklets.get("lang"), booklets.findtext(".//h1")) == ("en", "Reading test")
    assert result["systems"][0]["accuracy"] == 50
    assert result["control"] is None
    assert result["without_leaks"] == {"questions": [["神輿", "1"]], "systems": []}


def test_a_corrected_answer_reaches_the_printed_key_and_leaves_the_booklets_alone(printed, small_study):
    booklets = printed("--readers", 2)["booklets"].read_bytes()
    path = small_study.folder / "passages" / "tides.toml"
    path.write_bytes(path.read_bytes().replace(b'"a"', b'"b"'))

    files = printed()

    assert {key.strip() for key in page(files["key"]).xpath("//tr[td='tides']//b/text()")} == {"B"}
    assert files["booklets"].read_bytes() == booklets
