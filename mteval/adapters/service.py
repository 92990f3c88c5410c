"""What the adapters of web services share. Each adds only its address, limits, request and reply."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import ClassVar

import msgspec

from mteval.adapters.base import Adapter, Batch, Context, Failure, Identity, Job
from mteval.adapters.codes import service_code
from mteval.adapters.prompts import placeholders
from mteval.corpus.languages import Pair, Tag
from mteval.engines.http import Client, Lost
from mteval.engines.retries import Policy, Rule
from mteval.engines.secrets import bearer_header, check_variable_name, refuse_written_keys
from mteval.engines.urls import show_url
from mteval.io.settings import Concurrency, Count, NonNegative, Seconds

Reply = tuple[Sequence[str | Failure], Mapping[str, int]]
"""An output for each source of a request, and what the request cost."""
Request = dict[int, str]
"""The sources that are sent together, by position in the corpus."""

_HOW_TO_SEND = frozenset({"key_env", "concurrency", "timeout", "retries", "patience"})


class ServiceAdapter(Adapter, frozen=True, kw_only=True):
    """Base of the adapters that post JSON. A subclass defines `address`, `body` and `parse`."""

    max_segments: ClassVar[int] = 1
    max_size: ClassVar[int] = 5_000
    """The limit of one request, in the unit of `size`. A longer segment is sent alone."""
    rules: ClassVar[tuple[Rule, ...]] = ()
    codes: ClassVar[Mapping[str, str]] = {}
    """The service's own names for languages and their variants, by BCP 47 tag."""

    key_env: str | None = None
    source_language: str | None = None
    target_language: str | None = None
    batch_size: Count | None = None
    concurrency: Concurrency = Policy.concurrency
    timeout: Seconds = Policy.timeout
    retries: NonNegative = Policy.retries
    patience: Seconds = Policy.patience

    def __post_init__(self) -> None:
        check_variable_name(self.key_env)
        if (self.batch_size or 1) > self.max_segments:
            raise ValueError(f"`batch_size` is at most {self.max_segments} for this adapter")

    def address(self, pair: Pair) -> str:
        raise NotImplementedError

    def request_headers(self, key: str) -> dict[str, str]:
        return bearer_header(key)

    def body(self, sources: Sequence[str], pair: Pair, key: str) -> object:
        raise NotImplementedError

    def body_in_context(self, sources: Sequence[str], pair: Pair, key: str, context: Context) -> object:
        """What is sent. A subclass that defines `contexts` overrides it, and sends one source at a time."""
        return self.body(sources, pair, key)

    def parse(self, reply: bytes, sources: Sequence[str]) -> Reply:
        """Read a reply. Raise `ValueError` for a malformed one, which is then asked for again."""
        raise NotImplementedError

    def size(self, source: str) -> int:
        return len(source)

    def segments_per_request(self) -> int:
        return self.batch_size or self.max_segments

    def languages(self, pair: Pair) -> tuple[str, str]:
        return (
            self.source_language or self.code(pair.source_tag),
            self.target_language or self.code(pair.target_tag),
        )

    def code(self, tag: Tag) -> str:
        return service_code(tag, self.codes)

    def translate(self, job: Job) -> Iterator[Batch]:
        # Services reject an empty text, and chat models answer it with a question.
        if blank := {p: "" for p, source in zip(job.wanted, job.sources, strict=True) if not source.strip()}:
            yield Batch(blank)
        if not (requests := self._requests(job)):
            return
        pair, contexts = job.corpus.pair, self.contexts(job.corpus)
        policy = Policy(self.concurrency, self.timeout, self.retries, self.patience)
        client = Client(self.address(pair), self.key_env, self.request_headers, self.rules, policy)

        def body(request: Request) -> object:
            context = contexts[min(request)] if contexts else {}
            return self.body_in_context(list(request.values()), pair, client.key, context)

        with closing(client.map(lambda request: self._send(client, request, body), requests)) as done:
            yield from map(_merged, done)

    def identity(self, root: Path) -> Identity:
        settings = msgspec.to_builtins(self)
        return Identity({name: value for name, value in settings.items() if name not in _HOW_TO_SEND})

    def plan(self, job: Job) -> str:
        requests = self._requests(job)
        sources = [source for request in requests for source in request.values()]
        key = f", with the key in {self.key_env}" if self.key_env else ""
        return (
            f"send {len(sources):,} segments ({sum(map(len, sources)):,} characters) to "
            f"{show_url(self.address(job.corpus.pair))} in {len(requests):,} "
            f"request{'' if len(requests) == 1 else 's'}, up to {self.concurrency} at once{key}"
        )

    def _requests(self, job: Job) -> list[Request]:
        requests: list[Request] = []
        most, filled = self.segments_per_request(), 0
        for position, source in zip(job.wanted, job.sources, strict=True):
            if source.strip():
                size = self.size(source)
                if not requests or len(requests[-1]) == most or filled + size > self.max_size:
                    requests.append({})
                    filled = 0
                requests[-1][position] = source
                filled += size
        return requests

    def _send(self, client: Client, request: Request, body: Callable[[Request], object]) -> Batch:
        sources, divisible = list(request.values()), len(request) > 1
        outcome, effort = client.post(body(request), lambda reply: self._aligned(reply, sources), divisible)
        counts = effort.counts
        if not isinstance(outcome, Lost):
            outputs, usage = outcome
            return Batch(dict(zip(request, outputs, strict=True)), counts + Counter(usage), [effort.seconds])
        if not outcome.divide:
            return Batch(dict.fromkeys(request, Failure(outcome.reason)), counts)
        # Halving finds a server's own size limit, and spares the neighbours of one bad segment.
        items, middle = list(request.items()), len(request) // 2
        halves = [self._send(client, dict(half), body) for half in (items[:middle], items[middle:])]
        return _merged([*halves, Batch({}, counts)])

    def _aligned(self, reply: bytes, sources: Sequence[str]) -> Reply:
        outputs, usage = self.parse(reply, sources)
        if len(outputs) != len(sources):
            raise ValueError(f"{len(outputs)} translations for {len(sources)} sources")
        return outputs, usage


def translation_or_failure(text: str | None) -> str | Failure:
    return Failure("the service returned null") if text is None else text


def custom_headers(headers: Mapping[str, str], key: str) -> dict[str, str]:
    """A user's headers, with the key where they say `{key}`, or else as a bearer token."""
    placed = any("{key}" in value for value in headers.values())
    filled = {name: value.replace("{key}", key).strip() for name, value in headers.items()}
    return filled if placed else bearer_header(key) | filled


def check_headers(headers: dict[str, str], key_env: str | None) -> None:
    for name, value in headers.items():
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
            raise ValueError("a header's name and value must be plain ASCII, on one line")
        if placeholders(value, ["key"]) and not key_env:
            raise ValueError("`{key}` needs `key_env`, the name of the variable that holds the key")
    refuse_written_keys(headers)


def _merged(batches: Sequence[Batch]) -> Batch:
    usage = sum((Counter(batch.usage) for batch in batches), Counter[str]())
    outputs = {position: output for batch in batches for position, output in batch.outputs.items()}
    return Batch(outputs, dict(usage), [seconds for batch in batches for seconds in batch.latencies])
