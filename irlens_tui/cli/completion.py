"""Answers a shell that asks how the command line could go on."""

import glob

import click
from click.shell_completion import CompletionItem, shell_complete

from irlens_tui.cli.command_names import COMMAND_NAMES, PROGRAM, load_command


class _Program(click.Group):
    """Shows click the commands as a group. Any other first word belongs to the browser."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in COMMAND_NAMES:
            return args[0], load_command(args[0]), args[1:]
        return PROGRAM, load_command(None), args

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Complete the first word, which may be a command, a path or an option of the browser."""
        if incomplete.startswith("-"):
            browser = load_command(None)
            return browser.shell_complete(click.Context(browser), incomplete)
        names = [name for name in COMMAND_NAMES if name.startswith(incomplete)]
        if not names:
            return [CompletionItem(incomplete, type="file")]
        # A shell offers either its own paths or our words, so the paths are listed here.
        paths = sorted(glob.glob(f"{glob.escape(incomplete)}*"))
        return [CompletionItem(word) for word in (*names, *filter(str.isprintable, paths))]


def complete(variable: str, request: str) -> int:
    """Print the script for a request such as `bash_source`, or the words for `bash_complete`."""
    program = _Program(PROGRAM, add_help_option=False, context_settings={"ignore_unknown_options": True})
    return shell_complete(program, {}, PROGRAM, variable, request)
