"""Runs and their segments as tables: the same rows for `mteval export` and for pandas."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from mteval.errors import InputError
from mteval.gate.run import Run, RunHeader
from mteval.grouping import grouped
from mteval.io.outputs import TABLES, require_output
from mteval.io.settings import require_known
from mteval.project.project import Project, find_project
from mteval.project.store import choose_runs, find_run, read_history
from mteval.report.verdict_json import header_json

if TYPE_CHECKING:
    import pandas as pd

_RUN = "id time system corpus pair label commit status verdict baseline error fingerprint".split()
_COUNTS = "segments translated reused failed seconds".split()
_PLACEMENT = "exam mark range score low high band learners simulated beats at_least faulty".split()
_READING = "reader accuracy low high no_passage signature".split()
_TOEFL = "segments changed score low high estimated last_score readers_due simulated".split()
_SEGMENT = "run system corpus segment tag changed failed broken".split()
_TEXT = "source hypothesis baseline failure".split()
_FIXED = {*_RUN, *_COUNTS, *_SEGMENT, *_TEXT}


Record = dict[str, object]
"""One row. `None` is a missing value."""


@dataclass(frozen=True)
class Exported:
    """What `mteval.export` returns."""

    path: Path
    rows: int
    withheld: list[str]
    """The corpora whose text was left out."""
    unreadable: list[str]


def runs_frame(project_dir: str | Path = ".", *, include_withheld: bool = False) -> "pd.DataFrame":
    """One row per stored run, oldest first. A run file that cannot be read is named in a warning."""
    import pandas as pd

    project = find_project(project_dir)
    history = read_history(project)
    for message in history.unreadable.values():
        warnings.warn(f"Skipped: {message}", stacklevel=2)
    runs = _shown(project, [Run(entry.header, ()) for entry in history.entries], include_withheld)
    frame = pd.DataFrame(_records("runs", runs), columns=None if runs else [*_RUN, *_COUNTS])
    return frame.assign(time=pd.to_datetime(frame["time"], utc=True))


def segments_frame(
    run: str | Path, project_dir: str | Path = ".", *, include_withheld: bool = False
) -> "pd.DataFrame":
    """One row per segment of a run, given by its id or its file. Withheld text is left out."""
    import pandas as pd

    project = find_project(project_dir)
    return pd.DataFrame(_records("segments", _shown(project, [find_run(project, run)], include_withheld)))


def export(
    table: Literal["runs", "segments"],
    project_dir: str | Path = ".",
    runs: Sequence[str | Path] = (),
    *,
    systems: Sequence[str] = (),
    corpora: Sequence[str] = (),
    output: str | Path | None = None,
    include_withheld: bool = False,
) -> Exported:
    """Write a table: of every stored run, or of the segments of each system's latest run on each corpus."""
    from mteval.io.sheets import write_table

    require_known([table], ("runs", "segments"), "table to export")
    project = find_project(project_dir)
    require_output(path := Path(output or project.results / f"{table}.csv"), TABLES)
    if table == "runs" and not runs:
        history = read_history(project).only(systems, corpora)
        chosen = [Run(entry.header, ()) for entry in history.entries]
        unreadable = list(history.unreadable.values())
        if not chosen:
            raise InputError("There is no such run yet. Make one with `mteval run`.")
    else:
        found = choose_runs(project, runs, systems, corpora)
        chosen, unreadable = list(found.runs), list(found.unreadable)
        if found.lost:
            raise InputError(f"{' '.join(unreadable)} It may be a latest run, so name the runs to export.")
    shown = _shown(project, chosen, include_withheld)
    records = _records(table, shown)
    write_table(path, list(records[0]), [list(record.values()) for record in records])
    withheld = sorted({run.header.corpus for run in shown if run.header.withhold_text})
    return Exported(path, len(records), withheld, unreadable)


def _shown(project: Project, runs: Sequence[Run], include_withheld: bool) -> list[Run]:
    if include_withheld:
        return [Run(replace(run.header, withhold_text=False), run.segments) for run in runs]
    return list(map(project.redacted, runs))


def _records(table: str, runs: Sequence[Run]) -> list[Record]:
    """Every record has every column, in one order."""
    if table == "runs":
        first, records = [*_RUN, *_COUNTS], [_run_record(run.header) for run in runs]
    else:
        first, records = [*_SEGMENT, *_TEXT], [record for run in runs for record in _segment_records(run)]
    blank: Record = dict.fromkeys([*first, *(name for record in records for name in record)])
    return [blank | record for record in records]


def _run_record(header: RunHeader) -> Record:
    worded = header_json(header)
    record = {name: worded[name] for name in (*_RUN, *_COUNTS)} | {
        "time": header.time.astimezone(UTC).isoformat(timespec="seconds"),
        "baseline": header.baseline and header.baseline.id,
        "error": "(withheld)"
        if worded["error"] and header.withhold_text
        else worded["error"] or worded["gate_error"],
    }
    for name, score in header.scores.items():
        record |= {_free(name): score.score, f"{name}_signature": score.signature}
    for name, result in header.verdict.figures.metrics.items():
        record |= {f"{name}_delta": result.delta, f"{name}_delta_low": result.low}
        record |= {f"{name}_delta_high": result.high, f"{name}_p_value": result.p_value}
    for prefix, names in (("toeic", _PLACEMENT), ("reading", _READING), ("toefl", _TOEFL)):
        part = getattr(header, prefix)
        record |= {f"{prefix}_{name}": getattr(part, name) for name in names if part}
    if header.cost is not None:
        record["cost"] = header.cost
    if header.latency:
        record |= {"latency_median": header.latency.median, "latency_p95": header.latency.p95}
    return record | {f"usage_{unit}": count for unit, count in header.usage.items()}


def _segment_records(run: Run) -> Iterable[Record]:
    header, comparison = run.header, run.header.verdict.comparison
    kinds = grouped((finding.segment, finding.kind) for finding in header.verdict.figures.broken)
    added = set(header.baseline.added) if header.baseline else set()
    for line in run.segments:
        compared = comparison and line.hypothesis is not None and line.segment not in added
        yield {
            "run": header.id,
            "system": header.system,
            "corpus": header.corpus,
            "segment": line.segment,
            "tag": line.tag,
            "changed": line.baseline is not None if compared else None,
            "failed": line.hypothesis is None,
            "broken": " ".join(kinds.get(line.segment, ())) or None,
            **{name: getattr(line, name) for name in _TEXT if not header.withhold_text},
            **{_free(name): score for name, score in line.scores.items()},
            **{f"{name}_delta": delta for name, delta in line.deltas.items()},
        }


def _free(metric: str) -> str:
    """A metric's column, which must not be one of the fixed ones, whatever a user has called the metric."""
    return f"{metric}_score" if metric in _FIXED else metric
