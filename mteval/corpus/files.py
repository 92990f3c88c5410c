"""Test sets and outputs, loaded from files of any format.

Plain text is the common case, so the code for other formats is imported only when a file needs it.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mteval.corpus.corpus import (
    CORPUS_FILE,
    Corpus,
    CorpusSettings,
    Segment,
    is_many,
    labelled,
    plain_corpus,
    present_references,
    require_references,
)
from mteval.corpus.formats import read_content, read_named
from mteval.corpus.languages import Pair, parse_pair
from mteval.corpus.output import Output
from mteval.corpus.units import Content, has_sources
from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.io.settings import load_settings, require_lists
from mteval.io.sidecars import encoding_of
from mteval.io.text import STDIN, aligned, file_names, filled_length, located, read_aligned, read_bytes

_ONE_WAY = (
    "needs exactly one of: `source`, with any `references`; `references` that hold their source, "
    "as TMX does; `table`; `wmt_xml`."
)


def load_corpus(folder: Path) -> Corpus:
    """The test set that the corpus.toml in `folder` describes."""
    path = folder / CORPUS_FILE
    settings = load_settings(path, CorpusSettings)
    corpus = Corpus(folder.resolve().name, parse_pair(settings.pair), (), folder, settings)
    files = settings.source or settings.references
    if sum(map(bool, (files or settings.documents or settings.tags, settings.table, settings.wmt_xml))) > 1:
        raise InputError(f"{path} {_ONE_WAY}")
    if settings.table:
        corpus = replace(corpus, segments=_table_segments(located(folder, settings.table), settings.encoding))
    elif corpus.wmt_xml:
        corpus = replace(corpus, segments=_wmt_segments(corpus.wmt_xml, corpus.pair))
    elif files:
        corpus = _with_segments(corpus, settings.references, settings.source, settings.encoding)
        corpus = with_labels(corpus, settings.documents, settings.tags, settings.encoding)
    if not any(segment.source for segment in corpus.segments):
        raise InputError(f"{path} {_ONE_WAY}")
    if settings.more_references:
        from mteval.corpus.more_references import with_more_references

        extended = with_more_references(corpus.segments, folder / settings.more_references)
        corpus = replace(corpus, segments=extended)
    if settings.references or any(segment.references for segment in corpus.segments):
        require_references(corpus.segments, f"The corpus of {path}")
    return corpus


def load_plain(
    pair: str,
    references: Sequence[str | Path],
    source: str | Path | None = None,
    encoding: str = "utf-8",
    output_length: int = 0,
) -> Corpus:
    """A test set from files outside any project. `output_length` is that of its longest output."""
    languages = parse_pair(pair)
    if not (references or source):
        raise InputError("Give the references with `--ref`, or the source with `--source`.")
    empty = plain_corpus(str([*references, source][0]), languages, ())
    corpus = _with_segments(empty, references, source, encoding, output_length)
    if references:
        require_references(corpus.segments, ", ".join(map(str, references)))
    return corpus


def with_labels(
    corpus: Corpus, documents: str | Path | None, tags: str | Path | None, encoding: str
) -> Corpus:
    """`corpus` with each segment's document and tag, from files that have a line for each segment."""
    for label, name in (("document", documents), ("tag", tags)):
        if name:
            path = corpus.folder / name
            lines = read_aligned(path, len(corpus.segments), encoding_of(path, encoding))
            corpus = replace(corpus, segments=tuple(labelled(corpus.segments, label, lines)))
    return corpus


def load_outputs(
    files: Sequence[str | Path],
    references: Sequence[str | Path],
    pair: str,
    source: str | Path | None = None,
    encoding: str = "utf-8",
) -> tuple[Corpus, list[Output]]:
    """A test set and its outputs, outside any project. Bilingual outputs can be their own test set."""
    require_lists(files=files, references=references)
    if [*map(Path, [*files, *references, source or ""])].count(STDIN) > 1:
        raise InputError("`-` stands for standard input, which can be only one of the files.")
    paths, languages = list(map(Path, files)), parse_pair(pair)
    contents = [read_content(path, "output", languages, encoding) for path in paths]
    named = dict(zip(file_names(paths), contents, strict=True))
    bilingual = next((content for content in contents if has_sources(content.units)), None)
    if bilingual and not (references or source):
        from mteval.corpus.pairing import own_test_set

        return own_test_set(plain_corpus(bilingual.name, languages, ()), named)
    longest = max((len(content.units) or filled_length(content.lines) for content in contents), default=0)
    corpus = load_plain(pair, references, source, encoding, longest)
    if bilingual and not any(segment.source for segment in corpus.segments):
        from mteval.corpus.pairing import with_sources

        corpus = with_sources(corpus, bilingual)
    return corpus, [complete(_paired(name, content, corpus), corpus) for name, content in named.items()]


def read_output(path: Path, corpus: Corpus, encoding: str = "utf-8") -> Output:
    """The output that a file holds. A segment that it lacks is one of the output's `failures`."""
    return _paired(file_names([path])[0], read_content(path, "output", corpus.pair, encoding), corpus)


def complete(output: Output, corpus: Corpus) -> Output:
    """`output`, which is refused if it lacks segments: scores of different segments cannot be compared."""
    if output.failures:
        ids = [corpus.segments[row].id for row in output.failures]
        raise InputError(
            f"{next(iter(output.failures.values()))}. It lacks {len(ids):,} of the test set's "
            f"{len(corpus.segments):,} segments: {', '.join(ids[:10])}{' ...' * (len(ids) > 10)}. "
            "Translate today's test set, and keep a unit with an empty target where there is no translation."
        )
    return output


def require_same_units(baseline: Output, candidates: Sequence[Output]) -> None:
    """Refuse a candidate that lacks many of the baseline's units, among which a fall could hide."""
    total = int(baseline.translated.sum())
    for candidate in candidates:
        lost = int((baseline.translated & ~candidate.translated).sum())
        if is_many(lost, total):
            raise InputError(
                f"{candidate.name} lacks {lost:,} of the {total:,} units of {baseline.name}. "
                "Export it again, or give the units that both should have with `--source`."
            )


def _paired(name: str, content: Content, corpus: Corpus) -> Output:
    if not content.units and len(corpus.units) in (0, len(corpus.segments)):
        return Output(name, aligned(content.lines, len(corpus.segments), content.name))
    from mteval.corpus.pairing import paired_output

    return paired_output(name, content, corpus)


def _with_segments(
    corpus: Corpus,
    reference_files: Sequence[str | Path],
    source_file: str | Path | None,
    encoding: str,
    output_length: int = 0,
) -> Corpus:
    pair, folder = corpus.pair, corpus.folder
    source = read_named(source_file, folder, "source", pair, encoding) if source_file else None
    references = [read_named(name, folder, "reference", pair, encoding) for name in reference_files]
    if any(content and content.units for content in (source, *references)):
        from mteval.corpus.pairing import from_units

        return from_units(corpus, source, references)
    return replace(corpus, segments=_line_segments(source, references, output_length))


def _line_segments(
    source: Content | None, references: Sequence[Content], output_length: int
) -> tuple[Segment, ...]:
    if source:
        count = filled_length(source.lines)
    else:
        # Blank references at the end are segments only if an output has lines for them.
        shared = min(output_length, *(len(content.lines) for content in references))
        count = max(shared, *(filled_length(content.lines) for content in references))
    if not count:
        raise InputError(f"{(source or references[0]).name} is empty. Write one segment per line.")
    sources = source.lines[:count] if source else [""] * count
    streams = [aligned(content.lines, count, content.name) for content in references]
    return tuple(
        Segment(str(number), row[0], present_references(row[1:]))
        for number, row in enumerate(zip(sources, *streams, strict=True), 1)
    )


def _table_segments(path: Path, encoding: str) -> tuple[Segment, ...]:
    from mteval.io.tables import read_table

    table = read_table(path, ("segment", "source"), ("reference", "document", "tag"), encoding)
    columns = {name: table.ids(name, allow_blank=True) for name in ("document", "tag")}
    columns |= {name: [cell.strip() for cell in table.text(name)] for name in ("source", "reference")}
    rows_of = grouped((segment, row) for row, segment in enumerate(table.ids("segment")))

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
        Segment(str(number), each.source, present_references(each.references), each.document, each.domain)
        for number, each in enumerate(read_wmt(read_bytes(path), path, pair), 1)
    )
