"""A metric from outside through `mteval run`: it counts the word `zebra`, and logs what it is asked."""

import pytest

from tests.project.scorers import PROGRAM, SETTINGS


@pytest.fixture
def measured(project):
    project.write("zebras.py", PROGRAM)
    project.write("mteval.toml", SETTINGS)
    project.system(project.references)
    project.release()
    return project


def test_it_is_gated_in_its_own_direction_and_asked_only_about_new_text(measured):
    measured.system(measured.output(1)[:30] + measured.references[30:])

    code, run = measured.run()

    assert (code, run["scores"]["zebras"]["score"]) == (1, pytest.approx(0.3))
    assert run["comparison"]["metrics"]["zebras"]["delta"] == pytest.approx(0.3)
    assert len((measured.root / "asked").read_text()) == 100 + 30


def test_one_that_crashes_fails_the_run(measured):
    measured.write("zebras.py", "1 / 0")

    code, run = measured.run()

    assert (code, run["status"], "ZeroDivisionError" in run["error"]) == (3, "failed", True)
