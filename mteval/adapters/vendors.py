"""The vendors' services: OpenAI-compatible chat, DeepL, Google and Azure."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar
from urllib.parse import urlencode, urlsplit

import msgspec

from mteval.adapters.base import Context, Failure, Job
from mteval.adapters.codes import AZURE, DEEPL_SOURCES, DEEPL_TARGETS, GOOGLE, service_code
from mteval.adapters.prompts import DEFAULT_PROMPT, Prompt, neighbours_of
from mteval.adapters.service import (
    Reply,
    ServiceAdapter,
    check_headers,
    custom_headers,
    translation_or_failure,
)
from mteval.corpus.corpus import Corpus
from mteval.corpus.languages import Pair
from mteval.engines.chat import CHAT_PATH, CHAT_RULES, parse_completion
from mteval.engines.retries import Cause, Rule
from mteval.engines.secrets import refuse_written_keys
from mteval.engines.urls import check_url, join_url
from mteval.io.settings import Count, Temperature

_CHAT_FIELDS = ("model", "temperature", "seed", "max_tokens", "max_completion_tokens")
_AZURE_CUSTOM_DOMAINS = (
    ".cognitiveservices.azure.com",
    ".cognitiveservices.azure.us",
    ".cognitiveservices.azure.cn",
)


class _VendorAdapter(ServiceAdapter, frozen=True, kw_only=True):
    """A service whose requests go to a fixed path under `base_url`."""

    base_url: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.base_url is not None:
            check_url(self.base_url, "base_url")
        # Settings such as `region` go into the headers.
        check_headers(self.request_headers("{key}"), self.key_env)


class OpenAIAdapter(ServiceAdapter, frozen=True, kw_only=True):
    """A chat model, asked once per segment. `base_url` has no default, so no test set leaves by accident."""

    rules: ClassVar[tuple[Rule, ...]] = CHAT_RULES

    model: str
    base_url: str
    prompt: str = DEFAULT_PROMPT
    system_prompt: str | None = None
    neighbours: Count | None = None
    temperature: Temperature = 0.0
    seed: int | None = None
    max_tokens: Count | None = None
    max_completion_tokens: Count | None = None
    extra: dict[str, Any] = msgspec.field(default_factory=dict)
    headers: dict[str, str] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_url(self.base_url, "base_url")
        self._prompt.check()
        check_headers(self.headers, self.key_env)
        refuse_written_keys(self.extra)
        if taken := sorted(self.extra.keys() & {*_CHAT_FIELDS, "messages", "stream"}):
            raise ValueError(f"`{taken[0]}` does not belong in `extra`")

    @property
    def _prompt(self) -> Prompt:
        return Prompt(
            self.prompt, self.system_prompt, self.neighbours, self.source_language, self.target_language
        )

    def address(self, pair: Pair) -> str:
        return join_url(self.base_url, CHAT_PATH)

    def request_headers(self, key: str) -> dict[str, str]:
        return custom_headers(self.headers, key)

    def plan(self, job: Job) -> str:
        return f"{super().plan(job)}, for the model {self.model}"

    def contexts(self, corpus: Corpus) -> Sequence[Context]:
        return self._prompt.contexts(corpus)

    def body_in_context(self, sources: Sequence[str], pair: Pair, key: str, context: Context) -> object:
        fields = {name: value for name in _CHAT_FIELDS if (value := getattr(self, name)) is not None}
        if self.temperature == "default":
            del fields["temperature"]
        return {**fields, **self.extra, "messages": self._prompt.messages(sources[0], pair, context)}

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        completion = parse_completion(reply, sources[0])
        return [Failure(completion.failure) if completion.text is None else completion.text], completion.usage


class _Translation(msgspec.Struct):
    text: str | None
    billed_characters: int | None = None


class _Translations(msgspec.Struct):
    """DeepL's reply to a request, and Azure's to one text."""

    translations: Annotated[list[_Translation], msgspec.Meta(min_length=1)]


class DeepLAdapter(_VendorAdapter, frozen=True, kw_only=True):
    """DeepL's API, version 2."""

    max_segments: ClassVar[int] = 50
    max_size: ClassVar[int] = 120_000  # Bytes: a request may have 128 KiB, options included.
    rules: ClassVar[tuple[Rule, ...]] = (Rule(456, "", Cause.QUOTA), Rule(400, "", Cause.SETTINGS))

    key_env: str = "DEEPL_AUTH_KEY"
    formality: str | None = None
    glossary_id: str | None = None
    model_type: str | None = None
    neighbours: Count | None = None
    """How many sources on each side of a segment go with it, as its `context`."""
    extra: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_written_keys(self.extra)
        if self.neighbours and (self.batch_size or 1) > 1:
            raise ValueError("a request has one context, so `neighbours` cannot be used with `batch_size`")

    def contexts(self, corpus: Corpus) -> Sequence[Context]:
        return neighbours_of(corpus, self.neighbours) if self.neighbours else ()

    def segments_per_request(self) -> int:
        return 1 if self.neighbours else super().segments_per_request()

    def address(self, pair: Pair) -> str:
        host = "api-free" if os.environ.get(self.key_env, "").strip().endswith(":fx") else "api"
        return join_url(self.base_url or f"https://{host}.deepl.com", "v2/translate")

    def request_headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"DeepL-Auth-Key {key}"}

    def size(self, source: str) -> int:
        return len(msgspec.json.encode(source)) + 1

    def body_in_context(self, sources: Sequence[str], pair: Pair, key: str, context: Context) -> object:
        text = "\n".join(filter(None, [str(self.extra.get("context", "")), *context.values()]))
        return self.body(sources, pair, key) | ({"context": text} if text else {})

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> dict[str, object]:
        options = {name: getattr(self, name) for name in ("formality", "glossary_id", "model_type")}
        return {
            **self.extra,
            **{name: value for name, value in options.items() if value},
            "text": sources,
            "source_lang": (self.source_language or DEEPL_SOURCES.get(pair.source, pair.source)).upper(),
            "target_lang": (self.target_language or service_code(pair.target_tag, DEEPL_TARGETS)).upper(),
            "show_billed_characters": True,
        }

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        results = msgspec.json.decode(reply, type=_Translations).translations
        billed = sum(result.billed_characters or 0 for result in results) or sum(map(len, sources))
        return [translation_or_failure(result.text) for result in results], {"characters": billed}


class _GoogleTranslation(msgspec.Struct, rename="camel"):
    translated_text: str | None


class _GoogleData(msgspec.Struct):
    translations: list[_GoogleTranslation]


class _GoogleReply(msgspec.Struct):
    data: _GoogleData


class GoogleAdapter(_VendorAdapter, frozen=True, kw_only=True):
    """Google Cloud Translation, version 2 (Basic)."""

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
    codes: ClassVar[Mapping[str, str]] = GOOGLE

    key_env: str = "GOOGLE_API_KEY"
    base_url: str = "https://translation.googleapis.com"
    bearer: bool = False
    """Whether the variable holds an OAuth access token in place of an API key."""
    project: str | None = None
    model: str | None = None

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
        results = msgspec.json.decode(reply, type=_GoogleReply).data.translations
        outputs = [translation_or_failure(result.translated_text) for result in results]
        return outputs, {"characters": sum(map(len, sources))}


class AzureAdapter(_VendorAdapter, frozen=True, kw_only=True):
    """Azure Translator, version 3.0."""

    max_segments: ClassVar[int] = 1_000
    # A request may have 50,000 characters, but the free tier passes only about 33,300 a minute.
    max_size: ClassVar[int] = 10_000
    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(403, "403001", Cause.QUOTA),
        Rule(400, "400050|400072|400077", Cause.INPUT),  # Too long a text, array or request.
        Rule(400, "", Cause.SETTINGS),
    )
    codes: ClassVar[Mapping[str, str]] = AZURE

    key_env: str = "AZURE_TRANSLATOR_KEY"
    base_url: str = "https://api.cognitive.microsofttranslator.com"
    region: str | None = None
    category: str | None = None

    def address(self, pair: Pair) -> str:
        source, target = self.languages(pair)
        query = {"api-version": "3.0", "from": source, "to": target, "textType": "plain"}
        query |= {"category": self.category} if self.category else {}
        custom = (urlsplit(self.base_url).hostname or "").endswith(_AZURE_CUSTOM_DOMAINS)
        url = urlsplit(join_url(self.base_url, "translator/text/v3.0/translate" if custom else "translate"))
        return url._replace(query="&".join(filter(None, [url.query, urlencode(query)]))).geturl()

    def request_headers(self, key: str) -> dict[str, str]:
        region = {"Ocp-Apim-Subscription-Region": self.region} if self.region else {}
        return {"Ocp-Apim-Subscription-Key": key, **region}

    def size(self, source: str) -> int:
        """Characters as Azure counts them: twice outside the Basic Multilingual Plane."""
        return len(source.encode("utf-16-le")) // 2

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        return [{"text": source} for source in sources]

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        results = msgspec.json.decode(reply, type=list[_Translations])
        outputs = [translation_or_failure(result.translations[0].text) for result in results]
        return outputs, {"characters": sum(map(self.size, sources))}
