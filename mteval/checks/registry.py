"""Choosing the checks that are on, and running them on an output."""

import weakref
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

from mteval.checks.base import Check, Finding, Found, Lines
from mteval.checks.configured import custom_checks, glossary_check
from mteval.checks.texts import Texts
from mteval.corpus.corpus import Corpus, Need, rows_with
from mteval.corpus.output import Output
from mteval.io.settings import require_known

if TYPE_CHECKING:
    from mteval.engines.workspace import Workspace
    from mteval.gate.settings import EvaluationSettings

KINDS = (
    *("empty", "leaked", "escaped", "garbled", "repeated", "language", "untranslated", "shifted"),
    *("tokenized", "truncated", "omitted", "added", "placeholder", "markup", "url"),
    *("number", "negation", "politeness"),
)
"""Those of `rules.CHECKS`, which is slow to import, and is not imported when all are off."""

FAILED = "failed"
"""The kind of a segment that the system could not translate."""

_BUILT_IN = (*KINDS, "glossary", "meaning", FAILED)

_OF_CONTENT = ("number", "negation", "politeness")
"""A line that is no translation, such as a refusal, has that one fault and none of these."""

_MOST_MEASURED = 500_000
"""For how many lines of outputs the measurements are kept between `check` and `compare`."""

Side = tuple[Output, Found]
"""An output, with what `Checker.check` has found in it."""


class Checker:
    """The checks that are on, bound to one corpus."""

    def __init__(
        self,
        corpus: Corpus,
        settings: "EvaluationSettings | None" = None,
        workspace: "Workspace | None" = None,
    ) -> None:
        """Without settings, the built-in checks."""
        self._bind(corpus)
        off = settings.checks.off if settings else ()
        checks = [] if "all" in off else _rules()
        checks += _configured(corpus, settings, workspace) if settings and workspace else ()
        self.kinds = list(dict.fromkeys([*KINDS, *(check.kind for check in checks), "meaning", FAILED]))
        self.has_custom = not set(self.kinds).issubset(_BUILT_IN)
        if settings:
            require_known(off, [*self.kinds[:-1], "all"], "kind of check to turn off")
            require_known(settings.gate.max_new, self.kinds, "kind of check, as `max_new` takes")
        self._checks = [check for check in checks if not settings or settings.checks.is_on(check.kind)]
        self.notes = [note for check in self._checks for note in check.notes]

    def _bind(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._memo: dict[object, Any] = {}
        self._measured: dict[int, dict[object, Any]] = {}

    def on(self, corpus: Corpus) -> "Checker":
        """The same checks, for other segments of the same test set."""
        other = copy(self)
        other._bind(corpus)
        return other

    def check(self, output: Output) -> Found:
        """All the findings that show without a baseline."""
        found = {FAILED: [Finding(self._corpus.segments[row].id, FAILED) for row in sorted(output.failures)]}
        rows = [row for row, hypothesis in enumerate(output.hypotheses) if hypothesis is not None]
        texts = self._texts(output)
        lines_with = cache(lambda needs: self._lines(needs, texts, rows, found))
        for check in self._checks:
            if "baseline" not in check.needs:
                found.setdefault(check.kind, []).extend(_run(check, lines_with(check.needs)))
        return found

    def compare(self, baseline: Side, candidate: Side) -> tuple[Found, Found]:
        """Each side's findings, with those that show only beside the other side's translations."""
        pairs = enumerate(zip(baseline[0].hypotheses, candidate[0].hypotheses, strict=True))
        changed = [row for row, (old, new) in pairs if old != new and old is not None and new is not None]
        old_texts, new_texts = self._texts(baseline[0]), self._texts(candidate[0])
        before, after = dict(baseline[1]), dict(candidate[1])

        @cache
        def sides_with(needs: frozenset[Need]) -> tuple[Lines, Lines]:
            old = self._lines(needs, old_texts, changed, baseline[1])
            new = replace(old, hypotheses=candidate[0].texts(old.rows), output=new_texts, found=candidate[1])
            return (
                replace(old, found=before, other=new, baseline=old_texts),
                replace(new, found=after, other=old, baseline=old_texts),
            )

        for check in self._checks:
            if changed and "baseline" in check.needs:
                for found, lines in zip((before, after), sides_with(check.needs), strict=True):
                    both = [*found.get(check.kind, ()), *_run(check, lines)]
                    found[check.kind] = sorted(both, key=lambda finding: self._corpus.rows[finding.segment])
        return before, after

    def _texts(self, output: Output) -> Texts:
        """Its lines, with what has been measured of them. That is forgotten when the output is."""
        if id(output) not in self._measured:
            if len(self._measured) > max(2, _MOST_MEASURED // max(len(output.hypotheses), 1)):
                self._measured.popitem()
            self._measured[id(output)] = {}
            weakref.finalize(output, self._measured.pop, id(output), None)
        lines = [hypothesis or "" for hypothesis in output.hypotheses]
        return Texts(lines, self._corpus.pair.target, self._measured[id(output)])

    def _lines(self, needs: frozenset[Need], output: Texts, rows: Sequence[int], found: Found) -> Lines:
        segments, hypotheses = self._corpus.segments, output.lines
        rows = rows_with(needs, segments, rows)
        if len(rows) < len(segments):
            segments, hypotheses = tuple([segments[row] for row in rows]), [hypotheses[row] for row in rows]
        return Lines(self._corpus, rows, segments, hypotheses, found, output=output, corpus_memo=self._memo)


def _rules() -> list[Check]:
    from mteval.checks.rules import CHECKS

    return list(CHECKS)


def _configured(corpus: Corpus, settings: "EvaluationSettings", workspace: "Workspace") -> Iterator[Check]:
    """The checks that settings define. Their files are read now, before any translation is paid for."""
    yield glossary_check(corpus, settings.checks)
    if settings.metrics.reads_meaning and settings.checks.is_on("meaning"):
        from mteval.checks.meaning import meaning_check

        yield meaning_check(settings.metrics.meaning, corpus.pair.target, workspace)
    yield from custom_checks(corpus, settings.checks, workspace.root, taken=[*_BUILT_IN, "all"])


def _run(check: Check, lines: Lines) -> list[Finding]:
    findings, void = [], lines.void() if check.kind in _OF_CONTENT else set()
    for flaw in sorted(check.find(lines), key=lambda flaw: flaw.position) if lines.rows else ():
        strict = check.strict if flaw.strict is None else flaw.strict
        segment, texts = lines.segments[flaw.position].id, (flaw.problem, flaw.expected, flaw.got)
        if segment not in void:
            findings.append(Finding(segment, check.kind, strict, *texts, flaw.span, flaw.source_span))
    return findings
