"""What the adapters of local models share: sentences, limits on length, and batches of similar length."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from mteval.adapters.base import Batch, Failure, Job
from mteval.corpus.sentences import split_sentences
from mteval.engines.models import batches_by_length
from mteval.grouping import grouped

Token = TypeVar("Token")
Answer = tuple[str | Failure, int]
"""A model's output for one input, and its length in tokens."""

_BATCHES_AT_A_TIME = 8
"""Sentences are sorted by length only within this many batches, so that paragraphs finish early."""
_NO_SPACE_BETWEEN_SENTENCES = ("ja", "zh", "yue")
_LINE = re.compile(r"[^\r\n]+\s*")
_LETTER = re.compile(r"[^\W_]")
_TAG = re.compile(r"<[^<>]*>")


@dataclass
class _Piece(Generic[Token]):
    """A sentence of a segment, or all of it."""

    position: int
    text: str
    tokens: list[Token]
    output: str | Failure | None = None


def translate_by_length(
    job: Job,
    encode: Callable[[list[str], list[int]], Sequence[list[Token]]],
    translate: Callable[[list[list[Token]], list[str]], Sequence[Answer]],
    *,
    split: bool,
    limit: int,
    batch_size: int,
) -> Iterator[Batch]:
    """Translate each segment, sentence by sentence if `split`.

    `encode` takes texts and their segments' positions; `translate` takes a batch of tokens and their texts.
    An input of more than `limit` tokens fails; none is truncated.
    """
    # Blank segments and those that are too long need no model.
    settled: dict[int, str | Failure] = dict.fromkeys(job.wanted, "")
    waiting: dict[int, list[_Piece[Token]]] = {}
    for position, pieces in _pieces(job, encode, split).items():
        if (longest := max(len(piece.tokens) for piece in pieces)) > limit:
            settled[position] = Failure(
                f"the input has {longest} tokens, over the limit of {limit}: "
                "split the segment, or raise `max_input_tokens` if the model can take more"
            )
        else:
            waiting[position] = pieces
            del settled[position]
    if settled:
        yield Batch(settled)
    sizes = {
        position: max((piece.tokens for piece in pieces), key=len) for position, pieces in waiting.items()
    }
    for positions in batches_by_length(sizes, batch_size * _BATCHES_AT_A_TIME):
        pieces = [piece for position in positions for piece in waiting[position]]
        for numbers in batches_by_length({n: piece.tokens for n, piece in enumerate(pieces)}, batch_size):
            batch, started = [pieces[n] for n in numbers], time.perf_counter()
            answers = translate([piece.tokens for piece in batch], [piece.text for piece in batch])
            seconds = time.perf_counter() - started
            for piece, (output, _) in zip(batch, answers, strict=True):
                piece.output = output
            joined = {at: _joined(waiting[at], job.corpus.pair.target) for at in (p.position for p in batch)}
            usage = {
                "input_tokens": sum(len(piece.tokens) for piece in batch),
                "output_tokens": sum(count for _, count in answers),
            }
            yield Batch({at: text for at, text in joined.items() if text is not None}, usage, [seconds])


def _pieces(
    job: Job, encode: Callable[[list[str], list[int]], Sequence[list[Token]]], split: bool
) -> dict[int, list[_Piece[Token]]]:
    """Each segment's pieces, by its position. A blank segment is left out."""
    positions, texts = [], []
    for position, source in zip(job.wanted, job.sources, strict=True):
        if source.strip():
            parts = _sentences(source, job.corpus.pair.source) if split else [source]
            positions += [position] * len(parts)
            texts += parts
    inputs = encode([text.strip() if split else text for text in texts], positions) if texts else []
    rows = zip(positions, texts, inputs, strict=True)
    return grouped((position, _Piece(position, text, tokens)) for position, text, tokens in rows)


def _sentences(text: str, language: str) -> list[str]:
    """Split into sentences, and at line breaks.

    A part that is only punctuation and tags joins a neighbour: alone, a model would invent words for it.
    """
    sentences: list[str] = []
    has_words = False
    for part in (part for line in _LINE.findall(text) for part in split_sentences(line, language)):
        worded = _LETTER.search(_TAG.sub("", part)) is not None
        if not sentences or (worded and has_words):
            sentences.append(part)
        else:
            sentences[-1] += part
        has_words |= worded
    return sentences


def _joined(pieces: Sequence[_Piece[Token]], language: str) -> str | Failure | None:
    """A segment's translation, with its line breaks; None until all its sentences are done."""
    outputs = [piece.output for piece in pieces]
    if None in outputs:
        return None
    if failure := next((output for output in outputs if isinstance(output, Failure)), None):
        return failure
    space = "" if language in _NO_SPACE_BETWEEN_SENTENCES else " "
    gaps = ["\n" * piece.text[len(piece.text.rstrip()) :].count("\n") or space for piece in pieces]
    return "".join(f"{output}{gap}" for output, gap in zip(outputs, gaps, strict=True) if output).strip()


def cut_off(limit: int) -> Failure:
    return Failure(
        f"the output was cut off at {limit} tokens: the model loops, or `max_output_tokens` is too low"
    )
