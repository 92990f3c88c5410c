"""Time mteval beside sacrebleu, fastchrf and bleuscore, and measure how it scales.

    MTEVAL_DATA=folder python scripts/benchmarks/peers.py [--repeats N] [--cpu] [SECTION ...]

It needs the `bench` extra, and `wmt23-ja-en` and `wmt24-en-ja` in MTEVAL_DATA. Every library runs with its
default threads, and every measurement gets a fresh process, so that no tokenizer's cache is warm. An API time
leaves out the import of the library and the reading of files. The API's scores are checked against ours.
The section `scaling`, on up to 200,000 segments, runs only when it is named.
"""

import argparse
import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unicodedata
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from itertools import cycle, islice, pairwise, product
from pathlib import Path
from statistics import fmean

MODULES = {"mteval": "mteval.metrics.scoring"}


@dataclass(frozen=True)
class Work:
    pair: str
    references: list[Path]
    systems: list[Path]
    source: Path | None = None


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float
    mebibytes: float = 0
    output: object = None


def read(path):
    """In NFC and without a byte order mark, as mteval reads text and the peers do not."""
    text = unicodedata.normalize("NFC", Path(path).read_bytes().decode("utf-8-sig"))
    return text.removesuffix("\n").split("\n")


def public_set(name, pair):
    folder = Path(os.environ["MTEVAL_DATA"]).resolve() / name
    return Work(
        pair, [folder / "ref.A.txt"], sorted((folder / "systems").glob("*.txt")), folder / "source.txt"
    )


def with_more_references(work, count):
    """Systems' outputs stand in for the references that the public sets lack."""
    return Work(work.pair, work.references + work.systems[: count - 1], work.systems[count - 1 :])


def resized(work, segments, folder):
    """The files cut or repeated to `segments` lines. Each repeat is numbered, so that no line comes again."""

    def write(path):
        lines = read(path)
        target = folder / f"{segments}.{path.name}"
        # Line by line, because a child's peak memory starts from that of this process.
        with target.open("w", encoding="utf-8", newline="") as file:
            for n in range(segments):
                file.write(f"{lines[n % len(lines)]} {n // len(lines) or ''}".rstrip() + "\n")
        return target

    references, systems = ([write(path) for path in paths] for paths in (work.references, work.systems))
    return Work(work.pair, references, systems, work.source and write(work.source))


# Each of these returns one score for each system and metric, by the library's fastest public call.


def mteval_scores(library, metrics, pair, streams, systems):
    named = {str(n): lines for n, lines in enumerate(systems)}
    scores = library.score_systems(named, list(zip(*streams, strict=True)), pair, metrics=metrics)
    return [row[metric].score for metric in metrics for row in scores.values()]


def sacrebleu_scores(library, metrics, pair, streams, systems):
    streams = [[line if line.strip() else None for line in stream] for stream in streams]  # Blank is absent.
    build = {
        "bleu": lambda: library.BLEU(trg_lang=pair[-2:], references=streams),
        "chrf": lambda: library.CHRF(references=streams),
    }
    built = [build[metric]() for metric in metrics]
    return [metric.corpus_score(lines, None).score for metric in built for lines in systems]


def fastchrf_scores(library, metrics, pair, streams, systems):
    """It has sentence scores only, which give no corpus score to check."""
    library.pairwise_chrf(list(zip(*systems, strict=True)), list(zip(*streams, strict=True)))


def bleuscore_scores(library, metrics, pair, streams, systems):
    references = list(zip(*streams, strict=True))
    return [100 * library.compute(references, lines, ref_len_method="closest")["bleu"] for lines in systems]


def answers_and_references(streams, systems, learners):
    """300 segments of 16 references; an answer is a system's line with one or two words left out."""
    references = list(zip(*(streams + systems)[:16], strict=True))[:300]
    answers = []
    for learner in range(learners):
        for line in systems[learner % len(systems)][:300]:
            words = line.split()
            dropped = {learner % (len(words) + 1), learner // (len(words) + 1)}
            answers.append(" ".join(word for n, word in enumerate(words) if n not in dropped))
    return answers, list(range(300)) * learners, references


def mteval_marks(library, answers, segment_of, references):
    return import_module("mteval.metrics.chrf").sentence_chrf(answers, segment_of, references)[:300].tolist()


def sacrebleu_marks(library, answers, segment_of, references):
    chrf = library.CHRF(word_order=2)
    return [chrf.sentence_score(a, references[s]).score for a, s in zip(answers, segment_of, strict=True)]


def worker(name, task, pair, references, systems):
    """One API measurement. `task` is a list of metrics, or the number of learners to mark."""
    library = import_module(MODULES.get(name, name))
    streams, outputs = [read(path) for path in references], [read(path) for path in systems]
    if isinstance(task, int):
        function, arguments = MARKS[name], answers_and_references(streams, outputs, task)
    else:
        function, arguments = SCORES[name], (task, pair, streams, outputs)
    wall, cpu = time.perf_counter(), time.process_time()
    scores = function(library, *arguments)
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, scores]))


SCORES = {
    "mteval": mteval_scores,
    "sacrebleu": sacrebleu_scores,
    "fastchrf": fastchrf_scores,
    "bleuscore": bleuscore_scores,
}
MARKS = {"mteval": mteval_marks, "sacrebleu": sacrebleu_marks}


def time_process(*arguments, codes=(0,), cwd=None):
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=stdout, stderr=stderr, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode not in codes:
            sys.exit(f"{' '.join(command[:4])} failed:\n{stderr.read().decode()}")
        mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Timing(wall, usage.ru_utime + usage.ru_stime, mebibytes, stdout.read())


def time_api(name, task, work):
    job = json.dumps([name, task, work.pair, work.references, work.systems], default=str)
    process = time_process(__file__, "--worker", job)
    wall, cpu, scores = json.loads(process.output)
    return Timing(wall, cpu, process.mebibytes, scores)


def time_mteval(command, work, *options):
    references = [part for path in work.references for part in ("--ref", path)]
    return time_process(
        "-m", "mteval", command, "--pair", work.pair, *references, *options, *work.systems, codes=(0, 1)
    )


def time_sacrebleu(work, *options):
    arguments = [*work.references, "-l", work.pair, "-m", "bleu", "chrf", "-f", "text", *options]
    return time_process("-m", "sacrebleu", *arguments, "-i", *work.systems)


def write_project(root, work, corpora, systems):
    """Recorded systems, each on every corpus and with its own baseline, which is another system's output.

    Lines end in more spaces for each night and corpus, so that no cache has seen them before.
    """
    shutil.rmtree(root, ignore_errors=True)
    texts = f"source = '{work.source}'\nreferences = ['{work.references[0]}']"

    def write(name, text):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")

    write("mteval.toml", "")
    for night in range(2):
        for (n, pair), c in product(enumerate(systems), range(corpora)):
            write(f"corpora/c{c}/corpus.toml", f"pair = '{work.pair}'\n{texts}")
            write(
                f"systems/s{n}.toml", f"adapter = 'file'\npair = '{work.pair}'\npath = '{n}/{{corpus}}.txt'"
            )
            write(f"{n}/c{c}.txt", "".join(f"{line}{' ' * (2 * c + night)}\n" for line in read(pair[night])))
        if not night:
            time_run(root)
            time_process("-m", "mteval", "promote", cwd=root)
            shutil.copytree(root / "results", root / "first-night")
    return root


def time_run(root, *options):
    """The second night's job, however often it is timed."""
    if (root / "first-night").exists():
        shutil.rmtree(root / "results")
        shutil.copytree(root / "first-night", root / "results")
    return time_process("-m", "mteval", "run", *options, codes=(0, 1), cwd=root)


def changes(work, count):
    """Pairs of a baseline's output and tonight's, which differ throughout."""
    return list(islice(cycle(pairwise([*work.systems, work.systems[0]])), count))


class Table:
    """Prints a row for each comparison, from the fastest of several tries."""

    def __init__(self, repeats, clock):
        self.repeats, self.clock = repeats, clock

    def seconds(self, timing):
        return getattr(timing, self.clock)

    def best(self, measure, *arguments):
        """What takes long is steady enough to be run once."""
        timings = [measure(*arguments)]
        while len(timings) < self.repeats and timings[0].wall < 3:
            timings.append(measure(*arguments))
        return min(timings, key=self.seconds)

    def row(self, label, ours, peer, theirs, factor=1):
        mine, other = self.seconds(ours), self.seconds(theirs) * factor
        print(f"{label:<58} {mine:6.3f} s   {peer:<9} {other:7.3f} s  {other / mine:5.1f}x", flush=True)

    def api(self, label, metrics, work, *peers):
        ours = self.best(time_api, "mteval", metrics, work)
        for peer in peers:
            theirs = self.best(time_api, peer, metrics, work)
            self.row(describe(label, work), ours, peer, theirs)
            report_disagreement(ours.output, theirs.output)


def describe(label, work):
    with work.systems[0].open("rb") as file:
        sizes = f"{len(work.systems)} x {sum(1 for _ in file):,} lines, {len(work.references)} ref"
    return f"{label}, {work.pair}, {sizes}"


def report_disagreement(ours, theirs):
    if theirs and (gap := max(abs(a - b) for a, b in zip(ours, theirs, strict=True))) > 1e-6:
        print(f"    the scores differ by up to {gap:.2g}")


def first(work, systems):
    return Work(work.pair, work.references, work.systems[:systems], work.source)


def api_rows(table, english, japanese, folder):
    for work in (
        english,
        first(with_more_references(english, 4), 4),
        resized(first(english, 1), 100, folder),
    ):
        table.api("chrF", ["chrf"], work, "fastchrf", "sacrebleu")
        table.api("BLEU", ["bleu"], work, "bleuscore", "sacrebleu")
    for work in (japanese, with_more_references(japanese, 4)):
        table.api("BLEU and chrF", ["bleu", "chrf"], work, "sacrebleu")
    ours, theirs = time_api("mteval", 500, english), time_api("sacrebleu", 1, english)
    table.row("chrF++ of 150,000 answers, 16 ref (peer: 300, x 500)", ours, "sacrebleu", theirs, factor=500)
    report_disagreement(ours.output, theirs.output)


def process_rows(table, english, japanese, folder):
    for work in (english, japanese):
        theirs = time_sacrebleu(work, "--paired-bs")
        for label, *options in (("all checks", "--source", work.source), ("no checks", "--off", "all")):
            ours = table.best(time_mteval, "compare", work, *options)
            table.row(describe(f"compare, {label}", work), ours, "sacrebleu", theirs)
    pairs = changes(japanese, 6)
    project, jobs, calls = write_project(folder / "project", japanese, 2, pairs), [], []
    for pair in pairs:  # By turns, since a machine's pace drifts in the time that all the calls take.
        jobs.append(time_run(project))
        calls += [time_sacrebleu(replace(japanese, systems=list(pair)), "--paired-bs") for _ in range(2)]
    ours = Timing(fmean(job.wall for job in jobs), fmean(job.cpu for job in jobs))
    theirs = Timing(sum(call.wall for call in calls), sum(call.cpu for call in calls))
    table.row("run, en-ja, 6 changed systems on 2 corpora; peer: 12 calls", ours, "sacrebleu", theirs)
    for work in (
        english,
        japanese,
        with_more_references(english, 4),
        resized(first(english, 1), 100, folder),
    ):
        ours, theirs = (
            table.best(time_mteval, "score", first(work, 1)),
            table.best(time_sacrebleu, first(work, 1)),
        )
        table.row(describe("score", first(work, 1)), ours, "sacrebleu", theirs)
    ours, theirs = table.best(time_mteval, "score", japanese), table.best(time_sacrebleu, japanese)
    table.row(describe("score", japanese), ours, "sacrebleu", theirs)
    print(f"{'mteval --help':<58} {table.seconds(table.best(time_process, '-m', 'mteval', '--help')):6.3f} s")


def project_rows(table, english, japanese, folder):
    work, earlier = resized(english, 200, folder), None
    for systems in (6, 60):
        root, pairs = write_project(folder / "project", work, 10, changes(work, systems)), 10 * systems
        job, one = time_run(root), table.best(time_run, root, "--system", "s1", "--corpus", "c0")
        figures = {
            "each pair of the whole job, s": table.seconds(job) / pairs,
            "a job of one pair, s": table.seconds(one),
            "the whole job's peak memory, MiB": job.mebibytes,
        }
        for name, value in figures.items():
            growth = f"{value / earlier[name]:5.2f}x the smaller project" if earlier else ""
            print(f"{f'{pairs} pairs of 200 lines: {name}':<58} {value:6.3g}     {growth}", flush=True)
        earlier = figures


def scaling_rows(table, english, japanese, folder):
    works = [resized(first(english, 2), segments, folder) for segments in (2_000, 20_000, 200_000)]
    for command, systems in (("score", 1), ("compare", 2)):
        previous = None
        for work in works:
            timing = table.best(time_mteval, command, first(work, systems))
            seconds = table.seconds(timing)
            growth = f"{seconds / previous:5.1f}x the row above" if previous else ""
            label = describe(command, first(work, systems))
            print(f"{label:<58} {seconds:6.3f} s  {timing.mebibytes:5.0f} MiB  {growth}", flush=True)
            previous = seconds


SECTIONS = {"process": process_rows, "api": api_rows, "project": project_rows, "scaling": scaling_rows}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--repeats", type=int, default=3, help="tries of each short measurement")
    parser.add_argument("--cpu", action="store_true", help="report processor time, for a busy machine")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return worker(*json.loads(options.worker))
    if not os.environ.get("MTEVAL_DATA") or not set(options.sections) <= set(SECTIONS):
        parser.error(f"set MTEVAL_DATA, and choose sections from {', '.join(SECTIONS)}")
    # pip compiles what it installs, but not a checkout that is installed as editable.
    compileall.compile_dir(Path(find_spec("mteval").origin).parent, quiet=2)
    table = Table(options.repeats, "cpu" if options.cpu else "wall")
    sets = public_set("wmt23-ja-en", "ja-en"), public_set("wmt24-en-ja", "en-ja")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sections or list(SECTIONS)[:-1]:
            print(f"\n{name:<58} {'mteval':>8}   ({table.clock} time)")
            SECTIONS[name](table, *sets, Path(folder))
    return None


if __name__ == "__main__":
    main()
