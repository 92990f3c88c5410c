"""Faults of length, place, language and characters. The sentences here are model-written."""

import pytest

from mteval import lint
from mteval.checks.registry import Checker
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.gate.settings import EvaluationSettings

STORY = [
    ("朝から雨が降っていた。", "It had been raining since morning."),
    (
        "それでも私たちは予定どおり、山の上にある古い寺を訪ねることにした。",
        "Even so, we decided to visit the old temple on top of the mountain as planned.",
    ),
    ("寒かった。", "It was cold."),
    (
        "バスは観光客で満員で、終点に着くまで誰も座ることができなかった。",
        "The bus was packed with tourists, and nobody could sit down until it reached the last stop.",
    ),
    ("門の前で猫が寝ていた。", "A cat was asleep at the gate."),
    (
        "住職は本堂の歴史と、火事のあとに村人が再建した経緯を詳しく説明してくれた。",
        "The priest explained at length the main hall's history, and how villagers rebuilt it after a fire.",
    ),
    ("お茶が出た。", "Tea was served."),
    (
        "帰り道には雲が切れて、谷の向こうに広がる町並みがはっきりと見えた。",
        "On the way back the clouds parted, and we could clearly see the town spread out beyond the valley.",
    ),
    ("妹は喜んだ。", "My sister was pleased."),
    (
        "来年の秋には祖父母も誘って、紅葉の季節にもう一度来たいと思っている。",
        "Next autumn I hope to invite my grandparents and come once more when the leaves turn red.",
    ),
]
JA, EN = (list(texts) for texts in zip(*STORY, strict=True))
SOURCE = {"ja-en": JA[1], "en-ja": EN[1]}
DIRECTIONS = pytest.mark.parametrize(
    ("pair", "sources", "good"), [("ja-en", JA, EN), ("en-ja", EN, JA)], ids=["en", "ja"]
)
OTHERS = ("number", "negation", "politeness", "placeholder", "markup", "url")


def marked(line, source, pair, reference=None):
    """By kind, the text that is marked."""
    findings = lint([line], [source], pair, reference and [[reference]], off=OTHERS)
    return {finding.kind: finding.span and line[slice(*finding.span)] for finding in findings}


def beside(lines, others, sources, pair, references=None):
    """The findings of `lines`, beside `others`."""
    segments = [
        Segment(str(n), text, (references[n],) if references else ()) for n, text in enumerate(sources)
    ]
    checker = Checker(plain_corpus("c", parse_pair(pair), segments), EvaluationSettings(), Workspace())
    sides = [(output, checker.check(output)) for output in (Output("a", lines), Output("b", others))]
    return [
        f
        for kind, found in checker.compare(sides[1], sides[0])[1].items()
        for f in found
        if kind not in OTHERS
    ]


def rows(findings, kind):
    return sorted(int(finding.segment) for finding in findings if finding.kind == kind)


def joined(sentences):
    return (" " if sentences[0].isascii() else "").join(sentences)


@pytest.mark.parametrize(
    ("pair", "line", "kind", "text"),
    [
        ("ja-en", "Even so, we decided to visit the", "truncated", "the"),
        ("en-ja", "それでも私たちは予定どおり、", "truncated", "予定どおり、"),
        ("ja-en", "Trotzdem haben wir den alten Tempel besucht.", "language", None),
        ("ja-en", "Мы всё равно решили посетить старый храм.", "language", None),
        ("ja-en", "尽管如此，我们还是决定去山上的古寺。", "language", None),
        ("ja-en", EN[1].replace("temple", "寺"), "language", "寺"),
        ("en-ja", "尽管如此，我们还是决定去山上的古寺。", "language", None),
        ("en-ja", "儘管如此，我們還是決定去山上的古寺。", "language", None),
        ("en-ja", "Nous avons quand même visité le vieux temple.", "language", None),
        ("en-ja", JA[1].replace("訪", "访"), "language", "访"),
        ("en-ja", JA[1].replace("予定", "planned"), "language", "planned"),
        ("en-ja", JA[1].replace("寺", "사원"), "language", "사원"),
        ("ja-en", EN[1].replace("te", "\ufffd"), "garbled", "\ufffd"),
        ("ja-en", EN[1].replace("old", "⁇"), "garbled", "⁇"),
        ("ja-en", EN[1].replace("we", "weâ€™d"), "garbled", "â€™"),
        ("ja-en", EN[1].replace("we", "we\\u2019d"), "garbled", "\\u2019"),
        ("ja-en", EN[1].replace("old", "o\x00ld"), "garbled", "\x00"),
        ("en-ja", JA[1].replace("ある", "縺ゅｋ縺ョ"), "garbled", "縺ゅｋ縺ョ古い"),
        ("ja-en", EN[1].replace(",", " ,").replace(".", " ."), "tokenized", " ,"),
        ("ja-en", EN[1].replace("we", "we 've"), "tokenized", " 've"),
        ("en-ja", JA[1].replace("予定どおり、山", "??の山"), "garbled", "??"),
        ("ja-en", EN[1].lower(), "tokenized", None),
        ("en-ja", "それでも 私 たち は 予定 どおり 、 山 の 上 の 古い 寺 を 訪ね た 。", "tokenized", None),
        ("ja-en", "I'm sorry, but I can't help with that request.", "leaked", "I can't help with"),
        ("en-ja", "I'm unable to assist with this.", "leaked", "I'm unable to assist"),
        ("en-ja", "そのご依頼にはお応えできません。", "leaked", "依頼にはお応えできません"),
        ("ja-en", "Please provide the Japanese text.", "leaked", "Please provide the Japanese text"),
        ("ja-en", f"{EN[1]} (Note: the subject is a guess.)", "leaked", " (Note:"),
        ("en-ja", f"{JA[1]}（訳注：主語を補った）", "leaked", "（訳注："),
        ("ja-en", f"{EN[1]} I hope this helps!", "leaked", " I hope this helps"),
        ("ja-en", f"{EN[1]}&nbsp;", "escaped", "&nbsp;"),
        ("en-ja", JA[1] + JA[1], "repeated", JA[1]),
        ("en-ja", EN[1], "untranslated", None),
    ],
)
def test_the_source_alone_shows_the_fault_and_its_place(pair, line, kind, text):
    assert marked(line, SOURCE[pair], pair) == {kind: text or line}


@pytest.mark.parametrize("spaces", [1, 2, 3])
def test_question_marks_alone_are_garbled_however_they_are_spaced(spaces):
    line = (" " * spaces).join("???")

    assert marked(line, "今日 東京 行く", "ja-en")["garbled"] == line


@pytest.mark.parametrize(
    ("pair", "source", "line"),
    [
        ("ja-en", "◇ ◇", ""),
        ("ja-en", "雨だった。寒かった。家にいた。", "It was rainy and cold, so we stayed home."),
        ("en-ja", "It was rainy and cold, so we stayed home.", "雨だった。寒かった。家にいた。"),
        ("en-ja", "Tokyo governor election results", "東京都知事選挙結果"),
        ("en-ja", "Current location and destination", "現在地・目的地"),
        ("en-ja", "Run git commit to save your work.", "作業を保存するには git commit を実行します。"),
        ("en-ja", "Nintendo Switch Online", "Nintendo Switch Online"),
        ("en-ja", "user_settings.maxRetries", "user_settings.maxRetries"),
        ("en-ja", "Yay! See you.", "やった(´Д`)またね。"),
        ("ja-en", "名古屋市中区三の丸", "San-no-Maru, Naka-ku, Nagoya-shi"),
        ("ja-en", "リオデジャネイロとサンパウロ", "Rio de Janeiro and São Paulo"),
        ("ja-en", "この字は愛と読みます。", "This character (愛) is read as ai."),
        ("ja-en", "TEL 052-1234", "TEL 052-1234"),
        ("ja-en", "本当に？？信じられない。", "Really?? I can't believe it."),
        ("ja-en", "申し訳ありませんが、それはお手伝いできません。", "I'm sorry, but I can't help with that."),
        ("ja-en", "送料は無料です。※離島を除く", "Shipping is free. (Note: remote islands excluded)"),
        ("ja-en", "文字化け「\ufffd」が出る。", "A garbled \ufffd appears."),
        ("en-fr", "Are you coming tonight?", "Est-ce que tu viens ce soir ?"),
        ("en-de", EN[1], "Trotzdem beschlossen wir, wie geplant den alten Tempel auf dem Berg zu besuchen."),
        ("en-zh", EN[1], "尽管如此，我们还是决定按计划去山顶的古寺。"),
        ("en-ko", EN[1], "그래도 우리는 예정대로 산 위에 있는 오래된 절을 찾아가기로 했다."),
        ("en-ru", EN[1], "И всё же мы решили, как и планировали, посетить старый храм на вершине горы."),
        ("en-fr", "Recovery has paused", "Restauration mise en pause"),
        ("en-uk", "Please wait", "Будь ласка, зачекайте"),
        ("en-ja", "I got it on amazon.", "amazonで買いました。"),
        ("en-pt", "No, it is not an exception.", "NÃO, não é uma exceção."),
    ],
)
def test_a_sound_line_has_no_finding_from_its_source_alone(pair, source, line):
    assert marked(line, source, pair) == {}


@pytest.mark.parametrize(
    ("source", "line"),
    [("合格した🎉", "I passed."), (JA[1], EN[1].replace("temple", "寺")), (JA[1], EN[1].lower())],
)
def test_a_reference_that_does_the_same_excuses_the_line(source, line):
    assert marked(line, source, "ja-en")
    assert not marked(line, source, "ja-en", reference=line)


def test_another_pair_has_its_own_wrong_language():
    assert set(marked("Trotzdem haben wir den alten Tempel auf dem Berg besucht.", EN[1], "en-fr")) == {
        "language"
    }


@DIRECTIONS
def test_a_dropped_sentence_is_marked_in_the_source(pair, sources, good):
    source, line = joined(sources[2:5]), joined([good[2], good[4]])

    [finding] = beside([line], [line], [source], pair)

    assert (finding.kind, source[slice(*finding.source_span)].strip()) == ("omitted", sources[3])


@DIRECTIONS
def test_an_invented_sentence_is_marked_after_a_short_source(pair, sources, good):
    assert marked(joined([good[2], good[7]]), sources[2], pair) == {"added": good[7]}


@DIRECTIONS
@pytest.mark.parametrize("referenced", [True, False])
def test_of_two_lines_that_differ_by_a_sentence_only_the_wrong_one_is_blamed(pair, sources, good, referenced):
    whole, less = joined(good[:6]), joined([*good[:4], good[5]])

    def blamed(source, right):
        found = (
            beside([a], [b], [source], pair, [right] * referenced) for a, b in ((whole, less), (less, whole))
        )
        return [[(finding.kind, finding.got) for finding in findings] for findings in found]

    assert blamed(joined(sources[:6]), whole) == [[], [("omitted", good[4])]]
    assert blamed(joined([*sources[:4], sources[5]]), less) == [[("added", good[4])], []]


@DIRECTIONS
@pytest.mark.parametrize("referenced", [True, False])
def test_a_run_of_shifted_lines_shows_with_no_baseline(pair, sources, good, referenced):
    lines = [*good[1:], good[-1]]

    found = beside(lines, lines, sources, pair, good * referenced)

    assert rows(found, "shifted") == list(range(9))
    assert [finding.got for finding in found] == [str(row + 1) for row in range(9)]


@DIRECTIONS
def test_a_line_that_copies_its_neighbour_is_blamed_and_the_neighbour_is_not(pair, sources, good):
    sources, good = sources[1::2], good[1::2]
    lines = [good[0], good[2], *good[2:]]

    assert rows(beside(lines, good, sources, pair), "shifted") == [1]
    assert beside(good, lines, sources, pair) == []


def test_like_sources_may_have_one_translation():
    sources, lines = (
        ["ご注文ありがとうございます。", "ご注文ありがとうございました。"],
        ["Thank you for your order."] * 2,
    )

    assert beside(lines, ["We appreciate the purchase.", lines[1]], sources, "ja-en") == []


def test_a_copied_label_is_untranslated_only_where_the_baseline_translated_it():
    assert marked("Cancel", "Cancel", "en-ja") == {}
    assert rows(beside(["Cancel"], ["キャンセル"], ["Cancel"], "en-ja"), "untranslated") == [0]


def test_a_word_that_may_be_a_name_is_foreign_only_where_another_translation_does_without_it():
    line = JA[1].replace("寺", "temple")

    assert marked(line, EN[1], "en-ja") == {}
    assert marked(line, EN[1], "en-ja", reference=JA[1]) == {"language": "temple"}
    assert rows(beside([line], [JA[1]], [EN[1]], "en-ja"), "language") == [0]
