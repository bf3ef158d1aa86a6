"""One text."""

import click

from irlens_tui.cli.options import Opening, finish, json_option, opening_options
from irlens_tui.model.problem import TraceError
from irlens_tui.report.output import Output, warn
from irlens_tui.workspace.two_runs import Side


@click.command("show")
@opening_options
@json_option
def command(opening: Opening, as_json: bool) -> int:
    """Print one text as the producer wrote it."""
    workspace, out = opening.workspace().read(), Output()
    entry = opening.select(workspace) or Side(workspace).only_text()
    if entry is None:
        raise click.UsageError("say which text with --at ID; `irlens-tui ls` lists the ids")
    if entry.node.text is None:
        below = ", ".join(child.id for child in workspace.tree.children(entry)[:8])
        raise TraceError(f"{entry.id} has no text. " + (f"Below it: {below}" if below else entry.node.note))
    text = entry.node.text()
    for warning in text.warnings:
        warn(f"{entry.id}: {warning}")
    if text.incomplete:
        warn(f"{entry.id}: the text is incomplete (cut off)")
    if as_json:
        out.json(
            {"id": entry.id, "dialect": text.dialect, "incomplete": text.incomplete, "text": text.content}
        )
    else:
        out.verbatim(text.content)
    return finish(out, workspace)
