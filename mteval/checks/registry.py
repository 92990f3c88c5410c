"""The checks by kind, and running them on an output."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mteval.checks.base import Check, Finding, Lines
from mteval.checks.configured import custom_checks, glossary_check
from mteval.corpus.corpus import Corpus, Need, rows_with
from mteval.corpus.output import Output
from mteval.io.settings import require_known

if TYPE_CHECKING:
    from mteval.gate.settings import EvaluationSettings
    from mteval.metrics.base import Workspace


def _rule(kind: str, home: str, *needs: Need, strict: bool = False) -> Check:
    """The function `KIND_lines` of a module of this package, which is imported when it is first used."""

    def find(lines: Lines) -> Any:
        return getattr(import_module(f"mteval.checks.{home}"), f"{kind}_lines")(lines)

    return Check(kind, find, strict, frozenset(needs))


CHECKS = (
    _rule("empty", "completeness", strict=True),
    _rule("leaked", "artefacts"),
    _rule("escaped", "artefacts"),
    _rule("garbled", "garbled"),
    _rule("repeated", "repetition"),
    _rule("language", "language"),
    _rule("language", "language", "baseline"),
    _rule("untranslated", "untranslated"),
    _rule("untranslated", "untranslated", "baseline"),
    _rule("shifted", "shifted"),
    _rule("shifted", "shifted", "baseline"),
    _rule("tokenized", "tokenized"),
    _rule("tokenized", "tokenized", "baseline"),
    _rule("truncated", "completeness", "source"),
    _rule("truncated", "completeness", "baseline"),
    _rule("omitted", "completeness", "source"),
    _rule("omitted", "completeness", "baseline"),
    _rule("added", "completeness"),
    _rule("added", "completeness", "baseline"),
    _rule("garbled", "emoji"),
    _rule("placeholder", "placeholders", strict=True),
    _rule("markup", "markup", strict=True),
    _rule("url", "addresses", strict=True),
    _rule("number", "numbers"),
    _rule("number", "numbers", "baseline"),
    _rule("negation", "negation", "references"),
    _rule("negation", "negation", "baseline"),
    _rule("politeness", "politeness"),
    _rule("politeness", "politeness", "baseline"),
)
"""In the order in which they run, but for those that need a baseline, which run last."""

_OF_CONTENT = ("number", "negation", "politeness")
"""A line that is no translation, such as a refusal, has that one fault and none of these."""

FAILED = "failed"
"""The kind of a segment that the system could not translate."""

Found = Mapping[str, Sequence[Finding]]
"""Findings by kind, in the order of the corpus."""


class Checker:
    """The checks that are on, bound to one corpus."""

    def __init__(
        self,
        corpus: Corpus,
        settings: "EvaluationSettings | None" = None,
        workspace: "Workspace | None" = None,
    ) -> None:
        """Without settings, the built-in checks."""
        self._corpus, self._memo = corpus, dict[object, Any]()
        if settings is None or workspace is None:
            self._checks = list(CHECKS)
            return
        checks = [*CHECKS, *_configured(corpus, settings, workspace)]
        self.kinds = list(dict.fromkeys([*(check.kind for check in checks), "meaning", FAILED]))
        off = settings.checks.off
        require_known(off, [*self.kinds[:-1], "all"], "kind of check to turn off")
        require_known(settings.gate.max_new, self.kinds, "kind of check, as `max_new` takes")
        self._checks = [check for check in checks if check.kind not in off and "all" not in off]
        self.notes = [note for check in self._checks for note in check.notes]

    def on(self, corpus: Corpus) -> "Checker":
        """The same checks, for other segments of the same test set."""
        other = copy(self)
        other._corpus, other._memo = corpus, {}
        return other

    def check(self, output: Output) -> Found:
        """All that shows without a baseline."""
        rows = [row for row, hypothesis in enumerate(output.hypotheses) if hypothesis is not None]
        found = {FAILED: [Finding(self._corpus.segments[row].id, FAILED) for row in sorted(output.failures)]}
        lines_with = cache(lambda needs: self._lines(needs, output, rows, found))
        for check in self._checks:
            if "baseline" not in check.needs:
                found.setdefault(check.kind, []).extend(_run(check, lines_with(check.needs)))
        return found

    def check_beside(
        self, side: tuple[Output, Found], other: tuple[Output, Found], baseline: Output
    ) -> Found:
        """One side's findings, with those that show only beside the other side's translations."""
        pairs = enumerate(zip(side[0].hypotheses, other[0].hypotheses, strict=True))
        changed = [row for row, texts in pairs if texts[0] != texts[1] and None not in texts]
        found = dict(side[1])

        @cache
        def lines_with(needs: frozenset[Need]) -> Lines:
            lines = self._lines(needs, side[0], changed, found)
            beside = self._lines(needs, other[0], changed, other[1])
            return replace(lines, other=beside, baseline=baseline.hypotheses)

        for check in self._checks:
            if changed and "baseline" in check.needs:
                both = [*found.get(check.kind, ()), *_run(check, lines_with(check.needs))]
                found[check.kind] = sorted(both, key=lambda finding: self._corpus.rows[finding.segment])
        return found

    def _lines(self, needs: frozenset[Need], output: Output, rows: Sequence[int], found: Found) -> Lines:
        rows = rows_with(needs, self._corpus.segments, rows)
        segments, texts = [self._corpus.segments[row] for row in rows], output.texts(rows)
        return Lines(self._corpus, rows, segments, texts, found, memo=self._memo, output=output.hypotheses)


def _configured(corpus: Corpus, settings: "EvaluationSettings", workspace: "Workspace") -> Iterator[Check]:
    """The checks that settings define. Their files are read now, before any translation is paid for."""
    yield glossary_check(corpus, settings.checks)
    if settings.metrics.reads_meaning and not {"meaning", "all"} & set(settings.checks.off):
        from mteval.checks.meaning import meaning_check

        yield meaning_check(settings.metrics.meaning, corpus.pair.target, workspace)
    taken = [*(check.kind for check in CHECKS), "glossary", "meaning", FAILED, "all"]
    yield from custom_checks(corpus, settings.checks, workspace.root, taken)


def _run(check: Check, lines: Lines) -> list[Finding]:
    findings, void = [], lines.void() if check.kind in _OF_CONTENT else set()
    for flaw in sorted(check.find(lines), key=lambda flaw: flaw.position) if lines.rows else ():
        strict = check.strict if flaw.strict is None else flaw.strict
        segment, texts = lines.segments[flaw.position].id, (flaw.problem, flaw.expected, flaw.got)
        if segment not in void:
            findings.append(Finding(segment, check.kind, strict, *texts, flaw.span, flaw.source_span))
    return findings
