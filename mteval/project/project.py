"""A project: the folder that holds mteval.toml, with its systems, corpora and studies."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from mteval.corpus.corpus import CORPUS_FILE, CorpusSettings, is_corpus
from mteval.corpus.files import load_corpus
from mteval.corpus.languages import Pair, parse_pair
from mteval.engines.workspace import Workspace
from mteval.errors import InputError
from mteval.gate.run import Run
from mteval.gate.settings import EvaluationSettings
from mteval.io.progress import Track, untracked
from mteval.io.settings import PROJECT_FILE, load_settings, project_root, require_known, require_lists
from mteval.io.text import file_name
from mteval.project.systems import System, load_system, system_name
from mteval.toefl.study import STUDY_FILE, StudySettings, is_study, load_study

if TYPE_CHECKING:
    from mteval.gate.evaluator import Evaluator

_CI_FILES = ("report.html", "junit.xml", "summary.md")


Assignment = tuple[System, str]
"""A system, and the name of one corpus or study that it translates."""


@dataclass(frozen=True)
class Project:
    root: Path
    settings: EvaluationSettings

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def history_folder(self) -> Path:
        return self.results / "runs"

    @property
    def ci_files(self) -> list[Path]:
        """The report, JUnit XML and the Markdown summary."""
        return [self.results / name for name in _CI_FILES]

    def baseline_path(self, system: str, corpus: str) -> Path:
        return self.root / "baselines" / system / f"{corpus}.jsonl"

    @property
    def baseline_files(self) -> dict[tuple[str, str], Path]:
        """Each baseline's file, by system and corpus."""
        paths = sorted((self.root / "baselines").glob("[!.]*/[!.]*.jsonl"), key=str)
        return {(file_name(path.parent), file_name(path).removesuffix(".jsonl")): path for path in paths}

    @contextmanager
    def workspace(self, track: Track = untracked) -> Iterator[Workspace]:
        from mteval.io.cache import open_cache

        with open_cache(self.root) as cache:
            yield Workspace(self.root, cache, track)

    def evaluator(self, corpus: str, workspace: Workspace) -> "Evaluator":
        from mteval.gate.evaluator import Evaluator

        folder = self.folder(corpus)
        loaded = load_study(folder).corpus if is_study(folder) else load_corpus(folder)
        return Evaluator(replace(loaded, name=corpus), self.settings, workspace)

    @cached_property
    def systems(self) -> dict[str, System]:
        paths = sorted((self.root / "systems").glob("[!.]*.toml"))
        return {system_name(path): load_system(path) for path in paths}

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
        """Whether a corpus is restricted. One whose settings are gone or unreadable is taken to be."""
        try:
            settings = self._corpus_settings.get(corpus)
        except (InputError, OSError):
            return True
        return settings is None or settings.withhold_text or self.settings.withhold_text

    def redacted(self, run: Run) -> Run:
        return run.redacted(self.withholds_text(run.header.corpus))

    @property
    def has_scale(self) -> bool:
        """Whether any corpus can place a system."""
        return any(
            isinstance(settings, CorpusSettings) and (settings.scale or settings.panel)
            for settings in self._corpus_settings.values()
        )

    def pair(self, corpus: str) -> Pair:
        return self._languages[corpus]

    def assignments(self, systems: Sequence[str] = (), corpora: Sequence[str] = ()) -> list[Assignment]:
        """Each system with each of its corpora, narrowed to the names given."""
        require_lists(systems=systems, corpora=corpora)
        require_known(systems, self.systems, "system in systems/")
        require_known(corpora, self.folders, "corpus or study in corpora/")
        if not self.systems:
            raise InputError(f"{self.root / 'systems'} defines no system. Add one there, as NAME.toml.")
        chosen = [
            (system, corpus)
            for (name, corpus), system in self.pairs.items()
            if (not systems or name in systems) and (not corpora or corpus in corpora)
        ]
        if not chosen:
            raise InputError(
                "There is nothing to run. A system runs only on the corpora of its own `pair`, "
                "and if it has a `corpora` key, only on those. Check both."
            )
        # A retired system's baseline can still be the one to beat.
        pinned = {*self.systems, *map(file_name, (self.root / "baselines").glob("*/"))}
        for system, _ in chosen:
            require_known([system.baseline_name], pinned, f"system (the baseline of `{system.name}`)")
        return chosen

    @cached_property
    def pairs(self) -> dict[tuple[str, str], System]:
        """Every pair that the project runs: the names of a system and a corpus, with that system."""
        return {
            (name, corpus): system
            for name, system in self.systems.items()
            for corpus in self._corpora_of(system)
        }

    @cached_property
    def gated_pairs(self) -> int:
        """How many pairs are gated. They share the gate's level, whichever of them one job runs."""
        return max(1, sum(system.settings.gate for system in self.pairs.values()))

    @property
    def idle(self) -> list[str]:
        """The corpora that no system runs on."""
        return sorted(self.folders.keys() - {corpus for _, corpus in self.pairs})

    def require_baselines_in_use(self, skipped: Collection[str]) -> None:
        """Refuse a baseline that nothing uses: a rename or a typo must not take a release out of the gate."""
        used = {*self.pairs, *((system.baseline_name, corpus) for (_, corpus), system in self.pairs.items())}
        for (system, corpus), path in self.baseline_files.items():
            if (system, corpus) not in used or corpus in skipped:
                raise InputError(
                    f"{path} is a baseline of `{system}` on `{corpus}`, which this project no longer runs, "
                    "so nothing is gated by it. If a name changed, rename the baseline to match. If not, "
                    "check the system's `pair` and `corpora`, or delete the baseline."
                )

    @cached_property
    def _corpus_settings(self) -> dict[str, CorpusSettings | StudySettings]:
        return {
            name: load_settings(folder / STUDY_FILE, StudySettings)
            if is_study(folder)
            else load_settings(folder / CORPUS_FILE, CorpusSettings)
            for name, folder in self.folders.items()
        }

    @cached_property
    def _languages(self) -> dict[str, Pair]:
        return {name: parse_pair(settings.pair) for name, settings in self._corpus_settings.items()}

    def _corpora_of(self, system: System) -> list[str]:
        suited = [name for name in self.folders if self.pair(name) == system.pair]
        where = f"systems/{system.name}.toml"
        if not suited:
            raise InputError(f"{where}: corpora/ has no corpus or study for the pair {system.pair}. Add one.")
        require_known(system.settings.corpora or (), suited, f"{system.pair} corpus (named in {where})")
        return list(dict.fromkeys(system.settings.corpora or suited))


def find_project(start: str | Path | None = None, *, clear_results: bool = False) -> Project:
    """The project that holds `start`, by default the current folder.

    A job asks to `clear_results`: if it stops early, a runner that keeps its folder must not publish last
    night's pass.
    """
    folder = Path(start or ".")
    if (root := project_root(folder)) is None:
        raise InputError(
            f"There is no {PROJECT_FILE} in {folder.absolute()} or above it. "
            "Start a project with `mteval init`, or see one with `mteval demo`."
        )
    for name in _CI_FILES if clear_results else ():
        (root / "results" / name).unlink(missing_ok=True)
    return Project(root, load_settings(root / PROJECT_FILE, EvaluationSettings))
