"""`mteval toeic segments`: each segment's difficulty, discrimination and weight."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mteval.cli.console import print_json, print_table, say
from mteval.cli.options import Json
from mteval.cli.toeic.scales import CorpusFolder, ScaleFile, corpus_of
from mteval.io.outputs import TABLES, require_output
from mteval.io.sheets import write_table
from mteval.report.toeic import panel_phrase
from mteval.toeic.scale import load_scale


def segments(
    path: ScaleFile,
    selected: Annotated[bool, typer.Option("--selected", help="List only the segments of the test.")] = False,
    sources: Annotated[bool, typer.Option("--sources", help="Add each segment's source text.")] = False,
    folder: CorpusFolder = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write a CSV or xlsx table.")] = None,
    as_json: Json = False,
) -> None:
    """List a scale's segments. Difficulty is one less the learners' mean mark."""
    require_output(output, TABLES)
    scale, texts = load_scale(path), {}
    if sources or folder:
        corpus = corpus_of(scale, path, folder)
        scale = scale.require_corpus(corpus)
        texts = {segment.id: segment.source for segment in corpus.segments}
    rows: list[dict[str, Any]] = [
        {
            "segment": segment.id,
            "answers": segment.answers,
            "difficulty": min(max(1 - segment.mean, 0.0), 1.0),
            "discrimination": segment.discrimination,
            "weight": segment.weight,
            "simulated": scale.simulated,
        }
        | ({"source": texts[segment.id]} if sources else {})
        for segment in scale.segments
        if segment.weight or not selected
    ]
    if output:
        write_table(output, list(rows[0]), [list(row.values()) for row in rows])
    if as_json:
        print_json({"segments": rows, "simulated": scale.simulated})
    elif output:
        say(f"Wrote {len(rows)} segments to {output}.")
    else:
        columns = [name for name in rows[0] if name != "simulated"]
        cells = [[f"{row[c]:.4f}" if isinstance(row[c], float) else row[c] for c in columns] for row in rows]
        title = f"From {panel_phrase(scale.panel.learners, scale.simulated)}"
        print_table([name.capitalize() for name in columns], cells, title)
