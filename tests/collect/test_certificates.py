from datetime import date

import pytest

from mteval.collect.certificates import Certificate, read_certificate
from mteval.corpus.panel import TOEIC

TODAY = date(2025, 8, 31)


@pytest.mark.parametrize(
    ("score", "taken"),
    [("655", "2025-02-28"), (" ６５５ ", "２０２５／２／２８"), ("655点", "2025年2月28日")],
)
def test_a_certificate_of_six_months_ago_reads_however_it_is_typed(score, taken):
    assert read_certificate({"score": score, "date": taken}, TOEIC, TODAY, 6) == Certificate(
        655, "2025-02-28"
    )


@pytest.mark.parametrize(
    ("score", "taken", "faults"),
    [
        ("652", "2025-08-01", ["bad_score"]),
        ("995", "2025-08-01", ["bad_score"]),
        ("5", "2025-08-01", ["bad_score"]),
        ("9" * 5000, "", ["bad_score", "bad_date"]),
        ("600", "01/02/2025", ["bad_date"]),
        ("600", "2025-02-30", ["bad_date"]),
        ("600", "2025-02-27", ["old_date"]),
        ("600", "2025-09-02", ["future_date"]),
    ],
)
def test_each_fault_is_named(score, taken, faults):
    assert read_certificate({"score": score, "date": taken}, TOEIC, TODAY, 6) == faults


@pytest.mark.parametrize(("name", "result"), [("", "6.5"), ("IELTS", " "), ("x" * 41, "1"), ("a\0", "1")])
def test_another_exam_needs_a_name_and_a_result(name, result):
    form = {"certificate": "other", "other_exam": name, "other_score": result}

    assert read_certificate(form, TOEIC, TODAY, 6) == ["bad_other"]
