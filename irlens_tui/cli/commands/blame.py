"""Which steps add or remove matching lines."""

import click

from irlens_tui.analysis.blame import blame
from irlens_tui.analysis.pattern import Pattern
from irlens_tui.analysis.uncompared import Uncompared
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
@click.option("--moves", is_flag=True, help="Also list the steps that move such a line, as a hoist does.")
@json_option
def command(opening: Opening, pattern: str, moves: bool, as_json: bool) -> int:
    """List the steps that add or remove matching lines."""
    regex = Pattern(pattern)
    workspace, out = opening.workspace().read(), Output()
    steps = workspace.tree.steps(opening.select(workspace), release=True)
    found, uncompared = None, Uncompared()
    for found in blame(workspace, regex, steps, uncompared, moves):
        if as_json:
            out.json(blame_record(found, moves))
        else:
            out.lines(blame_lines(found))
        if out.closed:
            break
    if found is None:
        which = "none of the steps that were compared" if uncompared else "no step"
        does = "adds, removes or moves" if moves else "adds or removes"
        warn(f"{which} {does} a line that matches {pattern!r}")
    if uncompared:
        out.flush()
        warn(uncompared.sentence())
    return finish(out, workspace)
