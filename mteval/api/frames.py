"""Runs and their segments as tables: the same rows for `mteval export` and for pandas."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING

from mteval.project.project import Project, find_project
from mteval.project.records import Run, RunHeader
from mteval.project.store import find_run, read_history

if TYPE_CHECKING:
    import pandas as pd

_RUN = "id time system corpus pair label commit status verdict baseline error fingerprint".split()
_COUNTS = "segments translated reused failed seconds".split()
_PLACEMENT = "exam mark range score low high band learners simulated".split()
_READING = "reader accuracy low high no_passage signature".split()
_SEGMENT = "run system corpus segment tag changed failed broken".split()
_TEXT = "source hypothesis baseline failure".split()
_FIXED = {*_RUN, *_COUNTS, *_SEGMENT, *_TEXT}


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    """`None` is a missing value."""


def runs_frame(project_dir: str | Path = ".", *, include_withheld: bool = False) -> "pd.DataFrame":
    """One row per stored run, oldest first. A run file that cannot be read is named in a warning."""
    import pandas as pd

    project = find_project(Path(project_dir))
    history = read_history(project)
    for message in history.unreadable:
        warnings.warn(f"Skipped: {message}", stacklevel=2)
    frame = _frame(runs_sheet(project, [entry.header for entry in history.entries], include_withheld))
    return frame.assign(time=pd.to_datetime(frame["time"], utc=True))


def segments_frame(
    run: str | Path, project_dir: str | Path = ".", *, include_withheld: bool = False
) -> "pd.DataFrame":
    """One row per segment of a run, given by its id or its file. Withheld text is left out."""
    project = find_project(Path(project_dir))
    return _frame(segments_sheet(project, [find_run(project, str(run))], include_withheld))


def runs_sheet(project: Project, headers: Iterable[RunHeader], include_withheld: bool = False) -> Sheet:
    records = [_run_record(h, not include_withheld and is_withheld(project, h)) for h in headers]
    return _sheet([*_RUN, *_COUNTS], records)


def segments_sheet(project: Project, runs: Iterable[Run], include_withheld: bool = False) -> Sheet:
    records = [
        record
        for run in runs
        for record in _segment_records(run, not include_withheld and is_withheld(project, run.header))
    ]
    return _sheet([*_SEGMENT, *_TEXT], records)


def is_withheld(project: Project, header: RunHeader) -> bool:
    return header.withhold_text or project.withholds_text(header.corpus)


def _run_record(header: RunHeader, withheld: bool) -> dict[str, object]:
    record = {name: getattr(header, name) for name in (*_RUN, *_COUNTS)} | {
        "time": header.time.astimezone(UTC).isoformat(timespec="seconds"),
        "baseline": header.baseline and header.baseline.id,
        "error": "(withheld)" if header.error and withheld else header.error or header.gate_error,
    }
    for name, score in header.scores.items():
        record |= {_free(name): score.score, f"{name}_signature": score.signature}
    for name, result in header.comparison.metrics.items() if header.comparison else ():
        record |= {f"{name}_delta": result.delta, f"{name}_delta_low": result.low}
        record |= {f"{name}_delta_high": result.high, f"{name}_p_value": result.p_value}
    for prefix, part, names in (("toeic", header.toeic, _PLACEMENT), ("reading", header.reading, _READING)):
        record |= {f"{prefix}_{name}": getattr(part, name) for name in names if part}
    return record | {f"usage_{unit}": count for unit, count in header.usage.items()}


def _segment_records(run: Run, withheld: bool) -> Iterable[dict[str, object]]:
    header, kinds = run.header, dict[str, list[str]]()
    for broken in header.comparison.broken if header.comparison else ():
        kinds.setdefault(broken.segment, []).append(broken.kind)
    added = set(header.baseline.added) if header.baseline else set()
    for line in run.segments:
        compared = header.comparison and line.hypothesis is not None and line.segment not in added
        yield {
            "run": header.id,
            "system": header.system,
            "corpus": header.corpus,
            "segment": line.segment,
            "tag": line.tag,
            "changed": line.baseline is not None if compared else None,
            "failed": line.hypothesis is None,
            "broken": " ".join(kinds.get(line.segment, ())) or None,
            **{name: getattr(line, name) for name in _TEXT if not withheld},
            **{_free(name): score for name, score in line.scores.items()},
            **{f"{name}_delta": delta for name, delta in line.deltas.items()},
        }


def _free(metric: str) -> str:
    """A user's metric may be named like one of the fixed columns."""
    return f"{metric}_score" if metric in _FIXED else metric


def _sheet(first: Sequence[str], records: Sequence[dict[str, object]]) -> Sheet:
    columns = list(dict.fromkeys([*first, *(name for record in records for name in record)]))
    return Sheet(columns, [[record.get(name) for name in columns] for record in records])


def _frame(sheet: Sheet) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(sheet.rows), columns=list(sheet.columns))
