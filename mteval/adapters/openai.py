"""A chat model on any OpenAI-compatible server."""

from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec

from mteval.adapters.base import Failure, Job
from mteval.adapters.credentials import check_headers, custom_headers, refuse_written_keys
from mteval.adapters.prompts import DEFAULT_PROMPT, chat_messages, check_prompt
from mteval.adapters.service import Reply, ServiceAdapter
from mteval.corpus.languages import Pair
from mteval.engines.chat import CHAT_PATH, CHAT_RULES, parse_completion
from mteval.engines.faults import Rule
from mteval.engines.urls import check_url, join_url
from mteval.io.settings import Count, Temperature

_OWN_FIELDS = ("model", "temperature", "seed", "max_tokens", "max_completion_tokens")


class OpenAIAdapter(ServiceAdapter, frozen=True, kw_only=True):
    """One request per segment. `base_url` has no default, so that no test set leaves by accident."""

    rules: ClassVar[tuple[Rule, ...]] = CHAT_RULES

    model: str
    base_url: str
    prompt: str = DEFAULT_PROMPT
    system_prompt: str | None = None
    temperature: Temperature = 0.0
    seed: int | None = None
    max_tokens: Count | None = None
    max_completion_tokens: Count | None = None
    extra: dict[str, Any] = msgspec.field(default_factory=dict)
    headers: dict[str, str] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_url(self.base_url, "base_url")
        check_prompt(self.prompt, self.system_prompt)
        check_headers(self.headers, self.key_env)
        refuse_written_keys(self.extra)
        if taken := sorted(self.extra.keys() & {*_OWN_FIELDS, "messages", "stream"}):
            raise ValueError(f"`{taken[0]}` does not belong in `extra`")

    def address(self, pair: Pair) -> str:
        return join_url(self.base_url, CHAT_PATH)

    def request_headers(self, key: str) -> dict[str, str]:
        return custom_headers(self.headers, key)

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        fields = {name: value for name in _OWN_FIELDS if (value := getattr(self, name)) is not None}
        if self.temperature == "default":
            del fields["temperature"]
        messages = chat_messages(
            self.prompt,
            self.system_prompt,
            sources[0],
            pair,
            source_language=self.source_language,
            target_language=self.target_language,
        )
        return {**fields, "messages": messages, **self.extra}

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        completion = parse_completion(reply, sources[0])
        return [Failure(completion.failure) if completion.text is None else completion.text], completion.usage

    def plan(self, job: Job) -> str:
        return f"{super().plan(job)}, for the model {self.model}"
