"""The reading study's workflows that start from systems' translations: `audit`, `design` and `read`.

Auditing a frozen design needs no project, templates or statistics, so those are imported where they are used.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mteval.errors import InputError, withholding
from mteval.io.progress import Track, untracked
from mteval.io.settings import convert_settings, suggest
from mteval.project.studies import find_study
from mteval.reasons import Note
from mteval.toefl.allocation import make_design, require_feasible, with_control, with_readers, with_wave
from mteval.toefl.auditing import Audit, audit_texts
from mteval.toefl.designs import (
    Design,
    are_alike,
    find_design,
    freeze_design,
    load_design,
    require_replaceable,
)
from mteval.toefl.marking import mark_study, require_unanswered
from mteval.toefl.model_reading import (
    ModelReadings,
    QuestionResult,
    Reader,
    answer_questions,
    compare_readings,
    prompt_count,
)
from mteval.toefl.study import Study, Texts

if TYPE_CHECKING:
    from mteval.project.project import Project
    from mteval.toefl.booklets import PrintedDesign

DEFAULT_READERS = 60


def audit(
    study: str | Path | None = None,
    *,
    systems: Sequence[str] = (),
    fresh: bool = False,
    include_withheld: bool = False,
    track: Track = untracked,
) -> Audit:
    """List the key terms that each translation lacks, and the source words that may give answers away.

    It reads the frozen design's texts. With no design it reads those that `design` would freeze, and with
    `fresh` or `systems` it translates.
    """
    found = find_study(study, include_withheld)
    if not (fresh or systems) and (frozen := find_design(found.folder)):
        return audit_texts(found, frozen.passages, frozen.texts, frozen.fingerprint)
    texts, notes = _texts(found, systems, track, fresh=fresh or bool(systems))
    result = audit_texts(found, found.passages, with_control(found, texts))
    return msgspec.structs.replace(result, notes=[*notes, *result.notes])


def design(
    study: str | Path | None = None,
    *,
    readers: int | None = None,
    systems: Sequence[str] = (),
    per_reader: int | None = None,
    conditions: Sequence[str] = (),
    seed: int | None = None,
    one_system: bool = False,
    add: str | None = None,
    fresh: bool = False,
    replace: bool = False,
    output: str | Path | None = None,
    include_withheld: bool = False,
    track: Track = untracked,
) -> "PrintedDesign":
    """Freeze a balanced design, and write its booklets under `output`.

    Its texts are those of each system's latest run, unless there is none or `fresh` is given. Once a design
    is frozen, this writes its newest booklets again, more `readers` add to them, and `add` names a system
    whose new text gets a top-up wave.
    """

    from mteval.toefl.booklets import print_design

    found = find_study(study, include_withheld)
    systems, conditions = _names(systems), _names(conditions)
    folder = found.folder / "print" if output is None else Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the booklets.")
    if add is not None:
        if systems or conditions or replace or one_system or (per_reader, seed) != (None, None):
            raise InputError(
                "A wave follows its design. Beside --add, give only --readers, --fresh or --output."
            )
        made, notes = _topped_up(found, add, readers, track, fresh)
        freeze_design(made, found)
        return print_design(made, found, folder, notes)
    if not replace and (frozen := find_design(found.folder)):
        if fresh or not frozen.allows(readers, systems, per_reader, conditions, seed, one_system):
            require_replaceable(found, replace)
        made = frozen if readers is None else with_readers(frozen, readers)
        if made != frozen:
            freeze_design(made, found)
        return print_design(made, found, folder, [Note("toefl.frozen-design")])
    readers = DEFAULT_READERS if readers is None else readers
    # Refuse now what would be refused after the translations were paid for.
    require_replaceable(found, replace)
    require_unanswered(found)
    require_feasible(found, readers, per_reader, conditions, seed or 0)
    texts, notes = _texts(found, systems, track, fresh=fresh)
    made = make_design(
        found,
        texts,
        readers,
        per_reader=per_reader,
        conditions=conditions,
        seed=seed or 0,
        one_system=one_system,
    )
    if kept := freeze_design(made, found, replace=replace):
        notes.append(Note("toefl.design-kept", str(kept)))
    from mteval.toefl.planning import design_notes

    notes += design_notes(made, found.settings.passages == "fixed")
    return print_design(made, found, folder, notes)


def _topped_up(
    study: Study, system: str, readers: int | None, track: Track, fresh: bool
) -> tuple[Design, list[Note]]:
    """The design with a wave for the system's newest text. If its last wave is that one, it is kept."""
    from mteval.toefl.waves import Waves, tally

    frozen = load_design(study.folder)
    if {p.id: p.paragraphs for p in frozen.passages} != {p.id: p.paragraphs for p in study.passages}:
        raise InputError(
            f"The passages of {study.name} have changed since its design was frozen, so earlier answers "
            "cannot be linked to a new wave's. Restore them, or start again with --replace."
        )
    read = set()
    if study.responses and (marked := mark_study(study)).design:
        read = {arm.system for arm in Waves(tally(marked.answers), frozen).weights}
    texts, notes = _texts(study, [system], track, fresh=fresh)
    for wave in frozen.waves[-1:]:
        if wave.system == system and are_alike(frozen.texts[wave.version], texts[system]):
            return with_readers(frozen, readers) if readers else frozen, [*notes, Note("toefl.frozen-wave")]
        if wave.version not in read:
            notes.append(Note("toefl.wave-superseded", wave.version))
    return with_wave(frozen, system, texts[system], read, readers), notes


def read(
    study: str | Path | None = None,
    *,
    systems: Sequence[str] = (),
    model: str | None = None,
    base_url: str | None = None,
    key_env: str | None = None,
    include_withheld: bool = False,
    track: Track = untracked,
) -> ModelReadings:
    """Have a model reader answer the questions on each system's translation, and with no passage.

    `model`, with `base_url` and `key_env` for a server, replaces the project's `[reader]`.
    """
    from mteval.io.cache import open_cache
    from mteval.project.project import find_project

    found = find_study(study, include_withheld)
    project = find_project(found.folder)
    reader = _model_reader(project, model, base_url, key_env)
    with open_cache(project.root) as cache:
        choices = cache.section("reader")

        def answers(label: str, texts: Texts | None) -> list[QuestionResult]:
            with (
                _withholding(found, f"The reader {reader.name}"),
                track(f"reading {label}", prompt_count(found.passages)) as advance,
            ):
                return answer_questions(reader, found.passages, texts, choices, advance)

        # First, so that a reader which cannot run is found out before any system is paid to translate.
        no_passage = answers("no passage", None)
        results = {
            name: answers(name, texts)
            for name, texts in with_control(found, _texts(found, systems, track, fresh=True)[0]).items()
        }
    return compare_readings(reader, found, results, no_passage)


def _withholding(study: Study, who: str) -> AbstractContextManager[None]:
    return withholding(study.settings.withhold_text, who, "Add --include-withheld to see it.")


def _texts(
    study: Study, names: Sequence[str], track: Track, *, fresh: bool
) -> tuple[dict[str, Texts], list[Note]]:
    """Each named system's translation (by default, all that run on the study), with notes on their origin.

    A system's latest run is what was gated. Unless `fresh`, it translates only if that run lacks a paragraph.
    """
    from mteval.project.project import find_project
    from mteval.project.runfile import read_run
    from mteval.project.store import read_history
    from mteval.project.translation import translate_all

    project, names = find_project(study.folder), _names(names)
    systems = {name: system for name, system in project.systems.items() if system.pair == study.pair}
    chosen = [name for name in dict.fromkeys(names) if name != study.control or name in systems]
    if unknown := [name for name in chosen if name not in systems]:
        raise InputError(f"There is no {study.pair} system `{unknown[0]}`. {suggest(unknown[0], systems)}")
    if not names:
        chosen = [name for name in systems if study.name in (systems[name].settings.corpora or [study.name])]
    if names and not chosen:
        raise InputError(f"`{study.control}` is the control, which is always included. Name a system.")
    if not chosen:
        raise InputError(
            f"No system translates the study {study.name}. Add one for {study.pair} under systems/, "
            f"or add `{study.name}` to the `corpora` of one."
        )
    texts, notes = {}, []
    latest = {} if fresh else read_history(project).latest(complete=True)
    for name in chosen:
        run = read_run(entry.path) if (entry := latest.get((name, study.name))) else None
        lines = run.paired_with(study.corpus.segments) if run else []
        hypotheses = [line.hypothesis for line in lines if line and line.hypothesis is not None]
        if run and len(hypotheses) == len(study.corpus.segments):
            notes.append(Note("toefl.from-run", name, figures={"run": run.header.id}))
        else:
            notes += [] if fresh else [Note("toefl.translated-now", name)]
            with (
                _withholding(study, f"The system {name}"),
                track(name, len(study.corpus.segments)) as advance,
            ):
                hypotheses = translate_all(project, systems[name], study.corpus, advance)
        texts[name] = study.passage_texts(hypotheses)
    return texts, notes


def _model_reader(project: "Project", model: str | None, base_url: str | None, key_env: str | None) -> Reader:
    from mteval.toefl.reader import build_reader
    from mteval.toefl.reader_settings import ReaderSettings

    # `model` replaces the whole table, so that the project's key can never be sent to another server.
    if model is not None:
        given = {"model": model, "base_url": base_url, "key_env": key_env}
        return build_reader(convert_settings(given, ReaderSettings, "The reader's options"), Path())
    if base_url or key_env:
        raise InputError("--base-url and --key-env describe another reader. Name it with --model.")
    if project.settings.reader is None:
        raise InputError(
            'Name a reader with --model, or add a [reader] table with `model = "..."` to mteval.toml.'
        )
    return build_reader(project.settings.reader, project.root)


def _names(names: Sequence[str]) -> list[str]:
    """A string is one name, not a sequence of letters."""
    return [names] if isinstance(names, str) else list(names)
