"""The `[metrics]` table of mteval.toml."""

import math
import re

import msgspec

from mteval.engines.chat_settings import ChatSettings
from mteval.io.settings import Settings
from mteval.meaning.settings import MeaningSettings
from mteval.metrics.tokenizers import TokenizerName

BUILT_IN = ("bleu", "chrf", "chrf++", "ter", "spbleu", "meaning")
CORPUS_METRICS = {
    "toeic": "mteval.toeic.metric",
    "reading": "mteval.toefl.metric",
    "toefl": "mteval.toefl.nightly",
}
"""The metrics that come from a corpus's scale or study, each with the module that has its `build`."""
# External metrics could be called `meaning` before one was built in, and those keep their name.
_RESERVED = {*BUILT_IN, *CORPUS_METRICS} - {"meaning"}


class ExternalSettings(Settings, frozen=True, kw_only=True):
    """`[metrics.external.NAME]`: a program or function that gives each segment a number."""

    command: tuple[str, ...] = ()
    callable: str | None = None
    range: tuple[float, float]
    higher_is_better: bool
    version: str | None = None
    files: tuple[str, ...] = ()
    """Files and folders whose content the values depend on, such as a model."""
    needs_source: bool = True
    timeout: float = 3600
    """Seconds that it may take for one system."""

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.callable):
            raise ValueError("give exactly one of `command` and `callable`")
        if not 0 < self.range[1] - self.range[0] < math.inf:
            raise ValueError("`range` must be the lowest value and then the highest, as in [0, 1]")
        if not (self.version or self.files):
            raise ValueError(
                "values are cached, so say what tells one state of this metric from the next: "
                'the `files` of its model, or a `version` such as "1" that you raise when it changes'
            )
        if not 0 < self.timeout < math.inf:
            raise ValueError("`timeout` must be a positive number of seconds")


class JudgeSettings(ChatSettings, frozen=True, kw_only=True):
    """`[metrics.judge]`: a language model that marks each translation's errors."""

    base_url: str
    use_references: bool = True
    guidelines: str = ""
    """Added to the instruction, such as a style guide."""


class MetricSettings(Settings, frozen=True, kw_only=True):
    """Paths are relative to the project's root."""

    chosen: tuple[str, ...] | None = msgspec.field(default=None, name="names")
    tokenizer: TokenizerName | None = None
    """For BLEU and TER, in place of the target language's."""
    sentencepiece: str | None = None
    """The model that `spbleu` counts pieces with."""
    judge: JudgeSettings | None = None
    meaning: MeaningSettings = msgspec.field(default_factory=MeaningSettings)
    external: dict[str, ExternalSettings] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.names:
            raise ValueError("`names` is empty; name at least one metric, such as `chrf`")
        if "spbleu" in self.names and not self.sentencepiece:
            raise ValueError("`spbleu` needs a model, named by `--sentencepiece` or the `sentencepiece` key")
        if "judge" in self.names and not (self.judge or "judge" in self.external):
            raise ValueError("`judge` needs a [metrics.judge] table, with its `model` and `base_url`")
        for name in self.external:
            if name in _RESERVED:
                raise ValueError(f"`{name}` is built in; give the external metric another name")
            if not re.fullmatch(r"[a-z0-9][a-z0-9_.+-]*", name):
                raise ValueError(
                    f"`{name}` cannot name a metric; use lower-case letters, digits, `-` and `_`"
                )

    @property
    def names(self) -> tuple[str, ...]:
        """The metrics to score: by default BLEU, chrF and whatever else these settings define."""
        if self.chosen is None:
            defined = {"spbleu": self.sentencepiece, "judge": self.judge}
            return "bleu", "chrf", *(name for name in defined if defined[name]), *self.external
        return tuple(dict.fromkeys(name.lower() for name in self.chosen))

    @property
    def reads_meaning(self) -> bool:
        """Whether the built-in `meaning` is named, which turns on its check too."""
        return "meaning" in self.names and "meaning" not in self.external
