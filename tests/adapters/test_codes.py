"""Languages in each vendor's spelling, as its list of languages gives them."""

import pytest

from mteval.adapters.codes import model_code, target_tokens
from mteval.corpus.languages import parse_pair, parse_tag
from tests.adapters.contract import make_adapter

NOWHERE = "http://127.0.0.1:8000"  # Only ever parsed.


@pytest.mark.parametrize(
    ("target", "deepl", "google", "azure", "libretranslate", "own"),
    [
        ("zh", "ZH", "zh", "zh-Hans", "zh", "zh"),
        ("zh_Hant", "ZH-HANT", "zh-TW", "zh-Hant", "zt", "zh-Hant"),
        ("zh-TW", "ZH-HANT", "zh-TW", "zh-Hant", "zt", "zh-TW"),
        ("zh-CN", "ZH-HANS", "zh-CN", "zh-Hans", "zh", "zh"),
        ("pt", "PT-BR", "pt", "pt", "pt", "pt"),
        ("pt-PT", "PT-PT", "pt-PT", "pt-pt", "pt", "pt-PT"),
        ("pt-AO", "PT-PT", "pt-PT", "pt-pt", "pt", "pt-AO"),
        ("pt-BR", "PT-BR", "pt-BR", "pt", "pb", "pt-BR"),
        ("en-GB", "EN-GB", "en", "en", "en", "en-GB"),
        ("en-AU", "EN-GB", "en", "en", "en", "en-AU"),
        ("eng_Latn", "EN-US", "en", "en", "en", "en"),
        ("kor_Hang", "KO", "ko", "ko", "ko", "ko"),
        ("es-MX", "ES-419", "es", "es", "es", "es-MX"),
        ("fr-CA", "FR", "fr-CA", "fr-ca", "fr", "fr-CA"),
        ("de_DE", "DE", "de", "de", "de", "de"),
        ("sr", "SR", "sr", "sr-Cyrl", "sr", "sr"),
        ("sr-Latn", "SR-LATN", "sr-Latn", "sr-Latn", "sr-Latn", "sr-Latn"),
    ],
)
def test_script_and_region_reach_each_service(target, deepl, google, azure, libretranslate, own):
    pair = parse_pair(f"ja-{target}")

    def sent(service, **settings):
        return make_adapter(service, **settings).body(["駅"], pair, "")

    assert sent("deepl")["target_lang"] == deepl
    assert sent("google")["target"] == google
    assert f"&to={azure}&" in make_adapter("azure").address(pair)
    assert sent("http", url=NOWHERE)["target"] == libretranslate
    assert sent("http", url=NOWHERE, body=["{source}", "{target_language}"])[1] == own


def test_deepl_takes_no_variant_of_a_source():
    assert make_adapter("deepl").body(["a"], parse_pair("zh_Hant-ja"), "")["source_lang"] == "ZH"


@pytest.mark.parametrize(
    ("pair", "words"),
    [("ja-zh_Hant", "into Chinese (Traditional)."), ("kk-pt-PT", "Kazakh text into Portuguese (Portugal).")],
)
def test_a_prompt_names_any_language_in_words(call, pair, words):
    call("openai", pair=pair)

    assert words in call.server.requests[0].json["messages"][0]["content"]


@pytest.mark.parametrize(
    ("tag", "codes", "code"),
    [
        ("zh", "zho_Hans zho_Hant yue_Hant", "zho_Hans"),
        ("zh-TW", "zho_Hans zho_Hant yue_Hant", "zho_Hant"),
        ("ko", "kor_Hang jpn_Jpan", "kor_Hang"),
        ("ar", "arb_Arab arb_Latn", "arb_Arab"),
        ("ja-JP", "ja_XX zh_CN", "ja_XX"),
        ("zh-Hant", "ja_XX zh_CN", None),
        ("ja", "__ja__ __jv__", "__ja__"),
        ("ja", ">>jpn<< >>jpn_Hira<< >>jpn_Latn<<", ">>jpn<<"),
        ("fr", "<2fr> <2fr_CA>", "<2fr>"),
        ("fr-CA", "<2fr> <2fr_CA>", "<2fr_CA>"),
        ("zh-HK", "<2zh> <2zh_Hant> <2zh_Latn>", "<2zh_Hant>"),
        ("pt", ">>pt_BR<< >>pt_PT<<", None),
    ],
)
def test_a_models_code_is_the_only_one_that_fits(tag, codes, code):
    assert model_code(parse_tag(tag), codes.split()) == code


def test_only_a_choice_of_target_tags_needs_one():
    assert target_tokens(["<2ja>", "<2de>", "<2", "<s>"]) == ["<2de>", "<2ja>"]
    assert target_tokens([">>jpn<<", "▁a"]) == []
