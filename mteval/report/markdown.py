"""The summary that CI shows beside a job, in GitHub's Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from mteval.report.explanation import Example, Explanation, by_severity, visible
from mteval.report.tables import comparison_tables
from mteval.report.wording import tally

STEP_SUMMARY_BYTES = 2**20
"""GitHub drops the whole summary of a step that writes more."""

_TRIMMED = "\n\n*The rest is left out to fit the size limit; the log has all of it.*\n"
_STATUS = {"error": "**ERROR**", "regressed": "**REGRESSED**", "ungated": "ungated", "pass": "pass"}
# Markup anywhere, what GitHub would link, and what would start a list.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.|^[-+](?!\d)|^\d{1,9}[.)](?= |$)", re.IGNORECASE)


def summary_markdown(results: Sequence[Explanation], limit: int = STEP_SUMMARY_BYTES) -> str:
    """The verdicts, then why, then the figures. Past `limit` bytes, whole blocks are dropped from the end."""
    blocks = [block.encode() for block in _blocks(by_severity(results))]
    if sum(map(len, blocks)) <= limit:
        return b"".join(blocks).decode()
    room, kept = limit - len(_TRIMMED), []
    for block in blocks:
        if (room := room - len(block)) < 0:
            break
        kept.append(block)
    return b"".join(kept).decode() + _TRIMMED if kept else ""


def _blocks(results: Sequence[Explanation]) -> Iterator[str]:
    counts = Counter(result.status for result in results)
    yield f"## mteval: {tally(counts) or 'nothing was checked'}\n\n"
    yield _header(("verdict", "check", "result"))
    for result in results:
        yield _row((_STATUS[result.status], _title(result), _text(result.summary[:1000])))
    for result in results:
        yield from _grounds(result)
    for result in results:
        yield from _figures(result)


def _grounds(result: Explanation) -> Iterator[str]:
    if points := [*result.reasons, *result.notes]:
        yield f"\n### {_STATUS[result.status]}: {_title(result)}\n\n"
        yield from (f"- {_text(point)}\n" for point in points)
    yield from map(_example, result.examples)


def _example(example: Example) -> str:
    body = visible("\n".join(example.lines()))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"\n{_text(example.title)}\n" + (f"\n{fence}text\n{body}\n{fence}\n" if body else "")


def _figures(result: Explanation) -> Iterator[str]:
    if result.comparison:
        tables = (
            f"\n{table.subject.capitalize()}:\n\n"
            + _header(map(_text, table.columns))
            + "".join(_row(map(_text, row)) for row in table.rows)
            for table in comparison_tables(result.comparison)
        )
        yield f"\n#### Figures for {_title(result)}\n{''.join(tables)}"


def _title(result: Explanation) -> str:
    return _text(f"{result.name} ({result.suite})")


def _header(columns: Iterable[str]) -> str:
    names = list(columns)
    return _row(names) + _row(["---"] * len(names))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _text(text: str) -> str:
    """On one line, and shown exactly as it is."""
    return _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", visible(" ".join(text.split())))
