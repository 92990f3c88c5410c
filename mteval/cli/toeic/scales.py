"""What the commands that read a scale share: finding its corpus, and showing estimates."""

from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.toeic.panels import open_corpus
from mteval.corpus.corpus import Corpus, is_corpus
from mteval.errors import InputError
from mteval.report.toeic import points
from mteval.toeic.estimates import Estimate
from mteval.toeic.scale import Scale

ScaleFile = Annotated[Path, typer.Argument(metavar="SCALE", help="A file from `mteval toeic calibrate`.")]
CorpusFolder = Annotated[
    Path | None, typer.Option("--corpus", help="The scale's corpus folder, if it is not where it was.")
]


def corpus_of(scale: Scale, path: Path, folder: Path | None) -> Corpus:
    """A scale holds no text, so its corpus is looked for: beside it, where it was, or in the project."""
    if folder:
        return open_corpus(folder)
    if scale.corpus is None:
        raise InputError(f"{path} was made from a table of marks, so it has no corpus.")
    home = path.resolve().parent
    for place in (home, home / (scale.corpus.folder or ""), Path("corpora", scale.corpus.name)):
        if is_corpus(place):
            return open_corpus(place)
    raise InputError(
        f"{path} needs the text of the corpus `{scale.corpus.name}`, which is not where it was. "
        "Name its folder with `--corpus`."
    )


def estimate_cells(estimate: Estimate, line_score: float | None) -> list[str | None]:
    """The score, its interval and its band."""
    if estimate.range == "inside":
        return [f"{estimate.score:g}", f"{estimate.low:g}-{estimate.high:g}", estimate.band]
    line = None if line_score is None else f"(extrapolated: {points(line_score)})"
    return [f"{estimate.range} the panel", line, None]
