"""The `[reader]` table of mteval.toml: the language model that answers a study's questions."""

from typing import Literal

import msgspec

from mteval.engines.chat_settings import ChatSettings
from mteval.io.settings import Count

_LOCAL_KEYS = ("revision", "device", "dtype", "batch_size", "max_input_tokens")
_SERVER_KEYS = ("key_env", "temperature", "extra", "concurrency", "timeout")


class ReaderSettings(ChatSettings, frozen=True, kw_only=True):
    """A model on an OpenAI-compatible server if `base_url` is given, or else one run here by transformers."""

    gate: bool = False
    """Whether a fall in model-read accuracy is a regression. It is reported either way."""
    instruction: str = (
        "Answer the multiple-choice question. Reply with only the letter of the best option. "
        "If you are unsure, guess."
    )

    revision: str | None = None
    device: str = "auto"
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    batch_size: Count = 8
    max_input_tokens: Count | None = None

    def __post_init__(self) -> None:
        served = self.base_url is not None
        super().__post_init__()
        for field in msgspec.structs.fields(self):
            idle = field.name in (_LOCAL_KEYS if served else _SERVER_KEYS)
            if idle and getattr(self, field.name) != field.default:
                raise ValueError(f"`{field.name}` has no effect {'with' if served else 'without'} `base_url`")
