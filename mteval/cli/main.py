"""The `mteval` command: loads the one subcommand that was asked for, and turns faults into exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from mteval import __version__
from mteval.errors import InputError, MtevalError

BAD_INPUT, COULD_NOT_RUN = 2, 3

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
    "score": ("score", "Score plain files."),
    "compare": ("compare", "Gate plain files or runs against a baseline."),
    "rank": ("rank", "Put systems in order, with significance clusters."),
    "lint": ("lint", "List the faults in translations, with no baseline."),
    "agreement": ("agreement", "Measure how the metrics and the gate agree with people."),
    "toeic": ("toeic", "Validate, calibrate and use a TOEIC scale."),
    "toefl": ("toefl", "Design and score a reading study."),
    "collect": ("collect", "Give tests to people in the browser."),
}
"""Each command's module and summary. The module has a function of that name, or an `app` of subcommands."""


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mteval {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Evaluate machine translation: how good is it, and is it worse than the release?

    Exit codes: 0 fine, 1 regressed, 2 bad input or usage, 3 could not run.
    """


def build_app(wanted: str | None) -> typer.Typer:
    """Every command is listed, but only `wanted` is imported, so that none pays for another's libraries."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
    app.callback()(_root)
    for name, (home, summary) in COMMANDS.items():
        if name != wanted:
            app.command(name, short_help=summary)(lambda: None)
        elif hasattr(module := import_module(f"mteval.cli.{home}"), "app"):
            app.add_typer(module.app, name=name, help=summary, no_args_is_help=True)
        else:
            app.command(name)(getattr(module, name))
    return app


def exit_code(arguments: Sequence[str]) -> int:
    """Run a command. Code 1 means a regression and nothing else, so every other fault is mapped here."""
    try:
        wanted = next((argument for argument in arguments if not argument.startswith("-")), None)
        command = typer.main.get_command(build_app(wanted))
        with command.make_context("mteval", list(arguments), help_option_names=["-h", "--help"]) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return int(stop.exit_code)
    except typer.TyperException as error:
        error.show()  # type: ignore[attr-defined]  # Every usage error has it.
        _report_as_json(error.format_message(), arguments)
        return BAD_INPUT
    except MtevalError as error:
        _report(str(error), arguments)
        return BAD_INPUT if isinstance(error, InputError) else COULD_NOT_RUN
    except (KeyboardInterrupt, typer.Abort):
        _report("Interrupted.", arguments)
        return 130
    except OSError as error:
        _report(str(error), arguments)
        return COULD_NOT_RUN
    except BaseException:
        import traceback

        _report(f"{traceback.format_exc()}This is a bug in mteval. Please report it.", arguments)
        return COULD_NOT_RUN
    return 0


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
    gc.set_threshold(100_000)
    if sys.argv[1:2] in (["score"], ["compare"], ["rank"], ["run"]):
        _prepare_cores()
    try:
        code = exit_code(sys.argv[1:])
    except OSError:  # Not even the error could be written. Python's own code for that would be 1.
        code = COULD_NOT_RUN
    gc.freeze()
    sys.exit(code)
