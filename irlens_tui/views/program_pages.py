"""What the views about a whole program share: their rows as sections, and old, new and the difference."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from irlens_tui.report.page import Section, Target, paragraph, text_line
from irlens_tui.report.table import Column, Table, plain_lines
from irlens_tui.views.details import about_row
from irlens_tui.views.targets import GoTo, Lookup
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns
from irlens_tui.workspace.workspace import Workspace

Figure = tuple[float | None, float | None]
"""Old and new. None is unknown."""


class Change(NamedTuple):
    """A row of a table of two runs."""

    entry: Entry | None
    fields: Mapping[str, object]
    figures: Mapping[str, Figure]
    target: Target | None = None

    def difference(self, figure: str) -> float | None:
        old, new = self.figures[figure]
        return None if old is None or new is None else new - old


def change_record(change: Change) -> Mapping[str, object]:
    record = dict(change.fields)
    for figure, (old, new) in change.figures.items():
        record |= {f"old_{figure}": old, f"new_{figure}": new, f"delta_{figure}": change.difference(figure)}
    return record


def change_text(figure: Figure, spell: Callable[[float], str]) -> str:
    """As in "4 KiB → 6 KiB (+2 KiB)"."""
    old, new = figure
    before, after = ("unknown" if value is None else spell(value) for value in figure)
    if old == new:
        return before
    if old is None or new is None:
        return f"{before} → {after}"
    return f"{before} → {after} ({'+' if new > old else ''}{spell(new - old)})"


def change_column(title: str, figure: str, spell: Callable[[float], str]) -> Column:
    return Column(
        title, lambda change: change.figures[figure], partial(change_text, spell=spell), numeric=True
    )


def field_column(title: str, name: str, max_width: int = 60) -> Column:
    return Column(title, lambda change: change.fields[name], max_width=max_width)


def status_of(old: object, new: object) -> str:
    if old is None:
        return "added"
    return "removed" if new is None else "paired"


def sides_of(runs: TwoRuns, top: Entry | None) -> list[Side | None]:
    """The part of each run that an entry stands for. None for a run that lacks it."""
    if top is None or top.parent is None:
        return [runs.old, runs.new]
    parts = zip((runs.old, runs.new), runs.partners(top), strict=True)
    return [Side(side.workspace, part) if part else None for side, part in parts]


def go_to(workspace: Workspace, entry: Entry, line: int | None = None) -> Target:
    """`entry` is one of a single run, also if the workspace has two."""
    if not isinstance(workspace, TwoRuns):
        return GoTo(entry, line)

    def look_up() -> Target:
        shown = workspace.standing_for(entry) or workspace.tree.root.children[0]
        return GoTo(shown, line, on_new=workspace.partners(shown)[1] is entry, other_run=True)

    return Lookup(look_up)


def with_marks(name: str, entry: Entry) -> str:
    """They tell the runs of one folder apart: `1 jit_step [run2]`."""
    marks = " ".join(mark for above in entry.lineage() for mark in above.node.marks)
    return f"{name} [{marks}]" if marks else name


def row_sections(
    table: Table, rows: Sequence[Any] | None = None, without: Sequence[str] = ()
) -> Iterator[Section]:
    """A table's rows on a page that has more than the table. `without` names the columns to leave out."""
    columns = [column for column in table.columns if column.title not in without]
    shown = replace(table, columns=columns, rows=table.rows if rows is None else rows, notes=())
    if not shown.rows:
        return
    header, *lines = plain_lines(shown)
    yield text_line(header, "faint")
    for row, line in zip(shown.rows, lines, strict=True):
        yield Section([(line, "")], target=table.target(row) or about_row(table, row))


def remarks(table: Table) -> Iterator[Section]:
    """What a page says below its rows."""
    yield from (paragraph(note, "faint") for note in (table.notes if table.rows else [table.empty]))
    yield from (paragraph(caveat, "warning") for caveat in table.caveats)


def table_page(table: Table) -> list[Section]:
    return [*row_sections(table), *remarks(table)]


def so_far(workspace: Workspace, entry: Entry) -> str:
    """Ends a headline that leaves out ranks."""
    return " (ranks read so far)" if entry.parent is None and workspace.unread_ranks() else ""


def by_run(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """The caveats of two runs, each saying which run it is about."""
    return [
        *(f"Both runs: {caveat}" for caveat in old if caveat in new),
        *(f"Old run: {caveat}" for caveat in old if caveat not in new),
        *(f"New run: {caveat}" for caveat in new if caveat not in old),
    ]


def _place_of(change: Change) -> str | None:
    file, line = change.fields["file"], change.fields["line"]
    return f"{str(file).rpartition('/')[2]}:{line}" if file else None


PLACE_COLUMN = Column("source", _place_of, max_width=24)
STATUS_COLUMN = Column(
    "in", lambda change: {"added": "new only", "removed": "old only"}.get(change.fields["status"])
)
