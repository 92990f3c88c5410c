"""Placement on the TOEIC scale, alongside learners (Akiba et al. 2004). See docs/reference/toeic.md."""

from typing import TYPE_CHECKING

from mteval.lazy import lazy_getattr

if TYPE_CHECKING:
    from mteval.report.toeic_results import figure, statement
    from mteval.toeic.more_references import approve, references
    from mteval.toeic.paired_comparison import paired
    from mteval.toeic.panel_workflows import calibrate, validate
    from mteval.toeic.planning import plan
    from mteval.toeic.scale_workflows import place, segments
    from mteval.toeic.yardstick import crowdwsa

__all__ = [
    "approve",
    "calibrate",
    "crowdwsa",
    "figure",
    "paired",
    "place",
    "plan",
    "references",
    "segments",
    "statement",
    "validate",
]

__getattr__ = lazy_getattr(
    __name__,
    {
        "mteval.report.toeic_results": ["figure", "statement"],
        "mteval.toeic.more_references": ["approve", "references"],
        "mteval.toeic.paired_comparison": ["paired"],
        "mteval.toeic.panel_workflows": ["calibrate", "validate"],
        "mteval.toeic.planning": ["plan"],
        "mteval.toeic.scale_workflows": ["place", "segments"],
        "mteval.toeic.yardstick": ["crowdwsa"],
    },
)
