"""The `[checks]` table of mteval.toml."""

import re

import msgspec

from mteval.corpus.languages import parse_pair
from mteval.io.settings import Name, Seconds, Settings


class CustomSettings(Settings, frozen=True, kw_only=True):
    """`[checks.custom.NAME]`: a pattern, a function or a program that says which translations are wrong."""

    forbid: Name | None = None
    """A pattern that no translation may match."""
    require: Name | None = None
    """A pattern that every translation must match."""
    callable: Name | None = None
    command: tuple[str, ...] = ()
    when: Name | None = None
    """Only the segments whose source matches this pattern are checked."""
    pair: str | None = None
    """Only the corpora of this pair are checked."""
    message: str = ""
    timeout: Seconds = 600
    """For one output."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.forbid, self.require, self.callable, self.command))) != 1:
            raise ValueError("give exactly one of `forbid`, `require`, `callable` and `command`")
        if self.pair:
            parse_pair(self.pair)


class CheckSettings(Settings, frozen=True, kw_only=True):
    off: tuple[str, ...] = ()
    """The kinds that are not looked for, or `all`."""
    custom: dict[str, CustomSettings] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.custom:
            if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
                raise ValueError(f"`{name}` cannot name a check; use lower-case letters, digits, `-` and `_`")

    def is_on(self, kind: str) -> bool:
        return kind not in self.off and "all" not in self.off
