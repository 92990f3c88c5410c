"""The settings of a model on an OpenAI-compatible server that evaluates text, as a judge or a reader does."""

import json
from typing import TYPE_CHECKING, Any

from mteval.io.settings import Concurrency, Name, Seconds, Settings, Temperature

if TYPE_CHECKING:
    from mteval.engines.chat import ChatClient


class ChatSettings(Settings, frozen=True, kw_only=True):
    model: Name
    base_url: str | None = None
    key_env: str | None = None
    version: str | None = None
    """Vouches for the model. A server can put another behind the same name, so only then are replies kept."""
    temperature: Temperature = 0.0
    extra: dict[str, Any] | None = None
    """Further fields of each request, such as `max_tokens`."""
    concurrency: Concurrency = 8
    timeout: Seconds = 120

    def __post_init__(self) -> None:
        from mteval.engines.secrets import check_variable_name
        from mteval.engines.urls import check_url, names_secret

        if self.base_url is not None:
            check_url(self.base_url, "base_url")
        check_variable_name(self.key_env)
        for name in self.extra or ():
            if name in ("model", "messages", "stream", "temperature") or names_secret(name):
                raise ValueError(f"`{name}` does not belong in `extra`")

    @property
    def identity(self) -> str:
        """All that decides a reply besides the prompt. It holds no secret."""
        return json.dumps([self.base_url, self._fields, self.version], sort_keys=True, default=str)

    def client(self) -> "ChatClient":
        from mteval.engines.chat import ChatClient
        from mteval.engines.retries import Policy

        assert self.base_url
        return ChatClient(
            self.base_url, self._fields, self.key_env, policy=Policy(self.concurrency, self.timeout)
        )

    @property
    def _fields(self) -> dict[str, Any]:
        sampling = {} if self.temperature == "default" else {"temperature": self.temperature}
        return {"model": self.model, **sampling, **(self.extra or {})}
