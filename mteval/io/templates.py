"""HTML from Jinja templates, in which users' text stays text."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from mteval import __version__


def render(template: str, package: str, **values: object) -> str:
    """Fill `template`, a file in the `templates` folder of `package`. An undefined name is an error."""
    return _environment(package).get_template(template).render(values)


def render_in_pieces(template: str, package: str, **values: object) -> Iterator[str]:
    """As `render`, for a page that is too long to hold in memory."""
    stream = _environment(package).get_template(template).stream(values)
    stream.enable_buffering(1000)
    return stream


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Compiling takes far longer than rendering, so the result is kept as Python keeps a module's."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):  # The installation may be read-only.
                Path(self.directory).mkdir(exist_ok=True)
                super().dump_bytecode(bucket)


@cache
def _environment(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        bytecode_cache=_CompiledTemplates(str(files(package) / "__pycache__"), f"%s.{__version__}.jinja"),
        auto_reload=False,
        optimized=False,  # Folding constants takes longer than the one rendering that it would speed up.
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
