"""The findings of outputs by themselves, with no baseline and no metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import msgspec

from mteval.checks.base import Finding, Span
from mteval.checks.registry import Checker
from mteval.corpus.files import load_outputs
from mteval.corpus.lists import load_lists
from mteval.engines.workspace import Workspace
from mteval.errors import withholding
from mteval.io.progress import Track, untracked
from mteval.io.settings import require_lists
from mteval.io.text import file_names
from mteval.project.plain import Plain, prepare_plain
from mteval.reasons import Note
from mteval.report.findings import message


class LintFinding(msgspec.Struct, frozen=True):
    segment: str
    kind: str
    strict: bool
    message: str
    span: Span | None
    """The characters of the translation that it is about."""
    line: int | None = None
    """Where the unit is in its file, unless that is plain text."""


class Linted(msgspec.Struct, frozen=True):
    """One output's findings, in the order of its segments."""

    name: str
    segments: int
    findings: list[LintFinding]


@dataclass(frozen=True)
class Lint:
    """What `mteval.lint_files` returns."""

    systems: Sequence[Linted]
    notes: Sequence[Note] = ()

    @property
    def exit_code(self) -> int:
        return int(any(finding.strict for system in self.systems for finding in system.findings))


def lint(
    hypotheses: Sequence[str],
    sources: Sequence[str],
    pair: str,
    references: Sequence[Sequence[str | None]] | None = None,
    *,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
) -> list[LintFinding]:
    """Run every check that needs no baseline, except the kinds in `off`. `project` adds its `[checks]`.

    >>> [finding.kind for finding in lint([""], ["駅はどこですか。"], "ja-en")]
    ['empty']
    """
    corpus, outputs = load_lists({"hypotheses": hypotheses}, references, pair, sources)
    [linted] = _lint(prepare_plain(corpus, outputs, project, glossary=glossary, off=off), untracked)
    return linted.findings


def lint_files(
    files: Sequence[str | Path],
    pair: str,
    source: str | Path | None = None,
    references: Sequence[str | Path] = (),
    *,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
    withhold_text: bool = False,
    encoding: str = "utf-8",
    track: Track = untracked,
) -> Lint:
    """`lint` for each file."""
    require_lists(files=files)
    # With no test set to share, the files may be unrelated, as a folder of catalogues is.
    groups = [files] if source or references else [[file] for file in files]
    names = iter(file_names(list(map(Path, files))))
    systems: list[Linted] = []
    notes: list[Note] = []
    for group in groups:
        corpus, outputs = load_outputs(group, references, pair, source, encoding)
        named = [replace(output, name=next(names)) for output in outputs]
        plain = prepare_plain(corpus, named, project, glossary=glossary, off=off, withhold_text=withhold_text)
        systems += _lint(plain, track)
        notes += [*corpus.notes, *(note for output in outputs for note in output.notes)]
    return Lint(systems, notes)


def _lint(plain: Plain, track: Track) -> Iterator[Linted]:
    checker = Checker(plain.corpus, plain.settings, Workspace(plain.root, track=track))
    rows = plain.corpus.rows
    for output in plain.outputs:
        with withholding(plain.restricted):
            found = sorted(chain(*checker.check(output).values()), key=lambda finding: rows[finding.segment])
        findings = [
            LintFinding(f.segment, f.kind, f.strict, message(f), f.span, output.lines.get(rows[f.segment]))
            for f in (map(Finding.redacted, found) if plain.restricted else found)
        ]
        yield Linted(output.name, int(output.tried.sum()), findings)
