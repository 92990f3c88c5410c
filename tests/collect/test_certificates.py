from datetime import date

import pytest

from mteval.collect.people import Certificate, read_certificate

TODAY = date(2025, 8, 31)


@pytest.mark.parametrize(
    ("score", "taken"), [("655", "2025-02-28"), (" ６５５ ", "２０２５／２／２８"), ("655", "2025年2月28日")]
)
def test_a_certificate_of_six_months_ago_reads_however_it_is_typed(score, taken):
    assert read_certificate(score, taken, TODAY, 6) == Certificate(655, date(2025, 2, 28))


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
    assert read_certificate(score, taken, TODAY, 6) == faults
