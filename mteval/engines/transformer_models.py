"""See `models`."""

from mteval.engines.models import TransformerModel, choose_device, load_model

__all__ = ["TransformerModel", "choose_device", "load_model"]
