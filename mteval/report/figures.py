"""Figures and their axes. A figure is drawn once, and then shown in a page or saved as SVG or PNG.

A figure's template holds SVG shapes with the classes of `figure.css`. It gives x in percent and y in
pixels, so that a figure fits any width and its text keeps its size.
"""

import html
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markupsafe import Markup

from mteval.errors import InputError
from mteval.io.files import write_atomically
from mteval.io.outputs import FIGURES, require_output
from mteval.io.templates import render

_WIDTH, _PNG_ZOOM = 720, 2
_FONTS = "'Noto Sans CJK JP', 'Hiragino Sans', 'Yu Gothic', Arial, 'DejaVu Sans', sans-serif"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_IN_NO_FONT = "\U0010fffd"


@dataclass(frozen=True)
class Axis:
    """Turns values into positions, in percent of a chart's width or height."""

    low: float
    high: float

    def x(self, value: float) -> float:
        """Percent from the left. A value beyond an end stands at that end."""
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def y(self, value: float) -> float:
        """Percent from the top."""
        return round(100 - self.x(value), 2)

    def ticks(self, most: int = 6) -> list[float]:
        """Round values: the multiples of 1, 2 or 5 times a power of ten."""
        least = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(n * step, 12) for n in range(first, last + 1)]


def axis_around(values: Iterable[float], least_span: float = 0) -> Axis:
    """An axis that holds `values`, with room at each end. `least_span` keeps a wobble from filling it."""
    low, high = min(found := list(values)), max(found)
    half = 0.56 * (max(high - low, least_span) or 1)
    return Axis((low + high) / 2 - half, (low + high) / 2 + half)


@dataclass(frozen=True)
class Figure:
    title: str
    """Its text alternative, for screen readers. It is not drawn."""
    height: int
    shapes: str

    def svg(self) -> str:
        """A whole SVG file, which loads nothing."""
        return render("figure.svg", "mteval.report", figure=self, width=_WIDTH, style=_style())

    def png(self) -> bytes:
        """A PNG file. It is refused if this machine has no font for some letter, which would be a box."""
        text = html.unescape(re.sub("<[^>]*>", "", self.shapes))
        letters = {letter for letter in text if not (letter.isascii() or letter.isspace())} | {"a"}
        if missing := sorted(letter for letter in letters if _glyph(letter) == _glyph(_IN_NO_FONT)):
            raise InputError(
                f"No font on this machine has `{missing[0]}`, so the figure cannot be a PNG. "
                "Install one (on Debian, fonts-noto-cjk), or save the figure as SVG."
            )
        return _rasterised(self.svg())

    def save(self, path: str | Path, reading: Iterable[Path | None] = ()) -> None:
        """Write an SVG or PNG file, by the suffix. `reading` lists inputs, which it must not replace."""
        require_output(path := Path(path), FIGURES, reading)
        write_atomically(path, self.png() if path.suffix.lower() == ".png" else self.svg())

    def __html__(self) -> str:
        """As `{{ figure }}` shows it in a page, whose width and colours it takes."""
        return render("figure.svg", "mteval.report", figure=self, width="100%", style=None)

    def _repr_svg_(self) -> str:
        return self.svg()


def draw(template: str, title: str, height: int, **values: object) -> Figure:
    """Fill one of the report's templates, which is given `title` and `height` too."""
    shapes = render(template, "mteval.report", title=title, height=height, **values)
    return Figure(_NOT_XML.sub("\ufffd", title), height, _NOT_XML.sub("\ufffd", shapes))


@cache
def _style() -> Markup:
    """`figure.css` in the page's light colours, since few programs but browsers know CSS variables."""
    colours = dict(reversed(re.findall(r"(--[\w-]+): (#\w+)", render("style.css", "mteval.report"))))
    rules = re.sub(r"var\((.*?)\)", lambda found: colours[found[1]], render("figure.css", "mteval.report"))
    return Markup(f"svg text {{ font-family: {_FONTS}; }}\n{rules}")


@cache
def _glyph(letter: str) -> bytes:
    text = f'<text y="16" font-family="{_FONTS}">{letter}</text>'
    return _rasterised(f'<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">{text}</svg>')


def _rasterised(svg: str) -> bytes:
    from resvg_py import svg_to_bytes

    return svg_to_bytes(svg_string=svg, zoom=_PNG_ZOOM)
