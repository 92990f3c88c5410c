"""The data behind the report's table of segments, in columns. The page decodes a run when it is shown."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Literal

import msgspec
from msgspec.structs import replace

from mteval.checks.base import Finding, Span
from mteval.corpus.languages import UNSPACED
from mteval.gate.run import Run, SegmentResult
from mteval.grouping import grouped
from mteval.report.findings import message


class Remark(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a check or a judge says of one segment. Spans count code points."""

    kind: str
    message: str
    state: Literal["new", "known", "waived", "judged", ""] = ""
    """A finding that the baseline lacks is `known` if the run before had it too, and otherwise `new`."""
    standing: str = ""
    """The state in words, such as "known since 2026-10-01"; for a judge's comment, its severity."""
    waiver: str = ""
    """Why it is waived."""
    span: Span | None = None
    source_span: Span | None = None


def remarks_of(run: Run) -> dict[str, list[Remark]]:
    """What the checks and any judge say of a run, by segment id."""
    verdict = run.header.verdict
    waivers = {
        (segment, note.subject): note.figures["reason"]
        for note in verdict.notes
        if note.kind == "project.waived"
        for segment in note.segments
    }
    # Only the comparison's copy of a finding is dated, and runs of format 1 have no other.
    since = {replace(finding, since=None): finding.since for finding in verdict.figures.broken}

    def remark(finding: Finding) -> Remark:
        plain = Remark(finding.kind, message(finding), span=finding.span, source_span=finding.source_span)
        if finding in since:
            if date := since[finding]:
                return replace(plain, state="known", standing=f"known since {date}")
            return replace(plain, state="new", standing="new")
        reason = waivers.get((finding.segment, finding.kind))
        return plain if reason is None else replace(plain, state="waived", standing="waived", waiver=reason)

    findings = dict.fromkeys([*since, *(found for line in run.segments for found in line.findings)])
    remarks = grouped((finding.segment, remark(finding)) for finding in findings)
    for line in run.segments:
        for comment in line.comments:
            judged = Remark("judge", comment.reason, "judged", comment.severity, span=comment.span)
            remarks.setdefault(line.segment, []).append(judged)
    return remarks


def data_elements(runs: Iterable[Run]) -> Iterator[bytes]:
    """A `script` element for each run, and one for each version of a test set, which its runs share."""
    written = set()
    for stored in runs:
        run = Run(stored.header, list(stored.segments))
        header, referenced = run.header, any(line.references for line in run.segments)
        test_set = f"set/{header.corpus}/{header.fingerprint}/{header.withhold_text:d}{referenced:d}"
        if test_set not in written:
            written.add(test_set)
            yield _element(test_set, _test_set(run))
        remarks = list(remarks_of(run).items())
        yield _element(f"run/{header.id}", {"set": test_set, "remarks": remarks, **_output(run)})


def _element(name: str, columns: dict[str, object]) -> bytes:
    # Without a `<`, nothing in the text can end the element.
    content = msgspec.json.encode(columns).replace(b"<", rb"\u003c")
    return b'<script type="application/json" id="%b">%b</script>\n' % (escape(name).encode(), content)


def _test_set(run: Run) -> dict[str, object]:
    ids, lines = [line.segment for line in run.segments], run.segments
    if run.header.withhold_text:
        return {"ids": ids}
    return {
        "ids": ids,
        "sources": [line.source for line in lines],
        "references": [line.references for line in lines],
    }


def _output(run: Run) -> dict[str, object]:
    lines, compared = run.segments, run.header.verdict.figures.metrics
    source, _, target = run.header.pair.partition("-")
    names = dict.fromkeys([*run.header.scores, *(name for line in lines for name in line.scores)])
    columns: dict[str, object] = {
        "languages": [source, target],
        "byCharacter": target in UNSPACED,
        "tags": [line.tag for line in lines],
        "states": [_state(line) for line in lines],
        "metrics": [
            {
                "name": name,
                "scores": [line.scores.get(name) for line in lines],
                "deltas": [line.deltas.get(name) for line in lines],
                "higherIsBetter": name not in compared or compared[name].higher_is_better,
            }
            for name in names
        ],
    }
    if not run.header.withhold_text:
        columns["hypotheses"] = [
            line.failure if line.hypothesis is None else line.hypothesis for line in lines
        ]
        columns["baselines"] = [line.baseline for line in lines]
    return columns


def _state(line: SegmentResult) -> str:
    return "failed" if line.hypothesis is None else "" if line.baseline is None else "changed"
