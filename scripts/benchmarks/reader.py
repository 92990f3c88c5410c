"""Does a real model read? Its accuracy on Belebele's English passages: whole, damaged and absent.

Belebele is by Bandarkar et al. 2024 (CC BY-SA 4.0), and is found through MTEVAL_DATA.
"""

import argparse
import json
import os
import random
import time
from pathlib import Path

from mteval.corpus.languages import Pair
from mteval.toefl.model_reading import answer_questions, difference, summarise
from mteval.toefl.reader import build_reader
from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.study import Passage, Question, Study, StudySettings, Texts


def belebele(data: Path, count: int, seed: int) -> Study:
    """A seeded sample of passages, each as one paragraph, with their English questions."""
    with (data / "belebele" / "passages.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    random.Random(seed).shuffle(rows)
    passages = []
    for row in rows[:count]:
        text = (" ".join(row["en"]),)
        questions = tuple(
            Question(str(number), each["question_en"], tuple(each["options_en"]), each["correct"] - 1)
            for number, each in enumerate(row["questions"], 1)
        )
        passages.append(Passage(row["id"], "1", text, text, questions))
    return Study("belebele", Pair("en", "en"), data, StudySettings(pair="en-en"), tuple(passages))


def drop_words(text: str, rng: random.Random) -> str:
    """Loses each word with probability one half."""
    return " ".join(word for word in text.split() if rng.random() < 0.5)


def versions(study: Study, rng: random.Random) -> list[Texts | None]:
    """The passages whole, with half of their words lost, and absent."""
    whole = {passage.id: passage.paragraphs for passage in study.passages}
    return [whole, {name: (drop_words(text, rng),) for name, [text] in whole.items()}, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--passages", type=int, default=16, help="of 268; the default is only a quick look")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    study = belebele(Path(os.environ["MTEVAL_DATA"]), options.passages, options.seed)
    reader = build_reader(ReaderSettings(model=options.model), Path())
    rng, started = random.Random(options.seed), time.process_time()
    whole, damaged, blind = (
        answer_questions(reader, study.passages, each, {}) for each in versions(study, rng)
    )

    print(f"{options.model}: {len(study.passages)} passages, {len(whole)} questions, seed {options.seed}")
    for name, results in {"whole": whole, "half the words lost": damaged, "no passage": blind}.items():
        row, fall = summarise(reader, results, blind), difference(results, whole)
        change = f"{fall.delta:+5.1f} ({fall.low:+.1f} to {fall.high:+.1f}) against whole"
        print(
            f"{name:20} {row.accuracy:5.1f} ({row.low:.1f} to {row.high:.1f})",
            "" if results is whole else change,
        )
    print(
        f"model-read accuracies in percent, with 95% intervals; {time.process_time() - started:.0f} s of CPU"
    )


if __name__ == "__main__":
    main()
