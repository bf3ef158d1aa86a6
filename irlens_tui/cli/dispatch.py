"""Chooses the command, and turns every failure into a line and an exit code."""

import sys
from collections.abc import Sequence
from importlib import import_module

import click

from irlens_tui.cli.options import ERROR
from irlens_tui.model.failure import report_failure
from irlens_tui.report.output import warn
from irlens_tui.terminal.safe_text import safe
from irlens_tui.workspace.ids import AmbiguousId

_INTERRUPTED = 130
_COMMAND_NAMES = ("ls", "show", "diff", "stats", "blame", "layout", "git-diff")


def run(arguments: Sequence[str]) -> int:
    if arguments and arguments[0] in _COMMAND_NAMES:
        module, name = f"commands.{arguments[0].replace('-', '_')}", f"irlens-tui {arguments[0]}"
        arguments = arguments[1:]
    else:
        module, name = "browse", "irlens-tui"
    command: click.Command = import_module(f"irlens_tui.cli.{module}").command
    try:
        code = command.main(list(arguments), name, standalone_mode=False, help_option_names=["-h", "--help"])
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
