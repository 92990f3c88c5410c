"""Moved to `allocation`."""

from mteval.toefl.allocation import make_design as make_design
from mteval.toefl.allocation import with_readers as with_readers
