"""The demo: three versions of the example project, of which the last has faults planted in it."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mteval.adapters.file import FileAdapter
from mteval.gate.run import Run
from mteval.io.progress import Track
from mteval.project.job import make_runs
from mteval.project.project import Assignment, Project, find_project
from mteval.project.results import write_results
from mteval.project.runfile import open_runs
from mteval.project.scaffold import copy_example
from mteval.toefl.scoring import StudyResult, score_study
from mteval.toefl.study import load_study


@dataclasses.dataclass(frozen=True)
class Demo:
    root: Path
    release: Sequence[Run]
    tonight: Sequence[Run]
    study: StudyResult | None
    report: Path


def run_demo(folder: Path, track: Track) -> Demo:
    copy_example(folder)
    project = find_project(folder)

    def run(assignments: Sequence[Assignment], label: str) -> list[Run]:
        paths, _ = make_runs(project, assignments, track, label)
        return open_runs(paths)

    run([_recorded_version(project, "nightly", "previous", gate=False)], "v1.0")
    release = run(project.assignments(), "v1.1")
    tonight = run(
        [_recorded_version(project, name, "next", gate=True) for name in ("app", "nightly")], "v1.2"
    )
    latest = {each.header.key: each for each in (*release, *tonight)}
    study = score_study(load_study(project.folder("reading")))
    return Demo(project.root, release, tonight, study, write_results(project, list(latest.values())))


def _recorded_version(project: Project, name: str, version: str, *, gate: bool) -> Assignment:
    """A system as it was or will be, without a change to the example's files."""
    [(system, corpus)] = project.assignments([name])
    adapter = FileAdapter(path=f"systems/recorded/{name}-{version}/{{corpus}}.txt")
    settings = msgspec.structs.replace(system.settings, gate=gate)
    return dataclasses.replace(system, adapter=adapter, settings=settings), corpus
