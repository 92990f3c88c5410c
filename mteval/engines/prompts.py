"""What a chat model is asked, and the answer inside its reply."""

import re
from collections.abc import Collection, Mapping, Sequence

from mteval.corpus.languages import Pair, language_name
from mteval.corpus.sentences import split_sentences
from mteval.io.settings import suggest

DEFAULT_PROMPT = (
    "Translate the following {source_language} text into {target_language}. "
    "Reply with the translation only.\n\n{source}"
)
PLACEHOLDERS = ("source", "source_language", "target_language")
CONTEXT_PLACEHOLDERS = ("before", "after", "terms")
DEFAULT_NEIGHBOURS = 2
UNFINISHED_REASONING = "the reply ends inside its reasoning"

Conversation = Sequence[Mapping[str, str]]

# Other braces, such as those of a JSON example, are plain text.
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_OPENING = re.compile(r"<(think|thinking|reasoning)>")
_CLOSING = re.compile(r"</(think|thinking|reasoning)>")


def check_prompt(prompt: str, system_prompt: str | None = None, neighbours: int | None = None) -> None:
    """Check the templates in `__post_init__`."""
    used = placeholders(f"{system_prompt or ''}\n{prompt}", PLACEHOLDERS + CONTEXT_PLACEHOLDERS)
    if "source" not in used:
        raise ValueError("`prompt` must hold `{source}`, where the text to translate goes")
    if neighbours and not used & {"before", "after"}:
        raise ValueError("`neighbours` needs `{before}` or `{after}` in `prompt`, where they go")


def context_parts(prompt: str, system_prompt: str | None) -> list[str]:
    """The parts of a segment's context that the templates take."""
    return [part for part in CONTEXT_PLACEHOLDERS if f"{{{part}}}" in f"{system_prompt}\n{prompt}"]


def placeholders(template: str, known: Collection[str]) -> set[str]:
    """The placeholders in `template`. An unknown one is a `ValueError`, or a typo would be sent as it is."""
    found = set(_PLACEHOLDER.findall(template))
    if unknown := sorted(found.difference(known)):
        raise ValueError(f"`{{{unknown[0]}}}` is not a placeholder. {suggest(unknown[0], known)}")
    return found


def fill(template: str, values: Mapping[str, str]) -> str:
    """Fill the placeholders in one pass, so that braces inside a value stay text."""
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def chat_messages(
    prompt: str,
    system_prompt: str | None,
    source: str,
    pair: Pair,
    context: Mapping[str, str],
    *,
    source_language: str | None = None,
    target_language: str | None = None,
) -> list[dict[str, str]]:
    """The turns that ask for a translation. The languages go by their English names, unless given."""
    values = {
        **context,
        "source": source,
        "source_language": source_language or language_name(pair.source_tag),
        "target_language": target_language or language_name(pair.target_tag),
    }
    turns = {"system": _with_content(system_prompt or "", values), "user": _with_content(prompt, values)}
    return [{"role": role, "content": fill(template, values)} for role, template in turns.items() if template]


def _with_content(template: str, values: Mapping[str, str]) -> str:
    """Without the paragraphs that would only announce a context which this segment does not have.

    One that says more than a heading would, or names a language, may be the instruction itself, and stays.
    """

    def is_needed(paragraph: str) -> bool:
        names = _PLACEHOLDER.findall(paragraph)
        lines = filter(str.strip, _PLACEHOLDER.sub("", paragraph).splitlines())
        sentences = [sentence for line in lines for sentence in split_sentences(line, "en")]
        return not names or "source" in names or any(values[name] for name in names) or len(sentences) > 1

    return "\n\n".join(filter(is_needed, template.split("\n\n")))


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
