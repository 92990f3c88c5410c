"""A reader on an OpenAI-compatible server. Its choice is the option that its reply names."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

from mteval.errors import RunError
from mteval.toefl.reader import Item
from mteval.toefl.reader_choices import chosen_option
from mteval.toefl.reader_settings import ReaderSettings


class ServedReader:
    def __init__(self, settings: ReaderSettings, base_url: str) -> None:
        self.name, self.instruction = settings.model, settings.instruction
        self.memory: dict[str, float] = {}
        self._settings, self._base_url = settings, base_url
        sampling = {} if settings.temperature == "default" else {"temperature": settings.temperature}
        self._fields = {"model": settings.model, **sampling, **(settings.extra or {})}
        self.identity = json.dumps([base_url, self._fields, settings.version], sort_keys=True, default=str)
        # A server can put another model behind the same name, and nothing in its replies need show it.
        self.pins_model = settings.version is not None

    def choose(self, items: Sequence[Item]) -> Iterator[Mapping[int, int]]:
        """A null, refused or cut-off reply is no wrong answer: it raises `RunError`."""
        from mteval.engines.chat import chat_endpoint, complete_all
        from mteval.engines.http import Policy

        endpoint = chat_endpoint(self._base_url, self._settings.key_env)
        policy = Policy(self._settings.concurrency, self._settings.timeout)
        prompts = (item.prompt(self.instruction) for item in items)
        bodies = [{**self._fields, "messages": [{"role": "user", "content": prompt}]} for prompt in prompts]
        with closing(complete_all(endpoint, bodies, policy)) as batches:
            for batch in batches:
                replies = {at: reply.text for at, reply in batch if reply.text is not None}
                yield {at: chosen_option(text, items[at].options) for at, text in replies.items()}
                for at, reply in batch:
                    if reply.text is None:
                        raise RunError(f"The reader {self.name} failed on {items[at].where}: {reply.failure}")
