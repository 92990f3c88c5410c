"""Test sets: segments with any number of references, from line-aligned text, a table or WMT XML."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from mteval.corpus.languages import Pair, parse_pair
from mteval.corpus.panel import PanelSettings
from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.settings import Settings, load_settings
from mteval.io.tables import read_table
from mteval.io.text import aligned, filled_length, read_aligned, read_lines

CORPUS_FILE = "corpus.toml"
FEW_UNREFERENCED, MOST_UNREFERENCED = 5, 0.1
"""How many segments may lack a reference: this count, or this share if that is more."""

Need = Literal["source", "references", "baseline"]
"""What a metric or check cannot do without."""


@dataclass(frozen=True, slots=True)
class Segment:
    """None of the `references` is blank. `source` is empty where it was not given."""

    id: str
    source: str
    references: tuple[str, ...]
    document: str | None = None
    tag: str | None = None


class CorpusSettings(Settings, frozen=True, kw_only=True):
    """corpus.toml. Paths are relative to that file."""

    pair: str
    source: str | None = None
    references: tuple[str, ...] = ()
    documents: str | None = None
    tags: str | None = None
    table: str | None = None
    wmt_xml: str | None = None
    encoding: str = "utf-8"
    scale: str | None = None
    panel: PanelSettings | None = None
    selected_only: bool = False
    """Translate only the segments that the scale selected."""
    glossary: str | None = None
    glossary_preferred: bool = False
    """Its terms are preferred and not required, so departures from them are tested statistically."""
    politeness: Literal["polite", "plain"] | None = None
    """The form that Japanese translations must keep; by default the references', or else the baseline's."""
    changes_nightly: bool = False
    """The segments are new each night, as sampled traffic is, so rates of findings are compared."""
    withhold_text: bool = False
    """Keep the text of a restricted test set out of logs, reports and CI files."""

    def __post_init__(self) -> None:
        parse_pair(self.pair)
        if self.scale and self.panel:
            raise ValueError("give `scale` or `[panel]`, not both")
        if self.selected_only and not (self.scale or self.panel):
            raise ValueError("`selected_only` needs a `scale` or a `[panel]`")


@dataclass(frozen=True)
class Corpus:
    name: str
    pair: Pair
    segments: tuple[Segment, ...]
    folder: Path
    settings: CorpusSettings
    plain: bool = False
    """Made of files or lists outside any project, so that it has no folder of its own."""

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each segment's position, by its id."""
        return {segment.id: row for row, segment in enumerate(self.segments)}

    @property
    def wmt_xml(self) -> Path | None:
        return self.folder / self.settings.wmt_xml if self.settings.wmt_xml else None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.segments)


def fingerprint(segments: Iterable[Segment]) -> str:
    """Changes with the ids, sources and references: with whatever changes a score."""
    return json_digest([(segment.id, segment.source, segment.references) for segment in segments])[:16]


def present_references(references: Iterable[str]) -> tuple[str, ...]:
    """The references that are not blank. A blank one would compete as a translation of no words."""
    return tuple(reference for reference in references if reference.strip())


def rows_with(needs: Collection[Need], segments: Sequence[Segment], rows: Sequence[int]) -> Sequence[int]:
    """The `rows` whose segments have the source and references that are needed."""
    if "references" in needs:
        rows = [row for row in rows if segments[row].references]
    return [row for row in rows if segments[row].source] if "source" in needs else rows


def labelled(segments: Sequence[Segment], field: str, labels: Sequence[str]) -> list[Segment]:
    """With each segment's `document` or `tag` set. A blank label is none."""
    return [
        replace(segment, **{field: label.strip() or None})  # type: ignore[arg-type]
        for segment, label in zip(segments, labels, strict=True)
    ]


def is_corpus(folder: Path) -> bool:
    return (folder / CORPUS_FILE).is_file()


def load_corpus(folder: Path) -> Corpus:
    path = folder / CORPUS_FILE
    settings = load_settings(path, CorpusSettings)
    pair = parse_pair(settings.pair)
    line_aligned = settings.source or settings.references or settings.documents or settings.tags
    if settings.table and not (line_aligned or settings.wmt_xml):
        segments = _table_segments(folder / settings.table, settings.encoding)
    elif settings.wmt_xml and not (line_aligned or settings.table):
        segments = _wmt_segments(folder / settings.wmt_xml, pair)
    elif settings.source and not (settings.table or settings.wmt_xml):
        references = [folder / name for name in settings.references]
        segments = _line_segments(references, folder / settings.source, settings.encoding)
        segments = _with_labels(segments, folder, settings)
    else:
        raise InputError(f"{path} needs exactly one of: `source`, with any `references`; `table`; `wmt_xml`.")
    if settings.references or any(segment.references for segment in segments):
        require_references(segments, f"The corpus of {path}")
    return Corpus(folder.resolve().name, pair, tuple(segments), folder, settings)


def load_plain(
    pair: str,
    reference_paths: Sequence[Path],
    source_path: Path | None = None,
    encoding: str = "utf-8",
    at_least: int = 0,
) -> Corpus:
    """A corpus from line-aligned files outside any project. `at_least` is the length of its outputs."""
    languages = parse_pair(pair)
    segments = _line_segments(reference_paths, source_path, encoding, at_least)
    if reference_paths:
        require_references(segments, ", ".join(map(str, reference_paths)))
    return plain_corpus(str([*reference_paths, source_path][0]), languages, segments)


def plain_corpus(name: str, pair: Pair, segments: Sequence[Segment]) -> Corpus:
    return Corpus(name, pair, tuple(segments), Path(), CorpusSettings(pair=str(pair)), plain=True)


def require_references(segments: Sequence[Segment], where: str) -> None:
    """A few gaps are left out of the scores. Many are a broken export, behind which a fall could hide."""
    blank = [segment.id for segment in segments if not segment.references]
    if len(blank) == len(segments) or len(blank) > max(FEW_UNREFERENCED, MOST_UNREFERENCED * len(segments)):
        raise InputError(
            f"{where} has no reference for {len(blank):,} of its {len(segments):,} segments, such as "
            f"segment {blank[0]}. Add the references, or remove those segments."
        )


def _line_segments(
    reference_paths: Sequence[Path], source_path: Path | None, encoding: str, at_least: int = 0
) -> list[Segment]:
    if not (reference_paths or source_path):
        raise InputError("Give the references with `--ref`, or the source with `--source`.")
    streams = [read_lines(path, encoding) for path in reference_paths]
    sources = read_lines(source_path, encoding) if source_path else []
    count = filled_length(sources) if source_path else max(map(filled_length, streams))
    if not source_path:
        # Blank references at the end are segments only if an output has lines for them.
        count = max(count, min(at_least, *map(len, streams)))
    if not count:
        raise InputError(f"{source_path or reference_paths[0]} is empty. Write one segment per line.")
    streams = [aligned(lines, count, str(path)) for path, lines in zip(reference_paths, streams, strict=True)]
    return [
        Segment(str(n), sources[n - 1] if sources else "", present_references(row))
        for n, row in enumerate(zip(*streams, strict=True) if streams else [()] * count, 1)
    ]


def _with_labels(segments: list[Segment], folder: Path, settings: CorpusSettings) -> list[Segment]:
    for field, name in (("document", settings.documents), ("tag", settings.tags)):
        if name:
            segments = labelled(
                segments, field, read_aligned(folder / name, len(segments), settings.encoding)
            )
    return segments


def _table_segments(path: Path, encoding: str) -> list[Segment]:
    table = read_table(path, ("segment", "source"), ("reference", "document", "tag"), encoding)
    columns = {name: table.ids(name, allow_blank=True) for name in ("document", "tag")}
    columns |= {name: [cell.strip() for cell in table.text(name)] for name in ("source", "reference")}
    rows_of: dict[str, list[int]] = {}
    for row, segment in enumerate(table.ids("segment")):
        rows_of.setdefault(segment, []).append(row)

    def single(column: str, segment: str) -> str | None:
        """A segment's rows may repeat a value or leave it blank, but must not disagree."""
        values = {columns[column][row]: row for row in rows_of[segment] if columns[column][row]}
        if len(values) > 1:
            place = table.where(list(values.values())[1])
            raise InputError(f"{place}: segment {segment} has another {column} in an earlier row.")
        return next(iter(values), None)

    segments = []
    for segment, rows in rows_of.items():
        where = f"{table.where(rows[0])}: segment {segment}"
        if (source := single("source", segment)) is None:
            raise InputError(f"{where} has no source.")
        references = present_references(columns["reference"][row] for row in rows)
        segments.append(
            Segment(segment, source, references, single("document", segment), single("tag", segment))
        )
    if table.has("reference"):
        require_references(segments, str(path))
    return segments


def _wmt_segments(path: Path, pair: Pair) -> list[Segment]:
    from mteval.corpus.wmt import read_wmt

    return [
        Segment(
            str(number),
            segment.source,
            present_references(segment.references),
            segment.document,
            segment.domain,
        )
        for number, segment in enumerate(read_wmt(path, pair), 1)
    ]
