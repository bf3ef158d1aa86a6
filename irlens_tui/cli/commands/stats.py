"""The tables."""

from typing import get_args

import click

from irlens_tui.analysis.navigation import owner_of
from irlens_tui.cli.options import Opening, against_option, finish, json_option, opening_options
from irlens_tui.model.records import OpGrouping
from irlens_tui.report.output import Output, warn
from irlens_tui.report.table import Table, csv_text, plain_lines
from irlens_tui.views.registry import TABS
from irlens_tui.views.view import Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_TABLES = {tab.name: tab.view for tab in TABS if tab.view.table}
_VERDICT_LINES = 12


@click.command("stats")
@opening_options
@against_option
@click.option("--table", "name", type=click.Choice(list(_TABLES)), default="kernels", show_default=True)
@click.option("--no-benchmarks", is_flag=True, help="Leave the autotuner's launches out of the launch table.")
@click.option(
    "--by", "grouping", type=click.Choice(get_args(OpGrouping)), help="What a row of the op table is."
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="CSV with a header row.")
def command(
    opening: Opening,
    against: str | None,
    name: str,
    no_benchmarks: bool,
    grouping: OpGrouping | None,
    as_json: bool,
    as_csv: bool,
) -> int:
    """Print one of the browser's tables."""
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    if against and not _TABLES[name].table_of_two_runs:
        names = [other for other, view in _TABLES.items() if view.table_of_two_runs]
        raise click.UsageError(f"--against works with these tables: {', '.join(names)}")
    if grouping and (name != "ops" or against):
        raise click.UsageError("--by goes with --table ops, in one run")
    workspace = opening.workspace(against).read()
    out = Output()
    top = opening.select(workspace)
    request = Request(benchmarks=not no_benchmarks, grouping=grouping or "op", within=top)
    table = _table_within(_TABLES[name], workspace, request)
    if top and top.node.text and not table.rows and (owner := owner_of(top)):
        warn(f"{top.id} has no rows of its own; these are those of {owner.id}")
        table = _table_within(_TABLES[name], workspace, request._replace(within=owner))
    if as_json:
        for row in table.rows:
            out.json(table.record(row))
    elif as_csv:
        out.verbatim(csv_text(table))
    else:
        if isinstance(workspace, TwoRuns):
            out.lines(_verdict(workspace, top))
        out.lines(plain_lines(table))
    if not table.rows and (as_json or as_csv):
        warn(table.empty)
    for caveat in table.caveats:
        warn(caveat)
    return finish(out, workspace)


def _verdict(runs: TwoRuns, top: Entry | None) -> list[str]:
    """Return a short summary, to stand above the table. Two profiles have only their measured time."""
    from irlens_tui.analysis.summary.summary import summarise
    from irlens_tui.report.summary import summary_lines

    summary = summarise(runs, top, only_ends=True)
    if summary.verdict is None:
        times = [row for row in summary.sections["effect"] if row.kind == "time"]
        return [*(row.text for row in times), ""] if times else []
    return [*summary_lines(summary, _VERDICT_LINES), ""]


def _table_within(view: View, workspace: Workspace, request: Request) -> Table:
    table = view.table_of(workspace, request)
    if top := request.within:
        table.rows = [row for row in table.rows if _related(getattr(row, "entry", None), top)]
    return table


def _related(entry: Entry | None, top: Entry) -> bool:
    return entry is not None and (
        top in entry.lineage() or (entry.node.kind == "kernel" and entry in top.lineage())
    )
