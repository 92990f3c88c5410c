"""The reading study and its TOEFL-style score (Tomita et al. 1993). See docs/reference/reading-study.md."""

from typing import TYPE_CHECKING

from mteval.lazy import lazy_getattr

if TYPE_CHECKING:
    from mteval.project.studies import audit, design, init, items, power, read, score
    from mteval.toefl.conversion import convert

__all__ = ["audit", "convert", "design", "init", "items", "power", "read", "score"]

__getattr__ = lazy_getattr(
    __name__,
    {
        "mteval.project.studies": ["audit", "design", "init", "items", "power", "read", "score"],
        "mteval.toefl.conversion": ["convert"],
    },
)
