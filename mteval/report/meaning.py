"""What is said of the models of meaning."""

from mteval.corpus.languages import language_name
from mteval.report.wording import Sentences

SENTENCES: Sentences = {
    "meaning.similarity-alone": lambda r: (
        f"The entailment model does not know {language_name(r.figures['language'])}, so the {r.subject} "
        "`meaning` rests on similarity alone, and misses most reversed meanings. "
        "Name a model that does under [metrics.meaning.entailment]."
    ),
}
