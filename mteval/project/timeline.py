"""One segment's translations through the history."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from mteval.errors import InputError
from mteval.gate.run import Run, RunHeader, SegmentResult
from mteval.project.project import Project, find_project
from mteval.project.runfile import read_run
from mteval.project.store import StoredRun, read_history

Event = Literal["first", "broke", "mended", "changed", "failed"]


class Version(msgspec.Struct, frozen=True, kw_only=True):
    """One translation of a segment, from the run in which it appeared until it next changed."""

    run: str
    time: datetime
    label: str | None
    runs: int
    """How many runs in a row had it."""
    event: Event
    """`broke` if it has a kind of finding that the version before lacked; `mended` if it only lost one."""
    hypothesis: str | None
    """`None` if the segment failed or its text is withheld."""
    findings: list[str]
    scores: dict[str, float]


class Timeline(msgspec.Struct, frozen=True, kw_only=True):
    system: str
    corpus: str
    segment: str
    source: str | None
    versions: list[Version]
    """Oldest first."""
    broke: str | None
    """The run in which the segment gained a finding that it still has."""


def segment_history(
    segment: str, project_dir: str | Path = ".", *, systems: Sequence[str] = (), corpora: Sequence[str] = ()
) -> list[Timeline]:
    """Each system's translations of one segment over time. `segment` is its id in the latest run."""
    project = find_project(project_dir)
    stored = read_history(project).only(systems, corpora).by_pair().values()
    complete = ([entry for entry in entries if entry.header.complete] for entries in stored)
    timelines = [
        found for entries in complete if entries and (found := _timeline(project, str(segment), entries))
    ]
    if not timelines:
        raise InputError(
            f"No latest run has a segment `{segment}`. `mteval export segments` lists their ids."
        )
    return timelines


def _timeline(project: Project, name: str, entries: Sequence[StoredRun]) -> Timeline | None:
    latest = read_run(entries[-1].path)
    row = next((n for n, line in enumerate(latest.segments) if line.segment == name), None)
    if row is None:
        return None
    header = latest.header
    withheld = project.withholds_text(header.corpus) or any(entry.header.withhold_text for entry in entries)
    versions, broke = _versions(_lines(entries, latest, row))
    return Timeline(
        system=header.system,
        corpus=header.corpus,
        segment=name,
        source=None if withheld else latest.segments[row].source,
        versions=[replace(version, hypothesis=None) for version in versions] if withheld else versions,
        broke=broke,
    )


def _versions(lines: Iterable[tuple[RunHeader, SegmentResult]]) -> tuple[list[Version], str | None]:
    """The versions, and the run that brought the oldest of the findings that arose and still stand."""
    versions: list[Version] = []
    arose: dict[str, str | None] | None = None
    for header, line in lines:
        if versions and versions[-1].hypothesis == line.hypothesis:
            versions[-1] = replace(versions[-1], runs=versions[-1].runs + 1)
            continue
        # Runs of format 1 have their findings only in the comparison.
        beside = header.verdict.figures.broken
        kinds = {finding.kind for finding in (*line.findings, *beside) if finding.segment == line.segment}
        event: Event
        if line.hypothesis is None:
            event = "failed"
        elif arose is None:
            event, arose = "first", dict.fromkeys(kinds)
        else:
            event = "broke" if kinds - arose.keys() else "mended" if arose.keys() - kinds else "changed"
            standing = {kind: run for kind, run in arose.items() if kind in kinds}
            arose = standing | dict.fromkeys(kinds - arose.keys(), header.id)
        versions.append(
            Version(
                run=header.id,
                time=header.time,
                label=header.label,
                runs=1,
                event=event,
                hypothesis=line.hypothesis,
                findings=sorted(kinds),
                scores=line.scores,
            )
        )
    return versions, next(filter(None, (arose or {}).values()), None)


def _lines(entries: Sequence[StoredRun], latest: Run, row: int) -> Iterator[tuple[RunHeader, SegmentResult]]:
    """Each run's line for the segment at `row` of the `latest`, wherever it stood then."""
    today = latest.test_set()
    by_digest: dict[str, SegmentResult | None] = {}
    for entry in entries:
        if entry.header.digest not in by_digest:
            try:
                by_digest[entry.header.digest] = read_run(entry.path).paired_with(today, loosely=True)[row]
            except InputError:
                continue  # A damaged run leaves a gap.
        if line := by_digest[entry.header.digest]:
            yield entry.header, line
