"""JUnit XML, in the shape that GitLab and Jenkins read."""

from collections import Counter
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from mteval.report.explanation import Explanation
from mteval.report.wording import visible

_OUTCOMES = {"pass": "system-out", "regressed": "failure", "error": "error", "ungated": "skipped"}
_LONGEST_MESSAGE = 1000


def junit_xml(results: Sequence[Explanation]) -> bytes:
    """One test case for each verdict. A run that was not gated is skipped, never passed."""
    counts = Counter(result.status for result in results)
    totals = {
        "name": "mteval",
        "tests": str(len(results)),
        "failures": str(counts["regressed"]),
        "errors": str(counts["error"]),
        "time": _seconds(sum(result.seconds for result in results)),
    }
    document = Element("testsuites", totals)
    # Jenkins's schema allows `skipped` on a suite, but not on the root.
    suite = SubElement(document, "testsuite", totals, skipped=str(counts["ungated"]))
    seen: Counter[tuple[str, str]] = Counter()
    for result in results:
        # Jenkins splits the class name at its last dot.
        classname, name = f"mteval.{visible(result.suite).replace('.', '_')}", visible(result.name)
        # GitLab counts only the first of two tests with one name.
        seen[classname, name] += 1
        unique = name if seen[classname, name] == 1 else f"{name} ({seen[classname, name]})"
        case = SubElement(suite, "testcase", name=unique, classname=classname, time=_seconds(result.seconds))
        outcome = SubElement(case, _OUTCOMES[result.status])
        outcome.text = visible("\n".join([*result.lines(), result.summary]))
        if result.status != "pass":
            outcome.set("message", visible(" ".join(result.reasons) or result.summary)[:_LONGEST_MESSAGE])
    content: bytes = tostring(document, encoding="utf-8", xml_declaration=True)
    return content


def _seconds(seconds: float) -> str:
    return str(round(seconds, 3))
