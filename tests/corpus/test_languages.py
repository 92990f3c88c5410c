import pytest

from mteval.corpus.languages import Pair, language_name, parse_pair, parse_tag
from mteval.errors import InputError


@pytest.mark.parametrize(
    ("spelling", "source", "target"),
    [
        ("ja-zh_Hant", "ja", "zh-Hant"),
        ("ja-pt-PT", "ja", "pt-PT"),
        ("en-US-zh-Hant-TW", "en-US", "zh-Hant-TW"),
        ("eng_Latn-zho_hant", "en-Latn", "zh-Hant"),
        ("en_XX-es_419", "en", "es-419"),
        ("JA-EN", "ja", "en"),
    ],
)
def test_a_pair_keeps_script_and_region_and_still_equals_the_bare_pair(spelling, source, target):
    pair = parse_pair(spelling)

    assert (str(pair.source_tag), str(pair.target_tag)) == (source, target)
    assert {pair} == {Pair(source[:2], target[:2])}
    assert str(pair) == f"{source[:2]}-{target[:2]}"


def test_a_side_that_states_nothing_takes_the_other_pairs_variant():
    pair = parse_pair("en-pt_PT").within(parse_pair("en_GB-pt_BR"))

    assert (str(pair.source_tag), str(pair.target_tag)) == ("en-GB", "pt-PT")


def test_a_region_implies_its_script():
    assert [parse_tag(tag).likely_script for tag in ("zh-TW", "zh", "zh-Hans-HK")] == ["Hant", "Hans", "Hans"]


@pytest.mark.parametrize(
    ("tag", "name"),
    [
        ("zh", "Chinese"),
        ("zh_Hant", "Chinese (Traditional)"),
        ("zho_Hans", "Chinese (Simplified)"),
        ("zh-TW", "Chinese (Traditional, Taiwan)"),
        ("pt-PT", "Portuguese (Portugal)"),
        ("sr-Latn", "Serbian (Latin)"),
        ("jpn_Jpan", "Japanese"),
        ("kk", "Kazakh"),
        ("kaz_Cyrl", "Kazakh"),
        ("ain", "Ainu"),
        ("qqq", "qqq"),
    ],
)
def test_any_language_is_named_in_words(tag, name):
    assert language_name(tag) == name


@pytest.mark.parametrize(
    "spelling", ["en-ja", "en-ja_JP", "eng_Latn-jpn_Jpan", "en-US-ja-JP", "EN-JA", "en-jp"]
)
def test_every_spelling_of_a_pair_is_the_same_pair(spelling):
    assert parse_pair(spelling) == Pair("en", "ja")


@pytest.mark.parametrize("spelling", ["ja", "enja", "en-", "en-japanise"])
def test_a_malformed_pair_is_refused(spelling):
    with pytest.raises(InputError, match="not a language pair"):
        parse_pair(spelling)
