"""A program that reads one source per line and writes one translation per line."""

from collections.abc import Iterator
from pathlib import Path

from mteval.adapters.base import Adapter, Batch, Identity, Job
from mteval.adapters.identities import identity_with_files
from mteval.engines.process import run_lines, show_command
from mteval.io.settings import Seconds


class CommandAdapter(Adapter, frozen=True, kw_only=True):
    """Starts `command` once per corpus, in the project's root and without a shell."""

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
        if job.wanted:
            # One batch, at the end: only the final count shows that no line was dropped or split.
            lines = run_lines(
                self.command, job.sources, cwd=job.root, timeout=self.timeout, advance=job.advance
            )
            yield Batch(dict(zip(job.wanted, lines, strict=True)))

    def identity(self, root: Path) -> Identity:
        return identity_with_files({"command": self.command}, root, self.model_files, command=self.command)

    def plan(self, job: Job) -> str:
        return f"start `{show_command(self.command)}` once and give it {len(job.wanted):,} lines"
