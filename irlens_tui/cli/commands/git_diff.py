"""git's external diff driver."""

import os
from collections.abc import Sequence

import click

from irlens_tui.model.problem import TraceError
from irlens_tui.report import steps
from irlens_tui.report.output import Output
from irlens_tui.workspace.run import Run
from irlens_tui.workspace.two_runs import Side, TwoRuns

_UNMERGED = 1
_CHANGED = 7
_RENAMED = 9
"""How many arguments git gives for each."""


# A path may start with a dash, so there is no -h.
@click.command("git-diff", add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.help_option("--help")
@click.argument("arguments", nargs=-1, metavar="PATH OLD OLD-HEX OLD-MODE NEW NEW-HEX NEW-MODE")
def command(arguments: Sequence[str]) -> int:
    """Be git's diff driver for IR files.

    \b
      git config diff.ir.command 'irlens-tui git-diff' && echo '*.hlo diff=ir' >> .gitattributes

    Exit 0 whatever the files hold, since git stops at any other code.
    """
    if len(arguments) not in (_UNMERGED, _CHANGED, _RENAMED):
        raise click.UsageError("git calls this with seven arguments; to compare two files, use `diff`")
    out = Output()
    if len(arguments) == _UNMERGED:
        out.line(f"* Unmerged path {arguments[0]}")
    else:
        path, old, _, old_mode, new, _, new_mode = arguments[:_CHANGED]
        names = (f"a/{path}", f"b/{arguments[_CHANGED] if len(arguments) == _RENAMED else path}")
        if old_mode != new_mode and os.devnull not in (old, new):
            out.line(f"# {names[1]}: mode {old_mode} → {new_mode}")
        try:
            _print_diff(out, (old, new), names)
        except TraceError as error:
            reason = str(error).replace(old, names[0])  # git's temporary file means nothing to the user.
            out.line(f"# {names[1]} is not compared (see `git diff --no-ext-diff`): {reason}")
    out.flush()
    return 0


def _print_diff(out: Output, files: tuple[str, str], names: tuple[str, str]) -> None:
    # A relative path is the file in the working tree, which may be called `-`.
    paths = [os.path.abspath(file) if os.path.getsize(file) else os.devnull for file in files]
    if paths == [os.devnull, os.devnull]:
        out.line(f"# {names[1]}: empty")
        return
    old, new = (Side(Run([path], any_text=True)) for path in paths)
    workspace = TwoRuns(old, new).read()
    if workspace.has_two_trees:
        out.line(f"# {names[0]} → {names[1]}")
    for pair in map(workspace.pair, workspace.tree.steps()):
        if not workspace.has_two_trees:
            pair = pair._replace(
                files=(names[0] if pair.old else os.devnull, names[1] if pair.new else os.devnull)
            )
        compared = steps.ComparedPair.of(pair, raw=False)
        for warning in compared.comparison.warnings:
            out.line(f"# {compared.title}: {warning}")
        steps.print_diff(out, compared)
    for problem in workspace.health().problems:
        out.line(f"# {problem}")
