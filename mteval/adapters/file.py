"""Translations that were made elsewhere."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from mteval.adapters.base import Adapter, Batch, Failure, Identity, Job
from mteval.corpus.files import read_output
from mteval.errors import InputError
from mteval.io.digests import digest_files
from mteval.io.text import located


class FileAdapter(Adapter, frozen=True, kw_only=True):
    """Reads a file of any format, or one system's submission from the corpus's WMT XML."""

    recorded: ClassVar[bool] = True

    path: str | None = None
    wmt_system: str | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if bool(self.path) == bool(self.wmt_system):
            raise ValueError('give either `path`, such as "out/{corpus}.txt", or `wmt_system`')

    def translate(self, job: Job) -> Iterator[Batch]:
        if self.wmt_system:
            from mteval.corpus.wmt import read_wmt_system

            lines = read_wmt_system(self._file(job), job.corpus.pair, self.wmt_system)
            yield Batch({position: lines[position] for position in job.wanted})
            return
        output = read_output(self._file(job), job.corpus, self.encoding)
        yield Batch(
            {
                row: Failure(output.failures[row]) if (text := output.hypotheses[row]) is None else text
                for row in job.wanted
            },
            notes=output.notes,
        )

    def identity(self, root: Path) -> Identity:
        if not self.path:
            return Identity({"wmt_system": self.wmt_system}, pins_model=True)
        names = glob.glob(glob.escape(self.path).replace("{corpus}", "*"), root_dir=root)  # noqa: PTH207
        content = digest_files(root / name for name in sorted(names) if (root / name).is_file())
        return Identity({"path": self.path, "encoding": self.encoding, "content": content}, pins_model=True)

    def plan(self, job: Job) -> str:
        system = f" (system {self.wmt_system})" if self.wmt_system else ""
        return f"read {len(job.wanted):,} segments from {self._file(job)}{system}"

    def _file(self, job: Job) -> Path:
        if self.path:
            return located(job.root, self.path.replace("{corpus}", job.corpus.name))
        if job.corpus.wmt_xml is None:
            raise InputError(
                f"`wmt_system` needs a corpus with `wmt_xml`, which {job.corpus.name} lacks. "
                "Use `path`, or list the system's corpora in `corpora`."
            )
        return job.corpus.wmt_xml
