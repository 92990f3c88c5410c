"""`blanked`, for `numbers.py`."""

from mteval.corpus.verbatim import blanked

__all__ = ["blanked"]
