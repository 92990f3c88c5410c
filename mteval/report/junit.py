"""JUnit XML, in the shape that GitLab and Jenkins read."""

import io
from collections import Counter
from collections.abc import Sequence

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from mteval.report.explanation import Explanation, visible

_OUTCOMES = {"regressed": Failure, "error": Error, "ungated": Skipped}
_LONGEST_MESSAGE = 1000


def junit_xml(results: Sequence[Explanation]) -> bytes:
    """One test case for each verdict. A run that was not gated is skipped, never passed."""
    suite = TestSuite("mteval")
    seen: Counter[str] = Counter()
    for result in results:
        # GitLab counts only the first of two tests with one name.
        seen[key := f"{result.suite}\n{result.name}"] += 1
        suite.add_testcase(
            _test_case(result, result.name if seen[key] == 1 else f"{result.name} ({seen[key]})")
        )
    document = JUnitXml("mteval")
    document.add_testsuite(suite)
    suite.update_statistics()  # type: ignore[no-untyped-call]
    # Jenkins's schema allows `skipped` on a suite, but not on the root.
    for name in ("tests", "failures", "errors", "time"):
        setattr(document, name, getattr(suite, name))
    content = io.BytesIO()
    document.write(content)
    return content.getvalue()


def _test_case(result: Explanation, name: str) -> TestCase:
    # Jenkins splits the class name at its last dot.
    case = TestCase(
        visible(name), f"mteval.{visible(result.suite).replace('.', '_')}", round(result.seconds, 3)
    )
    text = visible("\n".join([*result.lines(), result.summary]))
    if result.status == "pass":
        case.system_out = text
        return case
    outcome = _OUTCOMES[result.status](visible(" ".join(result.reasons) or result.summary)[:_LONGEST_MESSAGE])
    outcome.text = text
    case.result = [outcome]
    return case
