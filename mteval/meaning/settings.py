"""The `[metrics.meaning]` table of mteval.toml."""

from typing import Literal

import msgspec

from mteval.corpus.languages import language_code
from mteval.io.settings import Name, Settings

SIMILARITY_MODEL = "sentence-transformers/LaBSE"
ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

_REVISIONS = {
    SIMILARITY_MODEL: "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    ENTAILMENT_MODEL: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
_TRAINED_ON = "ar bn de en es fa fr he hi id it ja ko mr nl pl ps pt ru sv sw ta tr uk ur vi zh".split()
"""The languages of `ENTAILMENT_MODEL`."""


class ModelChoice(Settings, frozen=True, kw_only=True):
    model: Name
    """A name on the Hugging Face Hub, or a folder."""
    revision: Name | None = None

    @property
    def pinned(self) -> str | None:
        """The default models stay at the commits that were measured, so scores do not drift."""
        return self.revision or _REVISIONS.get(self.model)


class SimilarityChoice(ModelChoice, frozen=True, kw_only=True):
    model: Name = SIMILARITY_MODEL
    pooling: Literal["pooler", "mean"] | None = None
    """How it was trained to make one vector of a text. The wrong way gives numbers that mean little."""

    def __post_init__(self) -> None:
        if self.pooling is None and self.model != SIMILARITY_MODEL:
            raise ValueError(
                'give the `pooling` of this model: "pooler" for LaBSE, or "mean" for most others'
            )


class EntailmentChoice(ModelChoice, frozen=True, kw_only=True):
    model: Name = ENTAILMENT_MODEL
    languages: tuple[str, ...] | None = None
    """The target languages in which it is used."""

    def __post_init__(self) -> None:
        if self.languages is None and self.model != ENTAILMENT_MODEL:
            raise ValueError('say which `languages` this model knows, as in languages = ["en"]')

    def knows(self, language: str) -> bool:
        return language in (_TRAINED_ON if self.languages is None else map(language_code, self.languages))


class MeaningSettings(Settings, frozen=True, kw_only=True):
    similarity: SimilarityChoice = msgspec.field(default_factory=SimilarityChoice)
    entailment: EntailmentChoice = msgspec.field(default_factory=EntailmentChoice)
    device: Name = "auto"
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
