"""What to do with exported tables, as settings to paste and commands to run."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from mteval.cli.collect.names import shown
from mteval.collect.tables import Sheet
from mteval.corpus.corpus import CORPUS_FILE, CorpusSettings
from mteval.io.settings import load_settings
from mteval.project.project import Project

_SCALE = "scale.json"


class Step(msgspec.Struct, frozen=True, omit_defaults=True):
    purpose: str
    command: str = ""
    settings: str = ""


def next_steps(project: Project, name: str, files: Mapping[Path, Sheet]) -> Iterator[Step]:
    folder = project.folder(name)
    paths = {sheet.name: shown(path) for path, sheet in files.items()}
    for sheet in files.values():
        path = paths[sheet.name]
        if sheet.kind == "answers":
            yield from _calibration(folder, f"--learners {paths['learners']} --answers {path}")
        elif sheet.kind == "judgments":
            learners = shown(folder) if sheet.from_panel else f"--learners {paths['learners']}"
            yield Step("Place the judged systems:", f"mteval toeic paired {learners} --judgments {path}")
        elif sheet.name == "responses":
            yield Step("Score the readers:", f"mteval toefl score {path} --study {shlex.quote(name)}")
        elif sheet.kind == "responses":
            purpose = f"Score the readers of the earlier design {sheet.design}, whose answers come marked:"
            yield Step(purpose, f"mteval toefl score {path}")


def _calibration(folder: Path, tables: str) -> Iterator[Step]:
    """By way of a scale, since a [panel] that named these tables would fail in CI, which lacks them."""
    path = folder / CORPUS_FILE
    settings = load_settings(path, CorpusSettings)
    if settings.panel and settings.panel.simulated:
        yield Step(f"Remove the simulated [panel] from {shown(path)}, or the scale will be called simulated.")
    encoding = "" if settings.encoding == "utf-8" else " --encoding utf-8"
    command = f"mteval toeic calibrate {shown(folder)} {tables}{encoding} --output {shown(folder / _SCALE)}"
    yield Step("Fit a scale. It names no learner, so it can be committed:", command)
    if settings.scale != _SCALE:
        old = "[panel]" if settings.panel else "`scale`" if settings.scale else None
        place = f", in place of its {old}" if old else ""
        yield Step(
            f"To use it in `mteval run`, put this in {shown(path)}{place}:", settings=f'scale = "{_SCALE}"'
        )
