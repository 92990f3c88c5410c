"""Chat completions from any OpenAI-compatible server."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec

from mteval.engines.faults import Cause, Rule
from mteval.engines.http import Client, Endpoint, Lost, Policy
from mteval.engines.replies import UNFINISHED_REASONING, without_reasoning
from mteval.engines.secrets import read_key
from mteval.engines.urls import join_url

CHAT_PATH = "chat/completions"
CHAT_RULES = (
    Rule(429, "insufficient_quota", Cause.QUOTA),
    Rule(403, "quota", Cause.QUOTA),
    Rule(400, "billing_hard_limit|credit balance", Cause.QUOTA),
    Rule(400, "invalid_api_key|API.key.(not valid|invalid)|valid API key|Incorrect API key", Cause.KEY),
    Rule(400, "(unsupported|unknown).(value|parameter)|unrecognized request|model_not_found", Cause.SETTINGS),
)

# OpenAI's names, and those that a gateway may pass on from another vendor.
_BAD_ENDINGS = {
    **dict.fromkeys(["length", "model_length", "max_tokens"], "the reply was cut off at the token limit"),
    **dict.fromkeys(["content_filter", "safety", "recitation"], "the reply was stopped by a content filter"),
    **dict.fromkeys(["tool_calls", "function_call"], "the model called a tool"),
    "refusal": "the model refused",
}


@dataclass(frozen=True)
class Completion:
    """`text` is the answer without its reasoning, or None with the reason in `failure`."""

    text: str | None
    failure: str = ""
    usage: Mapping[str, int] = field(default_factory=dict)


class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | msgspec.UnsetType | None = msgspec.UNSET
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


def chat_endpoint(base_url: str, key_env: str | None) -> Endpoint:
    key = read_key(key_env) if key_env else ""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return Endpoint(join_url(base_url, CHAT_PATH), headers, key, key_env, CHAT_RULES)


def complete_all(
    endpoint: Endpoint, bodies: Sequence[Mapping[str, Any]], policy: Policy
) -> Generator[list[tuple[int, Completion]], None, None]:
    """Send each request body (`model`, `messages` ...), and yield the finished ones by their index."""
    client = Client(endpoint, policy)

    def complete(index: int) -> tuple[int, Completion]:
        prompt = "\n".join(message["content"] for message in bodies[index]["messages"])
        outcome = client.post(bodies[index], lambda reply: parse_completion(reply, prompt))
        if isinstance(outcome, Lost):
            return index, Completion(None, outcome.reason)
        text, failure = outcome.text and client.conceal(outcome.text), client.conceal(outcome.failure)
        return index, Completion(text, failure, outcome.usage)

    with closing(client.map(complete, range(len(bodies)))) as finished:
        yield from finished


def parse_completion(content: bytes, prompt: str) -> Completion:
    reply = msgspec.json.decode(content, type=_Reply)
    choice, used = reply.choices[0], reply.usage or _Usage()
    counts = {"input_tokens": used.prompt_tokens, "output_tokens": used.completion_tokens}
    return Completion(*_answer(choice, prompt), {name: n for name, n in counts.items() if n is not None})


def _answer(choice: _Choice, prompt: str) -> tuple[str | None, str]:
    content, ending = choice.message.content, (choice.finish_reason or "").lower()
    if choice.message.refusal:
        return None, f"the model refused: {choice.message.refusal}"
    if ending in _BAD_ENDINGS:
        return None, f"{_BAD_ENDINGS[ending]} (finish_reason {choice.finish_reason})"
    if ending in ("abort", "error") or (content is msgspec.UNSET and not ending):
        raise ValueError("the server did not finish it")
    if isinstance(content, list):
        texts = [part.text for part in content if part.type == "text"]
        content = "".join(texts) if texts else None
    if content is None or content is msgspec.UNSET:
        return None, "the reply's content is null"
    text = without_reasoning(content, prompt)
    return text, UNFINISHED_REASONING if text is None else ""
