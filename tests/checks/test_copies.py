"""Placeholders, markup and addresses. The sentences here are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.checks.registry import Checker
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output
from mteval.corpus.verbatim import blanked
from mteval.engines.workspace import Workspace
from mteval.gate.settings import EvaluationSettings
from mteval.io.text import read_lines

FILES = "{n, plural, =0 {No files} one {<b>#</b> file} other {<b>#</b> files in {folder}}}"
ROLE = "{role, select, admin {An owner} guest {A guest} other {Someone}} left"
NESTED = (
    "{g, select, female {{n, plural, one {She has # cat} other {She has # cats}}} other {{n, number} cats}}"
)


def findings(sources, lines, references=(), pair="en-ja"):
    segments = [Segment(str(n), source, tuple(references)) for n, source in enumerate(sources, 1)]
    checker = Checker(plain_corpus("c", parse_pair(pair), segments), EvaluationSettings(), Workspace())
    found = checker.check(Output("s", lines))
    return [finding for kind in ("placeholder", "markup", "url") for finding in found[kind]]


def faults(source, line, *references, pair="en-ja"):
    return [
        (f"{f.kind}.{f.problem}", f.expected, f.got) for f in findings([source], [line], references, pair)
    ]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("%s sent %d photos", "%2$d枚の写真を%1$sが送信"),
        ("%s sent %d photos", "%[2]d枚の写真を%[1]sが送信"),
        ("%@ has %lld", "%2$lld件が%1$@にあります"),
        ("%.*s by %s", "%3$sによる%2$.*1$s"),
        ("Top 10 %s", "トップ10%s"),
        ("%d%% done", "%d％完了"),
        ("%d%% done", "%d%%完了"),
        ("50% off, 100%sure", "半額、間違いなし"),
        ("Half price", "50%offです"),
        ("%b %d, %Y", "%Y年%m月%d日"),
        ("Copy %1 to %2", "%2へ%1をコピー"),
        ("{} of {}", "{1}のうち{0}"),
        ("{name} left. Call {name}?", "{name}さんが退出しました。電話しますか？"),
        ("Hi {{ user }}", "{{user}}さん"),
        ('{% trans "Save" %} now', '今すぐ{% trans "保存" %}'),
        ("The set {1, 2} and {some words}", "集合{1、2}と{いくつかの語}"),
        ("It costs $5; buy $tsla", "5ドルです。テスラ株を買おう"),
        (FILES, "{n, plural, other {{folder}に<b>#</b>件}}"),
        (FILES, "{folder}に<b>{n}</b>件"),
        ("{n, plural, one {Reply} other {Replies}}", "返信"),
        ("{n, plural, one {day} other {days}}", "{n, plural, one {日} other {日}}"),
        (ROLE, "{role, select, guest {ゲスト} admin {所有者} other {誰か}}が退出"),
        (NESTED, "猫が{n}匹"),
        ("<b>Save</b> or <i>quit</i>", "<i>終了</i>または<b>保存</b>"),
        ('<img src="a.png" alt="A cat"/>Hi', "<img alt='猫' src='a.png'>やあ"),
        ("One<br>two", "一<br />二"),
        ('<g id="1">Red</g> <x id="2"/>', '<x id="2" /><g id="1">赤</g>'),
        ('<a href="%s">%s</a>', '<a href="%[1]s">%[2]s</a>です'),
        ("If a < b and c > d, or a <b and c> d", "aがbより小さい場合"),
        ("Press <Enter> and type <your name>", "<エンター>を押して<名前>を入力"),
        ("Thank you *so* much (*^_^*), 2*3*4", "本当にありがとう、2×3×4"),
        ("Read [the **guide**](/docs/a.md)", "[**ガイド**](/docs/a.md)を読む"),
        ("Cannot open `config`", "「config」を開けません"),
        ("See https://example.com/a?b=1.", "https://example.com/a?b=1をご覧ください。"),
        ("See https://example.com/%E3%81%82 (PDF)", "https://example.com/%E3%81%82(PDF)を参照"),
        ("Mail Help@Example.com, or ask @mika!", "help@example.comか、Slack@mikaまで"),
        ("Meet @ 5, or @3pm at booking.com", "5時か午後3時にBooking.comで"),
    ],
)
def test_a_valid_translation_is_not_flagged(source, line):
    assert faults(source, line) == []


@pytest.mark.parametrize(
    ("pair", "source", "line"),
    [
        ("tr-en", "%5 indirim", "5% off"),
        ("en-tr", "20% of it", "%20si kadar"),
        ("en-fr", "20% of them", "20%d'entre eux"),
        ("en-ru", "{n, plural, one {# day} other {# days}}", "{n, plural, few {# дня} other {# дней}}"),
        ("en-fi", "At https://example.com", "Osoitteessa https://example.com"),
        ("ja-en", "＜注意＞｛氏名｝を記入", "<Note> Fill in {name}"),
    ],
)
def test_other_languages_keep_their_own_signs(pair, source, line):
    assert faults(source, line, pair=pair) == []


@pytest.mark.parametrize(
    "written",
    "%s %1$s %-5d %.2f %(n)s %@ %#@files@ %1 %L2 %n %{n} %<n>d %count% {} {0:N2} {n} {n!r} {{n}} {{{n}}} "
    r"{{.Name}} ${n} $name $USER$ $t(key) \(n)".split(),
)
def test_each_form_of_placeholder_is_missed_when_lost(written):
    assert faults(f"Open {written} now", "今すぐ開く") == [("placeholder.missing", written, "")]
    assert faults(f"Open {written} now", f"今すぐ{written}を開く") == []


@pytest.mark.parametrize(
    ("source", "line", "fault"),
    [
        ("Hi {name}", "{名前}さん", ("placeholder.changed", "{name}", "{名前}")),
        ("Hi {name}", "{ name }さん", ("placeholder.changed", "{name}", "{ name }")),
        ("Hi {{name}}", "{name}さん", ("placeholder.changed", "{{name}}", "{name}")),
        ("%d files", "％d件", ("placeholder.changed", "%d", "％d")),
        ("%d files", "% d件", ("placeholder.changed", "%d", "% d")),
        ("%s and %s", "%sなど", ("placeholder.missing", "%s", "")),
        ("Saved", "%sを保存", ("placeholder.added", "", "%s")),
        ("%1$s left", "%1$s %sが退出", ("placeholder.added", "", "%s")),
        ("%s sent %d", "%d件を%sが送信", ("placeholder.order", "%s", "%d")),
        ("%d%% done", "%d%完了", ("placeholder.changed", "%%", "%")),
        (FILES, "{n, plural, other {<b>#</b>件}}", ("placeholder.missing", "{folder}", "")),
        ("{n, plural, other {# days}}", "{n, plural, other {数日}}", ("placeholder.missing", "#", "")),
        (ROLE, "{role, select, admin {主} other {誰か}}", ("placeholder.missing", "guest {…}", "")),
        ("<b>Save</b>", "<b>保存", ("markup.missing", "</b>", "")),
        ("Save", "保存<br>", ("markup.added", "", "<br>")),
        ("<b><i>Save</i></b>", "<b><i>保存</b></i>", ("markup.nesting", "", "</b>")),
        ("<0>Save</0>", "</0>保存<0>", ("markup.nesting", "", "</0>")),
        ('Go <x id="1"/>', '<x id="2"/>へ', ("markup.changed", '<x id="1"/>', '<x id="2"/>')),
        ("**Save** it", "** 保存 **する", ("markup.missing", "**…**", "")),
        ("Save it", "**保存**する", ("markup.added", "", "**…**")),
        ("Run `make`", "makeを実行", ("markup.missing", "`…`", "")),
        ("[Help](/help)", "[ヘルプ]（/help）", ("markup.missing", "[…](/help)", "")),
        ("At http://a.org/en", "http://a.org/jaへ", ("url.changed", "http://a.org/en", "http://a.org/ja")),
        ("At http://a.org/A", "http://a.org/aへ", ("url.changed", "http://a.org/A", "http://a.org/a")),
        ("Mail me@a.org.", "メールして。", ("url.missing", "me@a.org", "")),
        ("Ask @user1", "@user12に聞く", ("url.changed", "@user1", "@user12")),
    ],
)
def test_a_fault_is_named(source, line, fault):
    assert faults(source, line) == [fault]


@pytest.mark.parametrize(
    "line",
    [
        "{n, 複数, other {#日}}",
        "{n, plural, その他 {#日}}",
        "{n, plural, one {#日}}",
        "{n, plural, other {#日}",
        "{n, plural, other {#日}}}",
        "{n、plural、other {#日}}",
    ],
)
def test_a_malformed_icu_message_is_a_fault(line):
    [(kind, _, _)] = faults("{n, plural, one {# day} other {# days}}", line)

    assert kind == "placeholder.syntax"


def test_an_added_tag_does_not_hide_behind_a_lost_one():
    assert faults("<i>Save</i>", "<i><br>保存") == [
        ("markup.missing", "</i>", ""),
        ("markup.added", "", "<br>"),
    ]


def test_spans_mark_both_sides():
    [finding] = findings(["Hello, {name}."], ["やあ、{名前}さん。"])

    assert (finding.source_span, finding.span, finding.strict) == ((7, 13), (3, 7), True)


def test_a_reference_excuses_what_it_does_without_but_not_what_it_mangles():
    assert faults("<b>{name}</b>{s} files", "{name}のファイル", "{name}さんのファイル") == []
    assert faults("Hi {name}", "こんにちは", "{名前}さん") == [("placeholder.missing", "{name}", "")]


def test_copies_of_a_name_count_where_the_references_keep_them():
    assert faults("{a} or {a}", "{a}です", "{a}か{a}") == [("placeholder.missing", "{a}", "")]


SIGNS = [
    "%s",
    "%1$d",
    "{a}",
    "{",
    "}",
    "{n, plural, other {",
    "<b>",
    "</b>",
    "**",
    "`",
    "http://a.jp",
    "@ab",
    "あ ",
]
TEXT = st.lists(st.sampled_from(SIGNS) | st.text(max_size=3), max_size=8).map("".join)


@given(TEXT, TEXT)
def test_a_copy_is_never_flagged_and_spans_lie_in_their_texts(source, line):
    assert faults(source, source) == []
    assert len(blanked(source)) == len(source)
    for finding in findings([source], [line]):
        for span, text in ((finding.span, line), (finding.source_span, source)):
            assert span is None or 0 <= span[0] <= span[1] <= len(text)


def test_blanking_leaves_the_prose():
    text = '<a href="/2">%1$d</a> of 20, 50% off at https://a.jp/3です {n, number} @user4'

    assert blanked(text).split() == ["of", "20,", "50%", "off", "at", "です"]


def test_the_known_defects_of_real_interface_strings_are_found(data):
    folder = data / "ui-en-ja"

    found = findings(read_lines(folder / "source.txt"), read_lines(folder / "ref.A.txt"))

    # 813 and 1103 add tags that their sources lack.
    assert {int(finding.segment) for finding in found} == {231, 1225, 1228, 1479, 813, 1103}


@pytest.mark.parametrize(
    ("source", "line", "references"),
    [
        ("また寝坊した{笑}", "I overslept again (lol)", ()),
        ("また寝坊した{笑}", "I overslept again", ()),
        ("{name}さん、また寝坊{汗}", "{name}, you overslept again {sweat}", ()),
        ("本規約{以下略}に同意する", "I agree to these terms (and so on)", ("I accept the terms {etc}",)),
        ("Meet me @noon.", "正午に会いましょう。", ()),
        ("Working @home today", "今日は在宅勤務", ("今日は@homeで仕事", "今日は家で仕事")),
    ],
)
def test_ordinary_text_that_looks_like_a_placeholder_or_handle_may_be_translated(source, line, references):
    assert faults(source, line, *references) == []


@pytest.mark.parametrize(
    ("source", "line", "references", "expected"),
    [
        ("{名前}さん{笑}", "Hi {name} (lol)", (), ("placeholder.changed", "{名前}", "{name}")),
        ("{名前}さん", "Hi {name}", ("Hello {名前}",), ("placeholder.changed", "{名前}", "{name}")),
        ("寝坊した{笑}", "I overslept %s", (), ("placeholder.added", "", "%s")),
        ("寝坊した{笑}", "I overslept", ("Overslept {笑}",), ("placeholder.missing", "{笑}", "")),
        ("Follow @home", "フォローして", ("@homeをフォロー",), ("url.missing", "@home", "")),
        ("Meet @aiko @noon", "正午に会おう", (), ("url.missing", "@aiko", "")),
    ],
)
def test_such_text_hides_no_real_fault(source, line, references, expected):
    assert faults(source, line, *references) == [expected]
