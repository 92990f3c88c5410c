"""CPU time of validating, marking and calibrating, on simulated learners and made-up sentences."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sacrebleu.metrics import CHRF
from toeic_simulation import world

from mteval.corpus.corpus import Segment
from mteval.corpus.files import plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.corpus.panel import SelectionSettings
from mteval.io.sheets import write_table
from mteval.toeic.answers import mark_answers
from mteval.toeic.marker import open_marker
from mteval.toeic.selection import SELECTORS
from mteval.toeic.tables import PanelCells
from mteval.toeic.validation import held_out

LEARNERS, SEGMENTS, REFERENCES, SAMPLE = 500, 300, 16, 1500


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def made_up_panel():
    """Sentences of ten words; a learner replaces fewer of a reference's words, the higher their score."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("etaoinshrdlu"), rng.integers(2, 8))) for _ in range(3000)])

    def varied(sentences, share):
        changed = np.where(rng.random(sentences.shape) < share, rng.choice(words, sentences.shape), sentences)
        return [" ".join(row).capitalize() + "." for row in changed.tolist()]

    sentences = rng.choice(words, (SEGMENTS, 10))
    references = zip(*(varied(sentences, 0.2) for _ in range(REFERENCES)), strict=True)
    segments = [Segment(str(n), f"source {n}", each) for n, each in enumerate(references)]
    scores = {f"simulated-{n}": score for n, score in enumerate(rng.uniform(255, 745, LEARNERS).tolist())}
    answers = {
        (learner, str(n)): text
        for learner, score in scores.items()
        for n, text in enumerate(varied(sentences, 1 - (score + rng.normal(0, 50)) / 1000))
    }
    return segments, scores, answers


def calibrate_in_a_process(segments, scores, answers):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [(s.id, s.source, reference) for s in segments for reference in s.references]
        write_table(folder / "segments.csv", ("segment", "source", "reference"), rows)
        write_table(folder / "learners.csv", ("learner", "score"), scores.items())
        rows = [(*key, text) for key, text in answers.items()]
        write_table(folder / "answers.csv", ("learner", "segment", "translation"), rows)
        (folder / "corpus.toml").write_text(
            'pair = "ja-en"\ntable = "segments.csv"\n'
            '[panel]\nlearners = "learners.csv"\nanswers = "answers.csv"\nsimulated = true\n'
            'marking = "chrf"\n'
        )
        command = [
            sys.executable,
            "-m",
            "mteval",
            "toeic",
            "calibrate",
            name,
            "-o",
            folder / "scale.json",
            "--json",
        ]
        json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def marking_seconds(name, segments, answers):
    with open_marker(plain_corpus("made up", parse_pair("ja-en"), segments), name) as marker:
        return seconds(lambda: mark_answers(marker, segments, PanelCells(answers)))


def main():
    panel = world(0).panel(22)
    took = seconds(
        lambda: [
            held_out(panel.marks, panel.scores, SelectionSettings(method=m)).residuals for m in SELECTORS
        ]
    )
    print(f"Validating all {len(SELECTORS)} methods, 22 learners x 330 segments: {took:.2f} s")

    segments, scores, answers = made_up_panel()
    ours, checked = (marking_seconds(name, segments, answers) for name in ("chrf", "checked"))
    chrf, sample = CHRF(word_order=2), list(answers.items())[:: len(answers) // SAMPLE + 1]
    loop = seconds(
        lambda: [chrf.sentence_score(text, segments[int(key[1])].references) for key, text in sample]
    )
    loop *= len(answers) / len(sample)
    print(
        f"Marking {LEARNERS} x {SEGMENTS} x {REFERENCES} references: {checked:.1f} s by `checked`, "
        f"{ours:.1f} s by `chrf`. A loop over sacrebleu's "
        f"chrF++, projected from {len(sample):,} answers: {loop:.0f} s, {loop / ours:.0f}x"
    )
    took, memory = calibrate_in_a_process(segments, scores, answers)
    print(f"`mteval toeic calibrate` on them by `chrf`, as a whole process: {took:.1f} s, {memory:.0f} MiB")


if __name__ == "__main__":
    main()
