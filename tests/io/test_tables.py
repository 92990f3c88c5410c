import contextlib
import csv

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.errors import InputError
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.io.text import nfc


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def marks(folder, content, **options):
    path = folder / "marks.csv"
    path.write_bytes(content.encode())
    return read_table(path, ["learner", "mark"], ["condition"], **options)


@pytest.mark.parametrize(
    "content",
    [
        "learner,mark\n007,0.5\nNA,1\n",
        "learner;mark\r\n007;0,5\r\nNA;1\r\n",
        "learner\tmark\n007\t0.5\nNA\t1",
        "learner,mark\n007,0.5,\nNA,1\n",
        "\ufeff Learner , MARK \n 007 , 0.5\nNA,1.0\n",
        "mark,note,learner\n.5,x,007\n1,,NA\n",
        "Spring test, 2nd year\n\nlearner,mark,\n,,\n007,0.5,\n\nNA,1,\n",
        'sep=;\nlearner;mark\n"007";"0,5"\nNA;1\n',
        "ｌｅａｒｎｅｒ,mark\n００７,０．５\nNA,１\n",
        "learner,mark\n007,0.5\nlearner,mark\nNA,1\n",
        "\ufefflearner,mark\n007,0.5\n\ufefflearner,mark\nNA,1\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(folder, content):
    table = marks(folder, content)

    assert table.ids("learner") == ["007", "NA"]
    assert table.numbers("mark", 0, 1).tolist() == [0.5, 1]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(folder):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in [["Spring test"], [], ["Learner", "Mark"], ["007", 0.5], [12.0, 1]]:
        sheet.append(row)
    workbook.save(folder / "marks.xlsx")

    table = read_table(folder / "marks.xlsx", ["learner", "mark"])

    assert table.ids("learner") == ["007", "12"]
    assert table.numbers("mark").tolist() == [0.5, 1]
    assert table.where(1).endswith("marks.xlsx, row 5")


@pytest.mark.parametrize(
    ("value", "shown", "text"),
    [(0.49, "0%", "49%"), (0.07, "0.0%", "7%"), (1, "0%", "100%"), (49, '0"%"', "49"), (49, r"0\%", "49")],
)
def test_a_workbooks_percentage_is_what_the_spreadsheet_shows(folder, value, shown, text):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["A2"] = "percent", value
    workbook.active["A2"].number_format = shown
    workbook.save(folder / "percent.xlsx")

    table = read_table(folder / "percent.xlsx", ["percent"])

    assert table.text("percent") == [text]
    assert table.numbers("percent", 0, 100).tolist() == [float(text.rstrip("%"))]


def test_a_table_that_may_be_empty_can_be_a_header_alone(folder):
    assert marks(folder, "learner,mark\n", may_be_empty=True).ids("learner") == []


def test_quotes_in_a_plain_tsv_stay_in_the_text(folder):
    assert marks(folder, 'learner\tmark\n"Hi," he said\t1\n').text("learner") == ['"Hi," he said']


def test_a_quotation_over_several_rows_of_a_plain_tsv_loses_none_of_them(folder):
    plain = marks(folder, 'learner\tmark\n"I came.\t1\nI saw.\t1\nI left."\t0\n')
    quoted = marks(folder, 'learner\tmark\n"I came.\nI\tleft."\t0\n')

    assert plain.text("learner") == ['"I came.', "I saw.", 'I left."']
    assert quoted.text("learner") == ["I came.\nI\tleft."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("lerner,mark\na,1\n", "Is `lerner` meant to be `learner`"),
        ("learner,mark,conditon\na,1,x\n", "`conditon` meant to be `condition`"),
        ("learner,mark,Mark\na,1,0\n", "`mark` twice"),
        ("learner,mark\n", "no rows"),
        ("learner,mark\na,1\nb,0,5\n", "row 3, has 3 cells but the header has 2"),
        ("learner,mark,note\na,1,\nb,0,5,\n", "row 3, has 4 cells but the header has 3"),
        ('learner,mark\na,1\n"b,1\nc,1\n', "row 3, cannot be read"),
        ("learner,mark\na,1\n\nb,nan\n", "row 4: mark `nan` is not a number"),
        ("learner,mark\na,\n", "row 2: `mark` is blank"),
        ("learner;mark\na;1,234\n", "could be 1.234 or 1234"),
        ("learner,mark\na,-1\n", "row 2: mark `-1` is below 0"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(folder, content, message):
    with pytest.raises(InputError, match=message):
        marks(folder, content).numbers("mark", 0)


def test_extra_columns_are_kept_on_request(folder):
    table = marks(folder, "learner,mark,１,Q2\na,1,x,y\n", keep_extra=True)

    assert table.extra == ("1", "Q2")
    assert table.text("Q2") == ["y"]


def test_a_filled_column_without_a_header_is_kept_under_its_number(folder):
    table = marks(folder, "learner,,mark, ,\na,x,1,,y\n", keep_extra=True)

    assert table.extra == table.unnamed == ("(column 2)", "(column 5)")
    assert table.text("(column 2)") == ["x"]


def test_a_written_cell_is_never_a_formula(folder):
    rows = [["=1+1", -1], ["@SUM(A1)", None], ["-2+3", 0.5]]
    write_table(folder / "out.csv", ["text", "number"], rows)
    write_table(folder / "out.xlsx", ["text", "number"], rows)

    cells = list(csv.reader((folder / "out.csv").read_text().splitlines()))
    assert cells[1:] == [["'=1+1", "-1"], ["'@SUM(A1)", ""], ["'-2+3", "0.5"]]
    cell = openpyxl.load_workbook(folder / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


awkward = st.lists(st.sampled_from([*"'=+-\",;\t\r\n \x1b駅a", "_x000D_", "None"]), max_size=6).map("".join)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
@given(typed=awkward | st.text(max_size=8))
def test_written_text_reads_back_as_typed(folder, suffix, typed):
    write_table(folder / f"out.{suffix}", ["learner", "translation"], [["a", typed]])

    assert read_table(folder / f"out.{suffix}", ["learner", "translation"]).text("translation") == [
        nfc(typed)
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@given(cut=st.floats(0, 1), junk=st.binary(max_size=12), keep_rest=st.booleans())
def test_a_damaged_table_is_read_or_refused_but_never_crashes(folder, suffix, cut, junk, keep_rest):
    path = folder / f"damaged.{suffix}"
    write_table(path, ["learner", "mark"], [["a", 1], ["b", 0.5]])
    content = path.read_bytes()
    at = int(cut * len(content))
    path.write_bytes(content[:at] + junk + (content[at:] if keep_rest else b""))

    with contextlib.suppress(InputError):
        table = read_table(path, ["learner", "mark"])
        assert len(table.numbers("mark", 0, 1)) == len(table.ids("learner")) > 0
