"""The `[reader]` table of mteval.toml: the language model that answers a study's questions."""

from typing import Any, Literal

import msgspec

from mteval.engines.secrets import check_variable_name
from mteval.engines.urls import check_url, names_secret
from mteval.io.settings import Concurrency, Count, Name, Seconds, Settings, Temperature

_LOCAL_KEYS = ("revision", "device", "dtype", "batch_size", "max_input_tokens")
_SERVER_KEYS = ("key_env", "temperature", "extra", "concurrency", "timeout")


class ReaderSettings(Settings, frozen=True, kw_only=True):
    """A model on an OpenAI-compatible server if `base_url` is given, or else one run here by transformers."""

    model: Name
    """A folder or a hub name, or the server's name for the model."""
    gate: bool = False
    """Whether a fall in model-read accuracy is a regression. It is reported either way."""
    instruction: str = (
        "Answer the multiple-choice question. Reply with only the letter of the best option. "
        "If you are unsure, guess."
    )
    version: str | None = None
    """Vouches for a server's model. Without it, a server's answers are never kept for a later run."""

    revision: str | None = None
    device: str = "auto"
    dtype: Literal["auto", "float32", "float16", "bfloat16"] = "auto"
    batch_size: Count = 8
    max_input_tokens: Count | None = None

    base_url: str | None = None
    key_env: str | None = None
    temperature: Temperature = 0.0
    extra: dict[str, Any] | None = None
    """Further fields of each request, such as `max_tokens`."""
    concurrency: Concurrency = 8
    timeout: Seconds = 120

    def __post_init__(self) -> None:
        served = self.base_url is not None
        if self.base_url is not None:
            check_url(self.base_url, "base_url")
        check_variable_name(self.key_env)
        for field in msgspec.structs.fields(self):
            idle = field.name in (_LOCAL_KEYS if served else _SERVER_KEYS)
            if idle and getattr(self, field.name) != field.default:
                raise ValueError(f"`{field.name}` has no effect {'with' if served else 'without'} `base_url`")
        for name in self.extra or ():
            if name in ("model", "messages", "stream", "temperature") or names_secret(name):
                raise ValueError(f"`{name}` does not belong in `extra`")
