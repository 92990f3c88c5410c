"""The reading study and its TOEFL-style score (Tomita et al. 1993). See docs/reference/reading-study.md."""

from typing import TYPE_CHECKING

from mteval.lazy import lazy_getattr

if TYPE_CHECKING:
    from mteval.project.studies import init
    from mteval.project.study_answers import items, power, score
    from mteval.project.study_texts import audit, design, read
    from mteval.toefl.conversion import convert

__all__ = ["audit", "convert", "design", "init", "items", "power", "read", "score"]

__getattr__ = lazy_getattr(
    __name__,
    {
        "mteval.project.studies": ["init"],
        "mteval.project.study_answers": ["items", "power", "score"],
        "mteval.project.study_texts": ["audit", "design", "read"],
        "mteval.toefl.conversion": ["convert"],
    },
)
