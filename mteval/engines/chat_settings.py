"""A model on an OpenAI-compatible server that evaluates text, as a judge or a reader does."""

import json
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from mteval.engines.secrets import bearer_header, check_variable_name, names_secret
from mteval.engines.urls import check_url, join_url
from mteval.io.settings import Concurrency, Name, Seconds, Settings, Temperature

if TYPE_CHECKING:
    from mteval.engines.chat import Completion


class ChatSettings(Settings, frozen=True, kw_only=True):
    model: Name
    base_url: str | None = None
    key_env: str | None = None
    version: str | None = None
    """The user's name for today's model. A server can swap its model, so replies are cached only with it."""
    temperature: Temperature = 0.0
    extra: dict[str, Any] | None = None
    """Further fields of each request, such as `max_tokens`."""
    concurrency: Concurrency = 8
    timeout: Seconds = 120

    def __post_init__(self) -> None:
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

    def complete(self, prompts: Sequence[str]) -> Generator[dict[int, "Completion"], None, None]:
        """Send each prompt, and yield the replies by index as they finish."""
        from mteval.engines.chat import CHAT_PATH, CHAT_RULES, Completion, parse_completion
        from mteval.engines.http import Client, Lost
        from mteval.engines.retries import Policy

        assert self.base_url
        url, policy = join_url(self.base_url, CHAT_PATH), Policy(self.concurrency, self.timeout)
        client = Client(url, self.key_env, bearer_header, CHAT_RULES, policy)

        def ask(index: int) -> tuple[int, Completion]:
            body = {**self._fields, "messages": [{"role": "user", "content": prompts[index]}]}
            reply, _ = client.post(body, lambda content: parse_completion(content, prompts[index]))
            return index, Completion(None, reply.reason) if isinstance(reply, Lost) else reply

        with closing(client.map(ask, range(len(prompts)))) as finished:
            yield from map(dict, finished)

    @property
    def _fields(self) -> dict[str, Any]:
        sampling = {} if self.temperature == "default" else {"temperature": self.temperature}
        return {"model": self.model, **sampling, **(self.extra or {})}
