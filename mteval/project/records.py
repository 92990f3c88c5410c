"""A run, and its file: JSON Lines, with a header and then one line per segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from mteval.gate.records import Comparison
from mteval.io.digests import json_digest
from mteval.io.files import damaged, decode_stored, write_atomically
from mteval.metrics.base import Score
from mteval.toefl.model_reading import ModelReading
from mteval.toeic.placement import Placement

FORMAT = 1

Verdict = Literal["pass", "regressed", "ungated"]
FileName = Annotated[str, msgspec.Meta(pattern=r"^[^./\\\x00][^/\\\x00]*$")]


class SegmentResult(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Has either a `hypothesis` or a `failure`."""

    segment: str
    source: str
    hypothesis: str | None = None
    failure: str | None = None
    tag: str | None = None
    scores: dict[str, float] = {}
    """By each metric alone, and the TOEIC mark where the scale knows this segment."""
    baseline: str | None = None
    """The baseline's translation, where it differs. With it, a run explains its verdict by itself."""
    deltas: dict[str, float] = {}


class BaselineUse(msgspec.Struct, frozen=True, kw_only=True):
    """The run that this one was compared with, and the ids of the segments that only one of them has."""

    id: str
    system: str
    label: str | None
    added: list[str]
    dropped: list[str]


class RunHeader(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: FileName
    system: FileName
    corpus: FileName
    pair: str
    label: str | None = None
    commit: str | None = None
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    mteval: str
    fingerprint: str
    """Of the segments that were to be translated, with their references."""
    digest: str
    """Of the lines that follow: shows a damaged file, and an output that has not changed."""
    status: Literal["ok", "failed"]
    error: str | None = None
    verdict: Verdict = "ungated"
    gate_error: str | None = None
    """Why a run that should have been gated was not."""
    reasons: list[str] = []
    """Why it regressed."""
    notes: list[str] = []
    scores: dict[str, Score] = {}
    toeic: Placement | None = None
    reading: ModelReading | None = None
    baseline: BaselineUse | None = None
    comparison: Comparison | None = None
    segments: int = 0
    translated: int = 0
    reused: int = 0
    failed: int = 0
    seconds: float = 0.0
    """Spent translating."""
    segments_per_second: float | None = None
    usage: dict[str, int] = {}
    withhold_text: bool = False


@dataclass(frozen=True)
class Run:
    header: RunHeader
    segments: Sequence[SegmentResult]


def digest(segments: Sequence[SegmentResult]) -> str:
    return json_digest([(line.segment, line.source, line.hypothesis) for line in segments])[:16]


def write_run(path: Path, run: Run) -> None:
    write_atomically(path, msgspec.json.Encoder().encode_lines([run.header, *run.segments]))


def read_header(path: Path) -> RunHeader:
    with path.open("rb") as file:
        return decode_stored(file.readline(), RunHeader, str(path), FORMAT)


def read_run(path: Path) -> Run:
    first, _, rest = path.read_bytes().partition(b"\n")
    header = decode_stored(first, RunHeader, str(path), FORMAT)
    try:
        segments = msgspec.json.Decoder(SegmentResult).decode_lines(rest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(str(path), error) from None
    if digest(segments) != header.digest:
        raise damaged(str(path), "lines were lost or changed")
    return Run(header, segments)
