"""Work that is shared among forked workers gives what one process gives."""

import json
import os
import random
import subprocess
import sys

import pytest

import mteval

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked only on Linux.")

CORPUS = 'pair = "de-en"\nsource = "source.txt"\nreferences = ["ref.txt"]'
COMMAND = """
import os, sys
from mteval.cli.main import main
from mteval.engines import workers
workers.CHARACTERS_PER_WORKER = 1
cores = int(sys.argv.pop(1))
os.sched_getaffinity = lambda process: range(cores)
os.register_at_fork(after_in_parent=lambda: print("forked", file=sys.stderr))
main()
"""


def python(code, *arguments, cwd=None):
    path = {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", f"from mteval.engines.workers import *\n{code}", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | path, capture_output=True, text=True)


@pytest.fixture
def project(tmp_path):
    """Four systems that spoil more and more of the references' words."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubdklmnst", k=6)) for _ in range(300)]
    lines = [rng.choices(words, k=20) for _ in range(100)]
    files = {"mteval.toml": "", "corpora/c/corpus.toml": CORPUS}
    for name, share in {"source": 1, "ref": 0, "0": 0.2, "1": 0.21, "2": 0.22, "3": 0.4}.items():
        texts = (" ".join(rng.choice(words) if rng.random() < share else w for w in line) for line in lines)
        files[f"corpora/c/{name}.txt" if name.isalpha() else f"{name}.txt"] = "\n".join(texts)
    for n in range(4):
        files[f"systems/s{n}.toml"] = f'adapter = "file"\npair = "de-en"\npath = "{n}.txt"\nbaseline = "s0"'
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    return tmp_path


def on_cores(project, command):
    alone, shared = (python(COMMAND, cores, *command.split(), "--json", cwd=project) for cores in (1, 3))
    assert (alone.stderr.count("forked"), shared.stderr.count("forked")) == (0, 2), shared.stderr
    assert alone.returncode == shared.returncode < 2
    return json.loads(alone.stdout), json.loads(shared.stdout)


@pytest.mark.parametrize("command", ["score", "compare", "rank"])
def test_result_does_not_depend_on_the_number_of_cores(project, command):
    alone, shared = on_cores(
        project, f"{command} --pair de-en --ref corpora/c/ref.txt 0.txt 1.txt 2.txt 3.txt"
    )

    assert alone == shared


def test_job_does_not_depend_on_the_number_of_cores(project):
    mteval.run(project, systems=["s0"])
    mteval.promote(project)

    jobs = on_cores(project, "run")

    keys = ("system", "verdict", "scores", "digest")
    alone, shared = ([[*map(r.get, keys), r["comparison"]["metrics"]] for r in job["runs"]] for job in jobs)
    assert alone == shared


def test_share_of_a_killed_worker_is_done_again():
    code = """
import os
parent = os.getpid()
def work(items):
    if os.getpid() != parent and 5 in items:
        os.kill(os.getpid(), 9)
    return [2 * item for item in items]
print(shared_out(work, range(6), 3))
"""
    assert json.loads(python(code).stdout) == [0, 2, 4, 6, 8, 10]


def test_workers_error_is_raised_once_by_the_caller():
    done = python("shared_out(lambda items: [1 / item for item in items], [1, 0], 2)")

    assert (done.returncode, done.stderr.count("ZeroDivisionError")) == (1, 1)


def test_process_with_a_second_thread_is_not_forked():
    code = """
import threading
allow_workers()
threading.Thread(target=threading.Event().wait, daemon=True).start()
print(worker_count([["x" * 10**6]]))
"""
    assert python(code).stdout == "1\n"


def test_callers_own_program_is_not_forked():
    assert python("print(worker_count([['x' * 10**6]]))").stdout == "1\n"
