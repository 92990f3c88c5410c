"""A scale: a calibrated test, as stored. It holds no learner's id or answers, and no test sentence."""

import math
from collections.abc import Collection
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
from mteval.io.files import damaged, decode_stored
from mteval.io.settings import Share
from mteval.io.text import read_bytes
from mteval.reasons import Note
from mteval.stats.fitting import Line, t_quantile
from mteval.toeic.item_responses import PersonFit
from mteval.toeic.mark_line import MarkLine
from mteval.toeic.standing import Group
from mteval.toeic.validation import Errors

FORMAT = 2
MIN_LEARNERS = 5

_Size = Annotated[float, Meta(ge=0, le=1e15)]


class Marking(msgspec.Struct, frozen=True, omit_defaults=True):
    """How translations are marked."""

    name: str
    strict: bool
    language: str
    signature: str = ""
    """The version of its rules, models or metric. Empty for the markings by overlap, which never change."""

    def __str__(self) -> str:
        return f"strict {self.name}" if self.strict else self.name


class ScaleSegment(msgspec.Struct, frozen=True):
    id: str
    digest: str | None
    """A digest of the source and references; `None` for a panel that came without a corpus."""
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
    """The lines by all segments, counted equally. They check a placement by the selected ones.

    A mark is stored here as a lead: the mark less the mean of the segments' means. So the lines still hold
    if a segment is removed from the corpus.
    """

    line: Line
    lowest_lead: float
    highest_lead: float
    pattern: PersonFit | None
    lead_line: Line | None = None
    """The lead that learners earn at each score."""


class Scoring(msgspec.Struct, frozen=True, kw_only=True):
    """The lines that turn a mark into a score, fitted to the learners who have a certificate."""

    line: Line
    """Score as a function of the weighted mean mark (Akiba et al. 2004, section 3.1). It places people."""
    slope_error: _Size
    rms_error: _Size
    """The root mean square of the nested residuals."""
    errors: Errors
    panel: PanelSummary
    whole: WholeTest | None = None
    mark_line: MarkLine | None = None
    """The line that places systems. Scales of format 1 lack it."""

    def __post_init__(self) -> None:
        if not (0 < self.line.slope < 1e15 and abs(self.line.intercept) < 1e15):
            raise ValueError("a scale needs a rising line")

    def half_width(self, missing_variance: float = 0.0) -> float:
        """Half of a person's 95% interval, for a mark to which missing segments add `missing_variance`."""
        extra = max(missing_variance - self.panel.missing_variance, 0) * self.line.slope**2
        return t_quantile(self.panel.learners - 2) * math.sqrt(self.rms_error**2 + extra)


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
        """Whether it was made in format 1, which gives no standing and places systems as people."""
        return self.people is None and self.professionals is None

    @property
    def notes(self) -> list[Note]:
        """What to know about every system's placement on this scale."""
        about = [Note("toeic.about", figures={"about": self.about})] if self.about else []
        return [*about, Note("toeic.outdated")] if self.is_outdated else about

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

    @property
    def signature(self) -> str:
        """What a mark on this scale depends on. Two marks compare where it is the same."""
        weights = [(segment.digest, round(segment.weight, 8)) for segment in self.segments if segment.weight]
        test = json_digest(weights)[:8]
        signature = f"marking:{self.marking}|method:{self.method}|segments:{len(weights)}|weights:{test}"
        if self.marking and self.marking.signature:
            signature += f"|{self.marking.signature}"
        return signature + "|panel:simulated" * self.simulated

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

    def require_alike(self, marks: Collection[float], where: str) -> None:
        """Refuse marks from elsewhere that the scale's marking is most unlikely to have made."""
        if self.marking is None:
            return
        binary = set(marks) <= {0, 1}
        mismatch = not binary if self.marking.name == "exact" else set(marks) == {0, 1}
        if mismatch:
            raise InputError(
                f"{where} has {'only 0 and 1' if binary else 'graded marks'}, but the scale was made for the "
                f"marking `{self.marking}`. Give the translations with `--answers`; or, if these marks were "
                f"made that way, say so with `--marking {self.marking.name}`."
            )

    def for_corpus(self, corpus: Corpus) -> "Scale":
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
        old = [(segment.id, segment.digest) for segment in self.segments]
        found = match_segments(old, [(segment.id, digest(segment)) for segment in corpus.segments])
        moves = {old[at][0]: new.id for new, at in zip(corpus.segments, found, strict=True) if at is not None}
        if changed := [name for name in self.selected if name not in moves]:
            raise InputError(
                f"The scale was made for another corpus, or for an earlier version of it: {len(changed)} of "
                f"its {len(self.selected)} segments, such as `{changed[0]}`, are not in `{corpus.name}` with "
                "the same source and references. Use the corpus that it was made for, or calibrate again."
            )
        return replace(
            self, segments=tuple(replace(s, id=moves[s.id]) for s in self.segments if s.id in moves)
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
