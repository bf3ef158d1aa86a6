"""Sorts and filters a table's rows, off the UI thread."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.report.table import Column, Table


class Sort(NamedTuple):
    title: str
    """Of the column."""
    descending: bool


def arranged_rows(table: Table, sort: Sort | None, words: Sequence[str]) -> Sequence[Any]:
    """Sort the rows that have every word. Rows without a value to sort by come last."""
    rows = [row for row in table.rows if _matches(table.columns, row, words)] if words else table.rows
    column = next((column for column in table.columns if sort and column.title == sort.title), None)
    if column is None or sort is None:
        return rows
    known = [row for row in rows if column.value(row) is not None]
    unknown = [row for row in rows if column.value(row) is None]
    return sorted(known, key=column.value, reverse=sort.descending) + unknown


def _matches(columns: Sequence[Column], row: Any, words: Sequence[str]) -> bool:
    checkpoint()
    said = " ".join(str(column.value(row) or "") for column in columns if not column.numeric).lower()
    return all(word in said for word in words)
