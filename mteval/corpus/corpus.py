"""A test set: its segments, each with any number of references, and its settings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from mteval.corpus.codes import has_codes, without_codes
from mteval.corpus.languages import Pair, parse_pair
from mteval.corpus.panel import PanelSettings
from mteval.corpus.units import Unit
from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.settings import Settings
from mteval.reasons import Note

CORPUS_FILE = "corpus.toml"
_FEW_GAPS, _SMALL_SHARE = 5, 0.1

Need = Literal["source", "references", "baseline"]
"""What a metric or check cannot do without."""


@dataclass(frozen=True, slots=True)
class Segment:
    """One source text and its references, none of which is blank. A source that was not given is empty."""

    id: str
    source: str
    references: tuple[str, ...]
    document: str | None = None
    tag: str | None = None
    one_count: bool = False
    """It is a plural form that serves a single count, which "One file" says as well as "%d file" does."""

    def request(self, pair: Pair, hypothesis: str) -> dict[str, object]:
        """What a user's own metric or check is sent about one translation of this segment."""
        texts = {"source": self.source, "hypothesis": hypothesis, "references": self.references}
        return {"pair": str(pair), **texts}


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
    """A test set. `folder` holds its corpus.toml, and the paths in `settings` are relative to it."""

    name: str
    pair: Pair
    segments: tuple[Segment, ...]
    folder: Path
    settings: CorpusSettings
    plain: bool = False
    """Made of files or lists outside any project, so that it has no folder of its own."""
    notes: Sequence[Note] = ()
    """Which units of its files were left out, or are doubtful."""
    units: Sequence[Unit] = field(default=(), repr=False)
    """Every unit of its files, even those left out, to pair outputs with. Plain text has none."""

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each segment's position, by its id."""
        return {segment.id: row for row, segment in enumerate(self.segments)}

    @cached_property
    def coded(self) -> bool:
        """Whether its text holds inline codes, which the checks see and the metrics do not."""
        return any(has_codes(text) for each in self.segments for text in (each.source, *each.references))

    def uncoded(self, texts: Sequence[str]) -> Sequence[str]:
        """`texts` without inline codes, as the metrics see them: a matching tag would count as many words."""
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
    """A digest of the ids, sources and references, so of whatever in a test set can change a score."""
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
    """`segments` with their `document` or `tag`, as `label` says, set from `labels`. A blank sets none."""
    return [
        replace(segment, **{label: text.strip() or None})  # type: ignore[arg-type]
        for segment, text in zip(segments, labels, strict=True)
    ]


def is_corpus(folder: Path) -> bool:
    return (folder / CORPUS_FILE).is_file()


def plain_corpus(name: str, pair: Pair, segments: Sequence[Segment]) -> Corpus:
    """A corpus outside any project, with default settings."""
    return Corpus(name, pair, tuple(segments), Path(), CorpusSettings(pair=str(pair)), plain=True)


def is_many(gaps: int, segments: int) -> bool:
    """Whether so many segments are left out of a score that a fall could hide among them."""
    return gaps > max(_FEW_GAPS, _SMALL_SHARE * segments)


def require_sources(segments: Sequence[Segment], user: str, otherwise: str = "") -> None:
    """Refuse a test set with no sources. `user` is what needs them, and `otherwise` adds a second remedy."""
    if not any(segment.source for segment in segments):
        raise InputError(f"{user} needs the source text. Give it with `--source` or `sources`{otherwise}.")


def require_references(segments: Sequence[Segment], where: str) -> None:
    """Refuse a test set in which many segments lack a reference, as after a broken export."""
    blank = [segment.id for segment in segments if not segment.references]
    if len(blank) == len(segments) or is_many(len(blank), len(segments)):
        raise InputError(
            f"{where} has no reference for {len(blank):,} of its {len(segments):,} segments, such as "
            f"segment {blank[0]}. Add the references, or remove those segments."
        )
