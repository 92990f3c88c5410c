"""The summary that CI shows beside a job, in GitHub's Markdown."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from mteval.report.brief import BRIEF_LINES, fitted, parts_of
from mteval.report.explanation import Example, Explanation, Style, by_severity
from mteval.report.tables import comparison_tables
from mteval.report.wording import tally, visible

STEP_SUMMARY_BYTES = 2**20
"""GitHub drops the whole summary of a step that writes more."""
COMMENT_BYTES = 65_000
"""A comment on a pull request holds little more."""

_BRIEF_ROWS = 6
_LONGEST_POINT = 1000
_FOLD, _UNFOLD = "\n<details><summary>All reasons, lines and figures</summary>\n\n", "\n</details>\n"
_TRIMMED = "\n\n*The rest is left out to fit the size limit; the report has all of it.*\n"
_STATUS = {
    "error": "**ERROR**",
    "regressed": "**REGRESSED**",
    "ungated": "ungated",
    "pass": "pass",
    "improved": "improved",
}
# Markup anywhere, what GitHub would link, and what would start a list.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.|^[-+](?!\d)|^\d{1,9}[.)](?= |$)", re.IGNORECASE)


def summary_markdown(results: Sequence[Explanation], limit: int = STEP_SUMMARY_BYTES) -> str:
    """The verdicts, the changes and the worst lines; then all the rest, folded.

    Past `limit` bytes, whole blocks are dropped from the end.
    """
    results = by_severity(results)
    counts = Counter(result.label for result in results)
    top = [f"## mteval: {tally(counts) or 'nothing was checked'}", "", *_verdicts(results[:_BRIEF_ROWS]), ""]
    explained = [result for result in results if result.reasons] or [
        result for result in results if result.notes
    ]
    points, _ = fitted(list(parts_of(explained, _LISTED)), BRIEF_LINES - len(top) - 2)
    blocks = [*(f"{line}\n" for line in (*top, *points)), _FOLD, *_folded(results)]
    sizes = list(accumulate(len(block.encode()) for block in blocks))
    if sizes[-1] + len(_UNFOLD) <= limit:
        return "".join(blocks) + _UNFOLD
    kept = blocks[: bisect_right(sizes, limit - len(_TRIMMED) - len(_UNFOLD))]
    return "".join(kept) + _TRIMMED + _UNFOLD * (_FOLD in kept) if kept else ""


def _verdicts(results: Sequence[Explanation]) -> list[str]:
    rows = [(_STATUS[r.label], _title(r), _text(r.summary[:_LONGEST_POINT])) for r in results]
    return _table(("verdict", "run", "result"), rows)


def _worst_line(example: Example) -> list[str]:
    texts = {"Source": example.source, "Old": example.old, "New": example.new}
    shown = [f"**{label}:** {_text(text or '(empty)')}" for label, text in texts.items() if text is not None]
    pieces = [f"{_text(example.title)}{':' * bool(shown)}", *map(_text, example.messages[:1]), *shown]
    return [f"  - {' '.join(pieces)}"]


_LISTED = Style(
    headline=lambda result: [f"- {_STATUS[result.label]}: {_title(result)}"],
    reason=lambda reason: [f"  - {_text(reason[:_LONGEST_POINT])}"],
    example=_worst_line,
    note=lambda note: [f"  - Note: {_text(note[:_LONGEST_POINT])}"],
)


def _folded(results: Sequence[Explanation]) -> Iterator[str]:
    if len(results) > _BRIEF_ROWS:
        yield from (f"{line}\n" for line in _verdicts(results[_BRIEF_ROWS:]))
    for result in results:
        yield from _grounds(result)
    for result in results:
        yield from _figures(result)


def _grounds(result: Explanation) -> Iterator[str]:
    if points := [*result.reasons, *result.notes]:
        yield f"\n### {_STATUS[result.label]}: {_title(result)}\n\n"
        yield from (f"- {_text(point)}\n" for point in points)
    yield from map(_example, result.examples)


def _example(example: Example) -> str:
    body = visible("\n".join(example.lines()))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"\n{_text(example.title)}\n" + (f"\n{fence}text\n{body}\n{fence}\n" if body else "")


def _figures(result: Explanation) -> Iterator[str]:
    if result.comparison:
        lines = ["", f"#### Figures for {_title(result)}"]
        for table in comparison_tables(result.comparison):
            rows = [[_text(str(cell)) for cell in row] for row in table.rows]
            lines += ["", f"{table.title.capitalize()}:", "", *_table(list(map(_text, table.columns)), rows)]
        yield "\n".join([*lines, ""])


def _title(result: Explanation) -> str:
    return _text(f"{result.name} ({result.suite})")


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    return [f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *rows)]


def _text(text: str) -> str:
    """`text` on one line, escaped so that none of it is read as markup."""
    return _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", visible(" ".join(text.split())))
