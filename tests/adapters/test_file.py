from dataclasses import replace

import pytest

from mteval.corpus.corpus import CorpusSettings
from mteval.errors import InputError
from tests.adapters.contract import make_adapter, make_job, outputs_of


def read(folder, content, **settings):
    (folder / "sample.txt").write_bytes(content)
    return outputs_of(make_adapter("file", path="{corpus}.txt", **settings), make_job("abc", folder))


def test_a_file_from_windows_reads_like_a_clean_one(tmp_path):
    assert read(tmp_path, "\ufeffx\r\n\r\ny\u2028z\r\n".encode()) == ["x", "", "y\u2028z"]


def test_a_short_file_is_named_with_both_counts(tmp_path):
    with pytest.raises(InputError, match=r"sample\.txt\D+2\D+3"):
        read(tmp_path, b"x\ny\n")


def test_shift_jis_needs_the_encoding_setting(tmp_path):
    content = "駅\nは\nどこ\n".encode("cp932")

    with pytest.raises(InputError, match="`encoding`"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding="cp932") == ["駅", "は", "どこ"]


def test_a_wmt_submission_is_read_from_the_corpus(tmp_path):
    (tmp_path / "test.xml").write_text(
        '<dataset><doc id="d"><src lang="ja"><seg id="1">a</seg></src>'
        '<ref lang="en"><seg id="1">r</seg></ref>'
        '<hyp system="A"><seg id="1">first</seg></hyp><hyp system="B"><seg id="1">second</seg></hyp>'
        "</doc></dataset>"
    )
    adapter, job = make_adapter("file", wmt_system="B"), make_job("a", tmp_path)
    corpus = replace(job.corpus, settings=CorpusSettings(pair="ja-en", wmt_xml="test.xml"))

    assert outputs_of(adapter, replace(job, corpus=corpus)) == ["second"]
    with pytest.raises(InputError, match="needs a corpus with `wmt_xml`"):
        outputs_of(adapter, job)


@pytest.mark.parametrize("settings", [{}, {"path": "a.txt", "wmt_system": "B"}])
def test_exactly_one_origin_is_needed(settings):
    with pytest.raises(InputError, match="either `path`"):
        make_adapter("file", **settings)
