"""DeepL's API, version 2."""

import os
from collections.abc import Sequence
from typing import Any, ClassVar

import msgspec

from mteval.adapters.credentials import refuse_written_keys
from mteval.adapters.service import Reply, ServiceAdapter, translation_or_failure
from mteval.corpus.languages import Pair
from mteval.engines.faults import Cause, Rule
from mteval.engines.urls import check_url, join_url

_SOURCES = {"no": "NB"}
# DeepL keeps bare EN and PT as targets only for backward compatibility.
_TARGETS = _SOURCES | {"en": "EN-US", "pt": "PT-BR"}


class _Translation(msgspec.Struct):
    text: str | None
    billed_characters: int | None = None


class _Reply(msgspec.Struct):
    translations: list[_Translation]


class DeepLAdapter(ServiceAdapter, frozen=True, kw_only=True):
    max_segments: ClassVar[int] = 50
    max_size: ClassVar[int] = 120_000  # Bytes: a request may have 128 KiB, options included.
    rules: ClassVar[tuple[Rule, ...]] = (Rule(456, "", Cause.QUOTA), Rule(400, "", Cause.SETTINGS))

    key_env: str = "DEEPL_AUTH_KEY"
    base_url: str | None = None
    formality: str | None = None
    glossary_id: str | None = None
    model_type: str | None = None
    extra: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_written_keys(self.extra)
        if self.base_url is not None:
            check_url(self.base_url, "base_url")

    def address(self, pair: Pair) -> str:
        host = "api-free" if os.environ.get(self.key_env, "").strip().endswith(":fx") else "api"
        return join_url(self.base_url or f"https://{host}.deepl.com", "v2/translate")

    def request_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"DeepL-Auth-Key {key}"}

    def size(self, source: str) -> int:
        return len(msgspec.json.encode(source)) + 1

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        options = {name: getattr(self, name) for name in ("formality", "glossary_id", "model_type")}
        return {
            **self.extra,
            **{name: value for name, value in options.items() if value},
            "text": sources,
            "source_lang": (self.source_language or _SOURCES.get(pair.source, pair.source)).upper(),
            "target_lang": (self.target_language or _TARGETS.get(pair.target, pair.target)).upper(),
            "show_billed_characters": True,
        }

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        results = msgspec.json.decode(reply, type=_Reply).translations
        billed = sum(result.billed_characters or 0 for result in results) or sum(map(len, sources))
        return [translation_or_failure(result.text) for result in results], {"characters": billed}
