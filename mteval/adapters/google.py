"""Google Cloud Translation, version 2 (Basic)."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec

from mteval.adapters.credentials import check_headers
from mteval.adapters.service import Reply, ServiceAdapter, translation_or_failure
from mteval.corpus.languages import Pair
from mteval.engines.faults import Cause, Rule
from mteval.engines.urls import check_url, join_url


class _Translation(msgspec.Struct, rename="camel"):
    translated_text: str | None


class _Data(msgspec.Struct):
    translations: list[_Translation]


class _Reply(msgspec.Struct):
    data: _Data


class GoogleAdapter(ServiceAdapter, frozen=True, kw_only=True):
    max_segments: ClassVar[int] = 128
    max_size: ClassVar[int] = 5_000  # Characters, as Google recommends; far below its limit of 100 kB.
    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(403, "daily ?limit|billing", Cause.QUOTA),
        Rule(403, "rate ?limit", Cause.THROTTLED),
        Rule(429, "per day", Cause.QUOTA),
        Rule(400, "API.key", Cause.KEY),
        Rule(400, "too (long|many|large)|exceeds", Cause.INPUT),
        Rule(400, "", Cause.SETTINGS),
    )

    key_env: str = "GOOGLE_API_KEY"
    base_url: str = "https://translation.googleapis.com"
    bearer: bool = False
    """Whether the variable holds an OAuth access token in place of an API key."""
    project: str | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_url(self.base_url, "base_url")
        check_headers(self.request_headers("{key}"), self.key_env)

    def address(self, pair: Pair) -> str:
        return join_url(self.base_url, "language/translate/v2")

    def request_headers(self, key: str) -> dict[str, str]:
        headers = super().request_headers(key) if self.bearer else {"X-goog-api-key": key}
        return headers | ({"X-goog-user-project": self.project} if self.project else {})

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        source, target = self.languages(pair)
        model = {"model": self.model} if self.model else {}
        # The default format is HTML, in which an apostrophe comes back as `&#39;`.
        return {"q": sources, "source": source, "target": target, "format": "text", **model}

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        results = msgspec.json.decode(reply, type=_Reply).data.translations
        outputs = [translation_or_failure(result.translated_text) for result in results]
        return outputs, {"characters": sum(map(len, sources))}
