"""The sentences here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.checks.registry import KINDS
from mteval.checks.rules import CHECKS
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import Pair
from mteval.corpus.output import Output
from mteval.gate import breakage
from mteval.gate.evaluator import Evaluator
from mteval.gate.settings import EvaluationSettings
from mteval.metrics.settings import MetricSettings

JA = "昨日は雨が降っていたので、私たちは家で映画を見ました。"
EN = "It was raining yesterday, so we watched a film at home."
STORY = " ".join(f"On day {n} the guide showed us temple number {n * 37}." for n in range(12))


def find_changes(old, new, segments, language, source_language="xx"):
    settings = EvaluationSettings(metrics=MetricSettings(chosen=("chrf",)))
    evaluator = Evaluator(plain_corpus("c", Pair(source_language, language), segments), settings)
    return breakage.find_changes(*(evaluator.evaluate(Output("s", lines)) for lines in (old, new)))[0]


def kinds(new, old, reference, source, language):
    changes = find_changes([old], [new], [Segment("1", source, (reference,))], language)
    return {kind for kind, change in changes.items() if change.broken}


@pytest.mark.parametrize("with_source", [True, False])
@pytest.mark.parametrize(("language", "good", "source"), [("en", EN, JA), ("ja", JA, EN)], ids=["en", "ja"])
@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        ("empty", lambda line, source: ""),
        ("empty", lambda line, source: " \u3000\u200b"),
        ("untranslated", lambda line, source: source),
        ("untranslated", lambda line, source: source[:-3]),
        ("truncated", lambda line, source: line[: len(line) // 3]),
        ("truncated", lambda line, source: line[: len(line) // 2] + "."),
        ("truncated", lambda line, source: line[len(line) // 2 :]),
        ("repeated", lambda line, source: f"{line} {line}"),
        ("repeated", lambda line, source: line + line[-5:] * 6),
        ("repeated", lambda line, source: line[:9] * 7),
        ("repeated", lambda line, source: line + "!" * 60),
        ("repeated", lambda line, source: line + " now" * 4),
        ("escaped", lambda line, source: f"&quot;{line}&quot;"),
        ("escaped", lambda line, source: f"{line}&#x27;"),
        ("escaped", lambda line, source: f"{line}&hellip;"),
        ("escaped", lambda line, source: f"{line} & # 39 ;"),
        ("leaked", lambda line, source: f"<think>Plain register.</think>{line}"),
        ("leaked", lambda line, source: f"</THINK>{line}"),
        ("leaked", lambda line, source: f"{line}<|im_end|>"),
        ("leaked", lambda line, source: f"Sure! Here's the translation: {line}"),
        ("leaked", lambda line, source: f"**Translation:** {line}"),
        ("leaked", lambda line, source: f"Here is the sentence in English: {line}"),
        ("leaked", lambda line, source: f"以下が翻訳です。{line}"),
        ("leaked", lambda line, source: f"{line} (Note: a free translation.)"),
        ("leaked", lambda line, source: f"▁{line}"),
        ("leaked", lambda line, source: f"{line[:5]}@@ {line[5:]}"),
        ("leaked", lambda line, source: f"jpn_Jpan {line}"),
    ],
)
def test_damage_is_named_by_its_own_kind_alone(kind, damage, language, good, source, with_source):
    assert kinds(damage(good, source), good, good, source if with_source else "", language) == {kind}


@pytest.mark.parametrize(
    ("language", "source", "reference", "line"),
    [
        ("en", JA, EN, "We stayed in with a film, as it rained."),
        ("en", "いやいやいや、だめだ。", "No way, you can't.", "No, no, no, you can't."),
        (
            "en",
            "雨、雨、雨、雨、雨、雨。",
            "Rain, rain, rain, rain, rain.",
            "Rain, rain, rain, rain, rain, rain.",
        ),
        ("en", "「愛」と書く。", "It is written as love.", "It is written 愛, for love."),
        ("en", "研究開発と質疑応答", "R and D; questions", "R&D; Q&A; AT&T;"),
        ("en", "&amp; と書く", "Write an ampersand entity", "Write it as &amp;"),
        ("en", "<s>旧価格</s>", "The old price", "<s>Old price</s>"),
        (
            "en",
            "これが契約書の翻訳です。",
            "This is the contract in English.",
            "Here is the translation of it.",
        ),
        ("en", "ノートパソコン。", "It is a laptop.", "Laptop."),
        ("en", "出力：5W", "Power 5 W", "Output: 5 W"),
        ("en", "少し考えさせて。", "Give me a moment.", "Let me think about it."),
        ("en", "", "Well, it was Monday.", "Okay, let's see. It was Monday."),
        ("en", "利用者は返金を望む。", "The customer wants a refund.", "The user wants a refund."),
        ("en", "【回答】できます。", "Yes, you can.", "Answer: You can."),
        ("en", "努力は成果になる。", "Effort brings results.", "Effort turns into results."),
        ("ja", "@user44 #travel", "@user44 #旅行", "@user44 #travel"),
        ("ja", "Windows 11", "Windows 11", "Windows 11"),
        (
            "ja",
            "Use Nintendo Switch Online.",
            "ニンテンドースイッチオンラインを使う。",
            "Nintendo Switch Onlineを使う。",
        ),
        ("ja", "Sorry.", "すみません。", "申し訳ありません。"),
        ("ru", "It is raining.", "Идёт дождь.", "На улице дождь."),
        ("ka", "Hello there", "გამარჯობა", "სალამი მეგობარო"),
    ],
)
def test_a_sound_line_is_not_flagged(language, source, reference, line):
    assert kinds(line, reference, reference, source, language) == set()


@pytest.mark.parametrize(("language", "good", "source"), [("en", EN, JA), ("ja", JA, EN)], ids=["en", "ja"])
@pytest.mark.parametrize(
    "opening",
    [
        "Let me think about this. ",
        "Okay, let's see. It is about rain. ",
        "Hmm, the user is asking for plain style. ",
        "First, I need to understand the sentence. ",
        "Thinking Process: 1. Find the verb. ",
        "Final answer: ",
        "In English: ",
        "Here you go: ",
        "Of course! The translation is as follows: ",
        '<think effort="low">',
        "承知しました。以下の通りです：",
        "日本語に翻訳すると、",
    ],
)
def test_reasoning_and_chat_are_leaked_without_a_tag(opening, language, good, source):
    assert "leaked" in kinds(opening + good, good, good, source, language)


@pytest.mark.parametrize("reference", ["See https://example.com today.", "At 10:30 we all leave."])
def test_the_colon_of_an_address_or_a_time_excuses_no_label(reference):
    assert kinds(f"Answer: {reference}", reference, reference, "", "en") == {"leaked"}


def test_a_copy_in_the_targets_own_script_is_found_through_the_source():
    german = "Gestern hat es geregnet, also sahen wir einen Film."

    assert kinds(german.upper().rstrip("."), EN, EN, german, "en") == {"untranslated"}


@pytest.mark.parametrize("line", [f"{STORY} {STORY}", STORY + " and so on" * 4])
def test_a_loop_is_found_in_a_paragraph_that_repeats_its_phrases(line):
    assert kinds(line, STORY, STORY, "", "en") == {"repeated"}


@pytest.mark.parametrize("old", [f"{EN} {EN} {EN}", f"<think>{STORY}</think> {EN}"])
def test_mending_a_long_fault_is_not_truncation(old):
    assert kinds(EN, old, f"{EN[:-1]} together with all of the children.", JA, "en") == set()


def test_a_fault_that_the_baseline_had_is_not_new():
    assert kinds("It&#39;s raining.", "It&#39;s wet out.", "It's raining.", "", "en") == set()


def test_equal_neighbours_are_no_loop():
    segments = [Segment(str(n), JA, (EN,)) for n in range(1200)]

    changes = find_changes([EN.upper()] * 1200, [EN] * 1199 + [EN * 3], segments, "en")

    assert changes["repeated"].broken == ["1199"]


@pytest.mark.parametrize("unit", ["a", "&", "<", "@", "here is translat", "訳", "note: ", "http://"])
def test_the_longest_allowed_line_is_searched_to_its_end(unit):
    line = unit * (99_000 // len(unit)) + " &amp; </think>"

    assert kinds(line, JA, JA, EN, "ja") >= {"repeated", "escaped", "leaked"}


TEXT = st.lists(st.sampled_from([EN, JA, "&amp;", "<think>", "ab "]) | st.text(max_size=8), max_size=5).map(
    "".join
)


@given(TEXT, TEXT, TEXT, TEXT.filter(str.strip), st.sampled_from(["en", "ja"]))
def test_swapping_the_sides_swaps_broken_and_mended(old, new, source, reference, language):
    segments = [Segment("1", source, (reference,))]

    forward, back = (find_changes([a], [b], segments, language) for a, b in ((old, new), (new, old)))

    assert {k: (c.broken, c.mended) for k, c in forward.items()} == {
        k: (c.mended, c.broken) for k, c in back.items()
    }


FAULTY = {
    "empty": "",
    "untranslated": JA,
    "truncated": EN[:15],
    "repeated": EN * 3,
    "escaped": f"&quot;{EN}",
    "leaked": f"<think>{EN}",
    "garbled": EN.replace("film", "fi\ufffdm"),
    "language": "Gestern hat es geregnet, also haben wir einen Film gesehen.",
    "tokenized": EN.lower(),
    "omitted": EN,
    "added": f"{EN} The weather is expected to clear up by the end of the week, officials say.",
    "placeholder": f"{EN} {{nom}}",
    "markup": f"{EN} OK</b>",
    "url": EN.replace("home", "@home"),
    "number": f"{EN} 52",
    "negation": EN.replace("was", "was not"),
    "politeness": JA.replace("見ました", "見た"),
}
KEPT = {"omitted": " Gene Kelly, Debbie Reynolds.", "number": " 25", "url": " @mika"}
KEPT |= {"placeholder": " {name}", "markup": " <b>OK</b>"}
"""What a source and its sound translations end with, for a kind that finds only what is lost."""


@pytest.mark.parametrize("kind", dict.fromkeys(check.kind for check in CHECKS if check.kind != "shifted"))
def test_every_check_names_just_its_line_wherever_it_has_what_it_needs(kind):
    """`shifted` needs neighbours that differ, which test_shapes.py gives it."""
    source, sound, *languages = (EN, JA, "ja", "en") if kind == "politeness" else (JA, EN, "en", "ja")
    source, sound, faulty = source + KEPT.get(kind, ""), sound + KEPT.get(kind, ""), FAULTY[kind]
    segments = [Segment("whole", source, (sound,)), Segment("sound", source, (sound,))]
    segments += [Segment("unreferenced", source, ()), Segment("no source", "", (sound,))]
    segments += [Segment("not asked for", source, (sound,))]

    changes = find_changes([sound] * 5, [faulty, sound, faulty, faulty, None], segments, *languages)[kind]

    needed = {"unreferenced": "references", "no source": "source"}
    needs = frozenset.intersection(*(check.needs for check in CHECKS if check.kind == kind))
    assert changes.broken == ["whole", *(name for name, need in needed.items() if need not in needs)]
    assert not changes.mended


def test_the_kinds_that_settings_may_name_are_those_of_the_rules():
    assert tuple(dict.fromkeys(check.kind for check in CHECKS)) == KINDS
