import os
import subprocess
import sys
from pathlib import Path

import pytest

from mteval.engines.callables import load_callable
from mteval.errors import InputError, RunError


def load(folder, code, name="engine:run"):
    folder.mkdir(exist_ok=True)
    (folder / "engine.py").write_text(code)
    return load_callable(name, folder)


def test_a_function_runs_in_the_project_and_leaves_no_trace(tmp_path):
    (tmp_path / "helper_of_engine.py").write_text("NAME = 'model.txt'")
    (tmp_path / "model.txt").write_text("weights")
    before = Path.cwd(), list(sys.path)

    run = load(tmp_path, "def run():\n import helper_of_engine as h\n yield open(h.NAME).read()")

    assert run() == ["weights"]
    assert (Path.cwd(), sys.path) == before


def test_two_projects_may_name_their_modules_alike(tmp_path):
    first, second = (load(tmp_path / name, f"run = lambda: '{name}'") for name in ("one", "two"))

    assert (first(), second()) == ("one", "two")


def test_an_installed_function_and_a_method_are_found(tmp_path):
    assert load_callable("posixpath:basename", tmp_path)("a/b") == "b"
    assert load(tmp_path, "word = 'a'", "engine:word.upper")() == "A"


def test_nothing_that_it_prints_reaches_stdout(tmp_path):
    (tmp_path / "engine.py").write_text(
        "import atexit, ctypes, os, sys\n"
        "print('import'); atexit.register(print, 'exit')\n"
        "def run():\n"
        " print('python'); print('original', file=sys.__stdout__); os.system('echo child')\n"
        " ctypes.CDLL(None).puts(b'library')"
    )
    script = (
        "from pathlib import Path; from mteval.engines.callables import load_callable\n"
        "print('{', end=''); load_callable('engine:run', Path())(); print('}')"
    )

    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert done.stdout == "{}\n"
    assert set(done.stderr.split()) == {"import", "python", "original", "child", "library", "exit"}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def run():\n 1 / 0", r"ZeroDivisionError.*\n.*engine.py:2, in run"),
        ("def run():\n raise SystemExit(0)", r"called sys.exit\(0\)"),
        ("def run():\n yield 1\n raise SystemExit(1)", r"called sys.exit\(1\)"),
        ("raise SystemExit(1)", "called sys.exit"),
        ("import asyncio\ndef run():\n raise asyncio.CancelledError", "raised CancelledError"),
        ("import absent_dependency", "No module named 'absent_dependency'"),
        ("def run(:", "SyntaxError"),
    ],
)
def test_its_faults_are_run_errors(tmp_path, code, message):
    with pytest.raises(RunError, match=message):
        load(tmp_path, code)()


def test_ctrl_c_is_not_taken_for_its_fault(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        load(tmp_path, "def run(): raise KeyboardInterrupt")()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("engine.run", "module:function"),
        ("systems/engine.py:run", "systems.engine:translate"),
        ("engin:run", "no module `engin`"),
        ("engine:walk", "engine.py has no function `walk`"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, "def run(): pass", name)


def test_a_module_edited_within_a_second_is_not_run_from_stale_bytecode(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    for version in ("v1", "v2"):
        (tmp_path / "engine.py").write_text(f"run = lambda: '{version}'")
        os.utime(tmp_path / "engine.py", (1e9, 1e9))
        sys.modules.pop("engine", None)

        assert load_callable("engine:run", tmp_path)() == version
