import math
import os

import pytest

from mteval.engines.functions import call_function, open_function
from mteval.errors import InputError, RunError


def call(folder, code, *arguments, name="engine:run", timeout=30):
    folder.mkdir(exist_ok=True)
    (folder / "engine.py").write_text(code)
    return call_function(name, folder, *arguments, timeout=timeout)


def test_a_function_runs_in_the_project(tmp_path):
    (tmp_path / "helper_of_engine.py").write_text("NAME = 'model.txt'")
    (tmp_path / "model.txt").write_text("weights")

    assert call(tmp_path, "def run():\n import helper_of_engine as h\n yield open(h.NAME).read()") == [
        "weights"
    ]


def test_one_other_process_serves_every_call_and_imports_once(tmp_path):
    (tmp_path / "engine.py").write_text(
        "import itertools, os\ncalls = itertools.count()\nrun = lambda: (os.getpid(), next(calls))"
    )

    with open_function("engine:run", tmp_path, 30) as run:
        processes, calls = zip(run(), run(), run(), strict=True)

    assert calls == (0, 1, 2)
    assert len({*processes, os.getpid()}) == 2


def test_two_projects_may_name_their_modules_alike(tmp_path):
    assert [call(tmp_path / name, f"run = lambda: '{name}'") for name in ("one", "two")] == ["one", "two"]


def test_an_installed_function_and_a_method_are_found(tmp_path, monkeypatch):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/installed.py").write_text("word = 'a'")
    monkeypatch.syspath_prepend(tmp_path / "library")

    assert call_function("installed:word.upper", tmp_path, timeout=30) == "A"
    assert call_function("secrets:compare_digest", tmp_path, "a", "a", timeout=30) is True


def test_values_arrive_whole_in_both_directions(tmp_path):
    value = [{"text": "駅\n\0}\0\u2028\ud800" * 50_000, "references": [], "source": None}, 0.1, math.inf]

    assert call(tmp_path, "run = lambda value: value", value) == value


def test_arrays_iterators_and_other_numbers_become_plain(tmp_path):
    code = (
        "import decimal, numpy\n"
        "run = lambda: (numpy.arange(2), map(str, [1]), numpy.float32(0.5), decimal.Decimal('0.25'))"
    )

    assert call(tmp_path, code) == [[0, 1], ["1"], 0.5, 0.25]


def test_it_may_have_workers_of_its_own(tmp_path):
    code = (
        "import multiprocessing\n"
        "def double(n): return 2 * n\n"
        "def run():\n"
        " with multiprocessing.get_context('spawn').Pool(1) as pool: return pool.map(double, [1, 2])"
    )

    assert call(tmp_path, code) == [2, 4]


def test_its_exit_handlers_run(tmp_path):
    call(tmp_path, "import atexit, os\natexit.register(os.mkdir, 'closed')\ndef run(): pass")

    assert (tmp_path / "closed").is_dir()


def test_what_it_prints_shows_only_in_its_error(tmp_path, capfd):
    code = (
        "import ctypes, os, sys, warnings\n"
        "print('importing')\n"
        "def run(divisor):\n"
        " print('駅'); print('logging', file=sys.stderr); os.system('echo shelling')\n"
        " warnings.warn('warned'); ctypes.CDLL(None).puts(b'linking'); sys.stdin.read()\n"
        " return 1 / divisor"
    )

    assert call(tmp_path, code, 1) == 1
    with pytest.raises(RunError) as caught:
        call(tmp_path, code, 0)

    assert {"importing", "駅", "logging", "shelling", "warned", "linking"} <= set(str(caught.value).split())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def run():\n 1 / 0", r"ZeroDivisionError.*\n.*engine.py:2, in run$"),
        ("def run():\n raise SystemExit(0)", r"sys.exit\(0\)"),
        ("def run():\n yield 1\n raise SystemExit(1)", r"sys.exit\(1\)"),
        ("raise SystemExit(1)", "sys.exit"),
        ("import asyncio\ndef run():\n raise asyncio.CancelledError", "CancelledError"),
        ("import absent_dependency", "absent_dependency"),
        ("def run(:", "SyntaxError"),
        ("run = lambda: [b'bytes']", "bytes"),
        ("import os\nrun = lambda: os._exit(0)", "without returning"),
        ("import os\nos._exit(1)", "exit code 1"),
        ("import os, time\ndef run():\n os.fork() or time.sleep(40)\n os._exit(0)", "without returning"),
        ("import ctypes\ndef run():\n ctypes.string_at(0)", r"(?s)signal 11.*line 3 in run"),
    ],
)
def test_its_faults_are_run_errors(tmp_path, code, message):
    with pytest.raises(RunError, match=message):
        call(tmp_path, code)


@pytest.mark.parametrize("code", ["import time\nrun = lambda: time.sleep(40)", "while True: pass"])
def test_a_call_or_an_import_that_hangs_times_out(tmp_path, code):
    with pytest.raises(RunError, match="timed out"):
        call(tmp_path, code, timeout=0.3)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("engine.run", "module:function"),
        ("systems/engine.py:run", "systems.engine:translate"),
        ("engin:run", "no module `engin`"),
        ("engine:walk", "no function `walk`"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        call(tmp_path, "def run(): pass", name=name)


def test_a_module_edited_within_a_second_is_not_run_from_stale_bytecode(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for version in ("v1", "v2"):
        (tmp_path / "engine.py").write_text(f"run = lambda: '{version}'")
        os.utime(tmp_path / "engine.py", (1e9, 1e9))

        assert call_function("engine:run", tmp_path, timeout=30) == version
