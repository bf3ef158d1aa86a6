"""Makes a view's table of two runs, and leads from an entry of both runs to each run and back."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from irlens_tui.analysis.changes import Change, Figure, Row
from irlens_tui.report.page import Target
from irlens_tui.report.table import Column, Table
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace

_IN_ONE_RUN = {"added": "new only", "removed": "old only"}
STATUS_COLUMN = Column("in", lambda change: _IN_ONE_RUN.get(change.status))


def table_of_changes(
    columns: Sequence[Column],
    changes: Sequence[Change[Row]],
    empty: str,
    record: Callable[[Row], Mapping[str, object]],
    *,
    old_fields: Sequence[str] = (),
    new_fields: Sequence[str] = (),
    notes: Sequence[str] = (),
    target: Callable[[Change[Row]], Target | None] = lambda change: None,
    caveats: Sequence[str] = (),
    lead: str = "",
) -> Table:
    """Make a table of two runs from a view's paired rows. `record` gives the fields of one run's row.

    In the table's records, each figure becomes `old_`, `new_` and `delta_`, and `id` is that of the tree of
    both runs. `status` is added, and so are `old_` of the `old_fields` and `new_` of the `new_fields`.
    """

    def record_of_change(change: Change[Row]) -> Mapping[str, object]:
        fields = {name: value for name, value in record(change.row).items() if name not in change.figures}
        if "id" in fields:
            fields["id"] = change.entry.id if change.entry else None
        fields["status"] = change.status
        for run, row, names in (("old", change.old, old_fields), ("new", change.new, new_fields)):
            for name in names:
                fields[f"{run}_{name}"] = None if row is None else record(row)[name]
        for name, (old, new) in change.figures.items():
            fields |= {f"old_{name}": old, f"new_{name}": new, f"delta_{name}": change.difference(name)}
        if change.estimates is not None:
            fields["estimated"] = change.estimates
        return fields

    return Table(
        columns, changes, empty, record_of_change, notes=notes, target=target, caveats=caveats, lead=lead
    )


def change_text(figure: Figure, spell: Callable[[float], str], unknown: str = "unknown") -> str:
    """Word a figure of two runs, as in "4 KiB → 6 KiB (+2 KiB)"."""
    old, new = figure
    before, after = (unknown if value is None else spell(value) for value in figure)
    if old == new:
        return before
    if old is None or new is None:
        return f"{before} → {after}"
    sign = "+" if new > old else ""
    return f"{before} → {after} ({sign}{spell(new - old)})"


def change_column(title: str, figure: str, spell: Callable[[float], str]) -> Column:
    def value(change: Change[Any]) -> Figure:
        return change.figures[figure]

    return Column(title, value, partial(change_text, spell=spell), numeric=True)


def go_to(workspace: Workspace, entry: Entry, line: int | None = None) -> Target:
    """Lead to an entry of a single run, also if the workspace has two."""
    if not isinstance(workspace, TwoRuns):
        return GoTo(entry, line)

    def look_up() -> Target:
        shown = workspace.standing_for(entry) or workspace.tree.root.children[0]
        return GoTo(shown, line, on_new=workspace.partners(shown)[1] is entry, other_run=True)

    return Lookup(look_up)


def with_marks(name: str, entry: Entry) -> str:
    """Add the marks that tell the runs of one folder apart, as in `1 jit_step [run2]`."""
    marks = " ".join(mark for above in entry.lineage() for mark in above.node.marks)
    return f"{name} [{marks}]" if marks else name


def so_far(workspace: Workspace, entry: Entry) -> str:
    """Return the words that end a headline if it leaves out ranks."""
    return " (ranks read so far)" if entry.parent is None and workspace.unread_ranks() else ""


def by_run(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Join the caveats of two runs, each saying which run it is about."""
    return [
        *(f"Both runs: {caveat}" for caveat in old if caveat in new),
        *(f"Old run: {caveat}" for caveat in old if caveat not in new),
        *(f"New run: {caveat}" for caveat in new if caveat not in old),
    ]
