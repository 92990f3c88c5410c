import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mteval.report.explanation import Example, Explanation
from mteval.report.markdown import summary_markdown

MARKUP = [
    "<b>x</b>",
    "![a](b)",
    "a|b",
    "```",
    "`",
    "*x*",
    "_x_",
    "~~x~~",
    "&amp;",
    "\\",
    "# x",
    "- x",
    "1. x",
    "---",
]


def parsed(text):
    explanation = Explanation(text, text, "regressed", text, (text,), (Example(text, (), text, text, text),))
    markdown = summary_markdown([explanation])
    return MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)


def shape(tokens):
    return [(token.type, [c.type for c in token.children or () if c.type != "text"]) for token in tokens]


@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=3).map(" ".join))
def test_users_text_adds_no_markup_and_loses_no_character(text):
    tokens = parsed(text)

    assert shape(tokens) == shape(parsed("plain"))
    shown = ["".join(child.content for child in token.children) for token in tokens if token.children]
    assert shown.count(text) == 3
    assert f"new:    {text}\n" in next(token.content for token in tokens if token.type == "fence")


def test_failures_come_first():
    text = summary_markdown(
        [Explanation("s", status, status, "") for status in ("pass", "ungated", "regressed", "error")]
    )

    assert text.startswith("## mteval: 1 error, 1 regressed, 1 ungated, 1 passed")
    assert text.index("ERROR") < text.index("REGRESSED") < text.index("| pass")


@pytest.mark.parametrize("limit", [2**20, 5000, 200])
def test_a_long_summary_is_trimmed_by_bytes_between_blocks(limit):
    examples = (Example("1", (), *["訳" * 400] * 3),) * 5
    results = [Explanation("s", str(n), "regressed", "fell", ("fell",), examples) for n in range(100)]

    text = summary_markdown(results, limit)

    assert limit - 4000 < len(text.encode()) <= limit
    assert text.startswith("## mteval: 100 regressed")
    assert text.count("```") % 2 == 0
    assert "left out" in text
