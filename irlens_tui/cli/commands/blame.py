"""Which steps add or remove matching lines."""

import click

from irlens_tui.analysis.blame import blame, compile_pattern
from irlens_tui.cli.options import (
    Opening,
    finish,
    json_option,
    opening_options,
)
from irlens_tui.report.blame import blame_lines, blame_record
from irlens_tui.report.output import Output, warn


@click.command("blame")
@opening_options
@click.option("--find", "pattern", metavar="REGEX", required=True, help="What to look for in each line.")
@json_option
def command(opening: Opening, pattern: str, as_json: bool) -> int:
    """List the steps that add or remove matching lines."""
    regex = compile_pattern(pattern)
    workspace, out = opening.workspace().read(), Output()
    found = None
    for found in blame(workspace, regex, workspace.tree.steps(opening.select(workspace), release=True)):
        if as_json:
            out.json(blame_record(found))
        else:
            out.lines(blame_lines(found))
        if out.closed:
            break
    if found is None:
        warn(f"no step adds or removes a line that matches {pattern!r}")
    return finish(out, workspace)
