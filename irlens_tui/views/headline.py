"""The first rows of a table, for an overview."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from irlens_tui.report.page import Section, text_line
from irlens_tui.report.table import Table, plain_lines
from irlens_tui.views.details import about_row
from irlens_tui.views.targets import OpenTab
from irlens_tui.workspace.tree import Entry, is_within

HEADLINE_ROWS = 5


def rows_within(rows: Sequence[Any], top: Entry) -> list[Any]:
    """Those whose `entry` is at or below `top`. The root has them all."""
    return [row for row in rows if is_within(row.entry, top)]


def first_rows(view: str, table: Table, rows: Sequence[Any], titles: Sequence[str]) -> Iterator[Section]:
    """Under the columns of those titles, each leading where it does in the table."""
    if not rows:
        return
    columns = [column for column in table.columns if column.title in titles]
    short = replace(table, columns=columns, rows=rows[:HEADLINE_ROWS], notes=(), lead="")
    header, *lines = plain_lines(short)
    yield text_line(header, "faint")
    for row, line in zip(short.rows, lines, strict=False):
        yield Section([(line, "")], target=table.target(row) or about_row(table, row))
    yield from more_in_tab(view, len(rows))


def more_in_tab(view: str, count: int) -> Iterator[Section]:
    if count > HEADLINE_ROWS:
        yield Section([(f"and {count - HEADLINE_ROWS:,} more", "faint")], target=OpenTab(view))
