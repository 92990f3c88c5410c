"""Systems that are the user's own code, run in a child process: a command, or a Python function."""

import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from mteval.adapters.base import Adapter, Batch, Failure, Identity, Job
from mteval.engines.functions import open_function
from mteval.engines.process import run_lines, show_command
from mteval.errors import RunError
from mteval.io.digests import digest_files, named_files
from mteval.io.settings import Count, Seconds

_SCRIPT_SUFFIXES = frozenset(
    ".py .pyz .sh .bash .js .mjs .cjs .ts .pl .rb .php .lua .r .jl .awk .sed .jar".split()
)
_INTERPRETER = re.compile(
    r"(.*/)?(\{python\}|python[\d.]*|(ba|da|z)?sh|node|perl|ruby|php|lua|Rscript|julia)"
)
_BATCH_HINT = (
    "It is given a list of sources and must return a list of as many strings. "
    "For a function from one string to one string, set `batched = false`."
)


class CommandAdapter(Adapter, frozen=True, kw_only=True):
    """A program that answers each line with a line. It starts once per corpus, without a shell."""

    command: str | tuple[str, ...]
    timeout: Seconds = 3600
    model_files: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.command, str) or not self.command:
            raise ValueError(
                '`command` is a list, such as ["python3", "translate.py"]. '
                'For a pipeline, write ["sh", "-c", "a | b"]'
            )

    def translate(self, job: Job) -> Iterator[Batch]:
        # One batch, at the end: only the final count shows that no line was dropped or split.
        lines = run_lines(self.command, job.sources, cwd=job.root, timeout=self.timeout, advance=job.advance)
        yield Batch(dict(zip(job.wanted, lines, strict=True)))

    def identity(self, root: Path) -> Identity:
        return _identity({"command": self.command}, root, self.model_files, _scripts(root, self.command))

    def plan(self, job: Job) -> str:
        return f"start `{show_command(self.command)}` once and give it {len(job.wanted):,} lines"


class PythonAdapter(Adapter, frozen=True, kw_only=True):
    """A function from sources to translations, in which `None` marks a failed segment."""

    callable: str
    batched: bool = True
    batch_size: Count = 64
    timeout: Seconds = 3600
    model_files: tuple[str, ...] = ()

    def translate(self, job: Job) -> Iterator[Batch]:
        sources, size = job.sources, self.batch_size if self.batched else 1
        hint = _BATCH_HINT if self.batched else ""
        with open_function(self.callable, job.root, self.timeout, hint) as function:
            for start in range(0, len(sources), size):
                batch, positions = sources[start : start + size], job.wanted[start : start + size]
                started = time.perf_counter()
                results = function(batch) if self.batched else [function(batch[0])]
                seconds = time.perf_counter() - started
                outputs = dict(zip(positions, self._checked(results, len(batch)), strict=True))
                yield Batch(outputs, latencies=[seconds])

    def identity(self, root: Path) -> Identity:
        facts = {"callable": self.callable, "batched": self.batched, "batch_size": self.batch_size}
        return _identity(facts, root, self.model_files, _module_files(root, self.callable))

    def plan(self, job: Job) -> str:
        size = self.batch_size if self.batched else 1
        return f"call `{self.callable}` on {len(job.wanted):,} segments, {size} at a time"

    def _checked(self, results: object, count: int) -> list[str | Failure]:
        if not isinstance(results, list):
            raise RunError(f"`{self.callable}` returned a {type(results).__name__}. {_BATCH_HINT}")
        if len(results) != count:
            raise RunError(f"`{self.callable}` returned {len(results)} translations for {count} sources.")
        return [self._output(result) for result in results]

    def _output(self, result: object) -> str | Failure:
        if result is None:
            return Failure("the function returned None")
        if not isinstance(result, str):
            raise RunError(f"`{self.callable}` returned a {type(result).__name__} in place of a string.")
        try:
            return result.encode().decode()
        except UnicodeError:
            return Failure("the function returned a lone surrogate, which is not text")


def _identity(
    facts: Mapping[str, object], root: Path, model_files: Sequence[str], code: list[Path]
) -> Identity:
    """A change to the code prevents reuse. Only `model_files` pins the model: code may load anything."""
    digest = digest_files([*(root / name for name in model_files), *code])
    return Identity({**facts, "files": digest}, pins_model=bool(model_files))


def _scripts(root: Path, command: Sequence[str]) -> list[Path]:
    """The code that a command names, also inside an argument such as that of `sh -c`.

    Other files that it names are left out, since it may write them, as it would a log.
    """
    words = re.findall(r"""[^\s'";|&<>()=]+""", " ".join(command))
    modules = [
        name
        for before, name in pairwise(words)
        if before in ("-m", "import", "from") and re.fullmatch(r"\w[\w.]*", name)
    ]
    operands = [word for word in words if not word.startswith("-")]
    interpreted = [root / word for before, word in pairwise(operands) if _INTERPRETER.fullmatch(before)]
    scripts = [
        path
        for path in named_files(root, list(dict.fromkeys([*command, *words])), None)
        if path.suffix.lower() in _SCRIPT_SUFFIXES
        or path in (root / command[0], *interpreted)
        or os.access(path, os.X_OK)
    ]
    return scripts + [path for module in modules for path in _module_files(root, module)]


def _module_files(root: Path, name: str) -> list[Path]:
    """The source of `module` or `module:function`, in the project or else wherever it is installed."""
    found = (named_files(Path(folder), (), name) for folder in [str(root), *sys.path])
    return next(filter(None, found), [])
