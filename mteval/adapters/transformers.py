"""A sequence-to-sequence or chat model run by transformers, from a folder or the Hugging Face Hub."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from mteval.adapters.base import Adapter, Batch, Failure, Identity, Job
from mteval.adapters.local import cut_off, opus_tags, translate_by_length
from mteval.engines.models import (
    Precision,
    TransformerModel,
    choose_device,
    find_checkpoint,
    generate,
    load_model,
    local_folder,
)
from mteval.engines.prompts import (
    DEFAULT_PROMPT,
    UNFINISHED_REASONING,
    chat_messages,
    check_prompt,
    without_reasoning,
)
from mteval.errors import InputError
from mteval.io.settings import Count, Name, suggest


class TransformersAdapter(Adapter, frozen=True, kw_only=True):
    """A model of either kind: its configuration says which."""

    model: Name
    revision: str | None = None
    prefix: str = ""
    prompt: str | None = None
    system_prompt: str | None = None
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
        check_prompt(DEFAULT_PROMPT if self.prompt is None else self.prompt, self.system_prompt)

    def translate(self, job: Job) -> Iterator[Batch]:
        if not job.wanted:
            return
        checkpoint = find_checkpoint(self.model, self.revision, job.root)
        model = load_model(self.model, checkpoint, self.device, self.dtype)
        self._refuse_idle_keys(model)
        self._require_opus_tag(model)
        search = {} if self.beam_size is None else {"num_beams": self.beam_size}
        if model.is_multilingual:
            search["forced_bos_token_id"] = self._set_languages(model)
        yield from translate_by_length(
            job,
            self._encode(model, job),
            lambda batch, sources: self._translate(model, batch, sources, search),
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

    def _refuse_idle_keys(self, model: TransformerModel) -> None:
        if model.is_chat:
            kind, idle, remedy = "a chat model", ["prefix"], "Put instructions in `prompt`."
        else:
            kind, idle = "this sequence-to-sequence model", ["prompt", "system_prompt"]
            idle += [] if model.is_multilingual else ["source_language", "target_language"]
            remedy = 'Put an instruction or a tag in `prefix`, as in `prefix = ">>jpn<< "`.'
        for key in idle:
            if getattr(self, key):
                raise InputError(f"{self.model}: `{key}` would have no effect on {kind}. {remedy}")

    def _require_opus_tag(self, model: TransformerModel) -> None:
        """Refuse to run without a known tag, as the model would translate into any of its languages."""
        tags = [] if model.is_chat else opus_tags(model.tokenizer.get_vocab())
        if tags and not self.prefix.startswith(tuple(tags)):
            hint = suggest(self.prefix.strip(), tags)
            raise InputError(f"{self.model} needs one of its target languages in `prefix`. {hint}")

    def _set_languages(self, model: TransformerModel) -> int:
        """Tell the tokenizer the source's language, and return the token of the target's."""
        codes = model.language_tokens()
        for key in ("source_language", "target_language"):
            if (code := getattr(self, key)) not in codes:
                problem = f"has no language `{code}` for" if code else "is multilingual, so it needs"
                raise InputError(f"{self.model} {problem} `{key}`. {suggest(code or '', codes)}")
        model.tokenizer.src_lang = self.source_language
        return codes[str(self.target_language)]

    def _encode(self, model: TransformerModel, job: Job) -> list[list[int]]:
        if not model.is_chat:
            return model.encode([self.prefix + source for source in job.sources])
        prompt, pair = DEFAULT_PROMPT if self.prompt is None else self.prompt, job.corpus.pair
        names = {"source_language": self.source_language, "target_language": self.target_language}
        chats = [chat_messages(prompt, self.system_prompt, source, pair, **names) for source in job.sources]
        return model.encode_chats(chats)

    def _translate(
        self, model: TransformerModel, batch: list[list[int]], sources: list[str], search: dict[str, int]
    ) -> list[str | Failure]:
        room = model.positions - (max(map(len, batch)) if model.is_chat else 1)
        limit = max(1, min(self.max_output_tokens, room))
        replies = generate(model, batch, limit, **search)
        return [
            cut_off(limit) if reply is None else _answer(model, reply, source)
            for reply, source in zip(replies, sources, strict=True)
        ]


def _answer(model: TransformerModel, reply: list[int], source: str) -> str | Failure:
    text = model.decode(reply)
    answer = without_reasoning(text, source) if model.is_chat else text
    return Failure(UNFINISHED_REASONING) if answer is None else answer
