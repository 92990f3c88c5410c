import struct
from xml.etree import ElementTree

import pytest

from mteval.errors import InputError
from mteval.report.figures import Figure


def labelled(text):
    return Figure("a <title>", 40, f'<text class="label" x="50%" y="20">{text}</text>')


def test_a_figure_is_saved_as_a_whole_svg_file_and_as_a_png_of_twice_its_size(tmp_path):
    labelled("one").save(tmp_path / "figure.svg")
    labelled("one").save(tmp_path / "figure.png")

    root = ElementTree.parse(tmp_path / "figure.svg").getroot()
    assert (root[0].text, "var(" in root[1].text) == ("a <title>", False)
    assert struct.unpack(">II", (tmp_path / "figure.png").read_bytes()[16:24]) == (1440, 80)
    assert labelled("one").png() != labelled("two").png()


def test_a_letter_that_no_font_has_is_refused_in_a_png_and_kept_in_an_svg(tmp_path):
    figure = labelled("\U0010fff0")

    with pytest.raises(InputError, match="No font"):
        figure.save(tmp_path / "figure.png")

    assert "\U0010fff0" in figure.svg()
    assert not list(tmp_path.iterdir())
