"""Test sets: segments with any number of references, from files of any format or a table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from mteval.corpus.codes import has_codes, without_codes
from mteval.corpus.formats import Content, SetFiles, read_test_set
from mteval.corpus.languages import Pair, parse_pair
from mteval.corpus.panel import PanelSettings
from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.settings import Settings, load_settings
from mteval.io.text import aligned, filled_length, located, read_aligned, read_bytes
from mteval.reasons import Note

if TYPE_CHECKING:
    from mteval.corpus.units import Unit

CORPUS_FILE = "corpus.toml"
_FEW_GAPS, _SMALL_SHARE = 5, 0.1
_ONE_WAY = (
    "needs exactly one of: `source`, with any `references`; `references` that hold their source, "
    "as TMX does; `table`; `wmt_xml`."
)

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
    more_references: str | None = None
    """A table of segment, source and reference, as `toeic approve` writes it."""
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
    notes: Sequence[Note] = ()
    """The units of its files that were left out, or are doubtful."""
    units: Sequence["Unit"] = field(default=(), repr=False)
    """Where its files have units, all of them, to pair outputs with."""

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each segment's position, by its id."""
        return {segment.id: row for row, segment in enumerate(self.segments)}

    @cached_property
    def coded(self) -> bool:
        """Its text holds inline codes, which the checks see and the metrics do not."""
        return any(has_codes(text) for each in self.segments for text in (each.source, *each.references))

    def uncoded(self, texts: Sequence[str]) -> Sequence[str]:
        """As the metrics see them: tags that match would count as many words that match."""
        return list(map(without_codes, texts)) if self.coded else texts

    def uncoded_segments(self, segments: Sequence[Segment]) -> Sequence[Segment]:
        if not self.coded:
            return segments
        texts = (self.uncoded([segment.source, *segment.references]) for segment in segments)
        return [
            replace(segment, source=source, references=tuple(references))
            for segment, (source, *references) in zip(segments, texts, strict=True)
        ]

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


def labelled(segments: Sequence[Segment], label: str, labels: Sequence[str]) -> list[Segment]:
    """With each segment's `document` or `tag` set. A blank label is none."""
    return [
        replace(segment, **{label: text.strip() or None})  # type: ignore[arg-type]
        for segment, text in zip(segments, labels, strict=True)
    ]


def is_corpus(folder: Path) -> bool:
    return (folder / CORPUS_FILE).is_file()


def load_corpus(folder: Path) -> Corpus:
    path = folder / CORPUS_FILE
    settings = load_settings(path, CorpusSettings)
    pair = parse_pair(settings.pair)
    empty = Corpus(folder.resolve().name, pair, (), folder, settings)
    files = settings.source or settings.references
    if sum(map(bool, (files or settings.documents or settings.tags, settings.table, settings.wmt_xml))) > 1:
        raise InputError(f"{path} {_ONE_WAY}")
    if settings.table:
        corpus = replace(empty, segments=_table_segments(located(folder, settings.table), settings.encoding))
    elif settings.wmt_xml:
        corpus = replace(empty, segments=_wmt_segments(folder / settings.wmt_xml, pair))
    elif files:
        given = read_test_set(settings.references, settings.source, pair, settings.encoding, folder)
        corpus = _with_labels(filled(empty, given))
    else:
        raise InputError(f"{path} {_ONE_WAY}")
    if not any(segment.source for segment in corpus.segments):
        raise InputError(f"{path} {_ONE_WAY}")
    if settings.more_references:
        from mteval.corpus.more_references import with_more_references

        added = with_more_references(corpus.segments, folder / settings.more_references)
        corpus = replace(corpus, segments=added)
    if settings.references or any(segment.references for segment in corpus.segments):
        require_references(corpus.segments, f"The corpus of {path}")
    return corpus


def load_plain(
    pair: str,
    references: Sequence[str | Path],
    source: str | Path | None = None,
    encoding: str = "utf-8",
    at_least: int = 0,
) -> Corpus:
    """A corpus from files outside any project. `at_least` is the length of its outputs."""
    languages = parse_pair(pair)
    if not (references or source):
        raise InputError("Give the references with `--ref`, or the source with `--source`.")
    empty = plain_corpus(str([*references, source][0]), languages, ())
    corpus = filled(empty, read_test_set(references, source, languages, encoding), at_least)
    if references:
        require_references(corpus.segments, ", ".join(map(str, references)))
    return corpus


def filled(corpus: Corpus, files: SetFiles, at_least: int = 0) -> Corpus:
    """`corpus` with the segments of `files`."""
    if all(content.units is None for content in files.every):
        return replace(corpus, segments=_line_segments(files.references, files.source, at_least))
    from mteval.corpus.pairing import from_units

    return from_units(corpus, files)


def plain_corpus(name: str, pair: Pair, segments: Sequence[Segment]) -> Corpus:
    return Corpus(name, pair, tuple(segments), Path(), CorpusSettings(pair=str(pair)), plain=True)


def is_many(gaps: int, segments: int) -> bool:
    """Whether so many segments are left out of a score that a fall could hide among them."""
    return gaps > max(_FEW_GAPS, _SMALL_SHARE * segments)


def require_references(segments: Sequence[Segment], where: str) -> None:
    """A few gaps are left out of the scores. Many are a broken export."""
    blank = [segment.id for segment in segments if not segment.references]
    if len(blank) == len(segments) or is_many(len(blank), len(segments)):
        raise InputError(
            f"{where} has no reference for {len(blank):,} of its {len(segments):,} segments, such as "
            f"segment {blank[0]}. Add the references, or remove those segments."
        )


def _line_segments(
    references: Sequence[Content], source: Content | None, at_least: int
) -> tuple[Segment, ...]:
    streams = [content.lines for content in references]
    sources = source.lines if source else []
    count = filled_length(sources) if source else max(map(filled_length, streams))
    if not source:
        # Blank references at the end are segments only if an output has lines for them.
        count = max(count, min(at_least, *map(len, streams)))
    if not count:
        raise InputError(f"{(source or references[0]).name} is empty. Write one segment per line.")
    streams = [aligned(content.lines, count, content.name) for content in references]
    return tuple(
        Segment(str(n), sources[n - 1] if sources else "", present_references(row))
        for n, row in enumerate(zip(*streams, strict=True) if streams else [()] * count, 1)
    )


def _with_labels(corpus: Corpus) -> Corpus:
    segments, settings = corpus.segments, corpus.settings
    for label, name in (("document", settings.documents), ("tag", settings.tags)):
        if name:
            lines = read_aligned(corpus.folder / name, len(segments), settings.encoding)
            segments = tuple(labelled(segments, label, lines))
    return replace(corpus, segments=segments)


def _table_segments(path: Path, encoding: str) -> tuple[Segment, ...]:
    from mteval.io.tables import read_table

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
    return tuple(segments)


def _wmt_segments(path: Path, pair: Pair) -> tuple[Segment, ...]:
    from mteval.corpus.wmt import read_wmt

    return tuple(
        Segment(
            str(number),
            segment.source,
            present_references(segment.references),
            segment.document,
            segment.domain,
        )
        for number, segment in enumerate(read_wmt(read_bytes(path), path, pair), 1)
    )
