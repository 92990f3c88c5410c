"""The replies of chat models, and the errors of the OpenAI-compatible servers that run them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from mteval.engines.retries import Cause, Rule

CHAT_PATH = "chat/completions"
CHAT_RULES = (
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

UNFINISHED_REASONING = "the reply ends inside its reasoning"
_OPENING = re.compile(r"<(think|thinking|reasoning)>")
_CLOSING = re.compile(r"</(think|thinking|reasoning)>")


@dataclass(frozen=True)
class Completion:
    """A model's reply. `text` is the answer without its reasoning, or None with the reason in `failure`."""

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
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Reply(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


def parse_completion(content: bytes, prompt: str) -> Completion:
    """Read a server's reply. Raises `ValueError` for one that the server broke off."""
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


def without_reasoning(reply: str, prompt: str = "") -> str | None:
    """The answer that follows a model's reasoning, or None if the reasoning never ends.

    The opening tag may be missing, as some chat templates put it in the prompt. Where `prompt` has the
    closing tag, it may be part of the text to translate, so only a block that opens the reply is removed.
    """
    answer = reply.strip()
    if closings := [match for match in _CLOSING.finditer(answer) if match[0] not in prompt]:
        answer = answer[closings[-1].end() :].strip()
    elif (opening := _OPENING.match(answer)) and _CLOSING.search(prompt):
        _, closed, rest = answer.partition(f"</{opening[1]}>")
        # A source that itself starts with such a block looks the same; then the block is kept.
        if closed and rest.strip() and answer.count(closed) > prompt.count(closed):
            answer = rest.strip()
    unclosed = any(match[0] not in prompt for match in _OPENING.finditer(answer))
    return None if unclosed else answer
