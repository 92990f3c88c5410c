"""The reading study and its TOEFL-style score (Tomita et al. 1993). See docs/reference/reading-study.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mteval.project.studies import audit, design, init, items, power, read, score
    from mteval.toefl.conversion import convert

__all__ = ["audit", "convert", "design", "init", "items", "power", "read", "score"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that opening a study does not load its statistics.
    if name not in __all__:
        raise AttributeError(f"module 'mteval.toefl' has no attribute {name!r}")
    home = "mteval.toefl.conversion" if name == "convert" else "mteval.project.studies"
    return getattr(import_module(home), name)
