"""Programs that answer one line with one line."""

import os
import selectors
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from mteval.engines.secrets import redact
from mteval.errors import RunError
from mteval.io.progress import Advance, ignore_progress

MAX_OUTPUT_BYTES = 200_000_000
_KEPT_STDERR_BYTES = 65_536
_SHOWN_STDERR_CHARACTERS = 2_000
_CHUNK_BYTES = 65_536
_POLL_SECONDS = 0.05
# Reads the program's id, and when its stdin closes kills that process group, then the rest of that
# session (`timeout` in a script starts a group of its own). The kernel closes the stdin however we end,
# so that not even SIGKILL leaves an engine holding a GPU.
_WATCHDOG = (
    "/bin/sh",
    "-c",
    'exec >/dev/null 2>&1; read id || exit; read _; kill -s KILL -- "-$id"; pkill -KILL -s "$id"',
)


class _Fault(Exception):
    """What the program did wrong, as the rest of a sentence that starts with its name."""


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
    payload = "".join(" ".join(line.splitlines()) + "\n" for line in lines).encode()
    stderr = bytearray()
    try:
        with _started(command, cwd) as process:
            stdout = _exchange(process, payload, stderr, timeout, advance)
            return _answers(stdout, process.returncode, len(lines))
    except _Fault as fault:
        tail = redact(stderr.decode(errors="replace")).strip()[-_SHOWN_STDERR_CHARACTERS:]
        ending = f"\nIts stderr ends:\n{tail}" if tail else ""
        raise RunError(f"`{show_command(command)}` {fault}{ending}") from None


def show_command(command: Sequence[str]) -> str:
    return redact(" ".join(part if part == "{python}" else shlex.quote(part) for part in command))


@contextmanager
def _started(command: Sequence[str], cwd: Path) -> Iterator[subprocess.Popen[bytes]]:
    """The running program, which ends with the block, together with all that it started."""
    if sys.platform == "win32":
        raise _Fault("cannot start: commands need Linux or macOS. On Windows, use WSL.")
    arguments = [sys.executable if part == "{python}" else part for part in command]
    pipe = subprocess.PIPE
    with subprocess.Popen(_WATCHDOG, stdin=pipe, bufsize=0, start_new_session=True) as watchdog:
        try:
            process = subprocess.Popen(
                arguments, cwd=cwd, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except (OSError, ValueError) as error:
            raise _Fault(
                f"cannot start: {getattr(error, 'strerror', error)}. A command is a list of a program "
                f"and its arguments, and runs without a shell in {cwd}."
            ) from None
        with process, cast(IO[bytes], watchdog.stdin) as lifeline:
            lifeline.write(b"%d\n" % process.pid)
            yield process


def _exchange(
    process: subprocess.Popen[bytes],
    payload: bytes,
    stderr: bytearray,
    timeout: float,
    advance: Advance,
) -> bytearray:
    """Serve all three pipes until the program has exited; return its stdout, and fill `stderr`.

    `Popen.communicate` would show no progress, keep unbounded output, and wait for any background child.
    """
    deadline = time.monotonic() + timeout
    stdout, unsent = bytearray(), memoryview(payload)
    stdin = cast(IO[bytes], process.stdin)
    os.set_blocking(stdin.fileno(), False)
    with selectors.DefaultSelector() as pipes:
        pipes.register(stdin, selectors.EVENT_WRITE)
        pipes.register(cast(IO[bytes], process.stdout), selectors.EVENT_READ, stdout)
        pipes.register(cast(IO[bytes], process.stderr), selectors.EVENT_READ, stderr)
        while True:
            exited = process.poll() is not None
            ready = pipes.select(0 if exited else _POLL_SECONDS if pipes.get_map() else 0.001)
            if exited and not ready:
                return stdout
            for key, _ in ready:
                if key.fileobj is stdin:
                    unsent = _send(key.fd, unsent)
                    if not unsent:
                        pipes.unregister(stdin)
                        stdin.close()
                elif chunk := os.read(key.fd, _CHUNK_BYTES):
                    key.data.extend(chunk)
                    if key.data is stdout:
                        advance(chunk.count(b"\n"))
                else:
                    pipes.unregister(key.fileobj)
            del stderr[:-_KEPT_STDERR_BYTES]
            _check_limits(stdout, deadline, timeout)


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(descriptor, unsent[:_CHUNK_BYTES]) :]
    except BrokenPipeError:
        # It stopped reading. Its exit code or its number of lines will tell what went wrong.
        return unsent[:0]


def _check_limits(stdout: bytearray, deadline: float, timeout: float) -> None:
    if len(stdout) > MAX_OUTPUT_BYTES:
        raise _Fault(f"wrote over {MAX_OUTPUT_BYTES // 1_000_000} MB and was stopped. Is it in a loop?")
    if time.monotonic() > deadline:
        written = stdout.count(b"\n")
        raise _Fault(
            f"timed out after {timeout:g} s and {written} lines of output. It must exit when its stdin "
            "ends; if it is only slow, raise `timeout`."
        )


def _answers(stdout: bytearray, code: int, expected: int) -> list[str]:
    if code < 0:
        raise _Fault(f"was ended by signal {-code} ({signal.strsignal(-code)}).")
    if code:
        raise _Fault(f"failed with exit code {code}.")
    try:
        text = stdout.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = stdout.count(b"\n", 0, error.start) + 1
        raise _Fault(f"wrote bytes that are not UTF-8 on line {line}. Make it write UTF-8.") from None
    answers = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []
    if len(answers) != expected:
        raise _Fault(
            f"wrote {len(answers)} lines for {expected} lines of input. Write one line for each, "
            "blank where there is no output, and send everything else to stderr."
        )
    return answers
