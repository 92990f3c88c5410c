"""Finding, loading and running the encoders that read meaning."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from mteval.engines.models import (
    find_checkpoint,
    import_extra,
    load_pretrained,
    local_folder,
    quietly,
)
from mteval.errors import RunError
from mteval.io.digests import json_digest
from mteval.meaning.settings import MeaningSettings, ModelChoice

LONGEST_INPUT = 512
"""Tokens. Encoders that take more are slow on them, and no better."""
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1536, 16_384


@dataclass(frozen=True)
class _Loaded:
    tokenizer: Any
    network: Any


class Network:
    """A model that is identified at once, and loaded only when something is not in the cache."""

    def __init__(self, choice: ModelChoice, head: str, settings: MeaningSettings, root: Path) -> None:
        """`head` is the transformers class that loads it."""
        self.name, self._head, self._settings = choice.model, head, settings
        self._revision, self._on_hub = choice.pinned, local_folder(choice.model, root) is None
        self._torch = import_extra("torch", "meaning")
        import_extra("transformers", "meaning")
        with self._fetching():
            self._checkpoint = find_checkpoint(choice.model, self._revision, root)
        facts = self._checkpoint.facts()
        self.signature = f"{self.name if self._on_hub else 'folder'}@{facts['files'][:12]}"
        self.identity = json_digest([facts, settings.dtype])
        """Also changes with the libraries and the precision, which move values only by rounding."""

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        try:
            yield
        except RunError as error:
            if not self._on_hub:
                raise
            files = " ".join(f"--include '{name}'" for name in ("*.json", "*.txt", "model.safetensors"))
            raise RunError(
                f"{str(error).rstrip('.')}. If the model could not be fetched, run: "
                f"hf download {self.name} --revision {self._revision or 'main'} {files}"
            ) from None

    @cached_property
    def _loaded(self) -> _Loaded:
        with self._fetching():
            device = self._settings.device
            return _Loaded(*load_pretrained(self.name, self._checkpoint, self._head, device, "float32"))

    @property
    def config(self) -> Any:
        return self._loaded.network.config

    @property
    def room(self) -> int:
        """The most tokens of text in one input, besides the special ones around and between two texts."""
        tokenizer = self._loaded.tokenizer
        # RoBERTa and its kin count two positions that no token can take.
        positions = getattr(self.config, "max_position_embeddings", LONGEST_INPUT) - 2
        limit = min(LONGEST_INPUT, tokenizer.model_max_length, positions)
        return int(limit - tokenizer.num_special_tokens_to_add(pair=True))

    def pieces(self, texts: Sequence[str], most: int) -> list[list[str]]:
        """Each text, cut into equal parts of at most `most` tokens. Joined, they give the text back."""
        with quietly(f"{self.name} could not tokenize its input"):
            encoded = self._loaded.tokenizer(
                list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
            )
        found = []
        for text, offsets in zip(texts, encoded["offset_mapping"], strict=True):
            # A word that is cut in two may take more tokens than it did whole.
            count = 1 if len(offsets) <= most else -(-len(offsets) // (most * 3 // 4))
            cuts = [0, *(offsets[len(offsets) * n // count][0] for n in range(1, count)), len(text)]
            found.append([text[start:end] for start, end in pairwise(cuts)])
        return found

    def run(
        self, *columns: Sequence[str], **options: Any
    ) -> Iterator[tuple[list[int], Mapping[str, Any], Any]]:
        """Batches of texts, or of pairs of texts: their positions, their tensors and the model's output."""
        tokenizer, network = self._loaded.tokenizer, self._loaded.network
        device, torch = network.device, self._torch
        with quietly(f"{self.name} could not tokenize its input"):
            encoded = tokenizer(*map(list, columns), return_special_tokens_mask=True, verbose=False)
        budget = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
        for positions in _batches(list(map(len, encoded["input_ids"])), budget):
            with quietly(f"{self.name} could not run"), torch.inference_mode():
                rows = {key: [values[position] for position in positions] for key, values in encoded.items()}
                batch = tokenizer.pad(rows, return_tensors="pt", padding_side="right")
                inputs = {key: batch[key].to(device) for key in batch if key != "special_tokens_mask"}
                with torch.autocast(device.type, torch.bfloat16, enabled=self._uses_bfloat16(device.type)):
                    output = network(**inputs, **options)
            yield positions, batch, output

    def _uses_bfloat16(self, device: str) -> bool:
        """By default only on a CPU that has instructions for it. On any other it is slower than float32."""
        if self._settings.dtype != "auto":
            return self._settings.dtype == "bfloat16"
        return device == "cpu" and bool(self._torch.cpu.get_capabilities().get("avx512_bf16"))


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions, in groups of like length that hold at most `budget` tokens once they are padded."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
