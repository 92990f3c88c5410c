"""Faults of the strict kinds, planted as engines make them. No code is shared with the rules.

A planter returns the damaged translation, or `None` where the line has nothing of its kind to damage.
"""

import re

PLACEHOLDER = re.compile(
    r"%(?:\d\$|\[\d\]|\(\w+\))?(?:\.\d)?l{0,2}[sdfvr@]|\{\{ ?\w+ ?\}\}|\$?\{\w+\}", re.ASCII
)
TAG = re.compile(r"</?[a-z]+(?: [a-z-]+=\"[^\"]*\")* ?/?>")
BOLD = re.compile(r"\*\*[^*]+\*\*")
ADDRESS = re.compile(r"https?://[\w./?=&#-]+[\w/]|[\w.]+@\w+(?:\.\w+)+|(?<![\w%$])@[a-z]\w+", re.ASCII)
WORDS = {"ja": ["名前", "数", "ユーザー"], "en": ["Title", "person", "amount_"]}


def wide(text):
    return "".join(chr(ord(sign) + 0xFEE0) if "!" <= sign <= "~" else sign for sign in text)


def pick(pattern, segment, hypothesis, rng):
    """One match in the translation that the source has too."""
    matches = [match for match in pattern.finditer(hypothesis) if match[0] in segment.source]
    return matches[int(rng.random() * len(matches))] if matches else None


def replaced(match, choices, rng):
    choices = [choice for choice in choices if choice != match[0]]
    return (
        match.string[: match.start()]
        + choices[int(rng.random() * len(choices))]
        + match.string[match.end() :]
    )


def icu(hypothesis, rng):
    """Braces in such a message may hold plain text, so only its syntax and its arguments are damaged."""
    changes = [("plural", "複数"), ("other {", "その他 {"), (", ", "、"), ("}}", "}"), ("{", "｛")]
    changes += [(re.search(r"\{\w+,", hypothesis)[0], "{数,")]
    old, new = changes[int(rng.random() * len(changes))]
    start = hypothesis.rfind("{", 0, hypothesis.index(", plural,"))
    damaged = hypothesis[:start] + hypothesis[start:].replace(old, new, 1)
    return damaged if damaged != hypothesis else None


def placeholder(segment, hypothesis, pair, rng):
    if ", plural," in segment.source:
        return icu(hypothesis, rng) if ", plural," in hypothesis else None
    if not (match := pick(PLACEHOLDER, segment, hypothesis, rng)):
        return None
    text, words = match[0], WORDS.get(pair.target, WORDS["en"])
    choices = ["", wide(text), wide(text[0]) + text[1:], text[:-1], text[1:], f"{text[0]} {text[1:]}"]
    choices += [text.upper(), f"{text} {{extra}}"]
    choices += [re.sub(r"[A-Za-z_]\w+", word, text) for word in words]
    if text[0] == "%":
        choices += [text[:-1] + ("s" if text[-1] == "d" else "d"), f"{text} %s"]
    return replaced(match, choices, rng)


def markup(segment, hypothesis, pair, rng):
    if match := pick(TAG, segment, hypothesis, rng):
        text = match[0]
        choices = ["", text * 2, wide(text), text.replace("<", "< "), text[:-1], text.replace("/", "", 1)]
        choices += [text.replace("<", "&lt;").replace(">", "&gt;"), re.sub(r"[a-z]+", "タグ", text, count=1)]
        choices += [text.replace('href="', 'href="/ja'), text.replace('"', "”"), f"{text}<br>"]
        if not text.startswith("</") and (
            pair_ := re.match(r"(<\w+>)([^<]+)(</\w+>)", hypothesis[match.start() :])
        ):
            swapped = pair_[3] + pair_[2] + pair_[1]
            if rng.random() < 0.2:
                return hypothesis.replace(pair_[0], swapped, 1)
        return replaced(match, choices, rng)
    if "**" in segment.source and (match := BOLD.search(hypothesis)):
        text = match[0]
        return replaced(match, [text[2:-2], text[:-2], text[:-1], f"** {text[2:-2]} **"], rng)
    return None


def url(segment, hypothesis, pair, rng):
    if not (match := pick(ADDRESS, segment, hypothesis, rng)):
        return None
    text, middle = match[0], len(match[0].rstrip("/")) - 2
    choices = ["", text[:middle], text[:middle] + text[middle + 1 :], f"{text[:middle]} {text[middle:]}"]
    choices += [text.replace(".", ". ", 1), text.replace(".", "。"), text.replace("://", ": //"), wide(text)]
    choices += [text.replace(".com", ".co.jp"), text.replace("@", "@ "), text.replace("user", "ユーザー")]
    return replaced(match, choices, rng).strip() or None  # A line with nothing left is `empty`.


def glossary_planter(terms):
    """For a glossary of (source, target) pairs: a target that the line uses is lost, or put another way."""

    def glossary(segment, hypothesis, pair, rng):
        present = [(source, target) for source, target in terms if source in segment.source]
        # A term inside a longer one is no fault, and a single character is mostly part of another word.
        used = [
            (source, target)
            for source, target in present
            if target in hypothesis
            and len(source) > 1
            and not any(source in other and source != other for other, _ in present)
        ]
        if not used:
            return None
        source, target = max(used, key=lambda term: len(term[0]))
        others = ["", WORDS.get(pair.target, WORDS["en"])[0], *([source] if source != target else [])]
        other = others[int(rng.random() * len(others))]
        return re.sub(re.escape(target), lambda _: other, hypothesis, flags=re.IGNORECASE)

    return glossary


PLANTERS = {"placeholder": placeholder, "markup": markup, "url": url}
"""`glossary_planter` makes the fourth, from the glossary that the corpus is checked with."""
