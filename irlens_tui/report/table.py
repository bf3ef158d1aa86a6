"""A table's columns and rows, and its plain, JSON and CSV forms. The browser draws the same tables."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from os.path import commonprefix
from typing import Any, NamedTuple

from irlens_tui.model.wording import value_text
from irlens_tui.report.page import Target
from irlens_tui.terminal.safe_text import safe

ESTIMATE = "~"
_FORMULA_STARTS = ("=", "+", "-", "@")


class Column(NamedTuple):
    title: str
    value: Callable[[Any], Any]
    format: Callable[[Any], str] = value_text
    numeric: bool = False
    field: str = ""
    """Its name among a row's `estimated`."""
    max_width: int = 60

    def text(self, row: Any) -> str:
        value = self.value(row)
        if value is None:
            return ""
        text = safe(self.format(value))
        return ESTIMATE + text if self.field in getattr(row, "estimated", ()) else text


def column(title: str, name: str, format: Callable[[Any], str] = value_text, numeric: bool = True) -> Column:
    return Column(title, attrgetter(name), format, numeric=numeric, field=name)


@dataclass
class Table:
    columns: Sequence[Column]
    rows: Sequence[Any]
    empty: str
    """Why there may be no rows."""
    record: Callable[[Any], Mapping[str, object]] = lambda row: {}
    _: KW_ONLY
    notes: Sequence[str] = ()
    target: Callable[[Any], Target | None] = lambda row: None
    """Where Enter leads. With none, it shows all that is known of the row."""
    caveats: Sequence[str] = ()
    """What could not be checked. Commands print these as warnings, whatever the format."""
    lead: str = ""
    """A sentence above the table, without which its figures would mislead."""

    def __post_init__(self) -> None:
        self.columns = [c for c in self.columns if any(c.value(row) is not None for row in self.rows)]


def fields_of(*names: str) -> Callable[[Any], Mapping[str, object]]:
    values = attrgetter(*names)
    return lambda row: dict(zip(names, values(row), strict=True))


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(0, width - 1)] + "…"


def without_shared_middles(names: Sequence[str], width: int) -> list[str]:
    """Leave out what different names share, where they would look the same once cut to `width`.

    `sm80_xmma_gemm_tile64` beside `sm80_xmma_gemm_tile128` becomes `sm80_xm…tile64`.
    """
    alike = defaultdict(set)
    for name in names:
        if "<" not in name:  # A template is told apart by its argument.
            alike[shorten(name, width)].add(name)
    distinct = {}
    for group in alike.values():
        if len(group) > 1:
            shared = commonprefix(list(group))  # noqa: RUF071
            start = max(shared.rfind("_") + 1, len(shared) - width // 4)
            for name in group:
                end = shorten(name[start:], width // 2 + 2)
                kept = width - len(end) - 1
                if 0 < kept < start:
                    distinct[name] = f"{name[:kept]}…{end}"
    return [distinct.get(name, name) for name in names]


def plain_lines(table: Table) -> Iterator[str]:
    if not table.rows:
        yield table.empty
        return
    if table.lead:
        yield table.lead
    columns = []
    for table_column in table.columns:
        cells = [table_column.title, *map(table_column.text, table.rows)]
        width = max(map(len, cells))
        if table_column is not table.columns[-1] and width > table_column.max_width:
            if table_column is table.columns[0]:
                cells = without_shared_middles(cells, table_column.max_width)
            cells = [shorten(cell, table_column.max_width) for cell in cells]
            width = table_column.max_width
        columns.append([cell.rjust(width) if table_column.numeric else cell.ljust(width) for cell in cells])
    yield from ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    yield from table.notes


def csv_text(table: Table) -> str:
    records = [table.record(row) for row in table.rows]
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    if records:
        writer.writerow(records[0])
        writer.writerows(map(_csv_cell, record.values()) for record in records)
    return buffer.getvalue()


def _csv_cell(value: object) -> object:
    """Make a value safe for CSV.

    A spreadsheet runs text that starts like a formula, so such text gets a leading quote.
    """
    if value is None or type(value) in (int, float):
        return value
    text = safe(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
