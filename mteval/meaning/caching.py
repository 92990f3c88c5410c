"""Asking a model only about the pairs of texts that it has never read."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

import msgspec
import numpy as np

from mteval.errors import RunError
from mteval.io.digests import json_digest
from mteval.io.progress import Advance

TextPair = tuple[str, str]

_CHARACTERS_AT_ONCE = 50_000
"""Between two writes to the cache. It bounds the memory, and what an interruption loses."""


def cached_values(
    pairs: Sequence[TextPair],
    ask: Callable[[Sequence[TextPair]], np.ndarray],
    identity: str,
    cache: MutableMapping[str, Any],
    advance: Advance,
    segments: int,
) -> list[Any]:
    """Each pair's row of what `ask` gives. Equal pairs share one, so rounding never tells them apart.

    `advance` counts up to `segments`, the number that these pairs come from.
    """
    keys = [json_digest([identity, pair]) for pair in pairs]
    values = {key: msgspec.json.decode(text) for key in keys if (text := cache.get(key)) is not None}
    missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in values}
    waiting, told = len(missing), 0
    for some in _portions(missing):
        answers = ask([missing[key] for key in some])
        if not np.isfinite(answers).all():
            raise RunError(
                "A model of meaning gave a value that is not a number. "
                'Set `dtype = "float32"` under [metrics.meaning], or check its weights.'
            )
        fresh = dict(zip(some, answers.tolist(), strict=True))
        cache.update({key: msgspec.json.encode(value).decode() for key, value in fresh.items()})
        values |= fresh
        waiting -= len(some)
        done = segments - segments * waiting // len(pairs)
        advance(done - told)
        told = done
    advance(segments - told)
    return [values[key] for key in keys]


def _portions(pairs: Mapping[str, TextPair]) -> Iterator[list[str]]:
    portion, size = [], 0
    for key, pair in pairs.items():
        portion.append(key)
        size += sum(map(len, pair))
        if size >= _CHARACTERS_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion
