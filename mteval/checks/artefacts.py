"""What a pipeline leaves behind in a translation: HTML entities, a model's markers, and chat.

Every repeat in these patterns is bounded, so the time is linear in the line.
"""

import re
from collections.abc import Iterator
from html.entities import html5

from mteval.checks.base import Flaw, Lines
from mteval.checks.wordlists import lazy_pattern, load_words
from mteval.corpus.corpus import Segment

_FLAGS = re.IGNORECASE | re.VERBOSE

# The spaces are those of a detokenizer that did not know an entity.
_ENTITY = lazy_pattern(r"& ?(?:# ?\d{1,7}|#[xX][0-9a-fA-F]{1,6}|apos|quot|amp|lt|gt) ?;|&(\w{2,31};)")

_MARKER_HINTS = ("<", ">>", "[", "@@", "##", "_", "```", "▁", "◁", "Ġ")
_MARKER = lazy_pattern(
    r"""(?:^|(?=[<◁\[`▁@\#Ġ]))(?:
    (?i:[<◁\[]/?(?:think|thinking|thought|reasoning|reflection|analysis|scratchpad)[>▷\]] | <think(?:ing)?\ )
    | </?(?:answer|translation|output|s|unk|pad|eos|bos|mask|start_of_turn|end_of_turn|extra_id_\d{1,3})>
    | <[|｜][^<>\s]{1,40}[|｜]> | \[/?(?:INST|CLS|SEP|PAD|UNK)\] | ```
    # Subwords, as SentencePiece, BPE, WordPiece and byte-level BPE write them.
    | (?<![▁-█])▁(?![▁-█]) | <0x[0-9A-F]{2}> | (?<=[^\s@])@@(?=\ |$)
    | (?<=\w\ )\#\#(?=\w) | Ġ(?=[a-zA-Z]{1,30}\ ?Ġ)
    # The language tags of M2M-100, NLLB and OPUS-MT.
    | ^(?:__[a-z]{2,3}__ | [a-z]{3}_[A-Z][a-z]{3}\b | >>[a-z]{2,3}<<)
    )""",
    re.VERBOSE,
)

_ABOUT_TRANSLATING = r"translat|interpret|[翻通語和英直意誤]訳|(?<!申し)訳[しすさ文者]"
_TALK_OF_TRANSLATING = lazy_pattern(
    r"""
    \bhere(?:['’]s|\ is|\ are)\b[^.:]{0,60}\btranslat
    | ^\W{0,4}(?:\w{1,12}[!,.]?\ ){0,4}translat(?:ion|ed)\b[^.:]{0,60}(?::|\ is\b)
    | \b(?:let\ me|let['’]s|need\ to|i['’]ll|i\ will|i\ can(?:not)?|unable\ to|the\ user)\b
      [^.]{0,60}\btranslat
    | \b(?:translates\ (?:to|as|into)|can\ be\ translated|translator['’]s\ note)\b
    | \bnote:[^:]{0,200}\btranslat
    | ^.{0,40}(?:翻訳|[語和英]訳|訳文|に訳[しす])[^。:：]{0,20}(?:[:：]|です|ます|ません|ました)
    | ^\W{0,4}訳\W{0,2}[:：] | ^.{0,40}語に翻?訳す
    """,
    _FLAGS,
)
_FILLERS = r"(?:(?:okay|ok|alright|hmm+|first|so)\W{1,4}){0,2}"
# By name: how chat opens, and what in a source or reference shows that the text itself opens so.
_OPENINGS = {
    "label": (
        r"""(?:(?:in\ )?(?:english|japanese) | output | response | answer | analysis | assistant
        | 日本語 | 英語 | 回答)\W{0,2}[:：]""",
        r"""^.{0,30}?(?<![0-9])[:：](?!//)
        | ^\W{0,4}(?:english|japanese|output|response|answer|A\.|日本語|英語|出力|回答)""",
    ),
    "reasoning": (
        r"""(?:reasoning | (?:thinking|thoughts?)(?:\ process)? | final\ answer | 思考(?:過程)? | 考え中)
        \W{0,2}[:：]""",
        r"^\W{0,4}(?:reason|think|thought|final|思考|考え|理由|感想|最終)",
    ),
    "offer": (
        r"""(?:(?:sure|certainly|of\ course|okay)\W{1,3}here | here\ you\ go
        | here[^.:]{0,40}\b(?:english|japanese))\b[^.:]{0,40}:
        | (?:はい|もちろん|承知|かしこまり|わかり)[^:：]{0,15}以下[^。:：]{0,20}[:：]""",
        r"^.{0,20}(?:\bhere\b|\bfollow|以下|こちら|どうぞ)",
    ),
    "musing": (
        _FILLERS
        + r"""(?:let(?:\ me|['’]s)\ think | let\ me\ analy[sz]e | (?<=\W)let(?:\ me|['’]s)\ see[.,]
        | (?:i|we)\ (?:need\ to|should)\ \w{1,12}\ (?:the|this)\ (?:source|japanese|english|sentence)\b)""",
        r"""\blet(?:\ me|\ us|['’]s)\ (?:think|see|analy|consider) | ^\W{0,4}(?:hm+|um+|well)\b
        | 考え(?:させ|てみ|ましょう|よう) | え[えーっ]{1,2}と | うーん | そうですね""",
    ),
    "user": (
        _FILLERS + r"the\ user\ (?:wants|asks|asked|is\ asking|(?:has\ )?(?:provided|given|gave|sent))\b",
        r"\buser\b | ユーザ | 利用者",
    ),
    "disclaimer": (r"as\ an\ ai\b", r"(?-i:AI) | 人工知能"),
}
_OPENING_HINTS = (":", "：", "let me", "let's", "let’s", "need to", "should", "the user", "as an ai")
"""Each of those openings holds one of these."""
_OPENING = lazy_pattern(
    r"\W{0,4}(?:" + "|".join(f"(?P<{name}>{chat})" for name, (chat, _) in _OPENINGS.items()) + ")",
    re.VERBOSE,  # For lower-cased text, which is searched faster than a pattern can ignore case.
)


_ASIDES = load_words("leaked")["asides"]
_MOST_QUOTED = 60


def escaped_lines(lines: Lines) -> Iterator[Flaw]:
    """An HTML entity that neither the source nor a reference has."""
    for position, line, segment in lines.where(lines.containing("&")):
        found = _new(_ENTITY, line, segment)
        if entity := next((match for match in found if not match[1] or match[1] in html5), None):
            yield _flaw(position, "entity", entity)


def leaked_lines(lines: Lines) -> Iterator[Flaw]:
    """A marker or chat that the source and references give no cause for."""
    marked, opens = lines.containing(_MARKER_HINTS), lines.containing(_OPENING_HINTS)
    chatty = lines.containing(hint for aside in _ASIDES for hint in aside["hints"])
    for position, line, segment in lines.where(marked | chatty | opens):
        if marked[position] and (markers := _new(_MARKER, line, segment)):
            yield _flaw(position, "marker", markers[0])
        elif (chatty[position] and (flaw := _aside(position, line, segment))) or (
            opens[position] and (flaw := _opening(position, line, segment))
        ):
            yield flaw


def _opening(position: int, line: str, segment: Segment) -> Flaw | None:
    opening = _OPENING.match(line[:120].lower())
    if not opening or _occurs(_OPENINGS[opening.lastgroup or ""][1], segment):
        return None
    return Flaw(position, "chat", got=line[: opening.end()], span=opening.span())


def _aside(position: int, line: str, segment: Segment) -> Flaw | None:
    for aside in _ASIDES:
        said = any(map(line.__contains__, aside["hints"])) and re.search(aside["says"], line, _FLAGS)
        if said and not _occurs(aside["cause"], segment):
            return _flaw(position, aside["problem"], said)
    talk = ("ranslat" in line or "訳" in line or "RANSLAT" in line) and _TALK_OF_TRANSLATING.search(line)
    return _flaw(position, "chat", talk) if talk and not _occurs(_ABOUT_TRANSLATING, segment) else None


def _flaw(position: int, problem: str, match: re.Match[str]) -> Flaw:
    return Flaw(position, problem, got=match[0].strip()[:_MOST_QUOTED], span=match.span())


def _occurs(pattern: str, segment: Segment) -> bool:
    return any(re.search(pattern, text, _FLAGS) for text in (segment.source, *segment.references))


def _new(pattern: re.Pattern[str], line: str, segment: Segment) -> list[re.Match[str]]:
    """The matches in the line that neither its source nor a reference has."""
    if not (found := list(pattern.finditer(line))):
        return found
    usual = {match[0] for text in (segment.source, *segment.references) for match in pattern.finditer(text)}
    return [match for match in found if match[0] not in usual]
