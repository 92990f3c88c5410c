"""The prompt that asks a chat model for a translation."""

import re
from collections.abc import Collection, Mapping

from mteval.corpus.languages import Pair, language_name
from mteval.io.settings import suggest

DEFAULT_PROMPT = (
    "Translate the following {source_language} text into {target_language}. "
    "Reply with the translation only.\n\n{source}"
)
PLACEHOLDERS = ("source", "source_language", "target_language")

# Other braces, such as those of a JSON example, are plain text.
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


def check_prompt(prompt: str, system_prompt: str | None = None) -> None:
    """For `__post_init__`."""
    if "source" not in placeholders(f"{system_prompt or ''}\n{prompt}", PLACEHOLDERS):
        raise ValueError("`prompt` must hold `{source}`, where the text to translate goes")


def placeholders(template: str, known: Collection[str]) -> set[str]:
    """Those in `template`. An unknown one is a `ValueError`: a typo would otherwise be sent as it is."""
    found = set(_PLACEHOLDER.findall(template))
    if unknown := sorted(found.difference(known)):
        raise ValueError(f"`{{{unknown[0]}}}` is not a placeholder. {suggest(unknown[0], known)}")
    return found


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces inside a value stay text."""
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def chat_messages(
    prompt: str,
    system_prompt: str | None,
    source: str,
    pair: Pair,
    *,
    source_language: str | None = None,
    target_language: str | None = None,
) -> list[dict[str, str]]:
    """The languages go by their English names, unless they are given."""
    values = {
        "source": source,
        "source_language": source_language or language_name(pair.source),
        "target_language": target_language or language_name(pair.target),
    }
    turns = (("system", system_prompt), ("user", prompt))
    return [{"role": role, "content": fill(template, values)} for role, template in turns if template]
