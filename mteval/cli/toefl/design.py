"""`mteval toefl design`."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Json
from mteval.cli.toefl.options import StudyArgument, Systems
from mteval.cli.toefl.studies import find_study, translate_study
from mteval.toefl.allocation import Balance, make_design, measure_balance, require_feasible, with_readers
from mteval.toefl.booklets import entry_sheet, write_materials
from mteval.toefl.designs import (
    DESIGN_FILE,
    MAX_READERS,
    Design,
    find_design,
    freeze_design,
    require_replaceable,
)
from mteval.toefl.study import Study

_READERS = 60


def design(
    study_name: StudyArgument = None,
    readers: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_READERS, help=f"The number of booklets; {_READERS} by default."),
    ] = None,
    systems: Systems = None,
    per_reader: Annotated[
        int | None, typer.Option(min=1, help="Passages in a booklet; all by default.")
    ] = None,
    conditions: Annotated[
        list[str] | None, typer.Option("--condition", help="Repeat to deal the readers into conditions.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**32, help="0 by default.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Set the frozen design aside, and make a new one.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option(help="Where to write; by default, print/ in the study.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Translate the passages, freeze a balanced design, and write its booklets.

    Once a design is frozen, this prints it again, and a larger --readers adds booklets to it.
    """
    study = find_study(study_name)
    if not replace and (frozen := find_design(study.folder)):
        if not _is_as_asked(frozen, readers, systems, per_reader, conditions, seed):
            require_replaceable(study, replace)
        warn("Using the frozen design. To translate again and make a new one, add --replace.")
        made = with_readers(frozen, readers) if readers else frozen
        if made != frozen:
            freeze_design(made, study)
    else:
        readers, conditions = readers or _READERS, conditions or []
        # Both would be refused later too, but by then the translations are paid for.
        require_replaceable(study, replace)
        require_feasible(study, readers, per_reader, conditions)
        texts = translate_study(study, systems)
        made = make_design(
            study, texts, readers, per_reader=per_reader, conditions=conditions, seed=seed or 0
        )
        if kept := freeze_design(made, study, replace=replace):
            warn(f"The earlier design is kept as {kept}. Score its readers with --design.")
    # A folder for each design keeps the booklets of two designs from being mixed.
    folder = (output or study.folder / "print") / made.fingerprint
    write_materials(made, folder, study.passages)
    _report(made, study, folder, as_json)


def _is_as_asked(
    frozen: Design,
    readers: int | None,
    systems: list[str] | None,
    per_reader: int | None,
    conditions: list[str] | None,
    seed: int | None,
) -> bool:
    return (
        (readers is None or readers >= len(frozen.booklets))
        and (not systems or {*systems, frozen.control} == {*frozen.texts, frozen.control})
        and per_reader in (None, frozen.per_reader)
        and conditions in (None, frozen.conditions)
        and seed in (None, frozen.seed)
    )


def _report(made: Design, study: Study, folder: Path, as_json: bool) -> None:
    balance = measure_balance(made)
    files = {
        "design": study.folder / DESIGN_FILE,
        "booklets": folder / "readers" / "all-booklets.html",
        "answer_sheets": folder / "readers" / "answer-sheets.html",
        "key": folder / "key.html",
        "entry_sheet": entry_sheet(made, folder),
    }
    for warning in _warnings(made, study):
        warn(warning)
    readers, passages, systems = len(made.booklets), len(made.passages), list(made.texts)
    if as_json:
        counts = {"readers": readers, "passages": passages, "systems": systems, "balance": balance}
        print_json({"study": made.study, "fingerprint": made.fingerprint, **counts, "files": files})
        return
    say(f"Design {made.fingerprint}: {readers} readers, {passages} passages, in {', '.join(systems)}.")
    say(_describe(balance, len(systems)) + "\n")
    for name, path in files.items():
        say(f"{name.replace('_', ' ').capitalize():14} {path}")
    say("\nShow readers only what is under readers/.")


def _warnings(made: Design, study: Study) -> list[str]:
    warnings = [
        f"{system} leaves paragraphs empty in: {', '.join(empty)}. Readers will see them so."
        for system, texts in made.texts.items()
        if (
            empty := [passage for passage, paragraphs in texts.items() if not all(map(str.strip, paragraphs))]
        )
    ]
    if made.control is None:
        warnings.append(
            "The study has no control translation, so its scores will have nothing to stand beside."
        )
    if made.corrected(study.passages) != study.passages:
        warnings.append(
            "The passages or questions have changed since the design was frozen; these are the old ones."
        )
    return warnings


def _describe(balance: Balance, systems: int) -> str:
    held, read = (
        " to ".join(map(str, sorted(set(ends))))
        for ends in (balance.passages_per_system, balance.readers_per_text)
    )
    counts = f"Passages per system in a booklet: {held}. Readers per passage and system: {read}."
    if balance.exact:
        return f"The balance is exact. {counts}"
    return (
        "An exact balance is impossible, and this is the nearest. "
        f"{counts}\nFor an exact one, make the readers a "
        f"multiple of {balance.readers_multiple} and the passages in a booklet a multiple of {systems}."
    )
