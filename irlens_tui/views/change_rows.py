"""The rows and columns of a table of two runs: old, new and the difference."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from irlens_tui.report.page import Target
from irlens_tui.report.table import Column, Table
from irlens_tui.workspace.tree import Entry

Figure = tuple[float | None, float | None]
"""Old and new. None is unknown."""
IN_ONE_RUN = {"added": "new only", "removed": "old only"}


class ChangeRow(NamedTuple):
    """A row of a table of two runs."""

    entry: Entry | None
    fields: Mapping[str, object]
    figures: Mapping[str, Figure]
    target: Target | None = None

    def difference(self, figure: str) -> float | None:
        old, new = self.figures[figure]
        return None if old is None or new is None else new - old


def change_table(
    columns: Sequence[Column],
    rows: Sequence[ChangeRow],
    empty: str,
    notes: Sequence[str],
    caveats: Sequence[str],
) -> Table:
    return Table(columns, rows, empty, _record, notes=notes, target=lambda row: row.target, caveats=caveats)


def _record(change: ChangeRow) -> Mapping[str, object]:
    return {**change.fields, **figure_fields(change.figures, change.difference)}


def figure_fields(
    figures: Mapping[str, Figure], difference: Callable[[str], float | None]
) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, (old, new) in figures.items():
        fields |= {f"old_{name}": old, f"new_{name}": new, f"delta_{name}": difference(name)}
    return fields


def change_text(figure: Figure, spell: Callable[[float], str], unknown: str = "unknown") -> str:
    """As in "4 KiB → 6 KiB (+2 KiB)"."""
    old, new = figure
    before, after = (unknown if value is None else spell(value) for value in figure)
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


def _place_of(change: ChangeRow) -> str | None:
    file, line = change.fields["file"], change.fields["line"]
    return f"{str(file).rpartition('/')[2]}:{line}" if file else None


PLACE_COLUMN = Column("source", _place_of, max_width=24)
STATUS_COLUMN = Column("in", lambda change: IN_ONE_RUN.get(change.fields["status"]))
