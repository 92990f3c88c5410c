"""What the workflows return: frozen records, each with a DataFrame view. pandas loads only for that view."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import asdict

from mteval.corpus.panel import Exam
from mteval.reasons import Note
from mteval.toeic.calibration import Calibration
from mteval.toeic.paired_comparison import Crossing
from mteval.toeic.placement import Placement, PlacementDifference
from mteval.toeic.planning import Needed, Precision
from mteval.toeic.probes import Probe
from mteval.toeic.scale import Scale
from mteval.toeic.standing import Standing
from mteval.toeic.validation import Errors, Protocol

if TYPE_CHECKING:
    from pandas import DataFrame


class Validation(Struct, frozen=True, kw_only=True):
    """The held-out errors of selection methods, by method."""

    protocol: Protocol
    """Of `methods` and `by_length`."""
    methods: dict[str, Errors]
    fixed: dict[str, Errors] | None
    """Beside the nested errors, if both protocols were asked for."""
    by_length: dict[int, dict[str, Errors]]
    guessing_error: float
    exam: str
    learners: int
    left_out: int
    """How many of the learners the errors are measured on."""
    segments: int
    simulated: bool
    notes: tuple[Note, ...]

    def frame(self) -> "DataFrame":
        """A row per protocol and method, then one per method at each `length` of the curve."""
        tables = [(self.protocol, None, self.methods), ("fixed", None, self.fixed or {})]
        return _frame(
            {"method": name, "protocol": how, "length": length, **asdict(errors), "simulated": self.simulated}
            for how, length, table in [*tables, *((self.protocol, *item) for item in self.by_length.items())]
            for name, errors in table.items()
        )


class NamedCalibration(Calibration, frozen=True, kw_only=True):
    """A calibration with the learner behind each point. Unlike its scale, it is private to the panel."""

    learners: tuple[str, ...]
    probes: tuple[Probe, ...] = ()
    """What wrong answers would earn. There are none if the panel was marked elsewhere."""

    @property
    def flagged(self) -> dict[str, list[str]]:
        """The learners to look at, each with `unusual`, `outlier` or both."""
        return {
            learner: flags
            for learner, point in zip(self.learners, self.points, strict=True)
            if (flags := [flag for flag in ("unusual", "outlier") if getattr(point, flag)])
        }

    def frame(self) -> "DataFrame":
        """A row per learner."""
        pairs = zip(self.learners, self.points, strict=True)
        return _frame(
            {"learner": name, **asdict(point), "simulated": self.scale.simulated} for name, point in pairs
        )


class Placements(Struct, frozen=True):
    """Systems or people on a scale, and each one's difference from the one named `against`."""

    scale: Scale
    placements: tuple[Placement, ...]
    against: str | None
    differences: dict[str, PlacementDifference]
    notes: tuple[Note, ...]

    def frame(self) -> "DataFrame":
        """A row per system or person."""
        return _frame(self.rows())

    def rows(self) -> list[dict[str, Any]]:
        """The placements, with a column such as `standing_low` for each figure of a standing."""
        rows = []
        for placement in self.placements:
            row = asdict(placement)
            for group in ("standing", "professionals"):
                standing = row.pop(group)
                row |= {f"{group}_{key}": getattr(standing, key, None) for key in Standing.__struct_fields__}
            rows.append(row)
        return rows


class PairedPlacements(Struct, frozen=True):
    """Systems placed by how often they beat each learner."""

    placements: tuple[Crossing, ...]
    exam: Exam
    simulated: bool
    notes: tuple[Note, ...]

    def frame(self) -> "DataFrame":
        """A row per system."""
        return _frame(map(asdict, self.placements))


class ScaleSegments(Struct, frozen=True):
    """A scale's segments, each with its answers, difficulty, discrimination and weight."""

    scale: Scale
    rows: tuple[dict[str, Any], ...]

    def frame(self) -> "DataFrame":
        """A row per segment."""
        return _frame(self.rows)


class PanelPlan(Struct, frozen=True):
    """A pilot's scale, projected to other numbers of learners."""

    scale: Scale
    sizes: tuple[Precision, ...]
    floor: float
    """The half-width of a placement's interval with the largest panel."""
    needed: Needed | None

    def frame(self) -> "DataFrame":
        """A row per number of learners."""
        return _frame({**asdict(size), "simulated": self.scale.simulated} for size in self.sizes)


def _frame(rows: Iterable[dict[str, Any]]) -> "DataFrame":
    from pandas import DataFrame

    return DataFrame(list(rows))
