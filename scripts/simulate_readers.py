"""Write the example study's responses. No person answered: every reader is simulated, from a seed.

A reader knows an answer with probability logistic(system + reader + passage + question + system-by-passage),
and otherwise guesses. The systems' levels are planted here, not measured. A key term that a passage lacks
lowers the odds, and a leaked source word raises them. Two readers hurry and only guess.

Run it after `mteval toefl design`, from anywhere: python scripts/simulate_readers.py
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mteval.io.sheets import write_table
from mteval.toefl.auditing import leaked_words, missing_terms
from mteval.toefl.designs import Design, load_design
from mteval.toefl.study import LETTERS

STUDY = Path(__file__).parents[1] / "corpora" / "reading"
COLUMNS = ("examinee", "passage", "question", "system", "choice", "seconds", "simulated")
LEVELS = {"reference": 2.6, "fluent": 1.9, "literal": 1.0, "rough": 0.3}
MISSING_TERM, LEAKED_WORD = -0.7, 2.0
CARELESS = {"R17", "R42"}
BLANK_SHARE = 0.01


def planted_faults(design: Design) -> dict[tuple[str, str, str], float]:
    effects = defaultdict(float)
    for effect, findings in (
        (MISSING_TERM, missing_terms(design.passages, design.texts, design.language)),
        (LEAKED_WORD, leaked_words(design.passages, design.texts, design.source_language)),
    ):
        for finding in findings:
            effects[finding.system, finding.passage, finding.question] += effect * finding.decisive
    return effects


def question_logits(design: Design, rng: random.Random) -> dict[tuple[str, str, str], float]:
    """For an average reader, by system, passage and question."""
    logits = planted_faults(design)
    for passage in design.passages:
        ease = rng.gauss(0, 0.4)
        questions = {question.id: ease + rng.gauss(0, 0.5) for question in passage.questions}
        for system in design.texts:
            level = LEVELS[system] + rng.gauss(0, 0.25)
            for question, offset in questions.items():
                logits[system, passage.id, question] += level + offset
    return logits


def simulate(design: Design, rng: random.Random) -> Iterator[tuple[object, ...]]:
    logits, passages = question_logits(design, rng), {passage.id: passage for passage in design.passages}
    for booklet in design.booklets:
        careless = booklet.reader in CARELESS
        skill, pace = rng.gauss(0, 0.6), (6 if careless else 45) * rng.lognormvariate(0, 0.2)
        for reading in booklet.readings:
            seconds = round(pace * rng.lognormvariate(0, 0.25))
            for question in passages[reading.passage].questions:
                logit = skill + logits[reading.system, reading.passage, question.id]
                knows = not careless and rng.random() < 1 / (1 + math.exp(-logit))
                letter = LETTERS[question.key if knows else rng.randrange(len(question.options))]
                choice = "" if rng.random() < BLANK_SHARE else letter
                yield booklet.reader, reading.passage, question.id, reading.system, choice, seconds, 1


if __name__ == "__main__":
    write_table(STUDY / "responses.csv", COLUMNS, simulate(load_design(STUDY), random.Random(0)))
