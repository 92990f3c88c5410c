"""The client of OpenAI-compatible chat servers, for systems and readers alike."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from mteval.engines.http import Client, Endpoint, Lost
from mteval.engines.prompts import UNFINISHED_REASONING, Conversation, without_reasoning
from mteval.engines.retries import Cause, Policy, Rule
from mteval.engines.secrets import read_key
from mteval.engines.urls import custom_headers, join_url

CHAT_PATH = "chat/completions"
_RULES = (
    Rule(403, "requires moderation|input was flagged|flagged_input", Cause.INPUT),  # OpenRouter.
    Rule(429, "insufficient_quota", Cause.QUOTA),
    Rule(429, "request too large", Cause.INPUT),  # Over a whole minute's tokens, so no wait can help.
    Rule(403, "quota", Cause.QUOTA),
    Rule(400, "billing_hard_limit|credit balance", Cause.QUOTA),
    Rule(400, "invalid_api_key|API.key.(not valid|invalid)|valid API key|Incorrect API key", Cause.KEY),
    Rule(400, "(unsupported|unknown).(value|parameter)|unrecognized request|model_not_found", Cause.SETTINGS),
)

# OpenAI's names, and those that a gateway may pass on from another vendor.
_GOOD_ENDINGS = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "")
_BROKEN_ENDINGS = ("abort", "aborted", "error", "network_error", "insufficient_system_resource")
"""The server's own failures, after which it is asked again."""
_BAD_ENDINGS = {
    **dict.fromkeys(["length", "model_length", "max_tokens"], "the reply was cut off at the token limit"),
    **dict.fromkeys(["content_filter", "safety", "recitation"], "the reply was stopped by a content filter"),
    **dict.fromkeys(["tool_calls", "function_call"], "the model called a tool"),
    "refusal": "the model refused",
}


@dataclass(frozen=True)
class Completion:
    """A model's reply. `text` is the answer without its reasoning, or None with the reason in `failure`."""

    text: str | None
    failure: str = ""
    usage: Mapping[str, int] = field(default_factory=dict)
    latencies: Sequence[float] = ()
    """The seconds of its request, if that was answered."""


class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | msgspec.UnsetType | None = msgspec.UNSET
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


@dataclass(frozen=True)
class ChatClient:
    """One model on one server."""

    base_url: str
    fields: Mapping[str, Any]
    """All of a request but its `messages`: `model`, `temperature` and so on."""
    key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)

    def complete(
        self, texts: Sequence[str], conversations: Sequence[Conversation] = ()
    ) -> Generator[dict[int, Completion], None, None]:
        """Send each text, or else the conversation about it, and yield replies by index as they finish."""
        key = read_key(self.key_env) if self.key_env else ""
        url, headers = join_url(self.base_url, CHAT_PATH), custom_headers(self.headers, key)
        client = Client(Endpoint(url, headers, key, self.key_env, _RULES), self.policy)

        def ask(index: int) -> tuple[int, Completion]:
            messages = conversations[index] if conversations else [{"role": "user", "content": texts[index]}]
            body = {**self.fields, "messages": messages}
            reply, effort = client.post(body, lambda content: _parse(content, texts[index]))
            if isinstance(reply, Lost):
                return index, Completion(None, reply.reason, effort.counts)
            return index, replace(reply, usage={**reply.usage, **effort.counts}, latencies=[effort.seconds])

        with closing(client.map(ask, range(len(texts)))) as finished:
            yield from map(dict, finished)


def _parse(content: bytes, prompt: str) -> Completion:
    reply = msgspec.json.decode(content, type=_Reply)
    choice, used = reply.choices[0], reply.usage or _Usage()
    counts = {"input_tokens": used.prompt_tokens, "output_tokens": used.completion_tokens}
    return Completion(*_answer(choice, prompt), {name: n for name, n in counts.items() if n is not None})


def _answer(choice: _Choice, prompt: str) -> tuple[str | None, str]:
    message = choice.message or _Message()
    # A reason may come with details, as in `content_filter: PROHIBITED_CONTENT`.
    content, ending = message.content, (choice.finish_reason or "").partition(":")[0].strip().lower()
    if message.refusal:
        return None, f"the model refused: {message.refusal}"
    if ending in _BROKEN_ENDINGS or (content is msgspec.UNSET and not ending):
        raise ValueError("the server did not finish it")
    if ending not in _GOOD_ENDINGS:
        problem = _BAD_ENDINGS.get(ending, "the reply did not end normally")
        return None, f"{problem} (finish_reason {choice.finish_reason})"
    if isinstance(content, list):
        texts = [part.text for part in content if part.type == "text"]
        content = "".join(texts) if texts else None
    if content is None or content is msgspec.UNSET:
        return None, "the reply's content is null"
    text = without_reasoning(content, prompt)
    return text, UNFINISHED_REASONING if text is None else ""
