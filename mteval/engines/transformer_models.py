"""Loading a sequence-to-sequence or chat model with transformers, and turning text into its tokens."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from mteval.engines.checkpoints import Checkpoint
from mteval.engines.extras import import_extra, library_faults
from mteval.errors import InputError

Precision = Literal["auto", "float32", "float16", "bfloat16"]
Conversation = Sequence[Mapping[str, str]]


@dataclass(frozen=True)
class TransformerModel:
    name: str
    tokenizer: Any
    network: Any

    @property
    def is_chat(self) -> bool:
        return not self.network.config.is_encoder_decoder

    @property
    def is_multilingual(self) -> bool:
        """Whether it is told its languages by code, as NLLB, M2M-100 and mBART-50 are."""
        return not self.is_chat and hasattr(type(self.tokenizer), "src_lang")

    def language_tokens(self) -> dict[str, int]:
        """A multilingual model's token for each code. M2M-100 spells the code `ja` as `__ja__`."""
        tokenizer = self.tokenizer
        special = [str(token) for token in tokenizer.added_tokens_decoder.values()]
        codes = {
            token: tokenizer.convert_tokens_to_ids(token) for token in special if not token.startswith("<")
        }
        return dict(getattr(tokenizer, "lang_code_to_id", codes))

    @property
    def positions(self) -> int:
        """The most tokens that the network can hold in one sequence. T5's relative positions set no limit."""
        return int(getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 2**31)

    def input_limit(self, chosen: int | None) -> int:
        """In tokens: the user's choice or else the tokenizer's, as far as the network has room."""
        return min(chosen or int(self.tokenizer.model_max_length), self.positions)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokens for a sequence-to-sequence model, never truncated."""
        with library_faults(f"{self.name} could not tokenize its input"):
            return list(self.tokenizer(list(texts), truncation=False, verbose=False)["input_ids"])

    def encode_chats(self, conversations: Sequence[Conversation]) -> list[list[int]]:
        """Tokens up to where a chat model's reply begins, with reasoning off where the template allows."""
        with library_faults(f"{self.name} could not apply its chat template"):
            encoded = self.tokenizer.apply_chat_template(
                list(conversations), add_generation_prompt=True, enable_thinking=False, return_dict=True
            )
        return list(encoded["input_ids"])

    def tensors(self, inputs: Sequence[Sequence[int]]) -> dict[str, Any]:
        """A padded batch on the model's device."""
        return dict(self.tokenizer.pad({"input_ids": inputs}, return_tensors="pt").to(self.network.device))


def choose_device(device: str) -> str:
    """`auto` is the GPU where there is one."""
    if device != "auto":
        return device
    accelerator = import_extra("torch", "transformers").accelerator.current_accelerator(check_available=True)
    return str(accelerator or "cpu")


def load_model(name: str, checkpoint: Checkpoint, device: str, dtype: Precision) -> TransformerModel:
    """Code that comes with a model is never run."""
    transformers = import_extra("transformers", "transformers")
    where, options = checkpoint.location, {"revision": checkpoint.commit, "trust_remote_code": False}
    with library_faults(f"{name} could not be loaded"), quiet_library():
        chat = not transformers.AutoConfig.from_pretrained(where, **options).is_encoder_decoder
        tokenizer = transformers.AutoTokenizer.from_pretrained(where, **options)
        _require_tokenizer(name, tokenizer, chat)
        kind = transformers.AutoModelForCausalLM if chat else transformers.AutoModelForSeq2SeqLM
        network, loading = kind.from_pretrained(where, dtype=dtype, output_loading_info=True, **options)
        network.to(choose_device(device))
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"{name} lacks {len(missing)} of its weights, such as {missing[0]}, which would be left random. "
            "Save the whole model again with `save_pretrained`."
        )
    # A chat model continues its input, so padding goes before it.
    tokenizer.padding_side = "left" if chat else "right"
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return TransformerModel(name, tokenizer, network)


@contextmanager
def quiet_library() -> Iterator[None]:
    """Hold back the library's advice and its bars, which it repeats for every batch and draws over ours."""
    logging = import_extra("transformers", "transformers").logging
    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_hidden_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _hidden_bar(factory: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return factory(*arguments, **options | {"disable": True})


def _require_tokenizer(name: str, tokenizer: Any, chat: bool) -> None:
    # Without its files, transformers builds a tokenizer that knows little but the special tokens.
    if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
        raise InputError(f"{name} has no tokenizer files. Write them there with `tokenizer.save_pretrained`.")
    if chat and not tokenizer.chat_template:
        raise InputError(
            f"{name} is neither a sequence-to-sequence model nor a chat model: it has no chat template. "
            "Choose its instruction-tuned version."
        )
