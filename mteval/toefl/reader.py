"""The two kinds of model reader: one run here by transformers, and one on an OpenAI-compatible server."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

from mteval.engines.models import (
    Checkpoint,
    TransformerModel,
    batches_by_length,
    choose_device,
    find_checkpoint,
    first_token_logits,
    load_model,
)
from mteval.errors import InputError, RunError
from mteval.toefl.model_reading import NO_CHOICE, Item, Reader
from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.study import LETTERS, option_index

LEAST_LEGIBLE = 0.8
"""The share of the questions' letters that the model's vocabulary must be able to spell."""


def build_reader(settings: ReaderSettings, root: Path) -> Reader:
    """The model reader that `settings` describes. Build it once: it holds the model and its choices."""
    return LocalReader(settings, root) if settings.base_url is None else ServedReader(settings)


class LocalReader:
    """A model run by transformers. Its choice is the letter that it is likeliest to say first."""

    pins_model = True

    def __init__(self, settings: ReaderSettings, root: Path) -> None:
        self.name, self.instruction = settings.model, settings.instruction
        self.choices: dict[str, float] = {}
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


class ServedReader:
    """A model on a server. Its choice is the option that its reply names."""

    def __init__(self, settings: ReaderSettings) -> None:
        self.name, self.instruction = settings.model, settings.instruction
        self.choices: dict[str, float] = {}
        self._settings, self.identity = settings, settings.identity
        # A server can put another model behind the same name, and nothing in its replies need show it.
        self.pins_model = settings.version is not None

    def choose(self, items: Sequence[Item]) -> Iterator[Mapping[int, int]]:
        """Ask the server. A null, refused or cut-off reply is no wrong answer: it raises `RunError`."""
        with closing(self._settings.complete([item.prompt(self.instruction) for item in items])) as batches:
            for batch in batches:
                replies = {at: reply.text for at, reply in batch.items() if reply.text is not None}
                yield {at: chosen_option(text, items[at].options) for at, text in replies.items()}
                for at, reply in batch.items():
                    if reply.text is None:
                        raise RunError(f"The reader {self.name} failed on {items[at].where}: {reply.failure}")


# A capital alone may be a word ("A man", "I think") or part of an option ("vitamin C"), so it must be marked.
_LETTER = r"([A-Z])(?=\s*$|\s*[.:,()\]}<。、」]|\s+[-–—]|\s*(?:です|である|が正解)|\s+(?:because|since))"
_OPENED = rf"(?i:option\s+|選択肢\s*)?(?:[(\[「]|\$*\\boxed\{{)?{_LETTER}"
_DECLARED = re.compile(
    rf"(?i:answer|(?:option|choice)(?=\s+is)|答え?|正解)(?:\s+is|\s*は)?\s*[:、>]?\s*{_OPENED}", re.MULTILINE
)
_LEADING = re.compile(rf"^[^\S\n]*{_OPENED}", re.MULTILINE)
_HEDGED = re.compile(r"\b[A-Z]\)?\s*(?:[,/、]|,?\s*(?:or|and))\s*\(?[A-Z]\b(?!\s+[a-z'])")


def chosen_option(reply: str, options: Sequence[str]) -> int:
    """The index of the one option that `reply` names, by its letter or its whole text; else `NO_CHOICE`."""
    text = _plain(reply)
    # A number is never a position: options go by letter, and "3" may be an option's text.
    if not any(map(str.isdigit, text)) and (index := option_index(text, len(options))) is not None:
        return index
    spelt = [_plain(option).casefold().rstrip(".。") for option in options]
    if (said := text.casefold().rstrip(".。")) in spelt:
        return spelt.index(said)
    for pattern in (_DECLARED, _LEADING):
        matches = [match for match in pattern.finditer(text) if LETTERS.index(match[1]) < len(options)]
        if matches:
            clear = len({match[1] for match in matches}) == 1 and not _HEDGED.match(text, matches[0].start(1))
            return LETTERS.index(matches[0][1]) if clear else NO_CHOICE
    return NO_CHOICE


def _plain(text: str) -> str:
    """Without full-width forms, Markdown's emphasis, or quotes."""
    return re.sub(r"[*_`\"]", "", unicodedata.normalize("NFKC", text)).strip()
