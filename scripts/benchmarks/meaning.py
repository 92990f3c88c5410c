"""Figures for docs/measurements.md: what the check names, its false alarms, speed, memory and a night's cost.

Usage: MTEVAL_DATA=... python scripts/benchmarks/meaning.py [--project DIR] [--lines N] [PART...]

Times are CPU seconds. Set OMP_NUM_THREADS=1 to measure one core. A project's cache spares `check` a rerun.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from mteval.checks.base import Lines
from mteval.checks.meaning import meaning_check
from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import parse_pair
from mteval.engines.workspace import Workspace
from mteval.io.cache import open_cache
from mteval.io.text import read_lines
from mteval.meaning.entailment import entailment_model
from mteval.meaning.settings import EntailmentChoice, MeaningSettings
from mteval.meaning.similarity import similarity_model

DATA = Path(os.environ["MTEVAL_DATA"])
FAULTS = ("negation", "antonym", "ne_replaced", "numbers_replaced")
HARMLESS = ("full_lower", "tokenized")
DEFAULTS = MeaningSettings()
SIMILARITY_ALONE = MeaningSettings(entailment=EntailmentChoice(languages=()))
PLAIN_BATCH = 32


def texts(name, *files):
    return [list(read_lines(DATA / name / f"{file}.txt")) for file in files]


def sample(columns, count):
    """The same `count` lines of each column."""
    rows = np.random.default_rng(0).permutation(len(columns[0]))[:count]
    return [[column[row] for row in rows] for column in columns]


def named(settings, pair, references, old, new, workspace):
    """Which lines the check finds newly broken: (lines,) of bool."""
    segments = [Segment(str(n), "", (reference,)) for n, reference in enumerate(references)]
    corpus, rows = plain_corpus("benchmark", parse_pair(pair), segments), range(len(segments))
    lines = Lines(corpus, rows, segments, new, other=Lines(corpus, rows, segments, old))
    found = meaning_check(settings, corpus.pair.target, workspace).find(lines)
    return np.isin(rows, [flaw.position for flaw in found])


def trials(count):
    """Each one's title and pair, and its references, baseline and candidate."""
    references, correct = texts("demetr-ja-en", "ref.A", "systems/correct")
    edits = [line.split("\t") for line in read_lines(DATA / "demetr-ja-en/edits.tsv")[1:]]
    for kind in (*FAULTS, *HARMLESS):
        edited = {int(row) - 1: text for row, _, edit, text in edits if edit == kind}
        rows = [(references[row], correct[row], text) for row, text in edited.items()]
        yield f"DEMETR {kind}", "ja-en", *zip(*rows, strict=True)
    for name, pair, first, second, lines in (
        ("wmt23-ja-en", "ja-en", "GPT4-5shot", "SKIM", count),
        ("wmt24-esa", "en-ja", "ONLINE-B", "Claude-3.5", count // 4),
    ):
        references, a, b = sample(texts(name, "ref.A", f"systems/{first}", f"systems/{second}"), lines)
        yield f"{name}, {first} to {second}", pair, references, a, b
        yield f"{name}, {second} to {first}", pair, references, b, a
    negated = [re.sub("(?<=ま)す(?=。)", "せん", text, count=1) for text in a]
    rows = [row for row in zip(references, a, negated, strict=True) if row[1] != row[2]]
    yield "wmt24-esa, one ます of a paragraph made ません", "en-ja", *zip(*rows, strict=True)


def check(options):
    with open_cache(Path(options.project)) if options.project else nullcontext() as cache:
        workspace = Workspace(cache=cache)
        for title, *trial in trials(options.lines):
            full, alone = (named(settings, *trial, workspace) for settings in (DEFAULTS, SIMILARITY_ALONE))
            print(f"{title}: {full.sum()} of {len(full)}; by similarity alone, {alone.sum()}", flush=True)
            if title.startswith("wmt23"):
                exact = named(MeaningSettings(dtype="float32"), *trial, workspace)
                print(f"  With float32 throughout, {(full != exact).sum()} lines differ", flush=True)


def plain_model(choice, head):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(choice.model, revision=choice.pinned)
    network = getattr(transformers, head).from_pretrained(
        choice.model, revision=choice.pinned, dtype="float32"
    )

    def run(*columns, **options):
        """float32, in batches of 32, sorted by length as sentence-transformers does."""
        import torch

        order = sorted(range(len(columns[0])), key=lambda row: sum(len(column[row]) for column in columns))
        for start in range(0, len(order), PLAIN_BATCH):
            rows = order[start : start + PLAIN_BATCH]
            parts = ([column[row] for row in rows] for column in columns)
            batch = tokenizer(*parts, padding=True, return_tensors="pt")
            with torch.inference_mode():
                yield rows, batch["attention_mask"].sum(dim=1), network(**batch, **options)

    return run


def plain_similarity(run, references, hypotheses):
    from torch.nn.functional import normalize

    vectors = {}
    for rows, lengths, output in run(references + hypotheses, output_hidden_states=True):
        for n, row in enumerate(rows):
            tokens = output.hidden_states[8][n, 1 : lengths[n] - 1]
            vectors[row] = normalize(output.pooler_output[n], dim=0), normalize(tokens, dim=1)
    scores = []
    for row in range(len(references)):
        (a, first), (b, second) = vectors[row], vectors[len(references) + row]
        recall, precision = ((first @ second.T).amax(dim=axis).mean() for axis in (1, 0))
        scores.append(float(a @ b + 2 * recall * precision / (recall + precision)) / 2)
    return scores


def plain_contradiction(run, references, hypotheses):
    chances = np.zeros(len(references))
    for rows, _, output in run(references, hypotheses):
        chances[rows] = output.logits.softmax(dim=1)[:, 2]
    return chances


def speed(options):
    """One system's lines of one sentence each, with nothing cached or repeated. Loading is left out."""
    rows = zip(*texts("wmt23-ja-en", "ref.A", "systems/ONLINE-W"), strict=True)
    single = [
        row
        for row in rows
        if all(map(str.strip, row)) and not any(re.search(r"[.!?…]\W*\s", text) for text in row)
    ]
    lines = sample(list(zip(*single, strict=True)), options.lines // 2)
    similarity, entailment = (
        similarity_model(DEFAULTS, Workspace()),
        entailment_model(DEFAULTS, "en", Workspace()),
    )
    encoder = plain_model(DEFAULTS.similarity, "AutoModel")
    classifier = plain_model(DEFAULTS.entailment, "AutoModelForSequenceClassification")
    contests = {
        "similarity": (
            lambda references, hypotheses: plain_similarity(encoder, references, hypotheses),
            lambda references, hypotheses: similarity.similarities(list(zip(references)), hypotheses),
        ),
        "contradiction": (
            lambda references, hypotheses: plain_contradiction(classifier, references, hypotheses),
            lambda references, hypotheses: [
                found.probability
                for found in entailment.contradictions(list(zip(references)), hypotheses, "en")
            ],
        ),
    }
    for name, ways in contests.items():
        seconds, values = [], []
        for way in ways:
            way(["The model is loaded."], ["It is warm."])
            start = time.process_time()
            values.append(np.array(way(*lines)))
            seconds.append(time.process_time() - start)
        gaps = abs(values[0] - values[1])
        print(
            f"{name}, {len(gaps)} lines: plain {seconds[0]:.1f} s, mteval {seconds[1]:.1f} s, "
            f"{seconds[0] / seconds[1]:.1f} times; gaps: mean {gaps.mean():.5f}, largest {gaps.max():.5f}",
            flush=True,
        )


def night(options):
    """A whole `mteval run`, after one that filled the cache. 100 lines become another system's."""
    source, references, old, other = texts(
        "wmt23-ja-en", "source", "ref.A", "systems/ONLINE-W", "systems/SKIM"
    )
    differing = [row for row in range(len(old)) if old[row] != other[row]]
    changed = set(np.random.default_rng(0).choice(differing, 100, replace=False))
    with tempfile.TemporaryDirectory() as folder:

        def write(name, *lines):
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{line}\n" for line in lines), "utf-8")

        def command(title, name):
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            done = subprocess.run([sys.executable, "-m", "mteval", name], cwd=folder, capture_output=True)
            assert done.returncode in (0, 1), done.stderr.decode()
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu, clock = sum(after[:2]) - sum(before[:2]), time.perf_counter() - start
            peak = f"peak memory so far {after.ru_maxrss / 2**20:.1f} GiB"
            print(f"{title}: {cpu:.0f} s of CPU, {clock:.0f} s by the clock; {peak}", flush=True)

        write("mteval.toml", "[metrics]", 'names = ["bleu", "chrf", "meaning"]')
        write(
            "corpora/news/corpus.toml", 'pair = "ja-en"', 'source = "source.txt"', 'references = ["ref.txt"]'
        )
        write("corpora/news/source.txt", *source)
        write("corpora/news/ref.txt", *references)
        write("systems/mine.toml", 'adapter = "file"', 'pair = "ja-en"', 'path = "out.txt"')
        write("out.txt", *old)
        command(f"The first night, {len(old):,} lines", "run")
        command("promote", "promote")
        write("out.txt", *(other[row] if row in changed else old[row] for row in range(len(old))))
        command("100 lines changed", "run")


def main():
    parts = {"check": check, "speed": speed, "night": night}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--lines", type=int, default=300)
    parser.add_argument("--project")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
