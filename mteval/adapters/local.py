"""What the adapters of local models share: limits on length, and batches of similar length."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from mteval.adapters.base import Batch, Failure, Job
from mteval.engines.models import batches_by_length

Token = TypeVar("Token")


def translate_by_length(
    job: Job,
    inputs: Sequence[list[Token]],
    translate: Callable[[list[list[Token]], list[str]], Sequence[str | Failure]],
    *,
    limit: int,
    batch_size: int,
) -> Iterator[Batch]:
    """Call `translate` on batches of `inputs`, the tokens of `job.sources`, each with its sources.

    An input of more than `limit` tokens fails; none is truncated.
    """
    settled: dict[int, str | Failure] = {}
    waiting: dict[int, list[Token]] = {}
    for position, source, tokens in zip(job.wanted, job.sources, inputs, strict=True):
        if not source.strip():
            settled[position] = ""
        elif len(tokens) > limit:
            settled[position] = Failure(
                f"the input has {len(tokens)} tokens, over the limit of {limit}: "
                "split the segment, or raise `max_input_tokens` if the model can take more"
            )
        else:
            waiting[position] = tokens
    if settled:
        yield Batch(settled)
    for positions in batches_by_length(waiting, batch_size):
        batch = [waiting[position] for position in positions]
        sources = [job.corpus.segments[position].source for position in positions]
        yield Batch(dict(zip(positions, translate(batch, sources), strict=True)))


def opus_tags(vocabulary: Iterable[str]) -> list[str]:
    """An OPUS-MT model's tags, such as `>>jpn<<`, if it has several target languages to choose from."""
    tags = sorted(filter(re.compile(r">>\w+<<").fullmatch, vocabulary))
    return tags if len(tags) > 1 else []


def cut_off(limit: int) -> Failure:
    return Failure(
        f"the output was cut off at {limit} tokens: the model loops, or `max_output_tokens` is too low"
    )
