"""Puts rows into two columns."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Row


def level_rows(rows: Sequence[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    """Yield the row for the left column and for the right. Runs of one-sided rows share their height."""
    left: list[Row] = []
    right: list[Row] = []
    for row in rows:
        if row.new == NONE:
            left.append(row)
        elif row.old == NONE:
            right.append(row)
        else:
            if left or right:
                yield from zip_longest(left, right)
                left = []
                right = []
            yield row, row
    yield from zip_longest(left, right)
