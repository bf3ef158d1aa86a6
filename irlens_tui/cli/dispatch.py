"""Chooses the command, and turns every failure into a line and an exit code.

It imports no reader, since `record` adds its start-up to every job.
"""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext

import click

from irlens_tui.cli import ERROR
from irlens_tui.cli.command_names import COMMAND_NAMES, PROGRAM, load_command
from irlens_tui.model.failure import report_failure
from irlens_tui.model.problem import AmbiguousId
from irlens_tui.report.output import progress_on_terminal, warn
from irlens_tui.storage.raw import drain_in_background
from irlens_tui.terminal.safe_text import safe

_INTERRUPTED = 130
_WITH_PROGRESS = ("ls", "show", "diff", "stats", "blame")
"""The others leave the terminal to the browser, to a job or to git's pager."""
_COMPLETION_VARIABLE = "_IRLENS_TUI_COMPLETE"
_INHERITED_PIPE = re.compile(r"(?:--against=)?(?:-|/dev/stdin|/(?:dev|proc/self)/fd/(\d{1,9}))")
"""`-`, or the `/dev/fd/63` that a shell gives for `<(job)`."""


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    if request := os.environ.get(_COMPLETION_VARIABLE):
        from irlens_tui.cli.completion import complete

        return complete(_COMPLETION_VARIABLE, request)
    command_name, its_arguments = _split_off_command(list(arguments))
    try:
        return _run_command(command_name, its_arguments)
    finally:
        if command_name != "record":  # Its arguments and its input are the job's.
            _protect_writers(arguments)


def _split_off_command(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Return the command's name, or None for the browser, and the arguments for it."""
    if arguments[:1] == ["help"] and not os.path.exists("help"):
        arguments = [*arguments[1:2], "--help"]
    if arguments[:1] == ["--demo"] and arguments[1:2] and arguments[1] in COMMAND_NAMES:
        return arguments[1], ["--demo", *arguments[2:]]
    if arguments and arguments[0] in COMMAND_NAMES:
        return arguments[0], arguments[1:]
    return None, arguments


def _protect_writers(arguments: Sequence[str]) -> None:
    """Have the named pipes drained, since the command may have ended before it opened them."""
    for argument in arguments:
        if pipe := _INHERITED_PIPE.fullmatch(argument):
            drain_in_background(int(pipe[1] or 0))


def _run_command(command_name: str | None, arguments: list[str]) -> int:
    command = load_command(command_name)
    name = f"{PROGRAM} {command_name}" if command_name else PROGRAM
    try:
        with progress_on_terminal() if command_name in _WITH_PROGRESS else nullcontext():
            code = command.main(arguments, name, standalone_mode=False, help_option_names=["-h", "--help"])
    except click.ClickException as error:
        warn(f"{error.format_message()} (see `{name} --help`)")
    except click.Abort:
        return _INTERRUPTED
    except AmbiguousId as error:
        warn(str(error))
        print(*(f"  {safe(candidate)}" for candidate in error.candidates), sep="\n", file=sys.stderr)
    except OSError as error:
        warn(f"the output could not be written: {error.strerror}")
    except Exception as error:  # Python's own exit code for this would be 1, which `diff` uses for "changed".
        warn(report_failure(error))
    else:
        return int(code or 0)
    return ERROR
