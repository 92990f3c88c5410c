"""The findings of outputs by themselves, with no baseline and no metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from mteval.checks.base import Span
from mteval.checks.registry import Checker
from mteval.corpus.corpus import Corpus, plain_corpus
from mteval.corpus.files import load_outputs
from mteval.corpus.languages import parse_pair
from mteval.corpus.lists import checked_hypotheses, checked_segments
from mteval.corpus.output import Output
from mteval.errors import withholding
from mteval.io.progress import Track, untracked
from mteval.io.settings import require_lists
from mteval.io.text import file_names
from mteval.metrics.base import Workspace
from mteval.project.plain import PlainOptions, plain_setup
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
    """Every check that needs no baseline, but for the kinds that are `off`. `project` adds its `[checks]`.

    >>> [finding.kind for finding in lint([""], ["駅はどこですか。"], "ja-en")]
    ['empty']
    """
    corpus = plain_corpus("`sources`", parse_pair(pair), checked_segments(references, sources))
    output = Output("hypotheses", checked_hypotheses(hypotheses, corpus.segments))
    return _lint(corpus, [output], PlainOptions(glossary=glossary, off=off, project=project), untracked)[
        0
    ].findings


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
    options = PlainOptions(glossary=glossary, off=off, project=project, withhold_text=withhold_text)
    require_lists(files=files)
    # With no test set to share, the files may be unrelated, as a folder of catalogues is.
    groups = [files] if source or references else [[file] for file in files]
    names = iter(file_names(list(map(Path, files))))
    systems: list[Linted] = []
    notes: list[Note] = []
    for group in groups:
        corpus, outputs = load_outputs(group, references, pair, source, encoding)
        systems += _lint(corpus, [replace(output, name=next(names)) for output in outputs], options, track)
        notes += [*corpus.notes, *(note for output in outputs for note in output.notes)]
    return Lint(systems, notes)


def _lint(corpus: Corpus, outputs: Sequence[Output], options: PlainOptions, track: Track) -> list[Linted]:
    setup = plain_setup(corpus, outputs, options)
    checker, systems = Checker(setup.corpus, setup.settings, Workspace(setup.root, track=track)), []
    for output in setup.outputs:
        with withholding(setup.restricted):
            found = [finding for findings in checker.check(output).values() for finding in findings]
        shown = (
            f.redacted() if setup.restricted else f
            for f in sorted(found, key=lambda f: corpus.rows[f.segment])
        )
        findings = [
            LintFinding(
                f.segment, f.kind, f.strict, message(f), f.span, output.lines.get(corpus.rows[f.segment])
            )
            for f in shown
        ]
        systems.append(Linted(output.name, int(output.tried.sum()), findings))
    return systems
