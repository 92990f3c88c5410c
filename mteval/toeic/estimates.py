"""The CEFR minima, for the report's rulers."""

from mteval.toeic.placement import CEFR_MINIMA

__all__ = ["CEFR_MINIMA"]
