"""The commands that make a project: `init` and `demo`."""

from pathlib import Path

from click import argument, command

import mteval
from mteval.cli import options
from mteval.cli.console import print_blocks, print_json, print_table, progress, say

_NEXT_STEPS = """
Next:
  1. Add a test set and a system, as the two .example files show, and try them: mteval check
  2. Evaluate the release and pin it: mteval run && mteval promote
  3. Commit everything, baselines/ included. GitHub reads .github/ only at the repository's root.
  4. Set the repository variable MTEVAL_SOURCE to the git URL from which the workflow installs mteval."""


@command
@argument("folder", type=Path, default=".", metavar="[DIR]", help="The project's root.")
@options.as_json
def init(folder: Path, as_json: bool) -> None:
    """Start a project, with a nightly GitHub Actions workflow. Existing files are kept."""
    started = mteval.init(folder)
    if as_json:
        print_json({"root": folder.absolute(), "written": started.written, "kept": started.kept})
        return
    for name in started.written:
        say(f"Wrote {name}")
    for name in started.kept:
        say(f"Kept {name}")
    say(_NEXT_STEPS)


@command
@argument("folder", type=Path, default="mteval-demo", metavar="[DIR]", help="A new or empty folder.")
@options.as_json
def demo(folder: Path, as_json: bool) -> None:
    """Copy the example project into a folder, run it, and watch the gate catch planted faults."""
    from mteval.project.demo import run_demo
    from mteval.report.log import runs_log
    from mteval.report.tables import runs_table
    from mteval.report.toefl_results import study_json, study_text
    from mteval.report.toeic import describe
    from mteval.report.verdict_json import header_json

    shown = run_demo(folder, progress)
    if as_json:
        runs = [header_json(run.header) for run in [*shown.release, *shown.tonight]]
        print_json(
            {
                "root": shown.root,
                "runs": runs,
                "study": shown.study and study_json(shown.study),
                "report": shown.report,
            }
        )
        return
    say(f"The example is in {folder}. Its texts are model-written, and its people are simulated.\n")
    say("1. The release: each system is scored, and marked alongside the learners.\n")
    headers = [run.header for run in shown.release]
    print_table(*runs_table(headers))
    for header in headers:
        if header.toeic:
            say(f"{header.system}: {describe(header.toeic)}")
    if shown.study:
        say("\n2. The reading study: how much do readers understand of each translation?\n")
        print_blocks(study_text(shown.study))
    say("\n3. The gate: new versions of `app` and `nightly` have planted faults. CI would fail.\n")
    for run in shown.tonight:
        say("\n".join(runs_log([run]).lines))
    say("The report has every reason and segment.")
    say(f"Report: {shown.report}")
