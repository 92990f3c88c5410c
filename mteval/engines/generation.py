"""See `models`."""

from mteval.engines.models import first_token_logits

__all__ = ["first_token_logits"]
