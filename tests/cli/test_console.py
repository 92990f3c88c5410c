import sys

from mteval.cli import console
from mteval.cli.console import printable, progress


def test_a_translation_cannot_steer_the_terminal_or_the_ci_runner():
    assert printable("\x1b[2J\n ::error::x ##[group]") == "\\x1b[2J\n : :error::x # #[group]"


def test_a_log_is_told_of_slow_work_only_with_the_time_left_at_its_pace(monkeypatch, capsys):
    monkeypatch.setattr(console, "monotonic", iter([0, 10, 30]).__next__)

    with progress("work", 100) as advance:
        advance(50)  # As when a run is resumed.
        advance(10)

    assert capsys.readouterr().err == "work: 60 of 100, 0:01:20 left\n"


def test_a_terminals_progress_line_is_erased_when_the_work_ends(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)

    with progress("work\x1b[2J", 100):
        pass

    shown, erased, rest = capsys.readouterr().err.split("\r")
    assert "work\\x1b[2J" in shown
    assert (erased.startswith("\x1b[K"), "work" in erased, rest) == (True, False, "")
