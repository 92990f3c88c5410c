"""Any service that takes and returns JSON. The defaults are those of LibreTranslate."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from mteval.adapters.codes import LIBRETRANSLATE, service_code, short_code
from mteval.adapters.prompts import PLACEHOLDERS, fill, placeholders
from mteval.adapters.service import (
    Reply,
    ServiceAdapter,
    check_headers,
    custom_headers,
    translation_or_failure,
)
from mteval.corpus.languages import Pair, Tag
from mteval.engines.retries import Cause, Rule
from mteval.engines.secrets import refuse_written_keys
from mteval.engines.urls import check_url

_DEFAULT_BATCH_SIZE = 32


class HttpAdapter(ServiceAdapter, frozen=True, kw_only=True):
    """A service whose request is a template, and whose reply has the translation at a stated path."""

    max_segments: ClassVar[int] = 10_000
    max_size: ClassVar[int] = 50_000
    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(403, "request limits violations", Cause.QUOTA),
        Rule(400, "API key", Cause.KEY),
        Rule(400, "is not (supported|available as a target)", Cause.SETTINGS),
    )

    url: str
    template: dict[str, Any] | list[Any] | None = msgspec.field(default=None, name="body")
    """The request. A value `"{sources}"` becomes a list of texts, and so turns on batching."""
    reply: str = "translatedText"
    """The dotted path to the translation, in which a number picks from a list and `*` takes all of it."""
    headers: dict[str, str] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_url(self.url, "url")
        check_headers(self.headers, self.key_env)
        refuse_written_keys(self.template)
        used = self._placeholders()
        if len(used & {"source", "sources"}) != 1:
            raise ValueError("`body` must hold either `{source}` for one text, or `{sources}` for a list")
        if any("{sources}" in text and text != "{sources}" for text in _strings(self._request())):
            raise ValueError("`{sources}` becomes a list, so it must be a whole value of `body`")
        if "source" in used and (self.batch_size or 1) > 1:
            raise ValueError("`batch_size` needs `{sources}` in `body`")
        if "key" in used and not self.key_env:
            raise ValueError("`{key}` in `body` needs `key_env`")

    def address(self, pair: Pair) -> str:
        return self.url

    def request_headers(self, key: str) -> dict[str, str]:
        in_headers = any("{key}" in value for value in self.headers.values())
        return custom_headers(self.headers, key if in_headers or "key" not in self._placeholders() else "")

    def code(self, tag: Tag) -> str:
        return service_code(tag, LIBRETRANSLATE) if self.template is None else short_code(tag)

    def segments_per_request(self) -> int:
        return self.batch_size or (_DEFAULT_BATCH_SIZE if "sources" in self._placeholders() else 1)

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        source, target = self.languages(pair)
        values = {"source": sources[0], "source_language": source, "target_language": target, "key": key}
        return _filled(self._request(), values, sources)

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        try:
            found = _follow(msgspec.json.decode(reply), self.reply.split(".") if self.reply else [])
        except (LookupError, TypeError):
            raise ValueError(f"nothing is at `{self.reply}`, the path in `reply`") from None
        texts = msgspec.convert(found if isinstance(found, list) else [found], list[str | None])
        return [translation_or_failure(text) for text in texts], {"characters": sum(map(len, sources))}

    def _request(self) -> object:
        if self.template is not None:
            return self.template
        return {
            "q": "{sources}" if (self.batch_size or 1) > 1 else "{source}",
            "source": "{source_language}",
            "target": "{target_language}",
            "format": "text",
        } | ({"api_key": "{key}"} if self.key_env else {})

    def _placeholders(self) -> set[str]:
        return placeholders("\n".join(_strings(self._request())), (*PLACEHOLDERS, "sources", "key"))


def _strings(template: object) -> list[str]:
    if isinstance(template, dict | list):
        values = template.values() if isinstance(template, dict) else template
        return [text for value in values for text in _strings(value)]
    return [template] if isinstance(template, str) else []


def _filled(template: object, values: Mapping[str, str], sources: Sequence[str]) -> object:
    match template:
        case "{sources}":
            return sources
        case str():
            return fill(template, values)
        case list():
            return [_filled(item, values, sources) for item in template]
        case dict():
            return {name: _filled(item, values, sources) for name, item in template.items()}
    return template


def _follow(value: Any, path: Sequence[str]) -> Any:
    if not path:
        return value
    step, *rest = path
    if not isinstance(value, list):
        return _follow(value[step], rest)
    if step == "*":
        return [_follow(item, rest) for item in value]
    return _follow(value[int(step) if step.isdecimal() else len(value)], rest)
