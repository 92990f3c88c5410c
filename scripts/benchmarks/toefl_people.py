"""Does the nightly estimate hold what real people scored? Each of ATS-EVAL's 11 versions is left out in turn.

The other ten make the study, and a local model reads the eleventh. ATS-EVAL is by Agrawal and Carpuat 2024
(CC BY-SA 4.0), and is found through MTEVAL_DATA.
"""

import argparse
import json
import os
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from mteval.corpus.languages import Pair
from mteval.toefl.allocation import make_design
from mteval.toefl.estimation import ReadStudy
from mteval.toefl.marking import Marked, mark_tables
from mteval.toefl.model_reading import answer_questions, passage_accuracies
from mteval.toefl.reader import build_reader
from mteval.toefl.reader_settings import ReaderSettings
from mteval.toefl.responses import read_responses
from mteval.toefl.study import Passage, Question, Study, StudySettings, Texts


def ats_eval(folder: Path, count: int) -> tuple[Study, dict[str, Texts]]:
    """A seeded sample of the passages, and each version's text of them."""
    with (folder / "passages.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    ids = sorted({row["passage"] for row in rows})
    random.Random(0).shuffle(ids)
    passages, texts = {}, {}
    for row in (row for row in rows if row["passage"] in ids[:count]):
        questions = tuple(
            Question(q["id"], q["text"], tuple(q["options"]), q["correct"] - 1) for q in row["questions"]
        )
        passages[row["passage"]] = Passage(row["passage"], "1", (row["passage"],), (), questions)
        texts.setdefault(row["system"], {})[row["passage"]] = (row["text"],)
    return Study(
        "ats-eval", Pair("en", "en"), folder, StudySettings(pair="en-en"), tuple(passages.values())
    ), texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--passages", type=int, default=19, help="of 60; each takes about 35 s of CPU")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the model's choices")
    options = parser.parse_args()

    study, texts = ats_eval(Path(os.environ["MTEVAL_DATA"]) / "ats-eval", options.passages)
    everyone = mark_tables([read_responses(study.folder / "responses.csv")], None).answers
    answers = [answer for answer in everyone if answer.passage in texts["Original"]]
    people = {name: 100 * fmean(a.right for a in answers if a.system == name) for name in texts}
    reader = build_reader(ReaderSettings(model=options.model, dtype="bfloat16"), Path())
    cache = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}

    def ask(passages: Sequence[Passage], own: Texts) -> dict[str, float]:
        known = len(cache)
        results = answer_questions(reader, passages, own, cache)
        if options.cache and len(cache) > known:
            options.cache.write_text(json.dumps(cache))
        return passage_accuracies(results)

    print(f"{options.model}, {len(study.passages)} passages, {len(answers)} answers by people")
    print(f"{'left out':20}people  model  others' mean  estimate (95%)")
    rows = []
    for name in sorted(texts, key=people.get, reverse=True):
        design = make_design(study, {other: texts[other] for other in texts if other != name}, 10)
        read = ReadStudy(study, design, Marked([a for a in answers if a.system != name]), options.model, ask)
        found = read.score(name, [texts[name][passage.id][0] for passage in study.passages])
        guess, model = (
            fmean(people[other] for other in texts if other != name),
            fmean(ask(study.passages, texts[name]).values()),
        )
        shown = (
            found.obstacle.kind
            if found.obstacle
            else f"{found.accuracy:.1f} ({found.accuracy_low:.1f}-{found.accuracy_high:.1f})"
        )
        line = f"slope {read.line.slope:.2f} ± {read.line.slope_margin:.2f}" + ", unproven" * found.unproven
        print(f"{name:20}{people[name]:6.1f}{100 * model:7.1f}{guess:14.1f}  {shown:24}{line}")
        if not found.obstacle:
            held = found.accuracy_low <= people[name] <= found.accuracy_high
            rows.append((held, abs(found.accuracy - people[name]), abs(guess - people[name])))
    if rows:
        held, error, guessed = zip(*rows, strict=True)
        print(f"{sum(held)} of {len(rows)} intervals hold")
        print(f"mean error {fmean(error):.1f}; of guessing the others' mean, {fmean(guessed):.1f}")


if __name__ == "__main__":
    main()
