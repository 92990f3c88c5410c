"""A sequence-to-sequence or chat model run by transformers, from a folder or the Hugging Face Hub."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from mteval.adapters.base import Adapter, Batch, Context, Failure, Identity, Job
from mteval.adapters.codes import is_mbart25, model_code, target_tokens
from mteval.adapters.local import Answer, cut_off, translate_by_length
from mteval.adapters.prompts import DEFAULT_PROMPT, Prompt
from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import Pair, Tag
from mteval.engines.chat import UNFINISHED_REASONING, without_reasoning
from mteval.engines.models import (
    Precision,
    TransformerModel,
    choose_device,
    find_checkpoint,
    generate,
    load_model,
    local_folder,
)
from mteval.errors import InputError
from mteval.io.settings import Count, Name, suggest


class TransformersAdapter(Adapter, frozen=True, kw_only=True):
    """A sequence-to-sequence or chat model. Its configuration says which it is."""

    model: Name
    revision: str | None = None
    prefix: str = ""
    prompt: str | None = None
    system_prompt: str | None = None
    neighbours: Count | None = None
    split_sentences: bool | None = None
    """By default, true for a sequence-to-sequence model and false for a chat model."""
    source_language: str | None = None
    target_language: str | None = None
    """A multilingual model's codes for the languages, or their names in a chat model's prompt."""
    beam_size: Count | None = None
    batch_size: Count = 16
    max_input_tokens: Count | None = None
    max_output_tokens: Count = 512
    device: str = "auto"
    dtype: Precision = "auto"

    def __post_init__(self) -> None:
        self._prompt.check()

    @property
    def _prompt(self) -> Prompt:
        user = DEFAULT_PROMPT if self.prompt is None else self.prompt
        return Prompt(user, self.system_prompt, self.neighbours, self.source_language, self.target_language)

    def contexts(self, corpus: Corpus) -> Sequence[Context]:
        return self._prompt.contexts(corpus)

    def translate(self, job: Job) -> Iterator[Batch]:
        checkpoint = find_checkpoint(self.model, self.revision, job.root)
        model = load_model(self.model, checkpoint, self.device, self.dtype)
        self._refuse_unused_keys(model)
        search = {} if self.beam_size is None else {"num_beams": self.beam_size}
        if model.is_multilingual:
            search |= self._set_languages(model, job.corpus.pair)
        yield from translate_by_length(
            job,
            lambda texts, positions: self._encode(model, job.corpus, texts, positions),
            lambda batch, sources: self._translate(model, batch, sources, search),
            split=not model.is_chat if self.split_sentences is None else self.split_sentences,
            limit=model.input_limit(self.max_input_tokens),
            batch_size=self.batch_size,
        )

    def identity(self, root: Path) -> Identity:
        facts = find_checkpoint(self.model, self.revision, root).facts()
        settings = msgspec.structs.asdict(self) | {"device": choose_device(self.device)}
        return Identity({"settings": settings, **facts}, pins_model=True)

    def plan(self, job: Job) -> str:
        origin = "" if local_folder(self.model, job.root) else " (from the Hugging Face Hub)"
        count = f"{len(job.wanted):,} segments, {self.batch_size} at a time"
        return f"run {self.model}{origin} with transformers on {count}"

    def _refuse_unused_keys(self, model: TransformerModel) -> None:
        if model.is_chat:
            kind, unused, remedy = "a chat model", ["prefix"], "Put instructions in `prompt`."
        else:
            kind, unused = "this sequence-to-sequence model", ["prompt", "system_prompt"]
            unused += [] if model.is_multilingual else ["source_language", "target_language"]
            remedy = 'Put an instruction or a tag in `prefix`, as in `prefix = ">>jpn<< "`.'
        for key in unused:
            if getattr(self, key):
                raise InputError(f"{self.model}: `{key}` would have no effect on {kind}. {remedy}")

    def _tagged_prefix(self, model: TransformerModel, target: Tag) -> str:
        """`prefix`, or else the pair's tag. Without one, a model would translate into any language."""
        tags = target_tokens(model.tokenizer.get_vocab())
        if not tags or self.prefix.startswith(tuple(tags)):
            return self.prefix
        if not self.prefix and (tag := model_code(target, tags)):
            return f"{tag} "
        hint = suggest(self.prefix.strip() or str(target), tags)
        raise InputError(f"{self.model} needs one of its target languages in `prefix`. {hint}")

    def _set_languages(self, model: TransformerModel, pair: Pair) -> dict[str, int]:
        """Tell the tokenizer the source's language, and return the option that forces the target's."""
        codes, chosen = model.language_tokens(), []
        for key, tag in (("source_language", pair.source_tag), ("target_language", pair.target_tag)):
            if (code := getattr(self, key) or model_code(tag, codes)) not in codes:
                problem = f"no language `{code}` for" if code else f"no one code for `{tag}`, so it needs"
                raise InputError(f"{self.model} has {problem} `{key}`. {suggest(code or str(tag), codes)}")
            chosen.append(str(code))
        model.tokenizer.src_lang, target = chosen
        return {"decoder_start_token_id" if is_mbart25(codes) else "forced_bos_token_id": codes[target]}

    def _encode(
        self, model: TransformerModel, corpus: Corpus, texts: list[str], positions: list[int]
    ) -> list[list[int]]:
        if not model.is_chat:
            prefix = self._tagged_prefix(model, corpus.pair.target_tag)
            return model.encode([prefix + text for text in texts])
        contexts = self.contexts(corpus)
        chats = [
            self._prompt.messages(text, corpus.pair, contexts[position] if contexts else {})
            for position, text in zip(positions, texts, strict=True)
        ]
        return model.encode_chats(chats)

    def _translate(
        self, model: TransformerModel, batch: list[list[int]], sources: list[str], search: dict[str, int]
    ) -> list[Answer]:
        room = model.positions - (max(map(len, batch)) if model.is_chat else 1)
        limit = max(1, min(self.max_output_tokens, room))
        replies = generate(model, batch, limit, **search)
        return [
            (cut_off(limit), limit) if reply is None else (_answer(model, reply, source), len(reply) + 1)
            for reply, source in zip(replies, sources, strict=True)
        ]


def _answer(model: TransformerModel, reply: list[int], source: str) -> str | Failure:
    text = model.decode(reply)
    answer = without_reasoning(text, source) if model.is_chat else text
    return Failure(UNFINISHED_REASONING) if answer is None else answer
