"""A run's file: JSON Lines, with a header and then one line per segment."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mteval.gate.comparison import Comparison
from mteval.gate.run import (
    FORMAT,
    INCOMPLETE,
    Deferred,
    Run,
    RunHeader,
    SegmentResult,
    lines_digest,
    microseconds,
)
from mteval.gate.verdict import decide
from mteval.io.digests import json_digest
from mteval.io.files import damaged, decode_stored, write_atomically
from mteval.reasons import Effect, Note, Reason
from mteval.report.verdict_json import header_json

_RUNS_KEPT, _LINES_KEPT = 16, 2**14
_READER_FAILED = "The model reader, which is not gated, could not read: "


class _Figures(msgspec.Struct):
    """A header gives the comparison beside the rest of its verdict, and not inside it."""

    grounds: msgspec.Raw
    comparison: Comparison | None = None


class _Seal(msgspec.Struct):
    """The header's `digest` covers the texts. This one covers the statistics, which the gate also trusts."""

    statistics_digest: str | None = None


class _Comparison1(Comparison, frozen=True, kw_only=True):
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class _Verdict1(msgspec.Struct):
    """Format 1 holds sentences, where later formats hold reasons as data."""

    verdict: str = "ungated"
    error: str | None = None
    gate_error: str | None = None
    reasons: list[str] = []
    notes: list[str] = []
    comparison: _Comparison1 | None = None


def write_run(path: Path, run: Run, *, with_learners: bool = False) -> None:
    header = header_json(run.header, with_learners=with_learners)
    header["statistics_digest"] = _statistics_digest(run.segments)
    write_atomically(path, msgspec.json.Encoder().encode_lines([header, *run.segments]))


def read_header(path: Path) -> RunHeader:
    with path.open("rb") as file:
        return _decode_header(file.readline(), str(path))


def read_run(path: Path) -> Run:
    first, _, rest = path.read_bytes().partition(b"\n")
    header = _decode_header(first, str(path))
    try:
        segments = msgspec.json.Decoder(SegmentResult).decode_lines(rest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(str(path), error) from None
    sealed = decode_stored(first, _Seal, str(path), FORMAT).statistics_digest
    if (lines_digest(segments), _statistics_digest(segments)) != (header.digest, sealed):
        raise damaged(str(path), "lines were lost or changed")
    return Run(header, segments)


def _statistics_digest(lines: Sequence[SegmentResult]) -> str | None:
    statistics = [line.statistics for line in lines]
    return json_digest(statistics)[:16] if any(statistics) else None


class RunFiles:
    """Makes runs whose lines stay in their files. It holds only those of the few that were read last."""

    def __init__(self, headers: Iterable[RunHeader]) -> None:
        longest = max((header.segments for header in headers), default=0)
        self.read = lru_cache(min(_RUNS_KEPT, 1 + _LINES_KEPT // (longest + 1)))(read_run)

    def deferred(self, path: Path, header: RunHeader, lines: int) -> Run:
        return Run(header, Deferred(lines, lambda: self.read(path).segments))


def open_runs(paths: Sequence[Path]) -> list[Run]:
    """Each run's header, with segments that are read from its file when they are wanted."""
    headers = {path: read_header(path) for path in paths}
    files = RunFiles(headers.values())
    return [files.deferred(path, header, header.segments) for path, header in headers.items()]


def _decode_header(line: bytes, where: str) -> RunHeader:
    header = decode_stored(line, RunHeader, where, FORMAT)
    if header.format == 1:
        return _migrated(header, decode_stored(line, _Verdict1, where, FORMAT))
    comparison = decode_stored(line, _Figures, where, FORMAT).comparison
    return replace(header, verdict=replace(header.verdict, comparison=comparison))


def _migrated(header: RunHeader, old: _Verdict1) -> RunHeader:
    worded = old.comparison or _Comparison1(name="")
    enforced = bool(old.verdict != "ungated" or old.error or old.gate_error)
    remarks = [_stated(text, "regressed") for text in (old.reasons if enforced else worded.reasons)]
    remarks += [_stated(old.gate_error, "invalid")] if old.gate_error else []
    remarks += [Reason(INCOMPLETE, message=old.error, effect="failed")] if old.error else []
    remarks += [_stated(text) for text in (*worded.notes, *old.notes)]
    figures = old.comparison and msgspec.convert(old.comparison, Comparison, from_attributes=True)
    verdict = decide(remarks, figures, enforced)
    return replace(header, format=FORMAT, sequence=microseconds(header.time), verdict=verdict)


def _stated(text: str, effect: Effect | None = None) -> Reason:
    if text.startswith(_READER_FAILED):  # The one sentence of format 1 that may quote the test set.
        return Note("gate.advisory-failed", "reading", message=text.removeprefix(_READER_FAILED))
    return Reason("gate.as-stated", figures={"text": text}, effect=effect)
