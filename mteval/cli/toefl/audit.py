"""`mteval toefl audit`."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, say, warn
from mteval.cli.options import Json
from mteval.cli.toefl.options import StudyArgument, Systems
from mteval.cli.toefl.studies import find_study, translate_study
from mteval.toefl.allocation import with_control
from mteval.toefl.auditing import WordingFinding, leaked_words, missing_terms
from mteval.toefl.designs import find_design


def audit(
    study_name: StudyArgument = None,
    systems: Systems = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Translate now, even if a design is frozen.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the key terms that a translation lacks, and the source words that may give answers away.

    This reads the texts of the frozen design. With none, or with --fresh or --system, it translates.
    """
    study = find_study(study_name)
    design = None if fresh or systems else find_design(study.folder)
    passages = design.passages if design else study.passages
    texts = design.texts if design else with_control(study, translate_study(study, systems))
    missing = missing_terms(passages, texts, study.pair.target)
    leaks = leaked_words(passages, texts, study.pair.source, study.pair.target)
    if not passages[0].control:
        warn("Key terms were not checked: that needs a control translation.")
    if as_json:
        print_json({"study": study.name, "frozen": design is not None, "key_terms": missing, "leaks": leaks})
        return
    say(f"Auditing {f'the frozen design {design.fingerprint}' if design else 'fresh translations'}.\n")
    _print_findings(missing, "Terms of a question that the control passage has and the system's lacks")
    _print_findings(leaks, "Source words left in both the passage and a question or its options")
    if leaks:
        say("`mteval toefl score` shows the scores with and without the questions that hold a leak.")


def _print_findings(findings: Sequence[WordingFinding], title: str) -> None:
    rows = [
        [
            each.system,
            each.passage,
            each.question,
            "question or answer" if each.decisive else "wrong options",
            ", ".join(each.words),
        ]
        for each in findings
    ]
    if rows:
        print_table(["System", "Passage", "Question", "In", "Words"], rows, title)
        counts = Counter(each.system for each in findings)
        say(f"Questions affected: {', '.join(f'{name} {count}' for name, count in counts.items())}.\n")
    else:
        say(f"{title}: none.\n")
