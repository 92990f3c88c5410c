"""A study's result as tables in the terminal."""

from collections.abc import Sequence

from mteval.cli.console import print_table, say
from mteval.toefl.comparison import Relative, SystemResult, TestedDifference
from mteval.toefl.scoring import StudyResult


def print_study(result: StudyResult, *, all_readers: bool = False) -> None:
    label = " (simulated readers)" if result.simulated else ""
    _print_systems(result.systems, f"Accuracy and score{label}", result.control)
    _print_tests(result, f"Percent right, by test{label}")
    _print_rows(
        f"Differences in accuracy, corrected for their number{label}",
        ["Systems", *_GAP],
        [[f"{_named(each.a, each.condition)} - {each.b}", *_gap(each)] for each in result.differences],
    )
    _print_rows(
        f"Differences between conditions{label}",
        ["System", "Conditions", *_GAP, "Score"],
        [
            [
                each.system,
                f"{each.a} - {each.b}",
                *_gap(each),
                each.improvement and f"{each.improvement:+.0f}%",
            ]
            for each in result.condition_effects
        ],
    )
    if leaks := result.without_leaks:
        title = f"Without the questions that hold a leaked source word ({len(leaks.questions)}){label}"
        _print_systems(leaks.systems, title, result.control)
    _print_rows(
        f"Questions that most of the control's readers fail{label}",
        ["Passage", "Question", "Right", "Answers"],
        [
            [_named(each.passage, each.condition), each.question, f"{each.accuracy:.0f}%", each.answers]
            for each in result.failed_questions
        ],
    )
    _print_readers(result, all_readers, label)
    say("\n".join([*result.notes, result.scale]))
    if result.simulated:
        say("These readers are simulated: the figures say nothing about how people read.")


_GAP = ["Delta", "95% interval", "p", "Significant"]


def _gap(gap: TestedDifference) -> list[str]:
    p_value = "<0.001" if gap.p_value < 0.001 else f"{gap.p_value:.3f}"
    return [
        f"{gap.delta:+.1f}",
        f"{gap.low:+.1f} to {gap.high:+.1f}",
        p_value,
        "yes" if gap.significant else "no",
    ]


def _named(name: str, condition: str | None) -> str:
    return f"{name} [{condition}]" if condition else name


def _print_rows(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        print_table(columns, rows, title)


def _print_systems(systems: Sequence[SystemResult], title: str, control: str | None) -> None:
    rows = [
        [
            _named(each.name, each.condition),
            each.readers,
            f"{each.accuracy:.1f} ({each.accuracy_low:.1f}-{each.accuracy_high:.1f})",
            f"{each.score:.0f} ({each.low:.0f}-{each.high:.0f})"
            + (" extrapolated" if each.extrapolated else ""),
            each.band,
            "is the control" if each.name == control else _relative(each.relative_to_control),
        ]
        for each in systems
    ]
    _print_rows(title, ["System", "Readers", "Right % (95%)", "Score (95%)", "Band", "Of the control"], rows)


def _relative(relative: Relative | None) -> str | None:
    if relative is None:
        return None
    bounds = "" if relative.low is None else f" ({relative.low:.0%}-{relative.high:.0%})"
    return f"{relative.share:.0%}{bounds}"


def _print_tests(result: StudyResult, title: str) -> None:
    tests = sorted({each.test for each in result.tests}, key=lambda test: (len(test), test))
    cells = {(each.system, each.condition, each.test): f"{each.accuracy:.0f}" for each in result.tests}
    rows = [
        [
            _named(each.name, each.condition),
            *(cells.get((each.name, each.condition, test)) for test in tests),
            f"{each.accuracy:.0f}",
        ]
        for each in result.systems
    ]
    _print_rows(title, ["System", *tests, "All"], rows if len(tests) > 1 else [])


def _print_readers(result: StudyResult, everyone: bool, label: str) -> None:
    rows = [
        [
            _named(each.name, each.condition),
            each.questions,
            each.blank,
            f"{each.accuracy:.0f}%",
            f"{each.adjusted:+.0f}",
            None if each.seconds is None else f"{each.seconds:.0f}",
            ", ".join([*each.flags, *(["trimmed"] if each.trimmed else [])]),
        ]
        for each in result.readers
        if everyone or each.flags or each.trimmed
    ]
    title = "Readers" if everyone else f"Flagged readers, of {len(result.readers)}"
    _print_rows(
        title + label, ["Reader", "Questions", "Blank", "Right", "Against peers", "Seconds", "Flags"], rows
    )
