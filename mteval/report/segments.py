"""The data behind the report's table of segments, in columns. The page decodes a run when it is shown."""

from collections.abc import Iterator, Sequence
from html import escape

import msgspec

from mteval.corpus.languages import UNSPACED
from mteval.project.pairing import pair_by_source
from mteval.project.records import Run, SegmentResult
from mteval.report.materials import Material


def data_elements(materials: Sequence[Material]) -> Iterator[bytes]:
    """A `script` element for each run, and one for each version of a test set, which its runs share."""
    for material in materials:
        written = set()
        for run in (run for run in material.runs if run.segments):
            test_set = f"set/{material.name}/{run.header.fingerprint}"
            if test_set not in written:
                written.add(test_set)
                yield _element(test_set, _test_set(material, run.segments))
            yield _element(f"run/{run.header.id}", {"set": test_set, **_output(run, material.withheld)})


def _element(name: str, columns: dict[str, object]) -> bytes:
    # Without a `<`, nothing in the text can end the element.
    content = msgspec.json.encode(columns).replace(b"<", rb"\u003c")
    return b'<script type="application/json" id="%b">%b</script>\n' % (escape(name).encode(), content)


def _test_set(material: Material, lines: Sequence[SegmentResult]) -> dict[str, object]:
    ids = [line.segment for line in lines]
    if material.withheld:
        return {"ids": ids}
    today = material.corpus.segments if material.corpus else ()
    pairs = zip(today, pair_by_source(today, lines), strict=True)
    references = {line.segment: segment.references for segment, line in pairs if line}
    return {
        "ids": ids,
        "sources": [line.source for line in lines],
        "references": [references.get(name, ()) for name in ids],
    }


def _output(run: Run, withheld: bool) -> dict[str, object]:
    lines, comparison = run.segments, run.header.comparison
    source, _, target = run.header.pair.partition("-")
    names = [*run.header.scores, *(["toeic"] if run.header.toeic else [])]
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
    if not withheld:
        columns["hypotheses"] = [
            line.failure if line.hypothesis is None else line.hypothesis for line in lines
        ]
        columns["baselines"] = [line.baseline for line in lines]
    return columns


def _state(line: SegmentResult) -> str:
    return "failed" if line.hypothesis is None else "" if line.baseline is None else "changed"
