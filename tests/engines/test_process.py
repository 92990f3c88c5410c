import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from mteval.engines import process
from mteval.engines.process import run_lines
from mteval.errors import RunError


def shell(script, lines=("a", "b"), cwd=Path(), timeout=30, **options):
    return run_lines(["sh", "-c", script], lines, cwd=cwd, timeout=timeout, **options)


@pytest.fixture
def lifeline(tmp_path):
    """A FIFO that reads as ended once every process that opened it has gone, even if unreaped."""
    os.mkfifo(tmp_path / "lifeline")
    with open(os.open(tmp_path / "lifeline", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as end:  # noqa: PTH123

        def wait_for(content):
            deadline = time.monotonic() + 20
            while end.read(1) != content:
                assert time.monotonic() < deadline
                time.sleep(0.01)

        yield wait_for


WITH_CHILD = "exec 3>lifeline; trap '' INT TERM; sleep 40 & printf x >&3; "


def test_full_pipes_do_not_deadlock():
    lines = [f"{n} {'あ' * 200}" for n in range(5000)]

    assert shell("head -c 1000000 /dev/zero >&2; cat", lines) == lines


def test_a_program_may_read_everything_before_it_answers():
    lines = [f"{n:06}" for n in range(50_000)]

    assert shell("sort -r", lines) == lines[::-1]


@pytest.mark.parametrize(
    ("written", "lines"),
    [
        (r"x\ny", ["x", "y"]),
        (r"x\r\ny\r\n", ["x", "y"]),
        (r"\357\273\277x\ny\n", ["x", "y"]),
        (r"\n\n", ["", ""]),
        (r"x\rx\ny\342\200\250y\302\205y\n", ["x\rx", "y\u2028y\x85y"]),
    ],
)
def test_only_a_line_feed_ends_a_line_of_output(written, lines):
    assert shell(f"printf '{written}'") == lines


def test_a_line_break_in_the_input_goes_as_a_space():
    assert shell("cat", ["a\nb", "c\r\nd\u2028e"]) == ["a b", "c d e"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("cat; exit 7", "exit code 7"),
        ("kill -KILL $$", "signal 9"),
        ("head -1", "1 lines for 2"),
        ("echo Loading; cat", "3 lines for 2"),
        ("true", "0 lines for 2"),
        (r"printf 'x\n\202\240\n'", "not UTF-8 on line 2"),
    ],
)
def test_a_fault_is_reported_with_the_end_of_stderr(script, message):
    with pytest.raises(RunError, match=message) as caught:
        shell(f"seq 100000 >&2; {script}")

    assert str(caught.value).endswith("99999\n100000")
    assert len(str(caught.value)) < 2500


def test_a_program_that_does_not_read_is_reported_by_its_own_fault():
    with pytest.raises(RunError, match="exit code 4"):
        shell("exit 4", ["x" * 100] * 10_000)


def test_endless_output_is_stopped(monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 1_000_000)

    with pytest.raises(RunError, match="over 1 MB"):
        shell("yes")


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(RunError, match=r"no-such-engine.*cannot start"):
        run_lines(["./no-such-engine"], ["a"], cwd=tmp_path, timeout=5)


def test_a_secret_in_stderr_is_hidden(monkeypatch):
    monkeypatch.setenv("ENGINE_API_KEY", "s3cret-value")

    with pytest.raises(RunError, match=r"bad key \[redacted\]"):
        shell("echo bad key $ENGINE_API_KEY >&2; false")


def test_progress_counts_the_lines_as_they_come():
    counts = []

    shell("cat", ["x" * 100] * 3000, advance=counts.append)

    assert sum(counts) == 3000
    assert len(counts) > 1


def test_a_timeout_ends_the_program_and_its_children(tmp_path, lifeline):
    with pytest.raises(RunError, match=r"(?s)timed out.*1 lines.*stuck$"):
        shell(WITH_CHILD + "echo one; echo stuck >&2; wait", cwd=tmp_path, timeout=1)

    lifeline(b"x")
    lifeline(b"")


def test_a_background_child_neither_delays_a_finished_program_nor_outlives_it(tmp_path, lifeline):
    assert shell(WITH_CHILD + "cat", cwd=tmp_path) == ["a", "b"]

    lifeline(b"x")
    lifeline(b"")


@pytest.mark.skipif(not (shutil.which("pkill") and shutil.which("timeout")), reason="needs pkill and timeout")
def test_a_child_in_a_process_group_of_its_own_is_ended_too(tmp_path, lifeline):
    with pytest.raises(RunError, match="timed out"):
        shell("exec 3>lifeline; timeout 40 sh -c 'printf x >&3; sleep 40'; true", cwd=tmp_path, timeout=0.5)

    lifeline(b"x")
    lifeline(b"")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_us_however_we_end(tmp_path, lifeline, ending):
    script = (
        "import signal, sys; from mteval.engines.process import run_lines\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "run_lines(sys.argv[1:], ['a'], cwd='.', timeout=40)"
    )
    command = [sys.executable, "-c", script, "sh", "-c", "read _; " + WITH_CHILD + "wait"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        lifeline(b"x")
        parent.send_signal(ending)

    lifeline(b"")
