"""Which columns and languages of a glossary are read."""

import pytest

from mteval.corpus.languages import parse_pair
from mteval.corpus.termbase import Entry, read_glossary
from mteval.errors import InputError

TBX = """<martif><termEntry>
<langSet xml:lang="ja"><tig><term>色</term></tig></langSet>
<langSet xml:lang="en-US"><tig><term>color</term></tig></langSet>
<langSet xml:lang="en-GB"><tig><term>colour</term></tig></langSet>
</termEntry></martif>"""


def glossary(folder, name, content, pair="ja-en", encoding="utf-8"):
    (folder / name).write_text(content, encoding)
    return read_glossary(folder / name, parse_pair(pair))


@pytest.mark.parametrize(
    ("name", "content", "pair"),
    [
        ("g.csv", "Japanese,English definition,English\n色,how light looks,colour\n", "ja-en"),
        ("g.csv", "ja_reading,ja,en\nいろ,色,colour\n", "ja-en"),
        ("g.csv", "Japanese term,English term\n色,colour\n", "ja-en"),
        ("g.csv", "ja,en-US,en-GB\n色,color,colour\n", "ja-en_GB"),
        ("g.tsv", "A title\n" * 12 + "en\tja\ncolour\t色\n", "ja-en"),
        ("g.tbx", TBX, "ja-en_GB"),
    ],
)
def test_the_terms_are_those_of_the_pairs_own_languages(tmp_path, name, content, pair):
    assert glossary(tmp_path, name, content, pair) == [Entry("色", ("colour",))]


def test_two_columns_that_could_hold_the_terms_are_refused(tmp_path):
    with pytest.raises(InputError, match="`en_us` or `en_gb`"):
        glossary(tmp_path, "g.csv", "ja,en-US,en-GB\n色,color,colour\n")


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("source\ttarget\n色\tcolour\n", "{}"),
        ("色\tcolour\n", "{}"),
        ("No\t用語\t訳\n1\t色\tcolour\n", '{ source = "用語", target = "訳" }'),
    ],
)
def test_the_settings_beside_a_glossary_say_how_to_read_it(tmp_path, content, columns):
    (tmp_path / "g.tsv.toml").write_text(f'encoding = "cp932"\ncolumns = {columns}', "utf-8")

    assert glossary(tmp_path, "g.tsv", content, encoding="cp932") == [Entry("色", ("colour",))]
