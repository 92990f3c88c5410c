"""Finding, loading and running the encoders that read meaning, and caching what they give."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from mteval.engines.models import (
    Pretrained,
    find_checkpoint,
    import_extra,
    load_pretrained,
    local_folder,
    quietly,
)
from mteval.engines.workspace import Workspace
from mteval.errors import RunError
from mteval.io.digests import json_digest
from mteval.io.progress import Advance
from mteval.meaning.settings import MeaningSettings, ModelChoice

TextPair = tuple[str, str]

LONGEST_INPUT = 512
"""In tokens. Encoders that accept longer inputs are slow on them, and no better."""
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1536, 16_384
_CHARACTERS_AT_ONCE = 50_000
"""How much text is read between two writes to the cache. It bounds memory, and what an interruption loses."""


class Network:
    """A model that is identified at once, and loaded only when a value is not in the cache.

    Where a method takes `exact`, that runs the model in float32, whatever `dtype` the settings have.
    """

    def __init__(
        self, choice: ModelChoice, head: str, settings: MeaningSettings, workspace: Workspace
    ) -> None:
        """`head` is the transformers class that loads it."""
        self.name, self._head, self._settings = choice.model, head, settings
        self._revision, self._on_hub = choice.pinned, local_folder(choice.model, workspace.root) is None
        self._cache = workspace.cached("meaning")
        self._torch = import_extra("torch", "meaning")
        import_extra("transformers", "meaning")
        with self._fetching():
            self._checkpoint = find_checkpoint(choice.model, self._revision, workspace.root)
        self._facts = self._checkpoint.facts()
        self.signature = f"{self.name if self._on_hub else 'folder'}@{self._facts['files'][:12]}"

    def cached_values(
        self,
        pairs: Sequence[TextPair],
        ask: Callable[[Sequence[TextPair], bool], np.ndarray],
        signature: str,
        advance: Advance,
        segments: int,
        exact: bool,
    ) -> list[Any]:
        """Each pair's row of `ask(pairs, exact)`, which is called only for pairs that are not in the cache.

        Equal pairs share one row, so rounding never tells them apart. `signature` names the method.
        `advance` counts up to `segments`, the number of segments that the pairs come from.
        """
        # The libraries and the precision move values only by rounding, so they are in no signature.
        identity = f"{signature} {json_digest([self._facts, self._dtype(exact)])}"
        keys = [json_digest([identity, pair]) for pair in pairs]
        values = {
            key: msgspec.json.decode(text) for key in keys if (text := self._cache.get(key)) is not None
        }
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in values}
        waiting, told = len(missing), 0
        for some in _portions(missing):
            answers = ask([missing[key] for key in some], exact)
            if not np.isfinite(answers).all():
                raise RunError(
                    f"{self.name} gave a value that is not a number. "
                    'Set `dtype = "float32"` under [metrics.meaning], or check its weights.'
                )
            fresh = dict(zip(some, answers.tolist(), strict=True))
            self._cache.update({key: msgspec.json.encode(value).decode() for key, value in fresh.items()})
            values |= fresh
            waiting -= len(some)
            done = segments - segments * waiting // len(pairs)
            advance(done - told)
            told = done
        advance(segments - told)
        return [values[key] for key in keys]

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        """Add to any failure of a model on the hub the command that downloads it."""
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
    def _loaded(self) -> Pretrained:
        with self._fetching():
            return load_pretrained(self.name, self._checkpoint, self._head, self._settings.device, "float32")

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
        self, *columns: Sequence[str], exact: bool, **options: Any
    ) -> Iterator[tuple[list[int], Mapping[str, Any], Any]]:
        """Run the model on texts, or on pairs of texts. Yields each batch's positions, tensors and output."""
        tokenizer, network = self._loaded
        device, torch = network.device, self._torch
        with quietly(f"{self.name} could not tokenize its input"):
            encoded = tokenizer(*map(list, columns), return_special_tokens_mask=True, verbose=False)
        budget = _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS
        bfloat16 = self._uses_bfloat16(device.type, exact)
        for positions in _batches(list(map(len, encoded["input_ids"])), budget):
            with quietly(f"{self.name} could not run"), torch.inference_mode():
                rows = {key: [values[position] for position in positions] for key, values in encoded.items()}
                batch = tokenizer.pad(rows, return_tensors="pt", padding_side="right")
                inputs = {key: batch[key].to(device) for key in batch if key != "special_tokens_mask"}
                with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
                    output = network(**inputs, **options)
            yield positions, batch, output

    def _dtype(self, exact: bool) -> str:
        return "float32" if exact else self._settings.dtype

    def _uses_bfloat16(self, device: str, exact: bool) -> bool:
        """By default only on a CPU that has instructions for it. On any other it is slower than float32."""
        if (dtype := self._dtype(exact)) != "auto":
            return dtype == "bfloat16"
        return device == "cpu" and bool(self._torch.cpu.get_capabilities().get("avx512_bf16"))


def _batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions, in groups of like length that hold at most `budget` tokens once they are padded."""
    order = sorted(range(len(lengths)), key=lambda position: -lengths[position])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


def _portions(pairs: Mapping[str, TextPair]) -> Iterator[list[str]]:
    """The keys of `pairs`, in groups of about `_CHARACTERS_AT_ONCE`."""
    portion, size = [], 0
    for key, pair in pairs.items():
        portion.append(key)
        size += sum(map(len, pair))
        if size >= _CHARACTERS_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion
