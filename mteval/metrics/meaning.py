"""The metric `meaning`: the mean similarity of translations to their references, from 0 to 100."""

from collections.abc import Sequence

import numpy as np

from mteval.meaning.similarity import similarity_model
from mteval.metrics.base import Context, reference_signature
from mteval.stats.measure import Measure, mean_score, mean_statistics


class Meaning:
    def __init__(self, context: Context) -> None:
        self._references = context.references
        self._model = similarity_model(context.settings.meaning, context.workspace)
        self._advance = context.workspace.advance
        signature = reference_signature(self._references, self._model.signature)
        self.measure = Measure("meaning", signature, mean_score, span=100)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        found = self._model.similarities(self._references, hypotheses, advance=self._advance)
        return mean_statistics(100 * found)
