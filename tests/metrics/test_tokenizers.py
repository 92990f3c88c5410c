from itertools import product

import pytest
import sacrebleu
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.engines import mecab
from mteval.errors import InputError
from mteval.metrics.scoring import score
from mteval.metrics.settings import MetricSettings
from mteval.metrics.tokenizers import words
from tests.metrics.building import measured, metrics_on, train_pieces

PIECES = [*"ab1 2 ..,,--'\"()!?:;&$/é１\n\t", "&quot;", "&amp;", "lt;", "<skipped>", "<skip", "ped>"]
OFFICIAL = sacrebleu.BLEU().tokenizer
REFERENCE, HYPOTHESIS = "猫がマットの上に座っている。", "猫がマットの上で寝ている。"


def official_13a(text):
    return OFFICIAL(text.rstrip()).split()


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("well-\nknown 3.5 1,000. a. .b 5-6 x-\n")
def test_13a_word_by_word_equals_13a_line_by_line(text):
    assert words([text], "en") == [official_13a(text)]


def test_13a_agrees_on_every_short_run_of_the_marks_that_it_treats_specially():
    texts = ["".join(run) for length in range(1, 6) for run in product("a1.,-! ", repeat=length)]

    assert words(texts, "en") == [official_13a(text) for text in texts]


def test_the_shortcut_for_plain_words_holds_for_every_ascii_character():
    shapes = ["a{}b", "{}a", "a{}", "({}.", "{},", '"{}"', "{}"]
    texts = [shape.format(chr(code)) for code in range(128) for shape in shapes]

    assert words(texts, "en") == [official_13a(text) for text in texts]


@pytest.mark.parametrize("pair", ["en-ja", "en-ja_JP", "eng_Latn-jpn_Jpan"])
def test_japanese_is_cut_by_mecab_however_it_is_spelt(pair):
    result = score([HYPOTHESIS], [[REFERENCE]], pair)["bleu"]

    assert "|tok:ja-mecab-0.996-IPA|" in result.signature
    expected = sacrebleu.corpus_bleu([HYPOTHESIS], [[REFERENCE]], tokenize="ja-mecab")
    assert result.score == pytest.approx(expected.score)


@pytest.mark.parametrize(
    ("pair", "tokenizer"),
    [("en-zh_TW", "zh"), ("en-yue", "zh"), ("en-tha_Thai", "char"), ("en-km", "char"), ("en-de", "13a")],
)
def test_the_tokenizer_follows_the_target_language(pair, tokenizer):
    assert f"|tok:{tokenizer}|" in score(["a"], [["a"]], pair)["bleu"].signature


@pytest.mark.parametrize(("pair", "text"), [("ja-en", REFERENCE), ("en-dzo", "བཀྲ་ཤིས་བདེ་ལེགས")])
def test_unspaced_references_are_not_scored_with_13a_unless_it_is_asked_for(pair, text):
    with pytest.raises(InputError, match="without spaces"):
        score([text], [[text]], pair)

    assert (
        "|tok:13a|"
        in score([text], [[text]], pair, metrics=MetricSettings(tokenizer="13a"))["bleu"].signature
    )


def test_a_japanese_name_in_english_references_is_no_obstacle():
    text = "The sign says 東京駅 in large letters."
    assert score([text], [[text]], "ja-en")["bleu"].score == pytest.approx(100)


def test_japanese_after_a_nul_still_counts():
    assert words(["猫が\0座る"], "ja") == [["猫", "が", "\0", "座る"]]
    assert [morpheme.surface for morpheme in mecab.analyse("猫が\0座る")] == ["猫", "が", "座る"]


def test_a_line_too_costly_for_mecab_still_counts_whole():
    assert "".join(mecab.surfaces("1 " * 100_000)) == "1" * 100_000


def test_morphemes_have_tags_and_lemmas():
    assert mecab.analyse("東京　食べ\nた Qzx") == [
        mecab.Morpheme("東京", "名詞", "固有名詞"),
        mecab.Morpheme("食べ", "動詞", "自立"),
        mecab.Morpheme("た", "助動詞", "*"),
        mecab.Morpheme("Qzx", "名詞", "固有名詞"),
    ]


def test_ter_on_japanese_counts_words():
    # 猫 が マット の 上 に 座っ て いる 。 has ten words, of which two are replaced.
    result = score([HYPOTHESIS], [[REFERENCE]], "en-ja", metrics="ter")["ter"]

    assert result.score == pytest.approx(20)
    assert "ja-mecab" in result.signature


def test_spbleu_counts_the_named_models_pieces_and_names_the_model(tmp_path):
    chosen, signatures = MetricSettings(sentencepiece=str(tmp_path / "pieces.model")), set()
    for size in (21, 24):
        model = train_pieces(tmp_path / "pieces.model", size, [REFERENCE, HYPOTHESIS])
        hypothesis, reference = (" ".join(model.encode_as_pieces(text)) for text in (HYPOTHESIS, REFERENCE))

        result = score([HYPOTHESIS], [[REFERENCE]], "en-ja", metrics=chosen)["spbleu"]

        expected = sacrebleu.corpus_bleu([hypothesis], [[reference]], tokenize="none").score
        assert 0 < result.score == pytest.approx(expected)
        signatures.add(result.signature)
    assert len(signatures) == 2


@pytest.mark.parametrize("content", [b"", b"not a model"])
def test_a_file_that_is_no_sentencepiece_model_is_named(tmp_path, content):
    (tmp_path / "vocab.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"vocab\.txt is not a SentencePiece model"):
        score(["a"], [["a"]], "ja-en", metrics=MetricSettings(sentencepiece=str(tmp_path / "vocab.txt")))


def test_ter_reports_its_progress():
    steps, segments = [], [Segment(str(n), "", ("駅はどこですか。",)) for n in range(3)]
    [ter] = metrics_on(segments, Pair("en", "ja"), MetricSettings(chosen=("ter",)), advance=steps.append)

    measured(ter, ["駅はここです。"] * 3)

    assert sum(steps) == 3
