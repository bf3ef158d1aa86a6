"""The tree."""

import click

from irlens_tui.cli.options import Opening, finish, json_option, opening_options
from irlens_tui.report.listing import print_tree
from irlens_tui.report.output import Output, warn


@click.command("ls")
@opening_options
@click.option("--changes", is_flag=True, help="Also say what each step changed.")
@json_option
def command(opening: Opening, changes: bool, as_json: bool) -> int:
    """List the tree, with the ids that --at takes."""
    workspace = opening.workspace().read()
    out = Output()
    print_tree(out, workspace, opening.select(workspace), changes, as_json)
    if not workspace.tree.root.children:
        warn("a profile has tables but no tree; see `irlens-tui stats`")
    return finish(out, workspace)
