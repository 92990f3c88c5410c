"""Planting changed numbers, negations and politeness. Nothing here is shared with the rules."""

import re

from mteval.engines.mecab import analyse

DIGITS = re.compile(r"(?<![A-Za-z\d%${.,-])\d+(?:[,.]\d+)*")
SPELT = "two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty".split()
MONTHS = "January February April June July August September October November December".split()
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
# Any member of a family, where the pattern finds it, may be replaced by any other.
FAMILIES = [
    (r"\b(?:{})\b", SPELT),
    (r"\b(?:{})\b", MONTHS),
    (r"\b(?:{})\b", WEEKDAYS),
    (r"(?<=\d )(?:{})\b", ["thousand", "million", "billion"]),
    (r"(?:(?<=\d )|(?<=illion ))(?:{})\b", ["yen", "dollars", "euros"]),
    (r"(?<=\d )(?:{})", ["a.m.", "p.m."]),
    (r"(?<=\d)(?:{})", ["千", "万", "億"]),
    (r"(?<=[\d万億])(?:{})", ["円", "ドル", "ユーロ"]),
    (r"(?:{})(?=\d)", ["午前", "午後"]),
    (r"(?:{})(?=曜)", list("月火水木金土日")),
    (r"(?:{})(?=[つ人年回])", list("二三四五六七八九")),
]


def swapped(line, match, text):
    return line[: match.start()] + text + line[match.end() :]


def other_digits(digits, rng):
    """A digit changed, dropped or added, two transposed, or the whole number lost."""
    at = rng.choice([i for i, character in enumerate(digits) if character.isdigit()])
    bare = digits.replace(",", "")
    changed = (
        digits[:at] + rng.choice([d for d in "123456789" if int(d) != int(digits[at])]) + digits[at + 1 :]
    )
    choices = [changed, changed, bare + "0", ""]
    if len(bare) > 1 and bare.isdigit():
        choices += [bare[:-1], bare[:-2] + bare[-1] + bare[-2]]
    return rng.choice(
        [text for text in choices if text.rstrip("0") != bare or "." not in bare if text != bare]
    )


def number(segment, line, pair, rng):
    """Not in a line with an address, whose digits are the business of `url`."""
    if re.search("@|https?:", line):
        return None
    edits = [swapped(line, m, other_digits(m[0], rng)) for m in DIGITS.finditer(line) if m[0].strip("0")]
    for pattern, family in FAMILIES:
        for match in re.finditer(pattern.format("|".join(map(re.escape, family))), line):
            edits.append(swapped(line, match, rng.choice([word for word in family if word != match[0]])))
    return rng.choice(edits) if edits else None


LOSSES = {
    "en": {
        r"\b(?:do|does|did)(?: not|n['’]t) ": "",
        r"\b(?:cannot|can['’]t)\b": "can",
        r"\bwon['’]t\b": "will",
        r"\b(is|are|was|were|has|have|had|could|would|should|will|must)(?: not|n['’]t)\b(?! only)": r"\1",
        r"\bnever ": "",
        r"\b(is|are|was|were|has|have|had) no\b(?! longer)": r"\1 some",
    },
    "ja": {
        r"ではありません(?=。)": "です",
        r"(?<!しれ)(?<!なり)(?<!すみ)(?<!いけ)(?<!では)ません(?=。)": "ます",
        r"ませんでした": "ました",
        r"(てい|でき|られ)ない": r"\1る",
        r"(てい|でき|られ|し)なかった": r"\1た",
        r"しないで": "して",
        r"ではない(?=。)": "である",
        r"([がは])ない(?=。)": r"\1ある",
    },
}
ADDITIONS = {
    "en": {
        r"\b(is|are|was|were|will|should|must|could|would)\b(?! not|['’]| no\b| never)(?= )": r"\1 not",
        r"\b(is|are|was|were|should|could)\b(?! not|['’]| no\b| never)(?= )": r"\1n't",
        r"\b(has|have|had) been\b": r"\1 never been",
        r"\bcan(?= )(?! not)": "cannot",
        r"\b([Pp]lease) (?!do)": r"\1 do not ",
    },
    "ja": {
        r"ます(?=。|が)": "ません",
        r"ました(?=。|が)": "ませんでした",
        r"(?<![いのん])です(?=。)": "ではありません",
        r"(てい|でき|され)る": r"\1ない",
        r"(てい|でき|され)た(?![りら])": r"\1なかった",
        r"してください": "しないでください",
    },
}


def edits_of(line, rules):
    return [swapped(line, m, m.expand(new)) for old, new in rules.items() for m in re.finditer(old, line)]


def negation(segment, line, pair, rng):
    """Lost where the line has one to lose, and otherwise added, in one line of four."""
    edits = edits_of(line, LOSSES[pair.target])
    if not edits and rng.random() < 0.25:
        edits = edits_of(line, ADDITIONS[pair.target])
    return rng.choice(edits) if edits else None


END = r"(?=[。！!](?![^「]*」))"
TO_PLAIN = dict(
    pair.split(">")
    for pair in """
    ではありません>ではない ありませんでした>なかった ありません>ない
    あります>ある ありました>あった なります>なる
    なりました>なった 思います>思う 言いました>言った
    ています>ている ていました>ていた ていません>ていない
    できます>できる できません>できない れます>れる
    れました>れた べました>べた します>する
    しました>した しれません>しれない でしょう>だろう
    でした>だった いです>い です>だ
    てください>てくれ
    """.split()
)
TO_POLITE = {plain: polite for polite, plain in TO_PLAIN.items() if plain != "い"} | {
    "である": "です",
    "ない": "ないです",
}


def is_polite(line):
    """Outside quotations, in which people are polite in any text."""
    line = re.sub("「.*?」", "", line)
    return (
        any(
            m.part_of_speech == "助動詞" and m.surface[:2] in ("です", "でし", "ます", "まし", "ませ")
            for m in analyse(line)
        )
        or "ください" in line
    )


def politeness(segment, line, pair, rng):
    """Every sentence that the table can turn. A line that was not in its reference's form is left alone."""
    if pair.target != "ja" or any(is_polite(text) != is_polite(line) for text in segment.references):
        return None
    plainly = any(re.search("[たるだい]。", text) for text in segment.references)
    table = TO_PLAIN if is_polite(line) else TO_POLITE if plainly else {}
    endings = "|".join(sorted(table, key=len, reverse=True))
    return re.sub(f"(?:{endings}){END}", lambda match: table[match[0]], line) if table else None


PLANTERS = {"number": number, "negation": negation, "politeness": politeness}
