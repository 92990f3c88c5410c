"""The reading study's workflows, which `mteval.toefl` exports. They draw on the project that holds a study.

A study is given as its folder, or by its name in the project of the working folder. With none given, it is
that project's only one. Commands load only what they use, so each workflow imports its own heavy modules.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mteval.errors import InputError, withholding
from mteval.io.frames import TableSource, path_of
from mteval.io.progress import Track, untracked
from mteval.io.settings import convert_settings, read_toml, suggest
from mteval.reasons import Note
from mteval.toefl.allocation import make_design, require_feasible, with_control, with_readers
from mteval.toefl.auditing import Audit, audit_texts
from mteval.toefl.conversion import load_conversion
from mteval.toefl.designs import Texts, find_design, freeze_design, read_design, require_replaceable
from mteval.toefl.responses import Responses, design_answered, mark_for_study, read_responses
from mteval.toefl.study import STUDY_FILE, Study, is_study, load_study

if TYPE_CHECKING:
    from mteval.project.project import Project
    from mteval.toefl.booklets import PrintedDesign
    from mteval.toefl.model_reading import ModelReadings, QuestionResult
    from mteval.toefl.planning import PowerAnalysis
    from mteval.toefl.reader import Reader
    from mteval.toefl.scoring import StudyResult

DEFAULT_READERS = 60


def power(
    difference: float = 10,
    systems: int = 4,
    *,
    power: float = 0.8,
    readers: int | None = None,
    passages: int | None = None,
    per_reader: int | None = None,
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
    from mteval.toefl.comparison import tally
    from mteval.toefl.planning import Planner, PowerAnalysis, assumed_spread, pilot_spread

    if pilot is None:
        spread = assumed_spread(accuracy, questions, reader_sd, passage_sd, interaction_sd)
        basis = Note("toefl.assumed-spread", figures={"accuracy": accuracy, "questions": questions})
        simulated = False
    else:
        responses, found = _responses_with_study(pilot, study, encoding)
        marked, _ = mark_for_study(responses, found, design_answered(responses, found))
        spread, simulated = pilot_spread(tally(marked.answers).cells), marked.simulated
        basis = Note("toefl.simulated-pilot" if simulated else "toefl.pilot")
    sizes = Planner(difference, systems, spread, per_reader).sizes(readers, passages, power)
    notes = [] if sizes else [Note("toefl.power-not-reached", figures={"power": power})]
    return PowerAnalysis(difference, systems, spread, sizes, simulated, basis, notes)


def audit(
    study: str | Path | None = None,
    *,
    systems: Sequence[str] = (),
    fresh: bool = False,
    include_withheld: bool = False,
    track: Track = untracked,
) -> Audit:
    """List the key terms that each translation lacks, and the source words that may give answers away.

    It reads the frozen design's texts. With no design, or with `fresh` or `systems`, it translates.
    """
    found = find_study(study, include_withheld)
    if not (fresh or systems) and (frozen := find_design(found.folder)):
        return audit_texts(found, frozen.passages, frozen.texts, frozen.fingerprint)
    return audit_texts(found, found.passages, with_control(found, _translate(found, systems, track)))


def design(
    study: str | Path | None = None,
    *,
    readers: int | None = None,
    systems: Sequence[str] = (),
    per_reader: int | None = None,
    conditions: Sequence[str] = (),
    seed: int | None = None,
    replace: bool = False,
    output: str | Path | None = None,
    include_withheld: bool = False,
    track: Track = untracked,
) -> "PrintedDesign":
    """Translate the passages, freeze a balanced design, and write its booklets under `output`.

    Once a design is frozen, this writes its booklets again, and more `readers` add booklets to it.
    """
    from mteval.toefl.booklets import print_design

    found = find_study(study, include_withheld)
    systems, conditions = _names(systems), _names(conditions)
    folder = found.folder / "print" if output is None else Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the booklets.")
    if not replace and (frozen := find_design(found.folder)):
        if not frozen.allows(readers, systems, per_reader, conditions, seed):
            require_replaceable(found, replace)
        made = frozen if readers is None else with_readers(frozen, readers)
        if made != frozen:
            freeze_design(made, found)
        return print_design(made, found, folder, [Note("toefl.frozen-design")])
    readers = DEFAULT_READERS if readers is None else readers
    # Both would be refused later too, but by then the translations are paid for.
    require_replaceable(found, replace)
    require_feasible(found, readers, per_reader, conditions, seed or 0)
    texts = _translate(found, systems, track)
    made = make_design(found, texts, readers, per_reader=per_reader, conditions=conditions, seed=seed or 0)
    kept = freeze_design(made, found, replace=replace)
    return print_design(made, found, folder, [Note("toefl.design-kept", str(kept))] if kept else [])


def score(
    responses: TableSource,
    *,
    study: str | Path | None = None,
    design: str | Path | None = None,
    control: str | None = None,
    table: "TableSource | None" = None,
    trim: float = 0,
    encoding: str | None = None,
) -> "StudyResult":
    """Turn readers' answers, one row per reader and question, into accuracies, scores and differences.

    `design` is the file of an earlier design, and `table` a conversion with `percent` and `score`.
    """
    from mteval.toefl.scoring import score_responses

    answers, found = _responses_with_study(responses, study, encoding, has_key=design is not None)
    return score_responses(
        answers,
        found,
        design_answered(answers, found) if design is None else read_design(Path(design)),
        control=control,
        conversion=None if table is None else load_conversion(table, encoding or "utf-8"),
        trim=trim,
    )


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
    from mteval.toefl.model_reading import compare_readings, prompt_count, read_study

    found = find_study(study, include_withheld)
    project = find_project(found.folder)
    reader = _model_reader(project, model, base_url, key_env)
    with open_cache(project.root) as cache:
        choices = cache.section("reader")

        def answers(label: str, hypotheses: Sequence[str] | None) -> "list[QuestionResult]":
            with (
                _withholding(found, f"The reader {reader.name}"),
                track(f"reading {label}", prompt_count(found)) as advance,
            ):
                return read_study(reader, found, hypotheses, choices, advance)

        # First, so that a reader which cannot run is found out before any system is paid to translate.
        no_passage = answers("no passage", None)
        results = {
            name: answers(name, [paragraph for passage in found.passages for paragraph in texts[passage.id]])
            for name, texts in with_control(found, _translate(found, systems, track)).items()
        }
    return compare_readings(reader, found, results, no_passage)


def find_study(name: str | Path | None, include_withheld: bool = False) -> Study:
    """The study, whose `withhold_text` takes in its project's setting and `include_withheld`."""
    folder = Path(name or ".")
    study = load_study(folder if is_study(folder) else _folder_in_project(str(name or "")))
    withhold = not include_withheld and (study.settings.withhold_text or _project_withholds(study.folder))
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


def _project_withholds(folder: Path) -> bool:
    """Whether an mteval.toml above `folder` restricts it. Scoring needs no project, so none is loaded."""
    # A study that is linked into a project lies beneath it only by one of its paths.
    folders = (folder.absolute(), folder.resolve(), Path.cwd())
    files = {root / "mteval.toml" for each in folders for root in (each, *each.parents)}
    try:
        return any(read_toml(file).get("withhold_text") for file in files if file.is_file())
    except InputError:
        return True  # The settings that cannot be read may be the ones that restrict it.


def _withholding(study: Study, who: str) -> AbstractContextManager[None]:
    return withholding(study.settings.withhold_text, who, "Add --include-withheld to see it.")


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


def _translate(study: Study, names: Sequence[str], track: Track) -> dict[str, Texts]:
    """The passages as the named systems translate them; by default, all that run on the study."""
    from mteval.project.project import find_project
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
    texts = {}
    for name in chosen:
        with _withholding(study, f"The system {name}"), track(name, len(study.corpus.segments)) as advance:
            texts[name] = study.passage_texts(translate_all(project, systems[name], study.corpus, advance))
    return texts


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
