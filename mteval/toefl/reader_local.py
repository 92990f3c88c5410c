"""A reader run here by transformers. Its choice is the letter that it is likeliest to say first."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from mteval.engines.batching import batches_by_length
from mteval.engines.checkpoints import Checkpoint, find_checkpoint
from mteval.engines.generation import first_token_logits
from mteval.engines.transformer_models import TransformerModel, choose_device, load_model
from mteval.errors import InputError, RunError
from mteval.toefl.reader import Item
from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.study import LETTERS

LEAST_LEGIBLE = 0.8
"""The share of the questions' letters that the model's vocabulary must be able to spell."""


class LocalReader:
    pins_model = True

    def __init__(self, settings: ReaderSettings, root: Path) -> None:
        self.name, self.instruction = settings.model, settings.instruction
        self.memory: dict[str, float] = {}
        self._settings, self._root = settings, root

    @cached_property
    def identity(self) -> str:
        settings = self._settings
        facts = [self._checkpoint.facts(), choose_device(settings.device), settings.dtype, settings.version]
        return json.dumps(facts)

    def choose(self, items: Sequence[Item]) -> Iterator[Mapping[int, int]]:
        self._require_legible(items)
        inputs = self._encode(items)
        letters = self._letter_tokens(max(len(item.options) for item in items))
        for batch in batches_by_length(dict(enumerate(inputs)), self._settings.batch_size):
            logits = first_token_logits(self._model, [inputs[position] for position in batch])
            scores = logits[:, letters].logsumexp(-1)  # (batch, letters, spellings) -> (batch, letters)
            if scores.isnan().any():
                raise RunError(f'The reader {self.name} computed NaN. Set `dtype = "float32"` in [reader].')
            yield {
                position: int(row[: len(items[position].options)].argmax())
                for position, row in zip(batch, scores, strict=True)
            }

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return find_checkpoint(self.name, self._settings.revision, self._root)

    @cached_property
    def _model(self) -> TransformerModel:
        return load_model(self.name, self._checkpoint, self._settings.device, self._settings.dtype)

    def _encode(self, items: Sequence[Item]) -> list[list[int]]:
        model, prompts = self._model, [item.prompt(self.instruction) for item in items]
        if model.is_chat:
            inputs = model.encode_chats([[{"role": "user", "content": prompt}] for prompt in prompts])
        else:
            inputs = model.encode(prompts)
        limit = model.input_limit(self._settings.max_input_tokens)
        item, longest = max(zip(items, inputs, strict=True), key=lambda pair: len(pair[1]))
        if len(longest) > limit:
            remedy = (
                "Raise `max_input_tokens` in [reader], or choose" if limit < model.positions else "Choose"
            )
            raise RunError(
                f"With its passage, {item.where} takes {len(longest)} tokens, but the reader {self.name} "
                f"reads at most {limit}. {remedy} a reader with a longer context."
            )
        return inputs

    def _letter_tokens(self, count: int) -> list[list[int]]:
        """Each letter's token, at the start of a line and after a space: (count, 2)."""
        encode = self._model.tokenizer.encode
        return [
            [encode(spelling, add_special_tokens=False)[-1] for spelling in (f"\n{letter}", f" {letter}")]
            for letter in LETTERS[:count]
        ]

    def _require_legible(self, items: Sequence[Item]) -> None:
        """An English model sees any Japanese passage as a few unknown tokens, and notices no damage."""
        tokenizer = self._model.tokenizer
        texts = sorted({text for item in items for text in (item.question, *item.options)})
        tokens = tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        kept = "".join(tokenizer.batch_decode(tokens, skip_special_tokens=True))
        before, after = (sum(map(str.isalpha, text)) for text in ("".join(texts), kept))
        if after < LEAST_LEGIBLE * before:
            raise InputError(
                f"The reader {self.name} cannot read this study: its vocabulary lacks "
                f"{1 - after / before:.0%} of the characters in the questions. "
                "Choose a model that knows the readers' language."
            )
