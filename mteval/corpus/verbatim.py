"""The parts of a text that a translation copies: placeholders, tags and addresses.

Every repeat in these patterns is bounded, or cannot pass the character that opens it, so time is linear.
"""

import re

from ahocorasick_rs import BytesAhoCorasick

PRINTF = (
    r"%(?:(?P<position>\d{1,2})\$ | \[(?P<go>\d{1,2})\] | \((?P<key>[\w.-]{1,60})\) | <(?P<ruby>\w{1,60})>)?"
    r"[-+\#0,]{0,3}(?:[1-9]\d?|\*(?:\d\$)?)?"
    r"(?:\.\*(?:\d\$)?)?(?P<form>(?:\.\d{1,3})?(?:hh|ll|[hljz])?[sdiufegxXocpvqtwrbS@])"
)
"""C, Java, Objective-C, Go, Python and Ruby. The flag ` ` is left out, or "50% off" would hold one."""

VARIABLE = r"""
    \{\{\{?[^{}]{1,200}\}\}\}? | \{%[^{}]{1,200}%\} | <%[=-][^<>]{1,200}%>     # Template languages
    | [$%]\{[^{}]{1,100}\} | \$t\([^()]{1,200}\) | \\\([\w.]{1,60}\)           # Shell, Ruby, i18next, Swift
    | %\#@\w{1,60}@ | %[A-Za-z_][A-Za-z0-9_]{2,60}%(?![A-Za-z0-9(@%])          # Apple's plurals, Symfony
    | \$(?<![A-Za-z0-9$]\$)                                                    # WebExtensions, PHP, Dart
      (?:[A-Za-z_][A-Za-z0-9_]{1,60}\$ | [a-z_][A-Za-z0-9_]{2,60} | [A-Z]{1,30}_[A-Z0-9_]{1,60})
"""

FIELD = r"\{\ ?(?:[$-]?\w[\w.\[\]-]{0,60})?(?:![rsa])?(?:,-?\d{1,2})?(?::[^{}\s][^{}]{0,30})?\ ?\}"
"""Python, .NET, Fluent and ICU's simple argument: `{}`, `{0:N2}`, `{name}`, `{ $name }`."""

ATTRIBUTE = r"""([\w:.@-]++)(?:\s*+=\s*+(\\?"[^"]*+"|\\?'[^']*+'|[^\s"'<>]+?(?=/?>|\s)))?"""
_NAME = r"[A-Za-z][A-Za-z0-9_:.-]{0,40}|\d{1,2}"
TAG = rf"""<(/?)({_NAME})((?:(?:\s++|(?<=["'])){ATTRIBUTE}){{0,30}}+)\s*+(/?)>"""

_PATH = r"(?:[A-Za-z0-9/._~:?\#@!$&*+;=-] | %[0-9A-Fa-f]{2} | ,(?=\d) | (?<=_)\([A-Za-z0-9_,.%-]{1,80}\))"
_HOST = r"[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,6}"
_ADDRESS = rf"""
    (?i:https?|ftp)://{_PATH}++
    | (?<![A-Za-z0-9._%+$@＠-])(?:
        www\.[A-Za-z0-9]{_PATH}++
        | [A-Za-z0-9][A-Za-z0-9._+-]{{0,63}}+@{_HOST}\.[A-Za-z]{{2,20}}
        | (?:[a-z0-9-]{{1,63}}+\.){{1,5}}(?:com|org|net|gov|edu|io|jp)(?![A-Za-z0-9])(?:\.[a-z]{{2}}\b)?
          (?:/{_PATH}*+)?
    )
    | @(?<![A-Za-z0-9%$\#@]@)[A-Za-z_][A-Za-z0-9_]{{1,60}}(?:\.[a-z0-9_]{{2,30}}){{0,3}}
"""
ADDRESS = re.compile(_ADDRESS, re.VERBOSE)
"""A URL, an e-mail address or a handle, and any full stop after it. Text that is not ASCII ends it."""

ADDRESS_HINTS = ("://", "@", "www.", ".com", ".org", ".net", ".gov", ".edu", ".io", ".jp")
"""Every address holds one of these."""

_HINTS = BytesAhoCorasick([hint.encode() for hint in (*ADDRESS_HINTS, *"%{<$\\")])
_ICU_SYNTAX = r"""
    \{\s?\w{1,60},\s?(?:number|date|time)\b[^{}]{0,60}\}
    | \{\s?\w{1,60},\s?(?:plural|select|selectordinal),[^{}]{0,60}\{
    | \}\s?=?[a-z0-9_]{1,30}\s?\{(?!\w{1,60}\})
"""
_CODE = re.compile(
    rf"{VARIABLE} | {_ICU_SYNTAX} | {FIELD} | {TAG} | (?<!\d){PRINTF} | (?<!\d)%L?[1-9](?!\d)", re.VERBOSE
)


def blanked(text: str) -> str:
    """`text` with spaces in place of its placeholders, tags and addresses, so that offsets still hold.

    >>> blanked("<b>%1$d</b> of 20 at https://example.com/3")[:18]
    '            of 20 '
    """
    if not _HINTS.find_matches_as_indexes(text.encode("utf-8", "replace")):
        return text
    return _CODE.sub(_spaces, ADDRESS.sub(_spaces, text))


def _spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])
