import shutil

import pytest

from mteval.io.sheets import write_table
from tests.cli.toeic.planted import REFERENCES, SEGMENTS, loose
from tests.files import write


def writers(scale, system):
    return [["toeic", "segments", scale], ["toeic", "place", scale, system]]


@pytest.mark.parametrize("in_project", [True, False])
@pytest.mark.parametrize("home", ["corpora/planted", "private"])
@pytest.mark.parametrize("name", ["learners.csv", "answers.csv", "segments.csv"])
def test_no_table_replaces_the_panels_or_the_corpuss_own(
    cli, corpus, system, tmp_path, tmp_path_factory, in_project, home, name
):
    tables = tmp_path / home
    rows = [(n, f"文{n}", REFERENCES[n - 1]) for n in SEGMENTS]
    write_table(tables / "segments.csv", ("segment", "source", "reference"), rows)
    for each in ("learners.csv", "answers.csv"):
        shutil.move(corpus / each, tables / each)
    (corpus / "corpus.toml").write_text(
        f'pair = "ja-en"\ntable = "../../{home}/segments.csv"\n'
        f'[panel]\nlearners = "../../{home}/learners.csv"\nanswers = "../../{home}/answers.csv"\n'
    )
    if in_project:
        (tmp_path / "mteval.toml").touch()
    cwd = tmp_path if in_project else tmp_path_factory.mktemp("elsewhere")
    assert cli("toeic", "calibrate", corpus, "-o", "s.json", cwd=cwd).code == 0
    before = (tables / name).read_bytes()

    for command in (*writers("s.json", system), ["toeic", "calibrate", corpus]):
        assert cli(*command, "--output", tables / name, cwd=cwd).code == 2
    assert (tables / name).read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp932", "utf-16"])
def test_a_panel_that_no_settings_name_is_kept_too(cli, corpus, tmp_path, encoding):
    cli("toeic", "calibrate", *loose(corpus), "-o", "s.json")
    table = tmp_path / "people.csv"
    table.write_text("learner,score\n山田,600\n", encoding=encoding)

    assert cli("toeic", "segments", "s.json", "-o", table).code == 2
    assert "山田" in table.read_text(encoding=encoding)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_earlier_result_is_replaced(cli, scale, system, name):
    assert [cli(*command, "-o", name).code for command in writers(scale, system) * 2] == [0] * 4


def test_the_scale_that_a_corpus_names_is_calibrated_again(cli, corpus):
    (corpus / "corpus.toml").write_text(
        'pair = "ja-en"\nsource = "source.txt"\nreferences = ["ref.txt"]\nscale = "scale.json"\n'
    )
    command = ["toeic", "calibrate", corpus, *loose(corpus), "-o", corpus / "scale.json"]

    assert [cli(*command).code for _ in range(2)] == [0, 0]


def test_no_output_replaces_a_file_of_another_kind(cli, example):
    design = example / "corpora/reading/design.json"
    calibrate = ("toeic", "calibrate", "corpora/travel", "--method", "all", "--output")
    assert [cli(*calibrate, "scale.json", cwd=example).code for _ in range(2)] == [0, 0]
    before = design.read_bytes(), (example / "scale.json").read_bytes()

    assert cli(*calibrate, design, cwd=example).code == 2
    assert cli("toeic", "segments", "scale.json", "--output", "scale.json", cwd=example).code == 2
    assert (design.read_bytes(), (example / "scale.json").read_bytes()) == before


def test_a_table_with_an_exam_column_is_not_taken_for_a_scale(cli, corpus, tmp_path):
    table = write(tmp_path / "people.csv", ['"learner","score","exam"', '"a",600,"TOEIC"'])

    assert cli("toeic", "calibrate", corpus, "--output", table).code == 2
    assert table.read_text().startswith('"learner"')


def test_no_table_replaces_a_glossary_that_lies_outside_its_corpus(cli, corpus, scale, tmp_path):
    glossary = write(tmp_path / "terms.csv", ["source,target", "文,sentence"])
    settings = corpus / "corpus.toml"
    settings.write_text('glossary = "../../terms.csv"\n' + settings.read_text())

    assert cli("toeic", "segments", scale, "--output", glossary).code == 2
    assert "sentence" in glossary.read_text(encoding="utf-8")
