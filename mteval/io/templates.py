"""HTML from Jinja templates, in which users' text stays text."""

from collections.abc import Iterator
from functools import cache

import jinja2


def render(template: str, package: str, **values: object) -> str:
    """Fill `template`, a file in the `templates` folder of `package`. An undefined name is an error."""
    return _environment(package).get_template(template).render(values)


def render_in_pieces(template: str, package: str, **values: object) -> Iterator[str]:
    """As `render`, for a page too long to hold."""
    stream = _environment(package).get_template(template).stream(values)
    stream.enable_buffering(1000)
    return stream


@cache
def _environment(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        auto_reload=False,
        optimized=False,  # Folding constants takes longer than the one rendering that it would speed up.
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
