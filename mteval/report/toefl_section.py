"""What the report shows of one reading study."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mteval.gate.run import Run
from mteval.report import toefl, toefl_figures

if TYPE_CHECKING:  # They load scipy, which a project without a study should not.
    from mteval.toefl.item_analysis import ItemAnalysis
    from mteval.toefl.scoring import StudyResult


@dataclass(frozen=True)
class StudySection:
    """People's answers arrive between runs, so they are scored with each report."""

    name: str
    runs: Sequence[Run]
    people: "StudyResult | None" = None
    items: "ItemAnalysis | None" = None
    earlier: Collection[str] = ()
    """The texts of `people` that their systems, going by `runs`, no longer give."""
    problem: str | None = None
    """Why it cannot be scored."""

    # For the template.
    words = toefl
    figures = toefl_figures
