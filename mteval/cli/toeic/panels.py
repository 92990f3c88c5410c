"""The options that name a panel. Each overrides the same key of the corpus's `[panel]`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from mteval.cli.console import progress, warn
from mteval.corpus.corpus import CORPUS_FILE, Corpus, is_corpus, load_corpus
from mteval.corpus.panel import Blank, Exam, MarkingName, PanelSettings
from mteval.errors import InputError
from mteval.io.settings import convert_settings
from mteval.toeic.panel import Panel, load_panel

Folder = Annotated[Path | None, typer.Argument(metavar="[PANEL]", help="A corpus folder.")]
Learners = Annotated[Path | None, typer.Option("--learners", help="A table of learner, score.")]
Answers = Annotated[Path | None, typer.Option("--answers", help="A table of translations, long or wide.")]
Marks = Annotated[Path | None, typer.Option("--marks", help="A table of marks from 0 to 1, long or wide.")]
BlankOption = Annotated[
    Blank | None, typer.Option("--blank", help="What a blank cell of a wide table means.")
]
MarkingOption = Annotated[MarkingName | None, typer.Option("--marking", help="How translations are marked.")]
Strict = Annotated[bool, typer.Option("--strict", help="Let case, punctuation, spacing and width count.")]
ExamOption = Annotated[
    tuple[str, float, float, float] | None,
    typer.Option("--exam", metavar="NAME LOW HIGH STEP", help="Another exam, such as IELTS 0 9 0.5."),
]
Simulated = Annotated[bool, typer.Option("--simulated", help="Label the panel as simulated.")]
PanelEncoding = Annotated[
    str | None, typer.Option("--encoding", help="The tables' encoding; by default the corpus's, or UTF-8.")
]
Length = Annotated[int | None, typer.Option("--length", min=1, help="Keep this many segments: a short test.")]


@dataclass(frozen=True)
class PanelOptions:
    folder: Path | None
    learners: Path | None
    answers: Path | None
    marks: Path | None
    blank: Blank | None
    marking: MarkingName | None
    strict: bool
    exam: tuple[str, float, float, float] | None
    simulated: bool
    encoding: str | None

    def corpus(self) -> Corpus | None:
        return open_corpus(self.folder) if self.folder else None

    def settings(self, corpus: Corpus | None) -> PanelSettings:
        stored = corpus.settings.panel if corpus else None
        values: dict[str, Any] = msgspec.to_builtins(stored) if stored else {}
        if self.answers or self.marks:
            values |= {"answers": None, "marks": None}
            own = (corpus.folder / stored.learners).resolve() if corpus and stored else None
            if self.learners and self.learners.resolve() != own:
                values["simulated"] = False  # Both tables are replaced, so these are other people.
        if self.marks:
            values["marking"] = None  # The corpus's marking says nothing about another file's marks.
        paths = {"learners": self.learners, "answers": self.answers, "marks": self.marks}
        given = {key: path and str(path.absolute() if corpus else path) for key, path in paths.items()} | {
            "blank": self.blank,
            "marking": self.marking,
            "strict": self.strict,
            "exam": self.exam and dict(zip(Exam.__struct_fields__, self.exam, strict=True)),
            "simulated": self.simulated,
        }
        values |= {key: value for key, value in given.items() if value}
        if "learners" not in values:
            raise InputError(
                "Name a panel: a corpus folder that has a [panel], or `--learners` with `--marks`."
            )
        return convert_settings(values, PanelSettings, "The panel's options")

    def table_encoding(self, corpus: Corpus | None) -> str:
        return self.encoding or (corpus.settings.encoding if corpus else "utf-8")

    def load(self) -> tuple[Panel, PanelSettings]:
        corpus = self.corpus()
        settings = self.settings(corpus)
        with progress("Marking answers") as advance:
            panel = load_panel(settings, corpus, self.table_encoding(corpus), advance)
        for note in panel.notes:
            warn(note)
        return panel, settings


def open_corpus(folder: Path) -> Corpus:
    if folder.name == CORPUS_FILE:
        folder = folder.parent
    if not is_corpus(folder):
        raise InputError(f"{folder} is not a corpus folder: it has no corpus.toml.")
    return load_corpus(folder)
