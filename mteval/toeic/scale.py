"""A calibrated test, as it is stored. It holds no learner's id or answers, and no text of the corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.matching import match_segments
from mteval.corpus.panel import Exam, MethodName
from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.files import damaged, decode_stored, write_stored
from mteval.io.settings import Share
from mteval.io.text import read_bytes
from mteval.stats.fitting import Line
from mteval.toeic.item_responses import PersonFit
from mteval.toeic.mark_line import MarkLine
from mteval.toeic.standing import Group
from mteval.toeic.validation import Errors

FORMAT = 2
MIN_LEARNERS = 5

_Size = Annotated[float, Meta(ge=0, le=1e15)]


class Marking(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    strict: bool
    language: str
    signature: str = ""
    """Of the rules, models or metric behind it. Empty for the markings by overlap, which never change."""

    def __str__(self) -> str:
        return f"strict {self.name}" if self.strict else self.name


class ScaleSegment(msgspec.Struct, frozen=True):
    id: str
    digest: str | None
    """Of the source and references; `None` for a panel that came without a corpus."""
    weight: Share
    """0 for a segment that was not selected."""
    answers: int
    mean: float
    """The learners' mean mark, adjusted for who was asked: the lower, the harder."""
    discrimination: float
    loading: _Size
    noise: _Size
    """With `mean` and `loading`, the segment's part of `Profiles`."""


class PanelSummary(msgspec.Struct, frozen=True):
    learners: Annotated[int, Meta(ge=MIN_LEARNERS)]
    lowest_score: float
    highest_score: float
    lowest_mark: float
    highest_mark: float
    missing_variance: _Size
    """What unasked segments add to the variance of a learner's mark, on average. The errors include it."""


class WholeTest(msgspec.Struct, frozen=True):
    """The panel with no selection: a check on those who fare differently on the segments left out.

    Its marks are leads over the mean of the segments' means, so that they outlast the loss of a segment.
    """

    line: Line
    lowest_lead: float
    highest_lead: float
    pattern: PersonFit | None
    lead_line: Line | None = None
    """The lead that learners earn at each score."""


class Scoring(msgspec.Struct, frozen=True, kw_only=True):
    """From marks to scores, by the learners who have one."""

    line: Line
    """Score as a function of the weighted mean mark (Akiba et al. 2004, section 3.1). It places people."""
    slope_error: _Size
    rms_error: _Size
    """The root mean square of the nested residuals."""
    errors: Errors
    panel: PanelSummary
    whole: WholeTest | None = None
    mark_line: MarkLine | None = None
    """It places systems. Scales of format 1 lack it."""

    def __post_init__(self) -> None:
        if not (0 < self.line.slope < 1e15 and abs(self.line.intercept) < 1e15):
            raise ValueError("a scale needs a rising line")


class Origin(msgspec.Struct, frozen=True):
    """The corpus that a scale was made for."""

    name: str
    pair: str
    folder: str | None = None
    """Relative to the scale's file."""


class Scale(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    exam: Exam
    simulated: bool
    corpus: Origin | None
    marking: Marking | None
    """`None` if the panel was marked elsewhere: such a scale places marks, but cannot mark translations."""
    method: MethodName
    about: str | None = None
    scoring: Scoring | None = None
    """`None` if too few of the panel have scores: such a scale gives only a standing."""
    people: Group | None = None
    """Everyone but the professionals, with or without a score. Scales of format 1 lack them."""
    professionals: Group | None = None
    pattern: PersonFit | None
    segments: tuple[ScaleSegment, ...]

    def __post_init__(self) -> None:
        if not self.selected:
            raise ValueError("a scale needs a selected segment")

    @property
    def is_outdated(self) -> bool:
        """Whether it lacks what a system's own interval and a standing need."""
        return self.people is None and self.professionals is None

    def require_scoring(self) -> Scoring:
        if self.scoring is None:
            raise InputError("This needs a scale whose learners have scores, and this one's have none.")
        return self.scoring

    @property
    def weights(self) -> dict[str, float]:
        """The weights of the selected segments, by id."""
        return {segment.id: segment.weight for segment in self.segments if segment.weight}

    @property
    def selected(self) -> list[str]:
        return list(self.weights)

    def require_marking(self) -> Marking:
        if self.marking is None:
            raise InputError(
                "This scale was made from marks given elsewhere, so it cannot mark translations alike. "
                "Mark them as the learners were and use `mteval toeic place --marks`, "
                "or calibrate on the learners' `answers`."
            )
        return self.marking

    def require_marked_by(self, marking: Marking) -> None:
        """Refuse a marking that is not what it was when the learners were marked."""
        if (stored := self.require_marking()).signature != marking.signature:
            raise InputError(
                f"The marking `{stored}` has changed since this scale was made, from `{stored.signature}` to "
                f"`{marking.signature}`, so new marks would not compare with the learners'. "
                "Run `mteval toeic calibrate` again, or go back to the release and settings that made it."
            )

    def require_corpus(self, corpus: Corpus) -> "Scale":
        """This scale under the ids that its segments now have in `corpus`.

        Segments are recognised by their source and references, so a corpus may grow or be reordered.
        It is refused if a selected segment has gone or changed.
        """
        if self.corpus is None or self.corpus.pair != str(corpus.pair):
            made_for = f"`{self.corpus.name}` ({self.corpus.pair})" if self.corpus else "a table of marks"
            raise InputError(
                f"The scale was made for {made_for}, not for `{corpus.name}` ({corpus.pair}). "
                "Calibrate one on this corpus."
            )
        moves = self._ids_in(corpus.segments)
        self._refuse_changed([name for name in self.selected if name not in moves], f"`{corpus.name}`")
        return replace(
            self, segments=tuple(replace(s, id=moves[s.id]) for s in self.segments if s.id in moves)
        )

    def require_segments(self, segments: Iterable[Segment]) -> None:
        """Refuse any of `segments` that has a selected segment's id, but not its source and references."""
        digests = {segment.id: segment.digest for segment in self.segments if segment.weight}
        self._refuse_changed(
            [s.id for s in segments if s.id in digests and digests[s.id] != digest(s)], "this corpus"
        )

    def _ids_in(self, segments: Sequence[Segment]) -> dict[str, str]:
        """The ids that this scale's segments have among `segments`, by their ids here."""
        old = [(segment.id, segment.digest) for segment in self.segments]
        found = match_segments(old, [(segment.id, digest(segment)) for segment in segments])
        return {old[at][0]: new.id for new, at in zip(segments, found, strict=True) if at is not None}

    def _refuse_changed(self, changed: list[str], where: str) -> None:
        if changed:
            raise InputError(
                f"The scale was made for another corpus, or for an earlier version of it: {len(changed)} "
                f"of its {len(self.selected)} segments, such as `{changed[0]}`, are not in {where} with the "
                "same source and references. Use the corpus that it was made for, or calibrate again."
            )


def digest(segment: Segment) -> str:
    """A digest of whatever can change a mark: the source, and the references in any order."""
    return json_digest([segment.source.strip(), sorted({r.strip() for r in segment.references})])[:16]


def load_scale(path: Path) -> Scale:
    content = read_bytes(path)
    scale = decode_stored(content, Scale, str(path), FORMAT)
    if scale.format == 1:  # It held the fields of `Scoring` beside the others.
        scale = replace(scale, format=FORMAT, scoring=decode_stored(content, Scoring, str(path), FORMAT))
    if scale.scoring is None and scale.is_outdated:
        raise damaged(str(path), "it has neither a line nor anyone's mark")
    return scale


def save_scale(scale: Scale, path: Path) -> None:
    write_stored(path, scale)
