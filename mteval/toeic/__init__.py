"""Placement on the TOEIC scale, alongside learners (Akiba et al. 2004). See docs/reference/toeic.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mteval.report.toeic_results import figure, statement
    from mteval.toeic.approval import approve, references
    from mteval.toeic.workflows import calibrate, paired, place, plan, segments, validate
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

_HOMES = {
    "approve": "toeic.approval",
    "references": "toeic.approval",
    "crowdwsa": "toeic.yardstick",
    "figure": "report.toeic_results",
    "statement": "report.toeic_results",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that reading a stored placement does not load the workflows.
    if name not in __all__:
        raise AttributeError(f"module 'mteval.toeic' has no attribute {name!r}")
    return getattr(import_module(f"mteval.{_HOMES.get(name, 'toeic.workflows')}"), name)
