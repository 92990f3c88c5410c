"""Child processes that end with us, and programs that answer one line with one line."""

import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import TIMEOUT_MAX, Thread
from typing import IO, cast

from mteval.engines.secrets import redact
from mteval.errors import RunError
from mteval.io.progress import Advance, ignore_progress

MAX_OUTPUT_BYTES = 200_000_000
_KEPT_STDERR_BYTES = 65_536
_SHOWN_STDERR_CHARACTERS = 2_000
_CHUNK_BYTES = 65_536
# How long to go on reading after a program has exited. A daemon that it started may hold its pipes open.
_DRAIN_SECONDS = 2.0
# Reads the program's id, and when its stdin closes kills that process group, then the rest of that
# session (`timeout` in a script starts a group of its own). The kernel closes the stdin however we end,
# so that not even SIGKILL leaves an engine holding a GPU.
_WATCHDOG = (
    "/bin/sh",
    "-c",
    'exec >/dev/null 2>&1; read id || exit; read _; kill -s KILL -- "-$id"; pkill -KILL -s "$id"',
)


class Child:
    """A running program. A thread serves each of its pipes, so that none fills up and blocks it.

    `Popen.communicate` would show no progress, keep unbounded output, and wait for any background child.
    """

    def __init__(self, name: str, process: subprocess.Popen[bytes], lifeline: IO[bytes] | None) -> None:
        self._name, self._process, self._lifeline = name, process, lifeline
        self._unsent: SimpleQueue[bytes] = SimpleQueue()
        self._unread: SimpleQueue[bytes] = SimpleQueue()
        self._stderr = bytearray()
        self._readers = [_in_thread(self._read_stdout), _in_thread(self._read_stderr)]
        self._watcher = _in_thread(self._watch)
        _in_thread(self._write_stdin)

    def send(self, data: bytes) -> None:
        if data:
            self._unsent.put(data)

    def end_input(self) -> None:
        self._unsent.put(b"")

    def output(self, timeout: float) -> Iterator[bytes]:
        """Yield stdout as it comes, until the program exits. Raises `TimeoutError` after `timeout` s."""
        deadline, size = time.monotonic() + timeout, 0
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                if not (chunk := self._unread.get(timeout=min(left, TIMEOUT_MAX))):
                    return
                size += len(chunk)
                if size > MAX_OUTPUT_BYTES:
                    megabytes = MAX_OUTPUT_BYTES // 1_000_000
                    raise self.failure(f"wrote over {megabytes} MB and was stopped. Is it in a loop?")
                yield chunk
        raise TimeoutError

    def require_success(self) -> None:
        """Raise unless the program, which has exited, did so with code 0."""
        code = self._process.returncode
        if code < 0:
            raise self.failure(f"was ended by signal {-code} ({signal.strsignal(-code)}).")
        if code:
            raise self.failure(f"failed with exit code {code}.")

    def failure(self, predicate: str) -> RunError:
        """End the program, and return an error that says what it did and how its stderr ended."""
        self.end()
        # Redacted first, since a cut could leave half a key.
        tail = redact(self._stderr.decode(errors="replace")).strip()[-_SHOWN_STDERR_CHARACTERS:]
        return RunError(f"`{self._name}` {predicate}" + (f"\nIts stderr ends:\n{tail}" if tail else ""))

    def end(self, grace: float = 0) -> None:
        """Give the program `grace` seconds to exit at the end of its input, then kill it and its children."""
        self.end_input()
        self._watcher.join(grace)
        self._process.kill()
        self._watcher.join()

    def _write_stdin(self) -> None:
        # If the program stops reading, its exit code or its output will tell what went wrong.
        with suppress(OSError), cast(IO[bytes], self._process.stdin) as pipe:
            while unsent := memoryview(self._unsent.get()):
                while unsent:
                    unsent = unsent[pipe.write(unsent) :]

    def _read_stdout(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe:
            while chunk := pipe.read(_CHUNK_BYTES):
                self._unread.put(chunk)

    def _read_stderr(self) -> None:
        with cast(IO[bytes], self._process.stderr) as pipe:
            while chunk := pipe.read(_CHUNK_BYTES):
                self._stderr = (self._stderr + chunk)[-_KEPT_STDERR_BYTES:]

    def _watch(self) -> None:
        self._process.wait()
        if self._lifeline:
            self._lifeline.close()
        for reader in self._readers:
            reader.join(_DRAIN_SECONDS)
        self._unread.put(b"")


@contextmanager
def started(name: str, arguments: Sequence[str], cwd: Path) -> Iterator[Child]:
    """The running program, which ends with the block, together with all that it started."""
    pipe = subprocess.PIPE
    with ExitStack() as stack:
        lifeline = None
        if sys.platform != "win32":
            watchdog = subprocess.Popen(_WATCHDOG, stdin=pipe, bufsize=0, start_new_session=True)
            lifeline = stack.enter_context(watchdog).stdin
        try:
            process = subprocess.Popen(
                arguments, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise RunError(
                f"`{name}` cannot start: {getattr(error, 'strerror', error)}. A command is a list of a "
                f"program and its arguments, and runs without a shell in {cwd}."
            ) from None
        if lifeline:
            lifeline.write(b"%d\n" % process.pid)
        child = Child(name, process, lifeline)
        stack.callback(child.end)
        yield child


def run_lines(
    command: Sequence[str],
    lines: Sequence[str],
    *,
    cwd: Path,
    timeout: float,
    advance: Advance = ignore_progress,
) -> list[str]:
    """Start `command` once, without a shell, and return its answer to each of `lines`.

    A line break inside a line is sent as a space, and an argument `{python}` is this interpreter.
    `timeout` is in seconds, for the whole run. `advance` is told how many more lines have come.
    """
    name = show_command(command)
    if sys.platform == "win32":
        raise RunError(f"`{name}` cannot start: commands need Linux or macOS. On Windows, use WSL.")
    with started(name, [sys.executable if part == "{python}" else part for part in command], cwd) as child:
        child.send("".join(" ".join(line.splitlines()) + "\n" for line in lines).encode())
        child.end_input()
        stdout = bytearray()
        try:
            for chunk in child.output(timeout):
                stdout += chunk
                advance(chunk.count(b"\n"))
        except TimeoutError:
            written = stdout.count(b"\n")
            raise child.failure(
                f"timed out after {timeout:g} s and {written} lines of output. It must exit when its stdin "
                "ends; if it is only slow, raise `timeout`."
            ) from None
        child.require_success()
        return _answers(child, stdout, len(lines))


def show_command(command: Sequence[str]) -> str:
    return redact(" ".join(part if part == "{python}" else shlex.quote(part) for part in command))


def _answers(child: Child, stdout: bytearray, expected: int) -> list[str]:
    try:
        text = stdout.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = stdout.count(b"\n", 0, error.start) + 1
        raise child.failure(f"wrote bytes that are not UTF-8 on line {line}. Make it write UTF-8.") from None
    answers = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []
    if len(answers) != expected:
        raise child.failure(
            f"wrote {len(answers)} lines for {expected} lines of input. Write one line for each, "
            "blank where there is no output, and send everything else to stderr."
        )
    return answers


def _in_thread(work: Callable[[], None]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread
