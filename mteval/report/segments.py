"""The data behind the report's table of segments, in columns. The page decodes a run when it is shown."""

from collections.abc import Iterator, Sequence
from html import escape

import msgspec

from mteval.corpus.languages import UNSPACED
from mteval.gate.run import Run, SegmentResult


def data_elements(runs: Sequence[Run]) -> Iterator[bytes]:
    """A `script` element for each run, and one for each version of a test set, which its runs share."""
    written = set()
    for run in (run for run in runs if run.segments):
        header, referenced = run.header, any(line.references for line in run.segments)
        test_set = f"set/{header.corpus}/{header.fingerprint}/{header.withhold_text:d}{referenced:d}"
        if test_set not in written:
            written.add(test_set)
            yield _element(test_set, _test_set(run))
        yield _element(f"run/{header.id}", {"set": test_set, **_output(run)})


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
    lines, comparison = run.segments, run.header.verdict.comparison
    source, _, target = run.header.pair.partition("-")
    names = dict.fromkeys([*run.header.scores, *(name for line in lines for name in line.scores)])
    columns: dict[str, object] = {
        "languages": [source, target],
        "byCharacter": target in UNSPACED,
        "tags": [line.tag for line in lines],
        "states": [_state(line) for line in lines],
        "broken": [(broken.segment, broken.kind) for broken in comparison.broken] if comparison else [],
        "metrics": [
            {
                "name": name,
                "scores": [line.scores.get(name) for line in lines],
                "deltas": [line.deltas.get(name) for line in lines],
                "higherIsBetter": not (comparison and name in comparison.metrics)
                or comparison.metrics[name].higher_is_better,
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
