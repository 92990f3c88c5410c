"""The sentences here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.corpus.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "It rained. |We stayed in! |Did you?"),
        ("en", "Mr. J. Sato paid $3.50 at example.com, in the U.S. Senate. |That's it. |Bye"),
        ("en", '"Is it late?" she asked. |"No." |He sat in seat No. 4.'),
        ("en", "1. Open the lid. |It was 2019. |Wait... then press."),
        ("ja", "雨でした。|家にいました！|あなたは？"),
        ("ja", "「行きます。」と言った。|本当？と思った。|「はい。」|彼は笑った。"),
        ("ja", "１．幅は３．５mです．|すごい!|次へ。"),
        ("de", "Am 3. Mai kam ca. Hälfte. |Gut."),
        ("hi", "बारिश हुई। |हम घर पर रहे।"),
    ],
)
def test_text_is_cut_at_the_bars_alone(language, marked):
    assert split_sentences(marked.replace("|", ""), language) == marked.split("|")


@given(st.text('aA1 .!?。」"\nと'), st.sampled_from(["en", "ja", "xx"]))
def test_the_pieces_join_back_to_the_text(text, language):
    pieces = split_sentences(text, language)

    assert "".join(pieces) == text
    assert all(pieces)
