"""Azure Translator, version 3.0."""

from collections.abc import Sequence
from typing import Annotated, ClassVar
from urllib.parse import urlencode, urlsplit

import msgspec

from mteval.adapters.credentials import check_headers
from mteval.adapters.service import Reply, ServiceAdapter, translation_or_failure
from mteval.corpus.languages import Pair
from mteval.engines.faults import Cause, Rule
from mteval.engines.urls import check_url, join_url

_CODES = {"zh": "zh-Hans", "no": "nb", "tl": "fil"}


class _Translation(msgspec.Struct):
    text: str | None


class _Result(msgspec.Struct):
    translations: Annotated[list[_Translation], msgspec.Meta(min_length=1)]


class AzureAdapter(ServiceAdapter, frozen=True, kw_only=True):
    max_segments: ClassVar[int] = 1_000
    # A request may have 50,000 characters, but the free tier passes only about 33,300 a minute.
    max_size: ClassVar[int] = 10_000
    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(403, "403001", Cause.QUOTA),
        Rule(400, "400050|400072|400077", Cause.INPUT),  # Too long a text, array or request.
        Rule(400, "", Cause.SETTINGS),
    )

    key_env: str = "AZURE_TRANSLATOR_KEY"
    base_url: str = "https://api.cognitive.microsofttranslator.com"
    region: str | None = None
    category: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_url(self.base_url, "base_url")
        check_headers(self.request_headers("{key}"), self.key_env)

    def address(self, pair: Pair) -> str:
        query = {
            "api-version": "3.0",
            "from": self.source_language or _CODES.get(pair.source, pair.source),
            "to": self.target_language or _CODES.get(pair.target, pair.target),
            "textType": "plain",
        } | ({"category": self.category} if self.category else {})
        url = urlsplit(join_url(self.base_url, "translate"))
        return url._replace(query="&".join(filter(None, [url.query, urlencode(query)]))).geturl()

    def request_headers(self, key: str) -> dict[str, str]:
        region = {"Ocp-Apim-Subscription-Region": self.region} if self.region else {}
        return {"Ocp-Apim-Subscription-Key": key, **region}

    def size(self, source: str) -> int:
        """Azure counts a character outside the Basic Multilingual Plane twice."""
        return len(source.encode("utf-16-le")) // 2

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        return [{"text": source} for source in sources]

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        results = msgspec.json.decode(reply, type=list[_Result])
        outputs = [translation_or_failure(result.translations[0].text) for result in results]
        return outputs, {"characters": sum(map(self.size, sources))}
