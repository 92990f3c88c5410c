"""People's judgments of systems' translations, and the agreement of the metrics and the gate with them."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from mteval.corpus.corpus import Corpus, require_references
from mteval.corpus.files import load_outputs
from mteval.corpus.lists import load_lists
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, withholding
from mteval.gate.agreement import Agreement, Win, measure_agreement, preferences
from mteval.gate.evaluator import Evaluator
from mteval.gate.policy import Policy
from mteval.io.cache import open_cache
from mteval.io.frames import TableSource, read_frame_or_table
from mteval.io.progress import Track, untracked
from mteval.io.settings import suggest
from mteval.io.tables import Table, column_key
from mteval.io.text import as_id
from mteval.metrics.scoring import Metrics
from mteval.project.plain import Plain, prepare_plain


def agreement(
    systems: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[str | None]],
    pair: str,
    judgments: "TableSource | None" = None,
    *,
    wins: "TableSource | None" = None,
    column: str = "score",
    lower_is_better: bool = False,
    sources: Sequence[str] | None = None,
    metrics: Metrics = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
) -> Agreement:
    """How each metric, and the gate's verdict, agree with people. `systems` maps names to hypotheses.

    `judgments` is a DataFrame or file with `system`, `segment` (counted from 1) and `column`, people's score.
    `wins` has `better` and `worse`: the pairs of systems that people told apart. By default they are worked
    out from `judgments`. The other arguments are those of `compare`.
    """
    plain = prepare_plain(*load_lists(systems, references, pair, sources), project, metrics=metrics, off=off)
    people = _read_people(plain, judgments, wins, column, lower_is_better, "utf-8")
    return _agreement(plain, *people, untracked, cached=bool(project))


def agreement_files(
    files: Sequence[str | Path],
    references: Sequence[str | Path],
    pair: str,
    judgments: "TableSource | None" = None,
    *,
    wins: "TableSource | None" = None,
    column: str = "score",
    lower_is_better: bool = False,
    source: str | Path | None = None,
    metrics: Metrics = None,
    off: Sequence[str] = (),
    project: str | Path | None = None,
    encoding: str = "utf-8",
    root: Path = Path(),
    track: Track = untracked,
) -> Agreement:
    """`agreement` for files of one translation per line. A system is named by its file, less the suffix."""
    corpus, outputs = load_outputs(files, references, pair, source, encoding)
    plain = prepare_plain(corpus, outputs, project, metrics=metrics, off=off, root=root)
    people = _read_people(plain, judgments, wins, column, lower_is_better, encoding)
    return _agreement(plain, *people, track, cached=bool(project))


def _agreement(
    plain: Plain, scores: np.ndarray, wins: Sequence[Win], track: Track, *, cached: bool
) -> Agreement:
    require_references(plain.corpus.segments, plain.corpus.name)
    with open_cache(plain.root) if cached else nullcontext() as cache, withholding(plain.restricted):
        evaluator = Evaluator(plain.corpus, plain.settings, Workspace(plain.root, cache, track))
        evaluations = {str(output.name): evaluator.evaluate(output) for output in plain.outputs}
        return measure_agreement(evaluations, scores, wins, Policy(plain.settings.gate, plain.gated_pairs))


def _read_people(
    plain: Plain,
    judgments: "TableSource | None",
    wins: "TableSource | None",
    column: str,
    lower_is_better: bool,
    encoding: str,
) -> tuple[np.ndarray, list[Win]]:
    """People's mean scores, (systems, segments), with higher as better; and their preferences."""
    corpus, names = plain.corpus, [str(output.name) for output in plain.outputs]
    if len(names) < 2:
        raise InputError(
            "Give two or more systems: agreement is measured between translations of one segment."
        )
    if judgments is None and wins is None:
        raise InputError("Give people's scores with `--judgments`, or their preferences with `--wins`.")
    scores = np.full((len(names), len(corpus.segments)), np.nan)
    if judgments is not None:
        required = ["system", "segment", column_key(column)]
        table = read_frame_or_table(judgments, required, encoding=encoding, name="`judgments`")
        scores = _mean_scores(table, required[-1], names, corpus) * (-1 if lower_is_better else 1)
    if wins is None:
        return scores, preferences(names, scores)
    table = read_frame_or_table(wins, ["better", "worse"], encoding=encoding, name="`wins`")
    return scores, _wins(table, names)


def _mean_scores(table: Table, column: str, names: Sequence[str], corpus: Corpus) -> np.ndarray:
    systems, values = _systems(table, "system", names), table.numbers(column, allow_blank=True)
    totals, counts = np.zeros((2, len(names), len(corpus.segments)))
    for row, segment in enumerate(table.ids("segment")):
        if segment not in corpus.rows:
            raise InputError(
                f"{table.where(row)}: there is no segment `{segment}`. "
                f"Give the number of its line, from 1 to {len(corpus.segments)}."
            )
        if not np.isnan(values[row]):
            totals[systems[row], corpus.rows[segment]] += values[row]
            counts[systems[row], corpus.rows[segment]] += 1
    if not ((counts > 0).sum(axis=0) > 1).any():
        raise InputError(
            f"{table.path} has no segment with scores for two systems, so there is nothing to compare. "
            "Have people judge several translations of the same segments."
        )
    means: np.ndarray = np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)
    return means


def _wins(table: Table, names: Sequence[str]) -> list[Win]:
    wins: dict[Win, None] = {}
    pairs = zip(_systems(table, "better", names), _systems(table, "worse", names), strict=True)
    for row, (better, worse) in enumerate(pairs):
        wins[names[better], names[worse]] = None
        if (names[worse], names[better]) in wins:
            raise InputError(
                f"{table.where(row)}: `{names[better]}` is both better and worse than `{names[worse]}`. "
                "Give each pair of systems once, with the one that people preferred overall first."
            )
    return list(wins)


def _systems(table: Table, column: str, names: Sequence[str]) -> list[int]:
    """Each row's system, as its position in `names`."""
    positions, cells = {as_id(name): position for position, name in enumerate(names)}, table.ids(column)
    for row, cell in enumerate(cells):
        if cell not in positions:
            raise InputError(
                f"{table.where(row)}: no translations were given for the system `{cell}`. "
                f"Add them, or delete its rows. {suggest(cell, names)}"
            )
    return [positions[cell] for cell in cells]
