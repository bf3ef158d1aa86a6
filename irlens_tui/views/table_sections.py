"""A table as sections: for a page that has more than the table, or as its first rows in an overview."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from irlens_tui.report.page import Section, paragraph, text_line
from irlens_tui.report.table import Table, plain_lines
from irlens_tui.views.targets import OpenTab, TableRow
from irlens_tui.workspace.tree import Entry, is_within

HEADLINE_ROWS = 5


def row_sections(
    table: Table, rows: Sequence[Any] | None = None, without: Sequence[str] = ()
) -> Iterator[Section]:
    """Yield a table's rows as sections that lead where they do. `without` names the columns to leave out."""
    columns = [column for column in table.columns if column.title not in without]
    shown = replace(table, columns=columns, rows=table.rows if rows is None else rows, notes=(), lead="")
    if not shown.rows:
        return
    header, *lines = plain_lines(shown)
    yield text_line(header, "faint")
    for row, line in zip(shown.rows, lines, strict=True):
        yield Section([(line, "")], target=table.target(row) or TableRow(table, row))


def remarks(table: Table) -> Iterator[Section]:
    """Yield what a page says below its rows."""
    yield from (paragraph(note, "faint") for note in (table.notes if table.rows else [table.empty]))
    yield from (paragraph(caveat, "warning") for caveat in table.caveats)


def table_page(table: Table) -> list[Section]:
    return [*row_sections(table), *remarks(table)]


def rows_within(rows: Sequence[Any], top: Entry) -> list[Any]:
    """Return the rows whose `entry` is at or below `top`. The root has them all."""
    return [row for row in rows if is_within(row.entry, top)]


def first_rows(view: str, table: Table, rows: Sequence[Any], titles: Sequence[str]) -> Iterator[Section]:
    """Yield a table's first rows, with the columns of these titles. Each leads where it does in the table."""
    others = [column.title for column in table.columns if column.title not in titles]
    yield from row_sections(table, rows[:HEADLINE_ROWS], without=others)
    yield from more_in_tab(view, len(rows))


def more_in_tab(view: str, count: int) -> Iterator[Section]:
    if count > HEADLINE_ROWS:
        yield Section([(f"and {count - HEADLINE_ROWS:,} more", "faint")], target=OpenTab(view))
