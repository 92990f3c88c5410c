import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.toefl.auditing import leaked_words, missing_terms
from mteval.toefl.study import Passage, Question


def passages(source, control, question, *options):
    return [Passage("p", "1", (source,), (control,), (Question("1", question, options, 0),))]


def words(audit, study, text, *languages):
    return [word for finding in audit(study, {"mt": {"p": (text,)}}, *languages) for word in finding.words]


def test_both_faults_are_found_in_a_project(cli, small_study):
    result = cli("toefl", "audit", "--json").json

    assert [(f["system"], f["question"], f["words"], f["decisive"]) for f in result["key_terms"]] == [
        ("rough", "1", ["巣箱"], True),
        ("rough", "2", ["ヘギイタダニ"], True),
    ]
    assert [(f["system"], f["question"], f["words"]) for f in result["leaks"]] == [("rough", "2", ["Varroa"])]


def test_the_audit_reads_what_readers_saw_unless_told_otherwise(cli, small_design, tmp_path):
    (tmp_path / "rough.txt").write_text("巣箱\nダニ\n満潮\n", encoding="utf-8")

    assert "Varroa" in cli("toefl", "audit").stdout
    assert cli("toefl", "audit", "--fresh", "--json").json["leaks"] == []


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("その入植地ではコンピュータを使う。", []),
        ("その和解ではｺﾝﾋﾟｭｰﾀｰを使う。", ["入植地"]),
        ("", ["入植地", "コンピューター"]),
    ],
)
def test_japanese_terms_are_nouns_whatever_their_width_or_long_vowel(text, missing):
    study = passages(
        "-",
        "入植地ではコンピューターを使うことがある。",
        "入植地で使うものはどれか。",
        "コンピューター",
        "馬",
    )

    assert words(missing_terms, study, text, "ja") == missing


def test_english_terms_meet_across_inflections():
    study = passages(
        "-", "The colonies rented water wheels.", "What did the colony rent?", "A water wheel", "Land"
    )

    assert words(missing_terms, study, "A colony rents mills.", "en") == ["water wheel"]


def test_a_leaked_name_is_one_phrase():
    name = "Vibrio parahaemolyticus"
    study = passages(
        f"{name} is a germ.",
        "腸炎ビブリオは細菌だ。",
        f"{name}が最も多いと考えられるのは、次のうちどの場所か。",
        "湾",
        "沖",
    )

    assert words(leaked_words, study, "Ｖｉｂｒｉｏ parahaemolyticusはa菌である。", "en") == [name]


def test_a_word_that_the_control_keeps_too_is_no_leak():
    study = passages(
        "She rented a DVD player.", "DVDの再生機を借りた。", "何を借りたか。", "DVD player", "本"
    )

    assert words(leaked_words, study, "DVD playerを借りた。", "en") == ["player"]


def test_a_japanese_word_left_in_english_is_a_leak():
    study = passages(
        "祭りで神輿を担ぐ。", "They carry a shrine.", "What do they carry?", "A shrine (神輿)", "A drum"
    )

    assert words(leaked_words, study, "They carry a 神輿.", "ja") == ["神輿"]
    assert words(leaked_words, study, "They carry a shrine.", "ja") == []


def test_a_name_shared_by_two_languages_of_one_script_is_no_leak():
    study = passages(
        "Anna likes the harbour.", "Anna mag den Hafen.", "Was mag Anna?", "Den Hafen (harbour)", "Nichts"
    )

    assert words(leaked_words, study, "Anna mag den harbour.", "en") == ["harbour"]


@given(st.text(), st.text(), st.sampled_from(["ja", "en", "zh", "hi", "xx"]))
def test_the_control_never_lacks_its_own_terms(text, question, language):
    assert words(missing_terms, passages(text, text, question + text, "a", "b"), text, language) == []
