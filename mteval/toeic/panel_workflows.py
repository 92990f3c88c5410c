"""`validate` and `calibrate`, the public functions that turn a panel into errors and into a scale."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from mteval.corpus.panel import MethodName, PanelSettings, SelectionSettings
from mteval.errors import InputError
from mteval.io.files import write_stored
from mteval.io.outputs import require_output
from mteval.io.progress import Track, untracked
from mteval.io.records import Frame, rows_frame
from mteval.io.settings import convert_settings, require_known
from mteval.io.text import read_bytes
from mteval.reasons import Note
from mteval.toeic.calibration import Calibration, calibrate_panel, require_length, selection_notes
from mteval.toeic.panel import PanelOptions, find_panel, load_panel
from mteval.toeic.probes import probe_marking
from mteval.toeic.selection import SELECTORS
from mteval.toeic.validation import (
    Errors,
    Protocol,
    fit_test,
    folds,
    guessing_error,
    held_out,
    paper_candidates,
    summarise,
)
from mteval.toeic.waves import link_waves


class Validation(Struct, frozen=True, kw_only=True):
    """The held-out errors of selection methods, by method."""

    protocol: Protocol
    """The protocol of `methods` and `by_length`."""
    methods: dict[str, Errors]
    fixed: dict[str, Errors] | None
    """The errors under the fixed protocol, if both protocols were asked for."""
    by_length: dict[int, dict[str, Errors]]
    guessing_error: float
    exam: str
    learners: int
    left_out: int
    """How many of the learners the errors are measured on."""
    segments: int
    simulated: bool
    notes: tuple[Note, ...]

    def frame(self) -> Frame:
        """A row per protocol and method, then one per method at each `length` of the curve."""
        tables = [(self.protocol, None, self.methods), ("fixed", None, self.fixed or {})]
        return rows_frame(
            {"method": name, "protocol": how, "length": length, **asdict(errors), "simulated": self.simulated}
            for how, length, table in [*tables, *((self.protocol, *item) for item in self.by_length.items())]
            for name, errors in table.items()
        )


def validate(
    panel: str | Path | None = None,
    *,
    methods: Sequence[str] = (),
    length: int | None = None,
    protocol: Literal["nested", "fixed", "both"] = "nested",
    lengths: Iterable[int] = (),
    strongest: bool = False,
    paper_filter: bool = False,
    track: Track = untracked,
    **options: Unpack[PanelOptions],
) -> Validation:
    """Compare selection methods, by default all, by their error on learners who were left out."""
    names = list(dict.fromkeys([methods] if isinstance(methods, str) else methods or SELECTORS))
    require_known(names, SELECTORS, "method")
    require_known([protocol], ("nested", "fixed", "both"), "protocol")
    source = find_panel(panel, options)
    with source.open_marker(track) as marker:
        marked = link_waves(load_panel(source, marker, track))[0].with_scores()
    marks, scores, notes = marked.marks, marked.scores, list(marked.notes)
    counted = paper_candidates(marks, scores) if paper_filter else np.ones(len(scores), bool)

    def errors(size: int | None, how: Protocol) -> dict[str, Errors]:
        table = {}
        with track("Validating", len(names) * len(folds(scores))) as advance:
            for name in names:
                # `all` has no short form, and stays beside the others as the yardstick.
                settings = _selection(source.settings, name, None if name == "all" else size, strongest)
                require_length(marked, settings)
                selection = fit_test(marks, scores, settings).selection
                notes.extend(note for note in selection_notes(settings, selection) if note not in notes)
                residuals = held_out(marks, scores, settings, how, advance).residuals
                table[name] = summarise(residuals[counted], selection, marked.exam)
        return table

    first: Protocol = "fixed" if protocol == "fixed" else "nested"
    length = source.settings.length if length is None else length
    return Validation(
        protocol=first,
        methods=errors(length, first),
        fixed=errors(length, "fixed") if protocol == "both" else None,
        by_length={int(size): errors(size, first) for size in sorted(set(lengths))},
        guessing_error=guessing_error(scores, counted),
        exam=marked.exam.name,
        learners=len(scores),
        left_out=int(counted.sum()),
        segments=len(marked.segments),
        simulated=marked.simulated,
        notes=tuple(notes),
    )


def calibrate(
    panel: str | Path | None = None,
    *,
    method: MethodName | None = None,
    length: int | None = None,
    strongest: bool = False,
    output: str | Path | None = None,
    track: Track = untracked,
    **options: Unpack[PanelOptions],
) -> Calibration:
    """Make a scale from a panel, and write it to `output` if that is given."""
    if output:
        _require_scale_output(Path(output))
    source = find_panel(panel, options)
    if length is None and method != "all":
        length = source.settings.length
    settings = _selection(source.settings, method or source.settings.method, length, strongest)
    if strongest and not settings.strongest:
        raise InputError("`--strongest` chooses a short test by the method `auto`, so give it a `--length`.")
    with source.open_marker(track) as marker:
        marked = load_panel(source, marker, track)
        probes, notes = probe_marking(marker, marked) if marker else ((), [])
    made = calibrate_panel(marked, settings, track)
    scale = made.scale
    if output:
        if scale.corpus and marked.corpus:
            route = Path(os.path.relpath(marked.corpus.folder.resolve(), Path(output).resolve().parent))
            scale = replace(scale, corpus=replace(scale.corpus, folder=route.as_posix()))
        write_stored(Path(output), scale)
    return replace(made, scale=scale, notes=(*made.notes, *notes), probes=probes)


def _selection(stored: PanelSettings, method: str, length: int | None, strongest: bool) -> SelectionSettings:
    """The panel's own settings for selection, with the caller's laid over them."""
    values = {
        key: value for key, value in asdict(stored).items() if key in SelectionSettings.__struct_fields__
    }
    values |= {"method": method, "length": int(length) if isinstance(length, np.integer) else length}
    values["strongest"] = (strongest or stored.strongest) and method == "auto" and length is not None
    return convert_settings(values, SelectionSettings, "The selection")


def _require_scale_output(output: Path) -> None:
    """Refuse to replace any file but an earlier scale, which may be damaged."""
    start = read_bytes(output)[:100] if output.is_file() else b""
    if start and (output.suffix.lower() != ".json" or b'"exam"' not in start):
        raise InputError(f"{output} exists and is not a scale, so it is left alone. Name another file.")
    require_output(output, (".json",), role="scale")
