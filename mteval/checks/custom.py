"""The user's own checks: a pattern, a function or a program."""

import json
import re
import reprlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from mteval.checks.base import Flaw, Lines
from mteval.checks.settings import CustomSettings
from mteval.corpus.corpus import Corpus, Segment, require_sources
from mteval.corpus.languages import Pair, parse_pair
from mteval.engines.functions import call_function
from mteval.engines.process import run_lines
from mteval.engines.secrets import redact
from mteval.errors import InputError, RunError
from mteval.io.settings import PROJECT_FILE
from mteval.io.text import read_lines

_LONGEST_MESSAGE = 500
_PATTERN_SECONDS = 10.0
"""For one line. A pattern that needs more is backtracking without end."""


class CustomCheck:
    def __init__(self, name: str, settings: CustomSettings, root: Path) -> None:
        self._name, self._settings, self._root = name, settings, root
        self._when, self._forbid, self._require = map(self._compiled, ("when", "forbid", "require"))

    def rehearse(self, corpus: Corpus) -> None:
        """Put one line to a function or program, so that a broken one shows before any translation."""
        if self._applies(corpus.pair) and not (self._forbid or self._require):
            for segment in (each for each in corpus.segments if self._selects(each)):
                self._ask(corpus.pair, [segment], [(*segment.references, segment.source)[0]])
                break

    def find(self, lines: Lines) -> Iterator[Flaw]:
        if not self._applies(lines.pair):
            return
        if self._when:
            require_sources(lines.corpus.segments, f"The check `{self._name}`")
        positions = [n for n, segment in enumerate(lines.segments) if self._selects(segment)]
        if self._forbid or self._require:
            yield from self._match(lines, positions)
        elif positions:
            segments, texts = [lines.segments[n] for n in positions], [lines.hypotheses[n] for n in positions]
            messages = zip(positions, self._ask(lines.pair, segments, texts), strict=True)
            yield from (Flaw(position, "said", got=message) for position, message in messages if message)

    def _applies(self, pair: Pair) -> bool:
        return not self._settings.pair or parse_pair(self._settings.pair) == pair

    def _selects(self, segment: Segment) -> bool:
        return not self._when or bool(self._search(self._when, segment.source, segment))

    def _match(self, lines: Lines, positions: Sequence[int]) -> Iterator[Flaw]:
        message, deadline = self._settings.message, time.monotonic() + self._settings.timeout
        for position in positions:
            line, segment = lines.hypotheses[position], lines.segments[position]
            if self._forbid and (match := self._search(self._forbid, line, segment)):
                problem = "said" if message else "forbidden"
                yield Flaw(position, problem, got=message or match[0], span=match.span())
            elif self._require and not self._search(self._require, line, segment):
                yield Flaw(position, "said" if message else "unmatched", self._require.pattern, message)
            if time.monotonic() > deadline:
                raise self._too_slow(segment)

    def _search(self, pattern: regex.Pattern[str], text: str, segment: Segment) -> regex.Match[str] | None:
        try:
            return pattern.search(text, timeout=min(self._settings.timeout, _PATTERN_SECONDS))
        except TimeoutError:
            raise self._too_slow(segment) from None

    def _too_slow(self, segment: Segment) -> RunError:
        return RunError(
            f"The check `{self._name}` timed out at segment {segment.id}. "
            "Simplify its pattern: a repeat inside a repeat can take for ever."
        )

    def _ask(self, pair: Pair, segments: Sequence[Segment], texts: Sequence[str]) -> list[str]:
        """What is wrong with each text, or an empty string."""
        settings = self._settings
        requests = [segment.request(pair, text) for segment, text in zip(segments, texts, strict=True)]
        if settings.callable:
            replies = call_function(settings.callable, self._root, requests, timeout=settings.timeout)
        else:
            lines = list(map(json.dumps, requests))
            replies = run_lines(settings.command, lines, cwd=self._root, timeout=settings.timeout)
        # `True` could mean either that it passes or that it is wrong.
        texts_only = isinstance(replies, list) and all(isinstance(each, str | None) for each in replies)
        if not texts_only or len(replies) != len(requests):
            raise RunError(
                f"The check `{self._name}` returned {redact(reprlib.repr(replies))} for {len(requests)} "
                "segments. Return a list that has, for each, what is wrong as text, or `None`."
            )
        return [redact(reply or "").strip()[:_LONGEST_MESSAGE] for reply in replies]

    def _compiled(self, key: str) -> regex.Pattern[str] | None:
        pattern = getattr(self._settings, key)
        try:
            return regex.compile(pattern) if pattern else None
        except regex.error as error:
            raise InputError(
                f"{self._place(key)}: `{key}` of the check `{self._name}` is not a regular expression: "
                f"{error}. Put a backslash before a sign that stands for itself, and use single quotes."
            ) from None

    def _place(self, key: str) -> str:
        """The file and line of `key`, which the TOML parser does not keep."""
        path, inside = self._root / PROJECT_FILE, False
        for number, line in enumerate(read_lines(path) if path.is_file() else (), 1):
            inside = inside or bool(re.match(rf"""\s*(?:\[.*\.)?["']?{self._name}["']?\s*[\]=.]""", line))
            if inside and re.match(rf"[^#]*\b{key}\s*=", line):
                return f"{path}, line {number}"
        return str(path)
