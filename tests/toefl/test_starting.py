"""Starting a study from an outline or a spreadsheet, and printing a large one."""

import io
import re

import pandas as pd
import pytest

from mteval import InputError, toefl
from mteval.toefl.study import Passage, Question, load_study, option_index
from tests.files import toml, write, write_all

HEADER = "passage source control question A B C answer"
AWKWARD = "She said \"\"\"no\"\"\" \\n and '''left''' \\"
ROWS = [
    ("bees", f"Bees fly.\n{AWKWARD}", "蜂は飛ぶ。\n\n去った。", "何が飛ぶか。", "蜂", "牛", None, "ア"),
    (None, None, None, "いくつか。", 3, 2, 1, "c"),
    ("潮", "Tides rise.", "潮が満ちる。", "何が満ちるか。", "月", "潮", None, 2),
]


@pytest.fixture(autouse=True)
def empty_project(tmp_path):
    write(tmp_path / "mteval.toml", "")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_spreadsheet_becomes_a_study(cli, responses_file, tmp_path, suffix):
    sheet = responses_file(HEADER, ROWS, f"sheet.{suffix}")

    result = cli("toefl", "init", "nature", "--pair", "en-ja", "--from", sheet, "--json").json

    bees, tides = load_study(tmp_path / "corpora/nature").passages
    questions = (
        Question("1", "何が飛ぶか。", ("蜂", "牛"), 0),
        Question("2", "いくつか。", ("3", "2", "1"), 2),
    )
    assert bees == Passage("bees", "1", ("Bees fly.", AWKWARD), ("蜂は飛ぶ。", "去った。"), questions)
    assert (tides.id, tides.questions[0].key, result["questions"]) == ("潮", 1, 3)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("passage", "../up"),
        ("passage", "BEES"),
        ("passage", "bees"),
        ("source", None),
        ("control", None),
        ("control", "一\n二"),
        ("A", None),
        ("answer", "C"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_written(tmp_path, column, value):
    sheet = pd.DataFrame(ROWS, columns=HEADER.split())
    sheet.loc[2, column] = value

    with pytest.raises(InputError, match="row 2"):
        toefl.init("nature", "en-ja", sheet=sheet, project_dir=tmp_path)
    assert not (tmp_path / "corpora").exists()


def test_the_outline_is_a_study_and_replaces_nothing(cli, tmp_path):
    codes = [cli("toefl", "init", name, "--pair", "en-ja").code for name in ("s", "s", "../s")]

    assert codes == [0, 2, 2]
    assert len(load_study(tmp_path / "corpora/s").passages) == 1


def test_japanese_option_labels_are_read():
    assert [option_index(label, 4) for label in ("ア", "(イ)", "ｳ", "エ", "オ")] == [0, 1, 2, 3, None]


@pytest.fixture
def large(tmp_path):
    """16 long passages of five questions with six options, and two readers."""
    long = "\n".join(
        ["The river rose in the night, and the people of the town carried sand to its banks. " * 12] * 2
    )
    rows = [(f"p{p}", long, long, f"Question {q}?", *"uvwxyz", "A") for p in range(16) for q in range(5)]
    sheet = pd.DataFrame(rows, columns=["passage", "source", "control", "question", *"ABCDEF", "answer"])
    folder = toefl.init("s", "de-en", sheet=sheet, project_dir=tmp_path).folder
    system = toml(adapter="file", pair="de-en", path="mt.txt")
    write_all(tmp_path, {"systems/mt.toml": system, "mt.txt": long.split("\n") * 16})
    return toefl.design(folder, readers=2).files


@pytest.mark.parametrize(("name", "fewest"), [("booklets", 33), ("answer_sheets", 2)])
def test_every_printed_page_has_its_readers_id_and_a_number(large, browser, name, fewest):
    pypdf, tab = pytest.importorskip("pypdf"), browser.new_page()
    tab.goto(large[name].as_uri())

    pages = [
        page.extract_text() for page in pypdf.PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True))).pages
    ]

    each = len(pages) // 2
    assert each >= fewest
    assert [set(re.findall(r"R0\d", page)) for page in pages] == [{"R01"}] * each + [{"R02"}] * each
    assert [int(re.search(r"p\. (\d+)", page)[1]) for page in pages] == [*range(1, each + 1)] * 2


def test_six_circles_stay_on_one_line_and_in_their_column(large, browser):
    tab = browser.new_page(viewport={"width": round(166 / 25.4 * 96), "height": 900})
    tab.emulate_media(media="print")
    tab.goto(large["answer_sheets"].as_uri())

    rows = tab.locator(".row").evaluate_all(
        """rows => rows.map(row => {
            const boxes = [...row.querySelectorAll('.letter')].map(each => each.getBoundingClientRect());
            const lines = new Set(boxes.map(box => box.top)).size;
            return [boxes.length, lines, boxes.at(-1).right <= row.getBoundingClientRect().right];
        })"""
    )

    assert rows == [[6, 1, True]] * 160
