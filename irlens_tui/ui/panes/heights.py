"""How the rows of the screen are shared between the code and the panes below it."""

from typing import NamedTuple

BOX_ROWS = 2
MIN_CODE_ROWS = 14
"""The code keeps these, unless a lower pane has the keyboard."""
_MIN_FOCUSED_ROWS = 10
_FOCUSED_SHARE = 0.45
_ROWS_PER_TABLE_ROW = 8
"""A table without the keyboard shows its first rows: one for so many rows of the screen."""


class Need(NamedTuple):
    rows: int = 0
    """With its box. 0 if the pane is hidden."""
    is_focused: bool = False


def lower_heights(room: int, note_rows: int, inspector: Need, table: Need) -> tuple[int, int]:
    """Return the heights of the inspector and the table. One that would crowd the code gets 0."""
    spare = room - BOX_ROWS - MIN_CODE_ROWS - note_rows
    large = min(max(_MIN_FOCUSED_ROWS, int(room * _FOCUSED_SHARE)), room - BOX_ROWS - 1)
    table_rows = min(table.rows, BOX_ROWS + room // _ROWS_PER_TABLE_ROW)
    if table.is_focused:
        table_rows = min(table.rows, large)
        one_line = min(inspector.rows, BOX_ROWS + 1)
        return _if_it_fits(one_line, spare - table_rows), table_rows
    if inspector.is_focused:
        inspector_rows = min(inspector.rows, large)
    else:
        inspector_rows = min(inspector.rows, large, spare)
        if inspector_rows <= BOX_ROWS:
            inspector_rows = 0
    return inspector_rows, _if_it_fits(table_rows, spare - inspector_rows)


def _if_it_fits(rows: int, spare: int) -> int:
    return rows if rows <= spare else 0
