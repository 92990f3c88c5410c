"""Local models: finding, loading and running them. Their libraries are imported only when called for."""

import importlib
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mteval.engines.secrets import redact
from mteval.errors import InputError, MtevalError, RunError
from mteval.io.digests import digest_files

Precision = Literal["auto", "float32", "float16", "bfloat16"]
Conversation = Sequence[Mapping[str, str]]


def import_extra(module: str, extra: str) -> Any:
    """The module, or a `RunError` that says how to install the extra which brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RunError(
            f"This model needs the `{extra}` extra, but {module} cannot be imported ({error}). "
            f'In a clone of mteval, run: pip install ".[{extra}]"'
        ) from None


@contextmanager
def library_faults(what: str) -> Iterator[None]:
    """Report what a model's library raises as a `RunError` that starts with `what`.

    A damaged checkpoint or a full GPU surfaces as nearly any class of exception, so all are caught.
    Warnings are dropped: they may quote the test set, and nothing would redact them.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except MtevalError:
        raise
    except Exception as error:
        # Redacted first, since a cut could leave half a key.
        said = " ".join(redact(str(error)).split())[:600]
        raise RunError(f"{what}: {type(error).__name__}: {said}") from None


def batches_by_length(inputs: Mapping[int, Sized], size: int) -> list[list[int]]:
    """The keys of `inputs` in batches, longest first, so that a lack of memory shows at once."""
    order = sorted(inputs, key=lambda key: -len(inputs[key]))
    return [order[start : start + size] for start in range(0, len(order), size)]


@dataclass(frozen=True)
class Checkpoint:
    """Where a transformers model is: an absolute folder, or a name on the hub if there is a `commit`."""

    location: str
    commit: str | None = None

    @property
    def options(self) -> dict[str, Any]:
        """For `from_pretrained`. Code that comes with a model is never run."""
        return {"revision": self.commit, "trust_remote_code": False}

    def facts(self) -> dict[str, str]:
        """A digest or commit of the model's files, and the versions of the libraries that run them."""
        # transformers reads only the top of a folder; earlier checkpoints often lie beneath it.
        files = self.commit or digest_files(sorted(filter(Path.is_file, Path(self.location).iterdir())))
        return {"files": files} | {name: version(name) for name in ("tokenizers", "torch", "transformers")}


def model_path(name: str) -> Path:
    """The path with `~` expanded. `Path.expanduser` would raise on a mistyped `~models/mine`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def local_folder(model: str, root: Path) -> Path | None:
    """The folder that `model` names, existing or not; None if it is a hub name. Asks nothing of the hub."""
    path = model_path(model)
    # A misspelt `models/mine` must not fetch a stranger's model of that name.
    local = model.startswith((".", "~")) or path.is_absolute() or len(path.parts) > 2
    return (root / path).resolve() if local or (root / path.parts[0]).exists() else None


def find_checkpoint(model: str, revision: str | None, root: Path) -> Checkpoint:
    folder = local_folder(model, root)
    if folder is not None:
        _require_model(folder, revision)
    for module in ("torch", "transformers"):
        import_extra(module, "transformers")
    return Checkpoint(model, _hub_commit(model, revision)) if folder is None else Checkpoint(str(folder))


def _require_model(folder: Path, revision: str | None) -> None:
    if (folder / "model.bin").is_file():
        raise InputError(f'{folder} holds a CTranslate2 model. Use `adapter = "ctranslate2"` for it.')
    if not (folder / "config.json").is_file():
        problem = "has no config.json" if folder.is_dir() else "is not a folder"
        raise InputError(
            f"The model {folder} {problem}. Set `model` to a folder written by `save_pretrained`, "
            "or to a name on the Hugging Face Hub."
        )
    if revision is not None:
        raise InputError(f"`revision` is for a model on the hub, but {folder} is a folder. Remove the key.")


@cache
def _hub_commit(model: str, revision: str | None) -> str:
    """The commit of `revision`. It is asked once, so that a branch cannot move between two uses."""
    hub = import_extra("huggingface_hub", "transformers")
    with library_faults(f"`{model}` is not a folder, and could not be fetched from the Hugging Face Hub"):
        return Path(hub.hf_hub_download(model, "config.json", revision=revision)).parent.name


@dataclass(frozen=True)
class TransformerModel:
    """A sequence-to-sequence or chat model, with its tokenizer."""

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
        """The most tokens in an input: the user's choice or the tokenizer's, if the network has room."""
        return min(chosen or int(self.tokenizer.model_max_length), self.positions)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokens for a sequence-to-sequence model, never truncated."""
        with quietly(f"{self.name} could not tokenize its input"):
            return list(self.tokenizer(list(texts), truncation=False, verbose=False)["input_ids"])

    def encode_chats(self, conversations: Sequence[Conversation]) -> list[list[int]]:
        """Tokens up to where a chat model's reply begins, with reasoning off where the template allows."""
        with quietly(f"{self.name} could not apply its chat template"):
            encoded = self.tokenizer.apply_chat_template(
                list(conversations), add_generation_prompt=True, enable_thinking=False, return_dict=True
            )
        return list(encoded["input_ids"])

    def decode(self, tokens: Sequence[int]) -> str:
        """The text without special tokens. An unknown token is a lost word, so it shows as `⁇`."""
        tokenizer, stretches = self.tokenizer, [list[int]()]
        unknown = {tokenizer.unk_token_id} - {tokenizer.pad_token_id, tokenizer.eos_token_id}
        for token in tokens:
            if token in unknown:
                stretches.append([])
            else:
                stretches[-1].append(token)
        with quietly(f"{self.name} could not decode its output"):
            return " ⁇ ".join(tokenizer.decode(each, skip_special_tokens=True) for each in stretches).strip()


def choose_device(device: str) -> str:
    """The torch device. `auto` is the GPU where there is one."""
    if device != "auto":
        return device
    accelerator = import_extra("torch", "transformers").accelerator.current_accelerator(check_available=True)
    return str(accelerator or "cpu")


def load_model(name: str, checkpoint: Checkpoint, device: str, dtype: Precision) -> TransformerModel:
    """Load a model that writes text."""
    transformers = import_extra("transformers", "transformers")
    with quietly(f"{name} could not be loaded"):
        config = transformers.AutoConfig.from_pretrained(checkpoint.location, **checkpoint.options)
    chat = not config.is_encoder_decoder
    head = "AutoModelForCausalLM" if chat else "AutoModelForSeq2SeqLM"
    tokenizer, network = load_pretrained(name, checkpoint, head, device, dtype, chat=chat)
    # A chat model continues its input, so padding goes before it.
    tokenizer.padding_side = "left" if chat else "right"
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return TransformerModel(name, tokenizer, network)


class Pretrained(NamedTuple):
    tokenizer: Any
    network: Any


def load_pretrained(
    name: str, checkpoint: Checkpoint, head: str, device: str, dtype: Precision, *, chat: bool = False
) -> Pretrained:
    """The tokenizer, and the network as the transformers class `head` loads it."""
    transformers = import_extra("transformers", "transformers")
    where, options = checkpoint.location, checkpoint.options
    with quietly(f"{name} could not be loaded"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(where, **options)
        _require_tokenizer(name, tokenizer, chat)
        kind = getattr(transformers, head)
        network, loading = kind.from_pretrained(where, dtype=dtype, output_loading_info=True, **options)
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"{name} lacks {len(missing)} of its weights, such as {missing[0]}, which would be left random. "
            "Save the whole model again with `save_pretrained`."
        )
    with quietly(f"{name} could not be loaded on the device `{device}`"):
        return Pretrained(tokenizer, network.to(choose_device(device)))


@contextmanager
def quietly(what: str) -> Iterator[None]:
    """Like `library_faults`, and also hides transformers' progress bars and log, which may quote the text."""
    logging = import_extra("transformers", "transformers").logging
    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_hidden_bar)
    logging.set_verbosity(logging.CRITICAL)
    try:
        with library_faults(what):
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


def generate(
    model: TransformerModel, inputs: Sequence[Sequence[int]], limit: int, **options: Any
) -> list[list[int] | None]:
    """Each reply's tokens before its end token, or None if it has not ended within `limit` tokens.

    The model's own generation settings hold, except that it never samples.
    """
    ends = _end_tokens(model)
    # Marian and BART force an end token at the limit, which would pass a cut-off reply as finished.
    output, width = _run(model, inputs, max_new_tokens=limit, forced_eos_token_id=None, **options)
    replies = output[:, width if model.is_chat else 1 :].tolist()
    stops = [next((at for at, token in enumerate(reply) if token in ends), None) for reply in replies]
    return [None if stop is None else reply[:stop] for reply, stop in zip(replies, stops, strict=True)]


def first_token_logits(model: TransformerModel, inputs: Sequence[Sequence[int]]) -> Any:
    """The model's raw scores for the first token of each reply: a tensor of (inputs, vocabulary)."""
    output, _ = _run(
        model, inputs, max_new_tokens=1, num_beams=1, output_logits=True, return_dict_in_generate=True
    )
    return output.logits[0]


def _run(model: TransformerModel, inputs: Sequence[Sequence[int]], **options: Any) -> tuple[Any, int]:
    """The result of `generate`, and the width to which the inputs were padded."""
    fixed = {
        "do_sample": False,
        "num_return_sequences": 1,
        "return_dict_in_generate": False,
        "max_time": None,
    }
    tokens = {"eos_token_id": _end_tokens(model), "pad_token_id": model.tokenizer.pad_token_id}
    torch = import_extra("torch", "transformers")
    with quietly(f"{model.name} could not run"), torch.inference_mode():
        batch = model.tokenizer.pad({"input_ids": inputs}, return_tensors="pt").to(model.network.device)
        return model.network.generate(**batch, **fixed | tokens | options), batch["input_ids"].shape[1]


def _end_tokens(model: TransformerModel) -> list[int]:
    ends = model.network.generation_config.eos_token_id
    if ends is None:
        return [model.tokenizer.eos_token_id]
    return [ends] if isinstance(ends, int) else list(ends)
