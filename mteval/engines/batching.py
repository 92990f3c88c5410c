"""Batches of similar length, so that a local model spends little on padding."""

from collections.abc import Mapping, Sized


def batches_by_length(inputs: Mapping[int, Sized], size: int) -> list[list[int]]:
    """The keys of `inputs` in batches, longest first, so that a lack of memory shows at once."""
    order = sorted(inputs, key=lambda key: -len(inputs[key]))
    return [order[start : start + size] for start in range(0, len(order), size)]
