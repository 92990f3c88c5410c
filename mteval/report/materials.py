"""What the report reads from today's project besides the runs. None of it may stop the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from mteval.corpus.corpus import Corpus
from mteval.errors import MtevalError
from mteval.io.text import file_name
from mteval.project.bench import load_test_set
from mteval.project.project import Project
from mteval.project.records import Run
from mteval.project.workspace import open_workspace
from mteval.toefl.study import STUDY_FILE, Study
from mteval.toeic.calibration import Calibration

if TYPE_CHECKING:  # It loads scipy, which a project without a study should not.
    from mteval.toefl.scoring import StudyResult


@dataclass(frozen=True)
class Material:
    """One corpus or study: its runs, and as much of the rest as could be loaded."""

    name: str
    runs: Sequence[Run]
    withheld: bool
    is_study: bool
    corpus: Corpus | None = None
    study: Study | None = None
    calibration: Calibration | None = None
    people: "StudyResult | None" = None
    problem: str | None = None
    """Why loading stopped."""


def load_materials(project: Project, runs: Sequence[Run]) -> list[Material]:
    """Those of `runs`, each study without a control (it never has a run), and each that cannot be loaded."""
    studies = {file_name(path.parent) for path in (project.root / "corpora").glob(f"[!._]*/{STUDY_FILE}")}
    materials = []
    for name in sorted({run.header.corpus for run in runs} | studies):
        own = [run for run in runs if run.header.corpus == name]
        withheld = any(run.header.withhold_text for run in own) or project.withholds_text(name)
        material = _loaded(project, Material(name, own, withheld, name in studies))
        if own or material.people or material.problem:
            materials.append(material)
    return materials


def _loaded(project: Project, material: Material) -> Material:
    try:
        corpus, study = load_test_set(project, material.name)
        material = replace(material, corpus=corpus, study=study)
        if study and study.responses and (material.runs or not study.control):
            from mteval.toefl.scoring import score_study

            return replace(material, people=score_study(study))
        if corpus.settings.scale or corpus.settings.panel:
            with open_workspace(project) as workspace:
                return replace(material, calibration=workspace.calibration(corpus))
    except (MtevalError, OSError) as error:
        hidden = "The message may quote the test set; `mteval check` shows it."
        return replace(material, problem=hidden if material.withheld else str(error))
    return material
