"""Whether a translation contradicts its reference, by a model of natural language inference."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from mteval.corpus.sentences import split_sentences
from mteval.engines.workspace import Workspace
from mteval.errors import InputError
from mteval.io.progress import Advance, ignore_progress
from mteval.meaning.networks import Network, TextPair
from mteval.meaning.settings import MeaningSettings

_METHOD = 1
"""Add one to it with any change here that moves the values, so that none is taken from a cache."""


class Contradiction(NamedTuple):
    probability: float
    span: tuple[int, int]
    """The sentence of the translation that is most likely to contradict the reference."""


class Entailment:
    def __init__(self, settings: MeaningSettings, workspace: Workspace) -> None:
        head = "AutoModelForSequenceClassification"
        self._network = Network(settings.entailment, head, settings, workspace)
        self.signature = f"entailment:{self._network.signature}|v:{_METHOD}"

    def contradictions(
        self,
        references: Sequence[Sequence[str]],
        hypotheses: Sequence[str],
        language: str,
        advance: Advance = ignore_progress,
        unread: Sequence[Collection[str]] = (),
        exact: bool = False,
    ) -> list[Contradiction]:
        """How likely each hypothesis is to contradict its nearest reference. An empty one gets 0.

        These models learn from single sentences, and overlook one fault in a paragraph. So each sentence
        is read by itself, against the part of the reference that is most like it. `unread` has, for each
        hypothesis, the sentences to pass over. `exact` asks for float32.
        """
        owners, spans, pairs = [], [], []
        for position, (choices, hypothesis) in enumerate(zip(references, hypotheses, strict=True)):
            premises = split_sentences(choices[_nearest([hypothesis], choices)[0]], language)
            # A reference of inline codes alone leaves nothing to contradict.
            sentences, start = split_sentences(hypothesis, language) if premises else [], 0
            for sentence, at in zip(sentences, _nearest(sentences, premises), strict=True):
                if sentence.strip() and not (unread and sentence.strip() in unread[position]):
                    owners.append(position)
                    spans.append((start, start + len(sentence.rstrip())))
                    # Translators split and join sentences, so the neighbours come too.
                    pairs.append(("".join(premises[max(at - 1, 0) : at + 2]).strip(), sentence.strip()))
                start += len(sentence)
        values = self._network.cached_values(
            pairs, self._ask, self.signature, advance, len(hypotheses), exact
        )
        found = [Contradiction(0.0, (0, 0))] * len(hypotheses)
        for position, value, span in zip(owners, values, spans, strict=True):
            found[position] = max(found[position], Contradiction(value, span))
        return found

    def _ask(self, pairs: Sequence[TextPair], exact: bool) -> np.ndarray:
        """Each pair's probability of contradiction. A long pair is read in pieces, and the worst counts."""
        network, label = self._network, self._label()
        premises, sentences = zip(*pairs, strict=True)
        cut = (
            network.pieces(premises, network.room * 3 // 5),
            network.pieces(sentences, network.room * 2 // 5),
        )
        owners, firsts, seconds = [], [], []
        for position, (premise, sentence) in enumerate(zip(*cut, strict=True)):
            owners += [position] * len(sentence)
            firsts += [premise[at] for at in _nearest(sentence, premise)]
            seconds += sentence
        values = np.zeros(len(pairs))
        for positions, _, output in network.run(firsts, seconds, exact=exact):
            chances = output.logits.float().softmax(dim=-1)[:, label].tolist()
            np.maximum.at(values, [owners[position] for position in positions], chances)
        return values

    def _label(self) -> int:
        labels = {name.lower(): int(index) for index, name in self._network.config.id2label.items()}
        if "contradiction" not in labels:
            raise InputError(
                f"{self._network.name} has no label `contradiction`, only: {', '.join(labels)}. "
                "Under [metrics.meaning.entailment], name a model of natural language inference."
            )
        return labels["contradiction"]


def entailment_model(settings: MeaningSettings, language: str, workspace: Workspace) -> Entailment | None:
    """The model, shared by the whole workspace, or `None` if it does not know `language`."""
    if not settings.entailment.knows(language):
        return None
    return workspace.once(f"entailment {settings}", lambda: Entailment(settings, workspace))


def _nearest(texts: Sequence[str], choices: Sequence[str]) -> list[int]:
    """For each text, the index of the most similar choice, by the Jaccard index of character bigrams."""
    if len(choices) == 1:
        return [0] * len(texts)
    theirs = list(map(_bigrams, choices))
    return [
        int(np.argmax([len(ours & other) / (len(ours | other) or 1) for other in theirs]))
        for ours in map(_bigrams, texts)
    ]


def _bigrams(text: str) -> set[str]:
    folded = text.casefold()
    return {folded[at : at + 2] for at in range(len(folded) - 1)}
