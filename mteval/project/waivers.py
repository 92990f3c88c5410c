"""Waivers: findings that a team has looked at and accepted, in a table that it commits."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import astuple, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path

from mteval.checks.base import Finding
from mteval.corpus.corpus import Corpus
from mteval.corpus.matching import Texts, match_texts
from mteval.errors import InputError
from mteval.gate.evaluator import Evaluator
from mteval.grouping import grouped
from mteval.io.digests import json_digest
from mteval.io.settings import require_known, require_lists, suggest
from mteval.io.sheets import write_table
from mteval.io.tables import read_table
from mteval.io.text import storable
from mteval.project.project import Project, find_project
from mteval.project.store import find_run
from mteval.reasons import Note

WAIVER_FILE = "waivers.csv"


@dataclass(frozen=True)
class Waiver:
    """One row of the file. It holds no text of the test set, which may be restricted."""

    corpus: str
    system: str
    """Blank for every system."""
    segment: str
    kind: str
    reason: str
    date: str
    digest: str
    """Digests of the source and the references, joined by a hyphen. They find the segment when lines move."""
    findings: str = ""
    """A digest of what each accepted finding was about, such as which placeholder. Blank for any."""

    def covers(self, finding: Finding, source: str) -> bool:
        """Whether it waives this finding in its segment, which has that `source`."""
        return finding.kind == self.kind and (not self.findings or _about(finding, source) in self.findings)

    @property
    def texts(self) -> Texts:
        """The segment as `match_texts` takes it, with digests for its texts."""
        source, _, references = self.digest.partition("-")
        return self.segment, source, (references,)


@dataclass(frozen=True)
class Accepted:
    """What `mteval.accept` returns."""

    path: Path
    waivers: Sequence[Waiver]


def accept(
    run: str | Path,
    segments: Sequence[str],
    reason: str,
    project_dir: str | Path = ".",
    *,
    kind: str | None = None,
) -> Accepted:
    """Waive a run's findings in `segments`: those of one `kind`, or else all that count against the run."""
    require_lists(segments=segments)
    if not (segments and reason.strip()):
        raise InputError(
            "Name a segment with `--segment`, and say with `--reason` why its finding is acceptable."
        )
    project = find_project(project_dir)
    found = find_run(project, run)
    header, lines = found.header, {line.segment: line for line in found.segments}
    require_known(list(map(str, segments)), lines, f"segment of the run {header.id}")
    today, added = f"{datetime.now(UTC):%Y-%m-%d}", []
    for line in (lines[name] for name in dict.fromkeys(map(str, segments))):
        new = [finding for finding in header.verdict.figures.broken if finding.segment == line.segment]
        findings = [*new, *line.findings] if kind else new or line.findings
        kinds = list(dict.fromkeys(finding.kind for finding in findings))
        if not kinds or (kind and kind not in kinds):
            raise InputError(
                f"Segment {line.segment} has no {f'`{kind}` ' if kind else ''}finding in the run {header.id}."
                + (f" It has: {', '.join(kinds)}." if kinds else "")
            )
        _, source, (references,) = _digested(line.segment, line.source, line.references)
        digest = f"{source}-{references}"
        for name in [kind] if kind else kinds:
            about = {_about(each, line.source) for each in (*new, *line.findings) if each.kind == name}
            cells = name, storable(reason.strip()), today, digest, " ".join(sorted(about))
            added.append(Waiver(header.corpus, header.system, line.segment, *cells))
    replaced = {_identity(waiver) for waiver in added}
    kept = [waiver for waiver in read_waivers(project) if _identity(waiver) not in replaced]
    path = project.root / WAIVER_FILE
    write_table(path, [field.name for field in fields(Waiver)], map(astuple, [*kept, *added]))
    return Accepted(path, added)


def read_waivers(project: Project) -> dict[Waiver, str]:
    """Each waiver, with its file and row."""
    path = project.root / WAIVER_FILE
    if not path.exists():
        return {}
    required, optional = ("corpus", "segment", "kind", "reason", "digest"), ("system", "date", "findings")
    table = read_table(path, required, optional, may_be_empty=True)
    columns = [[cell.strip() for cell in table.text(field.name)] for field in fields(Waiver)]
    waivers = {Waiver(*cells): table.where(row) for row, cells in enumerate(zip(*columns, strict=True))}
    for waiver, where in waivers.items():
        if blank := [name for name in required if not getattr(waiver, name)]:
            raise InputError(
                f"{where} has no `{blank[0]}`. Delete the row, and make it with `mteval accept`."
            )
    return waivers


def require_valid(project: Project, evaluators: Sequence[Evaluator]) -> None:
    kinds = {evaluator.corpus.name: evaluator.checker.kinds for evaluator in evaluators}
    for waiver, where in read_waivers(project).items():
        if waiver.corpus in kinds and waiver.kind not in (known := kinds[waiver.corpus]):
            raise InputError(
                f"{where}: `{waiver.kind}` is not a kind of check. {suggest(waiver.kind, known)}"
            )


def unused_notes(project: Project) -> Iterator[Note]:
    """A note on each waiver for a system or corpus that the project does not run."""
    for waiver, where in read_waivers(project).items():
        if not any(corpus == waiver.corpus and waiver.system in ("", name) for name, corpus in project.pairs):
            yield Note("project.waiver-unused", where)


def waivers_for(project: Project, system: str, corpus: Corpus) -> dict[Waiver, str | None]:
    """Each of one system's waivers, with its segment's id today; `None` if that source is gone."""
    own = [w for w in read_waivers(project) if w.corpus == corpus.name and w.system in ("", system)]
    if not own:
        return {}
    # In the corpus's order, as far as ids that are line numbers tell it.
    waived = sorted({waiver.texts for waiver in own}, key=lambda texts: (len(texts[0]), texts))
    today = [_digested(segment.id, segment.source, segment.references) for segment in corpus.segments]
    rows = dict(zip(waived, match_texts(today, waived), strict=True))
    return {waiver: None if (row := rows[waiver.texts]) is None else today[row][0] for waiver in own}


def waived_by(waivers: Mapping[Waiver, str | None], corpus: Corpus) -> Callable[[Finding], list[Waiver]]:
    """A function that gives the waivers that cover a finding."""
    by_segment = grouped((segment, waiver) for waiver, segment in waivers.items())
    return lambda finding: [
        waiver
        for waiver in by_segment.get(finding.segment, ())
        if waiver.covers(finding, corpus.segments[corpus.rows[finding.segment]].source)
    ]


def waiver_notes(waivers: Mapping[Waiver, str | None], used: Set[Waiver]) -> Iterator[Note]:
    """Notes that list the waivers: those that a run's findings `used`, and the others."""
    alike: dict[tuple[str, str, str], list[str]] = {}
    for waiver, segment in waivers.items():
        state = "waived" if waiver in used else "waiver-idle" if segment else "waiver-lapsed"
        alike.setdefault((state, waiver.kind, waiver.reason), []).append(segment or waiver.segment)
    for (state, kind, reason), segments in alike.items():
        yield Note(f"project.{state}", kind, tuple(segments), {"reason": reason, "file": WAIVER_FILE})


def _identity(waiver: Waiver) -> tuple[str, ...]:
    return waiver.corpus, waiver.system, waiver.segment, waiver.kind, waiver.digest


def _about(finding: Finding, source: str) -> str:
    # With the source in it, the digest of a short text such as a number cannot be guessed.
    return f"f{json_digest([source.strip(), finding.expected])[:6]}"


def _digested(segment: str, source: str, references: Sequence[str]) -> Texts:
    # The letter keeps a spreadsheet from taking it for a number.
    return segment, f"s{json_digest(source.strip())[:12]}", (json_digest(sorted(references))[:6],)
