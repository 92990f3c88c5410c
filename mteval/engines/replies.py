"""The answer inside a chat model's reply."""

import re

_OPENING = re.compile(r"<(think|thinking|reasoning)>")
_CLOSING = re.compile(r"</(think|thinking|reasoning)>")

UNFINISHED_REASONING = "the reply ends inside its reasoning"


def without_reasoning(reply: str, prompt: str = "") -> str | None:
    """What follows the reasoning, stripped; None if the reasoning never ends.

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
