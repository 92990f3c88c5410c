"""Time and peak memory of `mteval toefl score`, as a whole process, on simulated answers."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from toefl_statistics import BOTH_VARY, World

from mteval.io.sheets import write_table

SIZES = {
    "the paper's size": BOTH_VARY,
    "100,000 answers": replace(BOTH_VARY, readers=1000, passages=20, per_reader=20),
    "100,000 answers, 20 systems": replace(
        BOTH_VARY, readers=1000, passages=20, per_reader=20, means=(1,) * 20
    ),
}


def write_responses(path: Path, world: World) -> None:
    cells = world.draw(np.random.default_rng(0))
    rows = (
        (f"r{reader}", f"p{passage}", question + 1, f"s{system}", int(question < right), 1)
        for reader, passage, system, right in zip(
            cells.reader, cells.passage, cells.system, cells.right, strict=True
        )
        for question in range(world.questions)
    )
    write_table(path, ("examinee", "passage", "question", "system", "correct", "simulated"), rows)


def main() -> None:
    for name, world in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            write_responses(path := Path(folder, "responses.csv"), world)
            started = time.perf_counter()
            command = [sys.executable, "-m", "mteval", "toefl", "score", path, "--json"]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise SystemExit(f"Scoring {name} failed.")
        seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        print(f"{name:30}{seconds:6.2f} s ({cpu:.2f} s of CPU), {usage.ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main()
