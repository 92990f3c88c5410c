"""What a model reader is asked, and the protocol between a study and every way of running one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.study import LETTERS

NO_CHOICE = -1
"""Stands for a complete reply that names no option."""


@dataclass(frozen=True)
class Item:
    """One question, with its options in one order."""

    where: str
    """Names the question in a message."""
    passage: str | None
    """None asks the question with no passage at all; an empty translation is an empty passage."""
    question: str
    options: tuple[str, ...]

    def prompt(self, instruction: str) -> str:
        passage = [] if self.passage is None else [f"Passage:\n{self.passage}"]
        options = "\n".join(f"{LETTERS[index]}. {option}" for index, option in enumerate(self.options))
        return "\n\n".join([instruction, *passage, f"Question: {self.question}\n{options}", "Answer:"])


class Reader(Protocol):
    """A language model that picks options. It loads or contacts nothing until it is asked."""

    name: str
    instruction: str
    choices: dict[str, float]
    """Its choices so far, by prompt, so that one prompt gets one answer for baseline and candidate."""

    @property
    def identity(self) -> str:
        """All that decides a choice besides the prompt. Holds no secret."""

    @property
    def pins_model(self) -> bool:
        """Whether `identity` changes with the model, so that its choices may be kept for another day."""

    def choose(self, items: Sequence[Item]) -> Iterator[Mapping[int, int]]:
        """Yield finished batches: a position in `items` to the index of the chosen option, or `NO_CHOICE`."""


def build_reader(settings: ReaderSettings, root: Path) -> Reader:
    """The model reader that `settings` describes. Build it once: it holds the model and its choices."""
    from mteval.toefl.reader_models import LocalReader, ServedReader

    if settings.base_url is None:
        return LocalReader(settings, root)
    return ServedReader(settings)
