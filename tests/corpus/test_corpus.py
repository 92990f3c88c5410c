import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.corpus.corpus import Segment
from mteval.corpus.files import load_corpus
from mteval.corpus.wmt import read_wmt_system
from mteval.errors import InputError

LINES = 'pair = "ja-en"\nsource = "s"\nreferences = ["a", "b"]\n'
TABLE = 'pair = "ja-en"\ntable = "t"\n'
WMT = 'pair = "ja-en"\nwmt_xml = "x"\n'
XML = """<dataset><collection>
<doc id="d1" domain="news">
  <src lang="ja"><p><seg id="1">犬</seg><seg id="2">猫</seg></p></src>
  <ref lang="en" translator="A"><p><seg id="1">dog</seg><seg id="2">cat &amp; co</seg></p></ref>
  <ref lang="en" translator="B"><p><seg id="2">kitty</seg></p></ref>
  <hyp lang="en" system="S"><p><seg id="2"/><seg id="1">hound</seg></p></hyp>
</doc>
<doc id="d2"><src lang="ja"><seg id="1">鳥</seg></src><ref lang="de"><seg id="1">Vogel</seg></ref></doc>
<doc id="d3" testsuite="t"><src lang="ja"><seg id="1">魚</seg></src></doc>
</collection></dataset>"""


def corpus_of(folder, settings, **files):
    for name, content in {"corpus.toml": settings, **files}.items():
        (folder / name).write_bytes(content.encode())
    return load_corpus(folder)


def test_line_aligned_text_has_numbered_segments_and_no_blank_references(tmp_path):
    corpus = corpus_of(
        tmp_path, LINES + 'tags = "g"', s="犬\n猫\n\n", a="dog\ncat\n", b=" \nkitty\n\n\n", g="pet\n\n"
    )

    assert corpus.segments == (
        Segment("1", "犬", ("dog",), None, "pet"),
        Segment("2", "猫", ("cat", "kitty")),
    )


def test_a_table_gathers_each_segments_references(tmp_path):
    corpus = corpus_of(
        tmp_path, TABLE, t="segment,source,reference,tag\n007,猫,cat,pet\nNA,無,None,\n007,,kitty,\n"
    )

    assert corpus.segments == (
        Segment("007", "猫", ("cat", "kitty"), None, "pet"),
        Segment("NA", "無", ("None",)),
    )


@pytest.mark.parametrize("settings", [LINES, TABLE])
def test_a_segment_without_a_reference_keeps_its_place(tmp_path, settings):
    table = "segment,source,reference\n1,犬,\n2,猫,cat\n"

    corpus = corpus_of(tmp_path, settings, s="犬\n猫\n", a="\ncat\n", b="\n\n", t=table)

    assert corpus.segments == (Segment("1", "犬", ()), Segment("2", "猫", ("cat",)))


def test_wmt_xml_pairs_by_segment_id_and_skips_other_pairs_and_test_suites(tmp_path):
    corpus = corpus_of(tmp_path, WMT, x=XML)

    assert corpus.segments == (
        Segment("1", "犬", ("dog",), "d1", "news"),
        Segment("2", "猫", ("cat & co", "kitty"), "d1", "news"),
    )
    assert read_wmt_system(corpus.wmt_xml, corpus.pair, "S") == ["hound", ""]


def test_the_fingerprint_follows_the_references(tmp_path):
    one, same, other = (
        corpus_of(tmp_path, LINES, s="犬", a="dog", b=b).fingerprint for b in ("pup", "pup\n", "cur")
    )

    assert one == same != other


@pytest.mark.parametrize(
    ("settings", "files", "message"),
    [
        (LINES, {"s": "犬\n猫\n", "a": "\n\n", "b": " \n\n"}, "no reference for 2 of its 2"),
        (LINES, {"s": "犬\n猫\n", "a": "dog\ncat\n", "b": "pup\n"}, "b has 1 lines but the test set has 2"),
        (LINES + 'table = "t"', {}, "exactly one of"),
        (LINES + 'encodng = "cp932"', {}, "unknown key `encodng`. Did you mean `encoding`"),
        (LINES + '[panel]\nlearners = "l"\nansers = "a"', {}, "at `panel`: .* Did you mean `answers`"),
        ('source = "s"', {}, "missing key `pair`"),
        ("pair = ja-en", {}, "not valid TOML"),
        (
            TABLE,
            {"t": "segment,source,reference\n1,犬,dog\n1,猫,cat\n"},
            "row 3: segment 1 has another source",
        ),
        (TABLE, {"t": "segment,source,reference\n1,犬,\n"}, "no reference for 1 of its 1"),
        (WMT, {"x": XML[:200]}, "not valid XML"),
        (WMT.replace("ja-en", "en-ja"), {"x": XML}, "no <doc> .* for en-ja"),
    ],
)
def test_a_bad_corpus_is_refused_with_its_cause(tmp_path, settings, files, message):
    with pytest.raises(InputError, match=message):
        corpus_of(tmp_path, settings, **files)


@given(
    settings=st.sampled_from([LINES, TABLE, WMT]),
    where=st.integers(0, 600),
    junk=st.text(max_size=8),
    in_settings=st.booleans(),
)
def test_a_damaged_corpus_is_read_or_refused_but_never_crashes(
    tmp_path_factory, settings, where, junk, in_settings
):
    files = {"s": "犬\n", "a": "dog\n", "b": "pup\n", "t": "segment,source,reference\n1,犬,dog\n", "x": XML}

    def damaged(text):
        return text[: where % len(text)] + junk + text[where % len(text) :]

    if in_settings:
        settings = damaged(settings)
    else:
        files = {name: damaged(content) for name, content in files.items()}
    with contextlib.suppress(InputError):
        corpus = corpus_of(tmp_path_factory.mktemp("corpus"), settings, **files)
        assert any(segment.source for segment in corpus.segments)
