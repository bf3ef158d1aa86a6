"""Which steps add or remove matching lines."""

import click

from irlens_tui.analysis.blame import blame
from irlens_tui.analysis.pattern import Pattern
from irlens_tui.analysis.source_blame import SourceLine, blame_source
from irlens_tui.analysis.unknowns import NOTHING_COMPARED, Unknowns
from irlens_tui.cli.options import Opening, finish, json_option, opening_options
from irlens_tui.report.blame import blame_lines, blame_record
from irlens_tui.report.output import Output, warn


@click.command("blame")
@opening_options
@click.option("--find", "pattern", metavar="REGEX", help="What to look for in each line.")
@click.option("--source", metavar="FILE:LINE", help="Instead, follow what came from this line of Python.")
@click.option("--moves", is_flag=True, help="Also list the steps that move such a line, as a hoist does.")
@json_option
def command(opening: Opening, pattern: str | None, source: str | None, moves: bool, as_json: bool) -> int:
    """List the steps that add or remove matching lines, or that touch what one line of yours became."""
    if (pattern is None) == (source is None) or (source and moves):
        raise click.UsageError("give either --find REGEX, with --moves if you like, or --source FILE:LINE")
    wanted = SourceLine.parse(source) if source is not None else Pattern(pattern or "")
    workspace, out = opening.workspace().read(), Output()
    steps = workspace.tree.steps(opening.select(workspace), release=True)
    found, uncompared = None, Unknowns()
    if isinstance(wanted, SourceLine):
        rows = blame_source(workspace, wanted, steps, uncompared)
    else:
        rows = blame(workspace, wanted, steps, uncompared, moves)
    for found in rows:
        if as_json:
            out.json(blame_record(workspace, found, moves))
        else:
            out.lines(blame_lines(workspace, found))
        if out.closed:
            break
    if found is None and source:
        warn(f"no line of IR names {source} as its source; some dumps record no locations")
    elif found is None and not uncompared.compared and not uncompared:
        warn(NOTHING_COMPARED)
    elif found is None:
        which = "none of the steps that were compared" if uncompared else "no step"
        does = "adds, removes or moves" if moves else "adds or removes"
        warn(f"{which} {does} a line that matches {pattern!r}")
    if uncompared:
        out.flush()
        warn(uncompared.summary())
    return finish(out, workspace)
