"""`mteval toefl read`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from mteval.cli.console import print_json, print_table, progress, say, warn
from mteval.cli.options import Json
from mteval.cli.toefl.options import StudyArgument, Systems
from mteval.cli.toefl.studies import find_study, translate_study
from mteval.errors import InputError
from mteval.io.settings import convert_settings
from mteval.toefl.allocation import with_control
from mteval.toefl.model_reading import (
    ModelReading,
    PairedDifference,
    QuestionResult,
    difference,
    prompt_count,
    read_study,
    summarise,
)
from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.study import Study


def read(
    study_name: StudyArgument = None,
    systems: Systems = None,
    model: Annotated[
        str | None,
        typer.Option(help="A folder, a hub name or a server's model, in place of the project's reader."),
    ] = None,
    base_url: Annotated[
        str | None, typer.Option(help="The OpenAI-compatible server that has --model.")
    ] = None,
    key_env: Annotated[
        str | None, typer.Option(help="The environment variable with that server's key.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Have a language model answer a study's questions, on each system's translation and with no passage.

    The results are model-read accuracies: a proxy for people's, and never converted to a score.
    """
    from mteval.io.cache import open_cache
    from mteval.project.project import find_project
    from mteval.toefl.reader import build_reader

    study = find_study(study_name)
    project = find_project(study.folder)
    given = {"model": model, "base_url": base_url, "key_env": key_env}
    settings = _settings(project.settings.reader, given)
    reader = build_reader(settings, Path() if model else project.root)
    with open_cache(project.root) as cache:
        shelf = cache.shelf("reader")

        def answers(label: str, hypotheses: Sequence[str] | None) -> list[QuestionResult]:
            with progress(f"reading {label}", prompt_count(study)) as advance:
                return read_study(reader, study, hypotheses, shelf, advance)

        # First, so that a reader which cannot run is found out before any system is paid to translate.
        blind = answers("no passage", None)
        texts = with_control(study, translate_study(study, systems))
        results = {
            name: answers(name, [paragraph for passage in study.passages for paragraph in text[passage.id]])
            for name, text in texts.items()
        }
    readings = {name: summarise(reader, each, blind) for name, each in results.items()}
    control = study.control
    gaps = {
        name: difference(results[name], results[control]) for name in results if control and name != control
    }
    _warn_if_uninformative(readings, control)
    if as_json:
        print_json(_json(study, readings, gaps, results))
    else:
        _print(readings, gaps)


def _settings(configured: ReaderSettings | None, given: Mapping[str, str | None]) -> ReaderSettings:
    """Options replace the whole table, so that its key can never be sent to another server."""
    if given["model"] is not None:
        return convert_settings(given, ReaderSettings, "The reader's options")
    if any(given.values()):
        raise InputError("--base-url and --key-env describe another reader. Name it with --model.")
    if configured is None:
        raise InputError(
            'Name a reader with --model, or add a [reader] table with `model = "..."` to mteval.toml.'
        )
    return configured


def _warn_if_uninformative(readings: Mapping[str, ModelReading], control: str | None) -> None:
    best = readings[control] if control else max(readings.values(), key=lambda reading: reading.accuracy)
    if best.gain.low <= 0:
        warn(
            f"{best.reader} is not clearly better with the {'control' if control else 'best'} passages than "
            "with none, so these accuracies may say nothing of the translations. Use a stronger reader, or "
            "more passages."
        )
    for name, reading in readings.items():
        if reading.unanswered:
            warn(f"{name}: {reading.unanswered} replies named no option; each counts as a blind guess.")


def _json(
    study: Study,
    readings: Mapping[str, ModelReading],
    gaps: Mapping[str, PairedDifference],
    results: Mapping[str, Sequence[QuestionResult]],
) -> dict[str, object]:
    systems = [
        {
            "name": name,
            **msgspec.structs.asdict(reading),
            "marks": [{"passage": r.passage, "question": r.question, "mark": r.mark} for r in results[name]],
        }
        for name, reading in readings.items()
    ]
    differences = [
        {"a": name, "b": study.control, **msgspec.structs.asdict(gap)} for name, gap in gaps.items()
    ]
    return {"study": study.name, "kind": "model-read", "systems": systems, "differences": differences}


def _print(readings: Mapping[str, ModelReading], gaps: Mapping[str, PairedDifference]) -> None:
    first = next(iter(readings.values()))
    rows = [_row(name, reading, gaps.get(name)) for name, reading in readings.items()]
    title = (
        f"Model-read accuracy (%) by {first.reader}: {first.questions} questions, {first.passages} passages"
    )
    print_table(["System", "Accuracy", "95% interval", "No passage", "Gain", "Against control"], rows, title)
    say(f"Chance is {first.chance:.1f}. These are a model's answers, not people's: they have no score.")


def _row(name: str, reading: ModelReading, gap: PairedDifference | None) -> list[str | None]:
    return [
        name,
        f"{reading.accuracy:.1f}",
        f"{reading.low:.1f} to {reading.high:.1f}",
        f"{reading.no_passage:.1f}",
        _signed(reading.gain),
        _signed(gap) if gap else None,
    ]


def _signed(value: PairedDifference) -> str:
    return f"{value.delta:+.1f} ({value.low:+.1f} to {value.high:+.1f})"
