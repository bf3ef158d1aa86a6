"""One text."""

import click

from irlens_tui.analysis.model.outline import ModelOutline
from irlens_tui.cli.options import Opening, finish, json_option, opening_options
from irlens_tui.diff.document import Document
from irlens_tui.model.problem import TraceError
from irlens_tui.model.text import Text
from irlens_tui.report.output import Output, warn
from irlens_tui.views.outline import OutlinePage, outline_lines, outline_records
from irlens_tui.workspace.two_runs import Side


@click.command("show")
@opening_options
@click.option("--outline", is_flag=True, help="The modules of a model's graph, with equal layers folded.")
@json_option
def command(opening: Opening, outline: bool, as_json: bool) -> int:
    """Print one text as the producer wrote it, or its outline."""
    workspace = opening.workspace().read()
    out = Output()
    entry = opening.select(workspace) or Side(workspace).only_text()
    if entry is None:
        raise click.UsageError("say which text with --at ID; `irlens-tui ls` lists the ids")
    if entry.node.text is None:
        below = ", ".join(child.id for child in workspace.tree.children(entry)[:8])
        raise TraceError(f"{entry.id} has no text. " + (f"Below it: {below}" if below else entry.node.note))
    text = entry.node.text()
    for warning in text.warnings:
        warn(f"{entry.id}: {warning}")
    for remark in entry.node.remarks() if entry.node.remarks else ():
        warn(f"remark: {remark}")
    if text.incomplete:
        warn(f"{entry.id}: the text is incomplete (cut off)")
    if outline:
        _print_outline(out, text, as_json)
    elif as_json:
        out.json(
            {"id": entry.id, "dialect": text.dialect, "incomplete": text.incomplete, "text": text.content}
        )
    else:
        out.verbatim(text.content)
    return finish(out, workspace)


def _print_outline(out: Output, text: Text, as_json: bool) -> None:
    document = Document(text)
    outline = ModelOutline(document)
    if document.is_cut:
        warn("the graph is cut off, so its outline lacks the rest")
    if as_json:
        for record in outline_records(outline):
            out.json(record)
    else:
        out.lines(outline_lines(OutlinePage(outline, unfolds=True).sections()))
