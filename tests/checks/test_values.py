"""`number`, `negation` and `politeness`. The sentences here are model-written."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mteval
from mteval.checks.quantities import read_quantities
from mteval.corpus.corpus import CorpusSettings, Segment, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.corpus.output import Output
from mteval.gate.breakage import find_changes
from mteval.gate.evaluator import Evaluator
from mteval.gate.settings import EvaluationSettings
from mteval.metrics.settings import MetricSettings


def findings(kind, pair, source, line, *references):
    found = mteval.lint([line], [source], pair, [references] if references else None)
    return [finding for finding in found if finding.kind == kind]


def changes(kind, pair, sources, old, new, references=None, politeness=None):
    segments = [
        Segment(str(n), source, (references[n],) if references else ()) for n, source in enumerate(sources)
    ]
    corpus = plain_corpus("c", parse_pair(pair), segments)
    corpus = replace(corpus, settings=CorpusSettings(pair=pair, politeness=politeness))
    evaluator = Evaluator(corpus, EvaluationSettings(metrics=MetricSettings(chosen=("chrf",))))
    return find_changes(*(evaluator.evaluate(Output("s", lines)) for lines in (old, new)))[0][kind]


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


# Japanese, its English, and English with another value.
NUMBERS = rows("""
参加費は1万5000円です。 | The fee is 15,000 yen. | The fee is 1,500 yen.
250万ドルを使った。 | It spent $2.5 million. | It spent $25 million.
1億2千万人が住む。 | 120 million people live there. | 12 million people live there.
予算は1.1億ドルだ。 | The budget is $110m. | The budget is $11m.
3兆円の赤字 | A deficit of three trillion yen | A deficit of three billion yen
二百三十五人が来た。 | Two hundred and thirty-five people came. | Two hundred and fifty-three people came.
二〇二四年に開業した。 | It opened in 2024. | It opened in 2042.
１２，８００円です。 | It is ¥12,800. | It is ¥12,600.
送料は800円です。 | Shipping is 800 yen. | Shipping is 800 dollars.
受付は午後3時までです。 | Reception is open until 3 p.m. | Reception is open until 3 a.m.
15時30分に出発します。 | We leave at 3:30 pm. | We leave at 3:13 pm.
午後7時半に始まる。 | It starts at 19:30. | It starts at 17:30.
朝6時に起きる。 | I get up at six in the morning. | I get up at six in the evening.
10月3日に届きます。 | It arrives on October 3rd. | It arrives on November 3rd.
1月に初めて会った。 | We first met in January. | We first met in June.
5月に行きます。 | I may go in May. | I may go in March.
令和6年4月1日に施行する。 | It takes effect on April 1, 2024. | It takes effect on April 1, 2006.
平成元年に生まれた。 | I was born in 1989. | I was born in 1998.
会議は火曜日です。 | The meeting is on Tuesday. | The meeting is on Thursday.
4割が反対した。 | Forty percent were against it. | Fourteen percent were against it.
3割5分を超えた。 | It passed 35%. | It passed 53%.
株価は１万３６３・１８だ。 | The index is at 10,363.18. | The index is at 10,336.18.
20代の女性 | A woman in her twenties | A woman in her thirties
1980年代の音楽 | Music of the '80s | Music of the '60s
200万～300万人が見た。 | 2 to 3 million people saw it. | 2 to 4 million people saw it.
1時間半かかる。 | It takes 90 minutes. | It takes 30 minutes.
2週間休む。 | I will be away for 14 days. | I will be away for 2 months.
8キロメートル歩いた。 | I walked 5 miles. | I walked 8 miles.
約２・５キロある。 | It is about 2.5 km. | It is about 25 km.
兄弟が二人います。 | I have two brothers. | I have three brothers.
卵を24個買った。 | I bought two dozen eggs. | I bought three dozen eggs.
20年間働いた。 | I worked for two decades. | I worked for three decades.
3階の3号室です。 | It is room 3 on the 3rd floor. | It is room 8 on the 3rd floor.
電話は052-123-4567です。 | Call 052 123 4567. | Call 052 123 4576.
2024.4.15に更新 | Updated on April 15, 2024 | Updated on April 16, 2024
0.5ミリグラムを飲む。 | Take 0.5 mg. | Take 5 mg.
""")


@pytest.mark.parametrize(("japanese", "right", "wrong"), NUMBERS)
def test_numbers_are_compared_by_value_in_both_directions(japanese, right, wrong):
    assert not findings("number", "ja-en", japanese, right)
    assert not findings("number", "en-ja", right, japanese)
    assert findings("number", "ja-en", japanese, wrong)
    assert findings("number", "en-ja", wrong, japanese)


@pytest.mark.parametrize(
    ("japanese", "english"),
    rows("""
    一緒に十分休んで、一番いい席へ。 | Let's rest well, and take the best seats.
    年中無休で対応します。 | We are available 24/7.
    24時間365日対応します。 | We are available 24/7.
    数百人が集まった。 | Several hundred people gathered.
    2人は1つの部屋に泊まった。 | The couple stayed in a room.
    新型コロナの影響です。 | It is due to COVID-19.
    九州と四国の千葉さん | Ms. Chiba of Kyushu and Shikoku
    3分の2が賛成した。 | Two-thirds agreed.
    中学2年生です。 | I am in the 8th grade.
    打率は１割８分２厘だ。 | He is hitting .182.
    5割が残った。 | Half remained.
    正午に閉まります。 | It closes at 12 p.m.
    首相は27日、辞任した。 | The prime minister resigned on Monday.
    誰も行進しないかもしれない。 | No one may march.
    3ドル50セントです。 | It is $3.50.
    10時45分です。 | It is 10.45.
    """),
)
def test_a_sound_wording_is_no_lost_number(japanese, english):
    assert not findings("number", "ja-en", japanese, english)
    assert not findings("number", "en-ja", english, japanese)


@pytest.mark.parametrize(
    ("pair", "source", "right", "wrong"),
    rows("""
    en-de | It costs 1,234.50 euros. | Es kostet 1.234,50 Euro. | Es kostet 1.284,50 Euro.
    en-fr | 2.5 million and 15,000 | 2,5 millions et 15 000 | 2,5 millions et 16 000
    en-de | Twelve left at 3 p.m. | Zwölf gingen um 15 Uhr. | Zwölf gingen um 17 Uhr.
    de-en | Am 15.04.2024 kamen zwölf. | Twelve came on April 15, 2024. | Twelve came on April 25, 2024.
    en-zh | 350 million people | 3.5亿人 | 4.5亿人
    ja-ko | 3万5000円 | 3만 5000엔 | 3만 6000엔
    en-ar | 25 people | ٢٥ شخصا | ٥٢ شخصا
    en-hi | 500,000 people | 5 लाख लोग | 7 लाख लोग
    """),
)
def test_other_pairs_are_flagged_only_for_other_digits(pair, source, right, wrong):
    assert not findings("number", pair, source, right)
    assert findings("number", pair, source, wrong)


def test_a_number_finding_marks_both_numbers():
    source, line = "参加費は1万5000円です。", "The fee is 50,000 yen."

    (finding,) = changes("number", "ja-en", [source], ["It costs 15,000 yen."], [line]).new

    assert (finding.problem, finding.expected, finding.got) == ("changed", "1万5000円", "50,000 yen")
    assert (source[slice(*finding.source_span)], line[slice(*finding.span)]) == ("1万5000円", "50,000 yen")


def test_a_number_that_the_reference_does_without_may_be_left_out():
    source, line = "醤油と味噌と塩の3品を売る。", "We sell soy, miso and salt."

    assert findings("number", "ja-en", source, line)
    assert not findings("number", "ja-en", source, line, "Soy, miso and salt are on sale.")


def test_digits_of_placeholders_and_addresses_are_not_numbers():
    assert not findings("number", "en-ja", "See %3$s at https://example.com/404", "ご覧ください")


def test_a_small_number_counts_where_nothing_else_changed():
    source, right, wrong = "Go to level 1 of the course.", "講座のレベル1に進む。", "講座のレベルに進む。"

    assert not findings("number", "en-ja", source, wrong)
    assert changes("number", "en-ja", [source], [right], [wrong]).broken == ["0"]
    assert changes("number", "en-ja", [source], [wrong], [right]).broken == []


def in_kanji(number):
    def group(value):
        places = zip(f"{value:04}", ["千", "百", "十", ""], strict=True)
        return "".join(
            "〇一二三四五六七八九"[int(d)] * (d != "1" or not p) + p for d, p in places if d != "0"
        )

    groups = [(number // 10**power % 10_000, name) for power, name in ((8, "億"), (4, "万"), (0, ""))]
    return "".join(group(value) + name for value, name in groups if value)


@given(st.integers(1, 10**12 - 1))
def test_any_whole_number_is_read_from_kanji_and_from_digits(number):
    for text, language in ((f"{in_kanji(number)}円", "ja"), (f"{number:,}", "en"), (f"{number:_}", "de")):
        assert [q.value for q in read_quantities(text.replace("_", " "), language)] == [number]


@given(st.text("0123０１٣²①.,，．:- 万千十一半時月割令和$mk"), st.sampled_from(["ja-en", "en-ja", "de-zh"]))
def test_any_text_has_its_own_numbers(text, pair):
    language = pair[:2]

    assert all(0 <= q.span[0] < q.span[1] <= len(text) for q in read_quantities(text, language))
    assert not findings("number", f"{language}-{language}", f"x {text}", f"x {text}")


@pytest.mark.parametrize("unit", ["7", "3 ", "1,", "万", "ten ", "no ", "しか", "「", "un", "です。"])
def test_the_longest_line_is_read_to_its_end(unit):
    filler = unit * (90_000 // len(unit))

    # A line in the source's script would get that finding in place of the number's.
    line, source = f"{filler} y 98756", f"{filler} x 98765"
    found = mteval.lint([line], [source], "ja-en", [["Not 98765."]], off=["untranslated", "language"])

    assert "98765" in [finding for finding in found if finding.kind == "number"][-1].message


@pytest.mark.parametrize(
    ("pair", "source", "reference", "right", "wrong"),
    rows("""
    ja-en | 空腹時に飲まないでください。 | Do not take it when hungry. | Never do so. | Take it when hungry.
    ja-en | 店は開いています。 | The shop is open. | The store is open. | The store isn’t open.
    ja-en | 行かなければならない。 | I must go. | I have to go. | I must not go.
    ja-en | 映画を見ませんか。 | Shall we see a film? | Why don't we see a film? | We will not see a film.
    ja-en | 安いだけでなく速い。 | Cheap and fast. | Not only cheap but fast. | Not cheap but fast.
    ja-en | 参加できません。 | I cannot attend. | I am unable to attend. | I am able to attend.
    ja-en | 害はありません。 | It does no harm. | It is harmless. | It is harmful.
    ja-en | 彼は来ない。 | He doesn't come. | He does'nt come. | He comes.
    ja-en | 道の駅だね。 | It is a rest stop. | It is Michi no Eki, isn't it! | It is no rest stop.
    ja-en | 知りません。 | I don't know. | I dont know. | I know.
    en-ja | Refunds are not available. | 返金はできません。 | 返金は不可です。 | 返金できます。
    en-ja | It may rain. | 雨が降るでしょう。 | 雨が降るかもしれません。 | 雨は降りません。
    en-ja | Few came. | 来た人はわずかだ。 | 来た人は少なかった。 | 来た人はわずかではないし、帰らない。
    en-ja | He left, and did not pay. | 払わずに去った。 | 払わないで去った。 | 払って去った。
    de-en | Er kommt nicht. | He is not coming. | He won't come. | He is coming.
    """),
)
def test_a_lost_or_added_negation_is_found_against_the_reference(pair, source, reference, right, wrong):
    assert not findings("negation", pair, source, right, reference)
    assert findings("negation", pair, source, wrong, reference)
    assert not findings("negation", pair, source, wrong)


def test_a_negation_that_the_source_or_any_reference_has_is_sound():
    assert not findings("negation", "ja-en", "覚えていない。", "I don't remember.", "It escapes me.")
    assert not findings(
        "negation", "ja-en", "忘れた。", "I don't recall.", "It escapes me.", "I can't recall."
    )


def test_the_added_negation_is_the_one_that_is_marked():
    line = "I did not eat, and I did not sleep."

    (finding,) = findings("negation", "ja-en", "食べずに寝た。", line, "I did not eat, and I slept.")

    assert finding.span == (line.rindex("not"), line.rindex("not") + 3)


@pytest.mark.parametrize("wrong", ["The train stops here.", "Here is where you can board it."])
def test_with_no_reference_the_source_decides_between_baseline_and_candidate(wrong):
    source, right = ["電車はここに止まりません。"], ["The train never stops here."]

    worse, better = (
        changes("negation", "ja-en", source, *sides) for sides in ((right, [wrong]), ([wrong], right))
    )

    assert (worse.broken, worse.mended, better.broken, better.mended) == (["0"], [], [], ["0"])


@pytest.mark.parametrize(
    ("polite", "plain"),
    rows("""
    明日ご連絡します。 | 明日連絡する。
    行きませんでしたか？ | 行かなかったの？
    きれいですね！ | きれいだね！
    見てください。 | 見てくれ。
    彼は「行く。」と言いました。 | 彼は「行きます。」と言った。
    晴れです（たぶん晴れる）。暑いでしょう。 | 晴れだ。暑いだろう
    """),
)
def test_a_form_other_than_the_references_is_found(polite, plain):
    for reference, other in ((polite, plain), (plain, polite)):
        assert not findings("politeness", "en-ja", "Text.", reference, reference)
        assert findings("politeness", "en-ja", "Text.", other, reference)


@pytest.mark.parametrize(
    "line", ["設定を変更する", "はい。", "大きな違い。", "「もう帰る。」", "ありがとう！", "保存"]
)
def test_headings_fragments_and_quotations_have_no_form(line):
    assert not findings("politeness", "en-ja", "Text.", line, "こちらです。")


POLITE, PLAIN, SOURCES = "明日連絡します。", "明日連絡する。", ["We will call tomorrow."] * 5


def test_the_stated_form_outranks_the_references():
    found = changes("politeness", "en-ja", SOURCES, [POLITE] * 5, [PLAIN] * 5, [POLITE] * 5, "plain")

    assert (len(found.broken), len(found.mended)) == (0, 5)


def test_the_references_outrank_the_baseline():
    found = changes("politeness", "en-ja", SOURCES, [POLITE] * 5, [PLAIN] * 5, [PLAIN] * 5)

    assert (len(found.broken), len(found.mended)) == (0, 5)


@pytest.mark.parametrize(("usual", "other"), [(POLITE, PLAIN), (PLAIN, POLITE)])
def test_with_neither_the_baselines_prevailing_form_is_kept(usual, other):
    found = changes("politeness", "en-ja", SOURCES, [usual] * 4 + [other], [other] * 4 + [usual])

    assert (found.broken, found.mended) == (["0", "1", "2", "3"], ["4"])
