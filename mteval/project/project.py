"""A project: the folder that holds mteval.toml, with its systems, corpora and studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from mteval.corpus.corpus import CORPUS_FILE, CorpusSettings, is_corpus
from mteval.corpus.languages import Pair, parse_pair
from mteval.errors import InputError
from mteval.gate.settings import GateSettings
from mteval.io.settings import Settings, load_settings, require_known
from mteval.io.text import file_name
from mteval.metrics.settings import MetricSettings
from mteval.project.systems import System, load_system, system_name
from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.study import STUDY_FILE, StudySettings, is_study

PROJECT_FILE = "mteval.toml"


class ProjectSettings(Settings, frozen=True, kw_only=True):
    gate: GateSettings = msgspec.field(default_factory=GateSettings)
    metrics: MetricSettings = msgspec.field(default_factory=MetricSettings)
    reader: ReaderSettings | None = None
    withhold_text: bool = False
    """As the key of corpus.toml, for every corpus and study."""


@dataclass(frozen=True)
class Assignment:
    """A system, and the name of one corpus or study that it translates."""

    system: System
    corpus: str


@dataclass(frozen=True)
class Project:
    root: Path
    settings: ProjectSettings

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def ci_files(self) -> tuple[Path, Path]:
        """JUnit XML and the Markdown summary."""
        return self.results / "junit.xml", self.results / "summary.md"

    @cached_property
    def systems(self) -> dict[str, System]:
        return {name: load_system(path) for name, path in self.system_files.items()}

    @cached_property
    def system_files(self) -> dict[str, Path]:
        paths = sorted((self.root / "systems").glob("[!.]*.toml"))
        return {system_name(path): path for path in paths}

    @cached_property
    def folders(self) -> dict[str, Path]:
        """The folder of each corpus and study, by name."""
        folders = sorted(path for path in (self.root / "corpora").glob("[!._]*") if path.is_dir())
        # A misspelt settings file must not take its corpus out of the gate unnoticed.
        for folder in folders:
            if is_corpus(folder) == is_study(folder):
                raise InputError(f"{folder} needs either a corpus.toml or a {STUDY_FILE}.")
        return {file_name(folder): folder for folder in folders}

    def folder(self, name: str) -> Path:
        require_known([name], self.folders, "corpus or study in corpora/")
        return self.folders[name]

    def withholds_text(self, corpus: str) -> bool:
        try:
            settings = self._corpus_settings.get(corpus)
        except (InputError, OSError):
            return True  # The settings that cannot be read may be the ones that restrict it.
        return self.settings.withhold_text or bool(settings and settings.withhold_text)

    @property
    def has_scale(self) -> bool:
        """Whether any corpus can place a system."""
        return any(
            isinstance(settings, CorpusSettings) and (settings.scale or settings.panel)
            for settings in self._corpus_settings.values()
        )

    def pair(self, corpus: str) -> Pair:
        return parse_pair(self._corpus_settings[corpus].pair)

    def assignments(self, systems: Sequence[str] = (), corpora: Sequence[str] = ()) -> list[Assignment]:
        """Each system with each of its corpora, narrowed to the names given."""
        require_known(systems, self.systems, "system in systems/")
        require_known(corpora, self.folders, "corpus or study in corpora/")
        if not self.systems:
            raise InputError(f"{self.root / 'systems'} defines no system. Add one there, as NAME.toml.")
        chosen = [
            Assignment(system, corpus)
            for system in self.systems.values()
            for corpus in self._corpora_of(system)
            if (not systems or system.name in systems) and (not corpora or corpus in corpora)
        ]
        if not chosen:
            raise InputError("No chosen system runs on a chosen corpus. Check their `pair` and `corpora`.")
        # A retired system's baseline can still be the one to beat.
        pinned = {*self.systems, *map(file_name, (self.root / "baselines").glob("*/"))}
        for system in (assignment.system for assignment in chosen):
            require_known([system.baseline_name], pinned, f"system (the baseline of `{system.name}`)")
        return chosen

    @cached_property
    def gated_pairs(self) -> int:
        """The gate's level is shared among all of these, whichever of them one job runs."""
        return max(1, sum(assignment.system.settings.gate for assignment in self.assignments()))

    @cached_property
    def _corpus_settings(self) -> dict[str, CorpusSettings | StudySettings]:
        return {
            name: load_settings(folder / STUDY_FILE, StudySettings)
            if is_study(folder)
            else load_settings(folder / CORPUS_FILE, CorpusSettings)
            for name, folder in self.folders.items()
        }

    def _corpora_of(self, system: System) -> list[str]:
        suited = [name for name in self.folders if self.pair(name) == system.pair]
        where = f"systems/{system.name}.toml"
        if not suited:
            raise InputError(f"{where}: corpora/ has no corpus or study for the pair {system.pair}. Add one.")
        require_known(system.settings.corpora or (), suited, f"{system.pair} corpus (named in {where})")
        return list(dict.fromkeys(system.settings.corpora or suited))


def find_project(start: Path | None = None) -> Project:
    """The project that holds `start`, by default the current folder."""
    folder = Path(start or Path.cwd()).absolute()
    for root in (folder, *folder.parents):
        if (root / PROJECT_FILE).is_file():
            return Project(root, load_settings(root / PROJECT_FILE, ProjectSettings))
    raise InputError(
        f"There is no {PROJECT_FILE} in {folder} or above it. Start a project with `mteval init`, "
        "or see one with `mteval demo`."
    )
