"""The `mteval` command: loads the one subcommand that was asked for, and turns faults into exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from mteval import __version__
from mteval.errors import InputError, MtevalError

BAD_INPUT, COULD_NOT_RUN = 2, 3

_HELP = """Evaluate machine translation: how good is it, and is it worse than the release?

Exit codes: 0 fine, 1 regressed, 2 bad input or usage, 3 could not run."""

COMMANDS = {
    "demo": ("starting", "Copy out the example project and run everything on it."),
    "init": ("starting", "Start a project, with a nightly CI workflow."),
    "check": ("nightly", "Validate the project, and try each system and metric once."),
    "run": ("nightly", "Translate, score, place, store, gate and report."),
    "promote": ("nightly", "Pin runs as baselines."),
    "accept": ("nightly", "Waive findings that you have looked at."),
    "history": ("nightly", "List the stored runs."),
    "prune": ("nightly", "Delete old runs from the history."),
    "report": ("nightly", "Write the stored runs as one HTML file."),
    "export": ("nightly", "Write runs or their segments as CSV or xlsx."),
    "score": ("files", "Score plain files."),
    "compare": ("compare", "Gate plain files or runs against a baseline."),
    "rank": ("files", "Put systems in order, with significance clusters."),
    "lint": ("files", "List the faults in translations, with no baseline."),
    "agreement": ("files", "Measure how the metrics and the gate agree with people."),
    "toeic": ("toeic", "Validate, calibrate and use a TOEIC scale."),
    "toefl": ("toefl", "Design and score a reading study."),
    "collect": ("collect", "Give tests to people in the browser."),
}
"""Each command's module and summary. The module has a command of that name, or an `app` of subcommands."""


class Commands(click.Group):
    """Subcommands, which --help lists in the order in which they were added."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _program(wanted: str | None) -> Commands:
    """Every command is listed, but only `wanted` is imported, so that none pays for another's libraries."""
    program = Commands(help=_HELP)
    click.version_option(__version__, message="mteval %(version)s")(program)
    for name, (home, summary) in COMMANDS.items():
        command = click.Command(name, short_help=summary)
        if name == wanted:
            module = import_module(f"mteval.cli.{home}")
            command = getattr(module, "app", None) or getattr(module, name)
            command.help = command.help or summary
        program.add_command(command, name)
    return program


def exit_code(arguments: Sequence[str]) -> int:
    """Run a command. Code 1 means a regression and nothing else, so every other fault is mapped here."""
    try:
        program = _program(next((argument for argument in arguments if not argument.startswith("-")), None))
        with program.make_context(
            "mteval",
            list(arguments),
            help_option_names=["-h", "--help"],
            show_default=True,
            max_content_width=110,
        ) as context:
            return int(program.invoke(context) or 0)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        _report_as_json(error.format_message(), arguments)
        return BAD_INPUT
    except MtevalError as error:
        _report(str(error), arguments)
        return BAD_INPUT if isinstance(error, InputError) else COULD_NOT_RUN
    except KeyboardInterrupt:
        _report("Interrupted.", arguments)
        return 130
    except OSError as error:
        _report(str(error), arguments)
        return COULD_NOT_RUN
    except BaseException:
        import traceback

        _report(f"{traceback.format_exc()}This is a bug in mteval. Please report it.", arguments)
        return COULD_NOT_RUN


def _report(message: str, arguments: Sequence[str]) -> None:
    from mteval.cli.console import warn
    from mteval.engines.secrets import redact

    message = redact(message)
    warn(f"Error: {message}")
    _report_as_json(message, arguments)


def _report_as_json(message: str, arguments: Sequence[str]) -> None:
    if "--json" in arguments:
        from mteval.cli.console import print_json

        print_json({"error": message.encode(errors="replace").decode()})


def _prepare_cores() -> None:
    """Our matrix products are too small to gain from threads, so the cores are left to workers."""
    from mteval.engines.workers import allow_workers

    allow_workers()
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        import_module("numpy")
        del os.environ["OPENBLAS_NUM_THREADS"]  # A system's or a metric's process keeps its own default.


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Python could not open a Japanese file name that a settings file gives.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Start-up and shut-down make next to no garbage, and searching for it costs a fifth of a short command.
    gc.freeze()
    gc.set_threshold(100_000)
    if sys.argv[1:2] in (["score"], ["compare"], ["rank"], ["run"]):
        _prepare_cores()
    try:
        code = exit_code(sys.argv[1:])
    except OSError:  # Not even the error could be written. Python's own code for that would be 1.
        code = COULD_NOT_RUN
    gc.freeze()
    sys.exit(code)
