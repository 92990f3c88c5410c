"""The measurements of many texts at once agree with those of each text by itself."""

import gc
import re
import weakref
from string import ascii_lowercase, ascii_uppercase

from hypothesis import given
from hypothesis import strategies as st

from mteval.checks import registry
from mteval.checks.artefacts import _OPENING, _OPENING_HINTS
from mteval.checks.garbled import _ASCII_SIGNS, _DAMAGE, _SIGNS
from mteval.checks.quantities import _reader
from mteval.checks.registry import Checker
from mteval.checks.texts import Texts, count_matches
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import Pair
from mteval.corpus.output import Output

LINES = st.lists(st.text("aAb \nあ語É😀\ud83d", max_size=8), max_size=6)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


@given(LINES)
def test_searching_all_texts_at_once_finds_what_each_holds(lines):
    texts, small = Texts(lines, "en"), str.maketrans(ascii_uppercase, ascii_lowercase)

    assert texts.containing(["Ab", "あ語"]).tolist() == [
        "ab" in line.translate(small) or "あ語" in line for line in lines
    ]
    assert set(texts.alphabet) == {sign for line in lines for sign in line if not sign.isascii()}
    assert texts.count(set(texts.alphabet) & {"語", "😀"}).tolist() == [
        line.count("語") + line.count("😀") for line in lines
    ]
    assert count_matches(re.compile("a+"), lines).tolist() == [len(re.findall("a+", line)) for line in lines]


@given(
    made_of(
        "twenty", "one", "often", "half a ", "million", " ", "-", "3", "٣", "十", "万", "半", "月曜", "\ud83d"
    )
)
def test_trying_only_where_a_number_can_begin_misses_none(text):
    for reader in map(_reader, ("en", "ja", "other")):
        assert [m.span() for m in reader._matches(text)] == [m.span() for m in reader.pattern.finditer(text)]


@given(made_of("?", "??", " ", "a", "の", "(", "Ã", "©", "\\u3042", "\x01", "\x90", "縺", "ｧ", "\ufffd"))
def test_the_screen_for_damage_lets_all_damage_through(line):
    if _DAMAGE.search(line):
        assert _SIGNS.search(line) or Texts([line], "en").containing(_ASCII_SIGNS)[0]


def test_the_screen_for_chat_lets_each_sort_of_opening_through():
    lines = ["Output: x", "思考：x", "Sure, here it is: x", "Let’s think", "Hmm, let me see.", "As an AI"]
    lines += ["We need to read the source", "I should parse this sentence", "Okay, the user wants"]

    assert all(_OPENING.match(line.lower()) for line in lines)
    assert Texts(lines, "en").containing(_OPENING_HINTS).all()


def corpus_and_outputs():
    segments = [
        Segment(str(n), f"部屋は{n + 10}番ではない。", (f"It is not room {n + 10}.",)) for n in range(3)
    ]
    texts = [
        "It is not room {}.",
        "It is room {}.",
        "It is not room 7{}.",
        "it is not room {} .",
        "",
        "It is not",
    ]
    outputs = [Output("", [text.format(n + 10) for n in range(3)]) for text in texts]
    return plain_corpus("c", Pair("ja", "en"), segments), outputs


def test_findings_do_not_depend_on_the_outputs_seen_before(monkeypatch):
    monkeypatch.setattr(registry, "_MOST_MEASURED", 0)
    corpus, (baseline, *candidates) = corpus_and_outputs()

    def compared(checker, outputs):
        old, *others = [(output, checker.check(output)) for output in (baseline, *outputs)]
        return [checker.compare(old, new) for new in others]

    together = compared(Checker(corpus), candidates)

    assert together == [compared(Checker(corpus), [candidate])[0] for candidate in candidates]
    assert all(any(after.values()) for _, after in together)


def test_a_checker_keeps_nothing_of_an_output_that_is_gone():
    corpus, outputs = corpus_and_outputs()
    checker, output = Checker(corpus), weakref.ref(outputs[0])
    checker.check(outputs[0])

    del outputs
    gc.collect()

    assert output() is None
    assert not checker._measured
