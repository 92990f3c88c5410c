"""Tables as people make them: formulas, signs, their own headers and encodings."""

import zipfile

import openpyxl
import pytest

from mteval.corpus.files import load_outputs
from mteval.errors import InputError
from mteval.io.tables import read_table


def table_of(tmp_path, text, required, sidecar=None, encoding="utf-8"):
    (tmp_path / "t.csv").write_text(text, encoding)
    if sidecar:
        (tmp_path / "t.csv.toml").write_text(sidecar, "utf-8")
    return read_table(tmp_path / "t.csv", required)


@pytest.mark.parametrize(
    ("cell", "high", "value"),
    [
        ("730点", 990, 730),
        ("７３０ 点", 990, 730),
        ("49%", 1, 0.49),
        ("4.5 ％", 100, 4.5),
        ("○", 1, 1),
        ("×", 1, 0),
    ],
)
def test_a_number_may_carry_its_unit_or_be_a_sign(tmp_path, cell, high, value):
    assert table_of(tmp_path, f"n\n{cell}\n", ["n"]).numbers("n", 0, high).tolist() == [value]


@pytest.mark.parametrize(
    ("cell", "high"), [("49%", 990), ("○", 990), ("△", 1), ("101%", 1), ("49", 1), ("点", 1)]
)
def test_a_unit_or_sign_that_does_not_fit_the_range_is_refused(tmp_path, cell, high):
    with pytest.raises(InputError, match="row 2"):
        table_of(tmp_path, f"n\n{cell}\n", ["n"]).numbers("n", 0, high)


def test_names_that_differ_only_in_case_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"row 4.*`MT`.*`mt`"):
        table_of(tmp_path, "system\nmt\nother\nMT\n", ["system"]).names("system")


def test_the_setting_that_the_message_shows_maps_headers(tmp_path):
    text = "学籍番号,TOEICスコア,Score\na,730,9 / 10\n"
    with pytest.raises(InputError, match=r"t\.csv\.toml") as refusal:
        table_of(tmp_path, text, ["learner", "score"])
    setting = str(refusal.value).splitlines()[-1].replace('YOUR HEADER"', '学籍番号", score = "TOEICスコア"')

    table = table_of(tmp_path, text, ["learner", "score"], setting)

    assert table.columns == {"learner": ["a"], "score": ["730"]}


@pytest.mark.parametrize("name", ["learner", "optional"])
def test_a_mapped_header_that_the_table_lacks_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="番号"):
        table_of(tmp_path, "learner\na\n", ["learner"], f'columns = {{ {name} = "番号" }}')


def test_each_file_can_state_its_own_encoding(tmp_path):
    table = table_of(tmp_path, "name\n山田\n", ["name"], 'encoding = "cp932"', "cp932")
    (tmp_path / "out").write_text("名前\n田中\n", "utf-8")

    corpus, [output] = load_outputs([tmp_path / "out"], [tmp_path / "t.csv"], "en-ja")

    assert table.text("name") == ["山田"]
    assert (corpus.segments[1].references, output.hypotheses[1]) == (("山田",), "田中")


def workbook(tmp_path, cell, calculated=True):
    """B3 is a formula, stored as `cell`."""
    book = openpyxl.Workbook()
    for row in (["learner", "mark"], ["a", 1], ["b", "=B2"]):
        book.active.append(row)
    book.save(tmp_path / "made.xlsx")
    with zipfile.ZipFile(tmp_path / "made.xlsx") as made, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as saved:
        for name in made.namelist():
            head, found, tail = made.read(name).decode().partition('<c r="B3">')
            text = f'{head}<c r="B3"{cell}{tail[tail.index("</c>") :]}' if found else head
            saved.writestr(name, text.replace(' fullCalcOnLoad="1"', "") if calculated else text)
    return tmp_path / "t.xlsx"


@pytest.mark.parametrize("cell", ["><f>B2</f>", "><f>B2</f><v/>", "><f>B2</f><v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused_where_it_is_read(tmp_path, cell):
    path = workbook(tmp_path, cell, calculated=False)

    with pytest.raises(InputError, match="Sheet!B3"):
        read_table(path, ["learner", "mark"])
    assert read_table(path, ["learner"]).text("learner") == ["a", "b"]


@pytest.mark.parametrize(("cell", "text"), [("><f>B2-1</f><v>0</v>", "0"), (' t="str"><f>""</f><v></v>', "")])
def test_a_calculated_formula_is_its_value(tmp_path, cell, text):
    assert read_table(workbook(tmp_path, cell), ["mark", "learner"]).text("mark") == ["1", text]
