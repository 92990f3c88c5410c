"""The reading study's workflows, which `mteval.toefl` exports. They draw on the project that holds a study.

A study is given as its folder, or by its name in the project of the working folder. With none given, it is
that project's only one. Commands load only what they use, so each workflow imports its own heavy modules.
"""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, cast

import msgspec

from mteval.corpus.languages import parse_pair
from mteval.errors import InputError, withholding
from mteval.io.frames import TableSource, path_of
from mteval.io.progress import Track, untracked
from mteval.io.settings import convert_settings, project_withholds, suggest
from mteval.reasons import Note
from mteval.toefl.allocation import make_design, require_feasible, with_control, with_readers, with_wave
from mteval.toefl.auditing import Audit, audit_texts
from mteval.toefl.conversion import load_conversion
from mteval.toefl.designs import (
    Design,
    are_alike,
    find_design,
    freeze_design,
    load_design,
    read_design,
    require_replaceable,
)
from mteval.toefl.responses import (
    Marked,
    Responses,
    mark_study,
    mark_tables,
    read_responses,
    require_unanswered,
)
from mteval.toefl.study import STUDY_FILE, Study, Texts, is_study, load_study

if TYPE_CHECKING:
    from mteval.project.project import Project
    from mteval.toefl.authoring import StartedStudy
    from mteval.toefl.booklets import PrintedDesign
    from mteval.toefl.item_analysis import ItemAnalysis
    from mteval.toefl.model_reading import ModelReadings, QuestionResult, Reader
    from mteval.toefl.planning import PowerAnalysis
    from mteval.toefl.scoring import Passages, StudyResult

DEFAULT_READERS = 60


def init(
    name: str,
    pair: str,
    *,
    sheet: "TableSource | None" = None,
    encoding: str = "utf-8",
    project_dir: str | Path = ".",
) -> "StartedStudy":
    """Write a new study under corpora/: from a `sheet` with one row per question, or as an outline."""
    from mteval.project.project import find_project
    from mteval.toefl.authoring import OUTLINE, StartedStudy, read_passages, write_study

    if not re.fullmatch(r"[^\W_][\w-]*", name):
        raise InputError(f"`{name}` cannot name a study's folder. Use letters, digits, - and _.")
    folder, languages = find_project(project_dir).root / "corpora" / name, parse_pair(pair)
    if folder.exists():
        raise InputError(f"{folder} exists already. Give the study another name.")
    passages = [OUTLINE] if sheet is None else read_passages(sheet, languages, encoding)
    write_study(folder, pair, passages)
    return StartedStudy(name, folder, len(passages), sum(len(p.questions) for p in passages), sheet is None)


def power(
    difference: float = 10,
    systems: int = 4,
    *,
    power: float = 0.8,
    readers: int | None = None,
    passages: int | None = None,
    per_reader: int | None = None,
    one_system: bool = False,
    fixed: bool = False,
    pilot: "TableSource | None" = None,
    study: str | Path | None = None,
    encoding: str | None = None,
    accuracy: float = 70,
    questions: float = 5,
    reader_sd: float = 10,
    passage_sd: float = 12,
    interaction_sd: float = 5,
) -> "PowerAnalysis":
    """Find the numbers of readers and passages that detect `difference` points between two of `systems`.

    The spread is estimated from the responses in `pilot`, or else assumed from the last five arguments.
    """
    from mteval.toefl import planning
    from mteval.toefl.waves import tally

    seconds: list[float] = []
    if pilot is None:
        spread = planning.assumed_spread(accuracy, questions, reader_sd, passage_sd, interaction_sd)
        basis = Note("toefl.assumed-spread", figures={"accuracy": accuracy, "questions": questions})
        simulated = False
    else:
        marked, _, _ = _marked(pilot, study, None, encoding)
        cells = tally([answer for answer in marked.answers if answer.wave == 1] or marked.answers).cells
        spread, simulated, questions = planning.pilot_spread(cells), marked.simulated, cells.asked.mean()
        seconds = [answer.seconds for answer in marked.answers if answer.seconds > 0]
        basis = Note("toefl.simulated-pilot" if simulated else "toefl.pilot")
    minutes = float(questions * (fmean(seconds) if seconds else planning.SECONDS_A_QUESTION) / 60)
    planner = planning.Planner(difference, systems, spread, per_reader, one_system, fixed, minutes)
    sizes = planner.sizes(readers, passages, power)
    notes = (
        [*planning.sitting_notes(sizes)]
        if sizes
        else [Note("toefl.power-not-reached", figures={"power": power})]
    )
    return planning.PowerAnalysis(difference, systems, spread, sizes, simulated, basis, notes)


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
    # Before the translations are paid for.
    require_replaceable(found, replace)
    require_unanswered(found)
    require_feasible(found, readers, per_reader, conditions, seed or 0)
    from mteval.toefl.planning import design_notes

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
    return print_design(
        made, found, folder, [*notes, *design_notes(made, found.settings.passages == "fixed")]
    )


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
    marked, answered = mark_study(study) if study.responses else (None, None)
    read = {arm.system for arm in Waves(tally(marked.answers), frozen).weights} if marked and answered else ()
    texts, notes = _texts(study, [system], track, fresh=fresh)
    for wave in frozen.waves[-1:]:
        if wave.system == system and are_alike(frozen.texts[wave.version], texts[system]):
            return with_readers(frozen, readers) if readers else frozen, [*notes, Note("toefl.frozen-wave")]
        if wave.version not in read:
            notes.append(Note("toefl.wave-superseded", wave.version))
    return with_wave(frozen, system, texts[system], read, readers), notes


def score(
    responses: "TableSource | Sequence[TableSource]",
    *,
    study: str | Path | None = None,
    design: str | Path | None = None,
    control: str | None = None,
    table: "TableSource | None" = None,
    trim: float = 0,
    passages: "Passages | None" = None,
    figure: str | Path | None = None,
    differences_figure: str | Path | None = None,
    encoding: str | None = None,
) -> "StudyResult":
    """Turn readers' answers, one row per reader and question, into accuracies, scores and differences.

    `design` is the file of an earlier design, and `table` a conversion with `percent` and `score`.
    Each figure is a file to write, as SVG or PNG.
    """
    from mteval.toefl.scoring import score_marked

    result = score_marked(
        *_marked(responses, study, design, encoding),
        control=control,
        conversion=None if table is None else load_conversion(table, encoding or "utf-8"),
        trim=trim,
        passages=passages,
    )
    if figure or differences_figure:
        from mteval.report.toefl_figures import save_figures

        save_figures(result, figure, differences_figure)
    return result


def items(
    responses: "TableSource | Sequence[TableSource]",
    *,
    study: str | Path | None = None,
    design: str | Path | None = None,
    control: str | None = None,
    top: int = 3,
    encoding: str | None = None,
    include_withheld: bool = False,
) -> "ItemAnalysis":
    """Find the reliability, how each question works, and each system's `top` falls below the control."""
    from mteval.toefl.item_analysis import analyse_items
    from mteval.toefl.scoring import find_control

    if top < 0:
        raise InputError(f"Cannot list the top {top} questions. Give 0 or more.")
    marked, found, frozen = _marked(responses, study, design, encoding)
    written = found.passages if found else ()
    # A design's file does not say whether it is restricted, so its folder is asked.
    owner = find_study(Path(design).parent) if design and is_study(Path(design).parent) else found
    restricted = any(each.settings.withhold_text for each in (found, owner) if each) or project_withholds(
        Path()
    )
    withheld = bool(frozen) and restricted and not include_withheld
    result = analyse_items(
        marked,
        frozen.corrected(written) if frozen else written,
        None if withheld or marked.text_in_doubt else frozen,
        find_control(marked, found, frozen, control),
        top,
    )
    notes = [Note("toefl.words-withheld", frozen.study)] if frozen and withheld else []
    notes += [Note("toefl.unknown-text")] if marked.text_in_doubt else []
    return msgspec.structs.replace(result, notes=[*result.notes, *notes])


def read(
    study: str | Path | None = None,
    *,
    systems: Sequence[str] = (),
    model: str | None = None,
    base_url: str | None = None,
    key_env: str | None = None,
    include_withheld: bool = False,
    track: Track = untracked,
) -> "ModelReadings":
    """Have a model reader answer the questions on each system's translation, and with no passage.

    `model`, with `base_url` and `key_env` for a server, replaces the project's `[reader]`.
    """
    from mteval.io.cache import open_cache
    from mteval.project.project import find_project
    from mteval.toefl.model_reading import answer_questions, compare_readings, prompt_count

    found = find_study(study, include_withheld)
    project = find_project(found.folder)
    reader = _model_reader(project, model, base_url, key_env)
    with open_cache(project.root) as cache:
        choices = cache.section("reader")

        def answers(label: str, texts: Texts | None) -> "list[QuestionResult]":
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


def find_study(name: str | Path | None, include_withheld: bool = False) -> Study:
    """The study, whose `withhold_text` takes in its project's setting and `include_withheld`."""
    folder = Path(name or ".")
    study = load_study(folder if is_study(folder) else _folder_in_project(str(name or "")))
    withhold = not include_withheld and (study.settings.withhold_text or project_withholds(study.folder))
    return replace(study, settings=msgspec.structs.replace(study.settings, withhold_text=withhold))


def _folder_in_project(name: str) -> Path:
    from mteval.project.project import find_project

    folders = {each: folder for each, folder in find_project().folders.items() if is_study(folder)}
    if not folders:
        raise InputError(f"This project has no study. Write one as corpora/NAME/{STUDY_FILE}.")
    if not name and len(folders) > 1:
        raise InputError(f"This project has several studies. Name one of: {', '.join(sorted(folders))}.")
    if name and name not in folders:
        raise InputError(f"There is no study `{name}`. {suggest(name, folders)}")
    return folders[name or min(folders)]


def _withholding(study: Study, who: str) -> AbstractContextManager[None]:
    return withholding(study.settings.withhold_text, who, "Add --include-withheld to see it.")


def _marked(
    sources: "TableSource | Sequence[TableSource]",
    name: str | Path | None,
    design: str | Path | None,
    encoding: str | None,
) -> tuple[Marked, Study | None, Design | None]:
    """The answers in one table or several, with their study and design where they have them."""
    tables, study = [], None
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        table, study = _responses_with_study(
            cast(TableSource, source), study.folder if study else name, encoding, has_key=design is not None
        )
        tables.append(table)
    if not tables:
        raise InputError("There are no responses to read. Give a table.")
    marked, answered = mark_tables(tables, study, None if design is None else read_design(Path(design)))
    return marked, study, answered


def _responses_with_study(
    source: TableSource, name: str | Path | None, encoding: str | None, *, has_key: bool = False
) -> tuple[Responses, Study | None]:
    """Read responses, and find their study: the one named, or that holds the file, or the project's only one.

    The last is looked for only if the table holds choices, which need a key.
    """
    path = path_of(source)
    name = name or next(filter(is_study, path.resolve().parents if path else ()), None)
    study = find_study(name) if name else None
    responses = read_responses(source, encoding or (study.settings.encoding if study else "utf-8"))
    if not (study or has_key or responses.table.has("correct")):
        try:
            study = find_study(None)
        except InputError as error:
            raise InputError(
                f"{responses.table.path} holds choices, which need the key of a --study. {error}"
            ) from None
    return responses, study


def _texts(
    study: Study, names: Sequence[str], track: Track, *, fresh: bool
) -> tuple[dict[str, Texts], list[Note]]:
    """The passages in the named systems, by default all that run on the study, and where they come from.

    A system's latest run is what was gated, so it translates again only if that lacks a paragraph.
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
            f"No system translates the study {study.name}. Add one for {study.pair} under systems/."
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


def _model_reader(
    project: "Project", model: str | None, base_url: str | None, key_env: str | None
) -> "Reader":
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
