"""See `models`."""

from mteval.engines.models import batches_by_length

__all__ = ["batches_by_length"]
