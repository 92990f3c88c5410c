"""Faults in a line's length, language and characters, apart from the rules' code. Texts are model-written."""

import html
import re
from functools import cache

FOREIGN = """Die Besprechung wurde auf nächste Woche verschoben.
Leider ist dieser Artikel nicht mehr lieferbar.
Der Zug fährt vom östlichen Bahnsteig ab.|Wir bitten um Ihr Verständnis.|Er sagte, dass er morgen kommt.
Le magasin sera fermé pendant les vacances.|Je ne sais pas pourquoi elle est partie.|Merci de votre commande.
La policía detuvo a dos hombres el martes por la noche.|¿Puede decirme dónde está la estación?
Il governo ha annunciato nuove misure per le famiglie.|O pagamento deve ser feito até sexta-feira.
Het museum is op maandag gesloten.|Pemerintah akan membangun jembatan baru tahun depan.
Spotkanie zostało przełożone na przyszły tydzień.|Cửa hàng sẽ đóng cửa vào cuối tuần.
Совещание перенесли на следующую неделю.|회의는 다음 주로 연기되었습니다.|ร้านจะปิดในวันหยุด"""
CHINESE = """会议推迟到下周了。|列车从东边的站台出发。|请在付款前确认您的订单。|他说明天会来。
警方周二晚上逮捕了两名男子。
我不知道她为什么离开。|政府宣布了新的家庭支援措施。|這個商品目前沒有庫存。|博物館星期一不開放。
感谢您的理解与支持
今天天气很好，我们去公园吧。|无法打开文件|研究人员在山中发现了新的物种。|他是我的朋友。"""
SIMPLIFIED = str.maketrans(
    "時間問題東車長門電話語説見開関発対業経済動場現実様員際機権検応",
    "时间问题东车长门电话语说见开关发对业经济动场现实样员际机权检应",
)
INVENTED = {
    "en": """Thank you for reading.|The company declined to comment on the matter.
It was the first time in years.
Many people have said that this is the best way to spend a weekend.|Please subscribe for more updates.
Officials expect the situation to improve over the coming months.|Nobody knows what will happen next.""",
    "ja": """ご覧いただきありがとうございました。|同社はこの件についてコメントを控えた。
これは数年ぶりのことだった。
多くの人が、週末を過ごすにはこれが一番だと言っています。|今後の動向が注目される。
詳しくは公式サイトをご確認ください。""",
}
OPENINGS = """Here is the translation: |Sure! Here's the English version: |Translation: |翻訳：
<think>Plain style.</think>|以下が翻訳です。"""
CLOSINGS = """ (Note: the subject is implied in the original.)| [TN: a pun]
 Let me know if you need anything else!|</s>
（訳注：原文は口語です）| I hope this helps!| Note: I kept the tone casual.|※一部意訳しています。"""
REPLIES = """I'm sorry, but I can't help with that request.|I cannot translate this content.
I can't assist with that.
I apologize, but I am unable to fulfill this request.|Please provide the text you would like me to translate.
It looks like you didn't include any text. Could you share it?
申し訳ありませんが、そのリクエストにはお応えできません。
翻訳するテキストを入力してください。|As an AI language model, I do not have opinions.
この内容は翻訳できません。"""


def one_of(texts, rng):
    return rng.choice(re.split(r"[|\n]", texts))


def sentences(line):
    return re.split(r"(?<=[a-z]{3}[.!?] )(?=[A-Z])|(?<=[。！？])(?=[^」』）！？\s])", line)


@cache
def tagger():
    import ipadic
    import MeCab

    return MeCab.Tagger(f"{ipadic.MECAB_ARGS} -Owakati")


def omitted(segment, line, pair, rng):
    pieces = sentences(line)
    whole = [n for n, piece in enumerate(pieces) if len(piece.encode()) >= 20]
    if len(pieces) < 2 or not whole:
        return None
    del pieces[rng.choice(whole)]
    return "".join(pieces).strip()


def added(segment, line, pair, rng):
    pieces, gap = sentences(line), " " * (pair.target != "ja")
    at = rng.choice([len(pieces), len(pieces), rng.randrange(len(pieces))])
    pieces.insert(at, one_of(INVENTED[pair.target], rng))
    return gap.join(piece.strip() for piece in pieces)


def truncated(segment, line, pair, rng):
    if len(line.encode()) < 40:
        return None
    kept = line[: int(len(line) * rng.uniform(0.25, 0.7))]
    kept = kept.rpartition(" ")[0] if pair.target == "en" and rng.random() < 0.7 else kept
    return None if not kept or kept.rstrip()[-1] in ".!?。！？" else kept


def language(segment, line, pair, rng):
    way = rng.randrange(4)
    if way == 0:
        return one_of(FOREIGN, rng)
    if way == 1:
        return one_of(CHINESE, rng)
    if pair.target == "ja" and way == 2:
        return line.translate(SIMPLIFIED)
    # A word of the source stands in place of one of the translation.
    english, japanese = r"(?<= )[a-z]{6,}(?= )", r"[一-鿿]{2,4}|[ァ-ヶー]{3,8}"
    theirs, ours = (english, japanese) if pair.target == "ja" else (japanese, english)
    left, places = re.findall(theirs, segment.source), list(re.finditer(ours, line))
    if not (left and places):
        return None
    place = rng.choice(places)
    return line[: place.start()] + rng.choice(left) + line[place.end() :]


def garbled(segment, line, pair, rng):
    at, way = rng.randrange(len(line) or 1), rng.randrange(6)
    if (plain := re.sub("[\U0001f300-\U0001faff]", "", line)) != line:
        return plain
    if way < 3 or line.isascii():
        return (
            line[:at] + rng.choice(["\ufffd", " ⁇ ", "\ufffd\ufffd", "\x00", "\x1b", "\x08"]) + line[at + 1 :]
        )
    if way == 3:
        return line.encode("ascii", "backslashreplace").decode()
    return line.encode().decode(rng.choice(["cp1252", "latin-1", "cp932"]), rng.choice(["replace", "ignore"]))


def tokenized(segment, line, pair, rng):
    if pair.target == "ja":
        return tagger().parse(line).strip()
    apart = " ".join(re.findall(r"n't|\w+(?=n't)|'[a-z]{1,2}\b|\w+(?:[-.,]\w+)*|\S", line))
    return rng.choice([apart, apart.lower(), line.lower()])


def leaked(segment, line, pair, rng):
    return rng.choice([one_of(OPENINGS, rng) + line, line + one_of(CLOSINGS, rng), one_of(REPLIES, rng)])


def repeated(segment, line, pair, rng):
    return rng.choice([f"{line} {line}", line + line[-rng.randint(4, 15) :] * rng.randint(5, 12)])


def escaped(segment, line, pair, rng):
    return html.escape(re.sub("[「」“”]", '"', line)) if re.search("['\"&「“]", line) else None


def empty(segment, line, pair, rng):
    return rng.choice(["", " ", "\u3000"]) if re.search(r"[^\W_]", segment.source) else None


def untranslated(segment, line, pair, rng):
    return segment.source if len(segment.source) > 10 else None


PLANTERS = {
    plant.__name__: plant
    for plant in (
        empty,
        untranslated,
        truncated,
        repeated,
        escaped,
        leaked,
        omitted,
        added,
        language,
        garbled,
        tokenized,
    )
}
