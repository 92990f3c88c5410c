"""See `models`."""

from mteval.engines.models import Checkpoint, find_checkpoint

__all__ = ["Checkpoint", "find_checkpoint"]
