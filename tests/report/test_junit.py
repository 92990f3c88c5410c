import re
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from mteval.report.explanation import Example, Explanation
from mteval.report.junit import junit_xml


def regressed(text):
    return Explanation(
        text, text, "regressed", text, ("chrf fell.",), (Example("7", (), text, text, text),), (text,)
    )


def test_each_status_has_its_element_and_is_counted():
    statuses = ["pass", "regressed", "error", "ungated"]

    root = ElementTree.fromstring(
        junit_xml([Explanation("v1.2", "mine", s, "why", seconds=1.5) for s in statuses])
    )

    cases, suite = list(root.iter("testcase")), root.find("testsuite")
    assert [case[0].tag for case in cases] == ["system-out", "failure", "error", "skipped"]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped", "time")] == [*"4111", "6.0"]
    assert len({case.get("name") for case in cases}) == 4
    assert cases[0].get("classname") == "mteval.v1_2"


def test_the_explanation_is_in_both_message_and_text_and_stays_text():
    failure = ElementTree.fromstring(junit_xml([regressed("<b>x</b> ]]> \x1b[31m")])).find(".//failure")

    assert failure.get("message") == "chrf fell."
    assert "new:    <b>x</b> ]]> \\x1b[31m" in failure.text


@given(st.text(st.characters() | st.sampled_from("\0\x1b\ud800\uffff")))
def test_any_text_gives_readable_xml(text):
    assert ElementTree.fromstring(junit_xml([regressed(text)])).get("failures") == "1"


def test_each_element_has_only_what_jenkinss_schema_allows():
    """Required and optional attributes, as junit-10.xsd in its xUnit plugin gives them."""
    counts = {"name", "tests", "failures", "errors"}
    rules = {
        "testsuites": (set(), counts | {"time"}),
        "testsuite": (counts, {"time", "skipped"}),
        "testcase": ({"name"}, {"time", "classname"}),
        "system-out": (set(), set()),
    } | dict.fromkeys(["failure", "error", "skipped"], (set(), {"type", "message"}))
    times = {"pass": 0.1, "regressed": 0.2, "error": 1e-5, "ungated": 12345.6789}

    root = ElementTree.fromstring(
        junit_xml([Explanation("c", "mine", status, "why", seconds=time) for status, time in times.items()])
    )

    for element in root.iter():
        required, optional = rules[element.tag]
        assert required <= set(element.attrib) <= required | optional
        assert re.fullmatch(r"\d+(\.\d{1,3})?", element.get("time", "0"))
    assert [root.get(name) for name in ("tests", "failures", "errors")] == [*"411"]
