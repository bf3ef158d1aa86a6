"""The first rows of a table, for an overview."""

from collections.abc import Iterator, Sequence
from typing import Any

from irlens_tui.report.page import Section
from irlens_tui.report.table import Table
from irlens_tui.views.table_sections import row_sections
from irlens_tui.views.targets import OpenTab
from irlens_tui.workspace.tree import Entry, is_within

HEADLINE_ROWS = 5


def rows_within(rows: Sequence[Any], top: Entry) -> list[Any]:
    """Those whose `entry` is at or below `top`. The root has them all."""
    return [row for row in rows if is_within(row.entry, top)]


def first_rows(view: str, table: Table, rows: Sequence[Any], titles: Sequence[str]) -> Iterator[Section]:
    """Under the columns of those titles, each leading where it does in the table."""
    others = [column.title for column in table.columns if column.title not in titles]
    yield from row_sections(table, rows[:HEADLINE_ROWS], without=others)
    yield from more_in_tab(view, len(rows))


def more_in_tab(view: str, count: int) -> Iterator[Section]:
    if count > HEADLINE_ROWS:
        yield Section([(f"and {count - HEADLINE_ROWS:,} more", "faint")], target=OpenTab(view))
