"""How close two texts are in meaning, by a multilingual encoder."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mteval.engines.workspace import Workspace
from mteval.errors import InputError
from mteval.io.progress import Advance, ignore_progress
from mteval.meaning.networks import Network, TextPair
from mteval.meaning.settings import MeaningSettings

_METHOD = 1
"""Add one to it with any change here that moves the values, so that none is taken from a cache."""
_TOKEN_DEPTH = 2 / 3
"""The layer whose tokens are matched. In the last ones, all the tokens of a sentence grow alike."""
_KEPT_TOKENS = 150_000
"""References stay in memory for the next system, up to this many tokens: 460 MB with LaBSE."""
_TOKENS_AT_ONCE = 1024


@dataclass(frozen=True)
class _Embedding:
    """Vectors of unit length."""

    text: np.ndarray
    """(width,)"""
    tokens: np.ndarray
    """(tokens, width)"""


class Similarity:
    def __init__(self, settings: MeaningSettings, workspace: Workspace) -> None:
        self._network = Network(settings.similarity, "AutoModel", settings, workspace)
        self._pooling = settings.similarity.pooling or "pooler"
        self._kept: dict[bool, dict[str, _Embedding]] = {False: {}, True: {}}
        """The references that have been read, by `exact`."""
        self._kept_tokens = 0
        self.signature = f"similarity:{self._network.signature}|pool:{self._pooling}|v:{_METHOD}"

    def similarities(
        self,
        references: Sequence[Sequence[str]],
        hypotheses: Sequence[str],
        advance: Advance = ignore_progress,
        exact: bool = False,
    ) -> np.ndarray:
        """Each hypothesis's similarity to its best reference, from 0 to 1. `exact` asks for float32.

        It is the mean of the texts' cosine and their tokens' match, and 0 if either text is empty.
        """
        owners, pairs = [], []
        for position, (choices, hypothesis) in enumerate(zip(references, hypotheses, strict=True)):
            for reference in choices:
                if reference.strip() and hypothesis.strip():
                    owners.append(position)
                    pairs.append((reference, hypothesis))
        values = self._network.cached_values(
            pairs, self._ask, self.signature, advance, len(hypotheses), exact
        )
        best = np.zeros(len(hypotheses))
        for position, (cosine, match) in zip(owners, values, strict=True):
            best[position] = max(best[position], (cosine + match) / 2)
        return best

    def _ask(self, pairs: Sequence[TextPair], exact: bool) -> np.ndarray:
        """The cosine of the texts, and the match of their tokens: (pairs, 2)."""
        kept = self._kept[exact]
        fresh = self._embed(dict.fromkeys(text for pair in pairs for text in pair if text not in kept), exact)
        for reference, _ in pairs:
            if reference not in kept and self._kept_tokens < _KEPT_TOKENS:
                kept[reference] = fresh[reference]
                self._kept_tokens += len(fresh[reference].tokens)
        embedded = [[fresh.get(text) or kept[text] for text in pair] for pair in pairs]
        return np.array([(a.text @ b.text, _match(a.tokens, b.tokens)) for a, b in embedded]).clip(0, 1)

    def _embed(self, texts: Collection[str], exact: bool) -> dict[str, _Embedding]:
        """A text that is too long for the model is read in pieces of equal length, and all of them count."""
        if not texts:
            return {}
        network, read = self._network, {}
        cut = network.pieces(list(texts), network.room)
        pieces = list(dict.fromkeys(piece for text in cut for piece in text))
        for positions, batch, output in network.run(pieces, exact=exact, output_hidden_states=True):
            layers, present = output.hidden_states, batch["attention_mask"].numpy() == 1
            tokens = layers[round(_TOKEN_DEPTH * (len(layers) - 1))].float().cpu().numpy()
            words = present & (batch["special_tokens_mask"].numpy() == 0)
            wholes = self._pooled(output, present)
            for row, position in enumerate(positions):
                read[pieces[position]] = _Embedding(_unit(wholes[row]), _unit(tokens[row, words[row]]))
        return {
            text: _Embedding(
                _unit(np.sum([read[part].text for part in parts], axis=0)),
                np.concatenate([read[part].tokens for part in parts]),
            )
            for text, parts in zip(texts, cut, strict=True)
        }

    def _pooled(self, output: Any, present: np.ndarray) -> Any:
        """One vector for each text of a batch, not yet of unit length."""
        if self._pooling == "mean":
            return (output.last_hidden_state.float().cpu().numpy() * present[..., None]).sum(axis=1)
        if output.get("pooler_output") is None:
            raise InputError(f'{self._network.name} has no pooler. Set `pooling = "mean"` for it.')
        return output.pooler_output.float().cpu().numpy()


def similarity_model(settings: MeaningSettings, workspace: Workspace) -> Similarity:
    """The model, shared by the whole workspace."""
    return workspace.once(f"similarity {settings}", lambda: Similarity(settings, workspace))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _match(first: np.ndarray, second: np.ndarray) -> float:
    """BERTScore's F (Zhang et al. 2020): each token's cosine to its nearest in the other text, both ways."""
    if not (len(first) and len(second)):
        return 0.0
    ours, theirs = 0.0, np.zeros(len(second))
    for start in range(0, len(first), _TOKENS_AT_ONCE):
        cosines = first[start : start + _TOKENS_AT_ONCE] @ second.T
        ours += float(cosines.max(axis=1, initial=0).sum())
        theirs = np.maximum(theirs, cosines.max(axis=0))
    recall, precision = ours / len(first), float(theirs.mean())
    return 2 * recall * precision / (recall + precision or 1)
