"""Names the commands, and guesses which one a mistyped word meant."""

import os
from importlib import import_module

import click

PROGRAM = "irlens-tui"
COMMAND_NAMES = ("record", "ls", "show", "diff", "stats", "blame", "layout", "git-diff")

_SYNONYMS = {"list": "ls", "tree": "ls", "cat": "show", "print": "show", "compare": "diff", "table": "stats"}
_MIN_LIKENESS = 0.7


def load_command(name: str | None) -> click.Command:
    """Import a command, or the browser for None. Only the one that runs is imported, which saves time."""
    module = "browse" if name is None else f"commands.{name.replace('-', '_')}"
    command: click.Command = import_module(f"irlens_tui.cli.{module}").command
    return command


def command_meant_by(word: str) -> str | None:
    """Return `diff` for `dif` or `compare`, unless a file has that name."""
    if os.path.lexists(word) or not word.replace("-", "").isalpha():
        return None
    from difflib import get_close_matches

    likely = get_close_matches(word.lower(), [*COMMAND_NAMES, *_SYNONYMS, "help"], 1, _MIN_LIKENESS)
    return _SYNONYMS.get(likely[0], likely[0]) if likely else None
