"""The kernel table and the op table of two runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from irlens_tui.analysis.changes import Change, Row
from irlens_tui.analysis.figure_changes import (
    KERNEL_FIGURES,
    OP_FIGURES,
    kernel_changes,
    op_changes,
)
from irlens_tui.analysis.kernels import KernelRow, short_name
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.model.wording import duration, number, size
from irlens_tui.report.table import ESTIMATE, Column, Table
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.columns import dims, entry_target, variant_label
from irlens_tui.views.two_runs import STATUS_COLUMN, change_text, table_of_changes
from irlens_tui.views.view import Request
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.two_runs import TwoRuns

_FIGURES: Mapping[str, tuple[str, Callable[[float], str]]] = {
    "total_us": ("total", duration),
    "mean_us": ("mean", duration),
    "device_us": ("on GPU", duration),
    "self_us": ("self", duration),
    "spill_bytes": ("spills", size),
    "registers": ("regs", number),
    "shared_bytes": ("shared", size),
    "occupancy_pct": ("occ %", number),
    "launches": ("launches", number),
    "count": ("count", number),
    "num_warps": ("warps", number),
    "num_stages": ("stages", number),
    "compile_us": ("compile", duration),
}
_EMPTY = {
    "kernel": "Neither run has a kernel of Triton, Inductor, XLA GPU or nvFuser, or a profile of any.",
    "op": "Neither run has a profile that times its ops.",
}


def _cell(figure: str, change: Change[Any]) -> tuple[float, str] | None:
    """Return the difference, by which the column sorts, and the text."""
    if change.figures[figure] == (None, None):
        return None
    text = change_text(change.figures[figure], _FIGURES[figure][1], unknown="–")
    return change.difference(figure) or 0, ESTIMATE + text if figure in (change.estimates or ()) else text


def _chosen_recordings(runs: TwoRuns) -> list[str]:
    """Say which recording was compared, for each side that has several."""
    sentences = []
    for side in (runs.old, runs.new):
        names = [recording.name for recording in recordings_in(side.workspace.facts)]
        if len(names) > 1:
            sentences.append(
                safe(f"{side.title} has {len(names)} recordings; only the last, {names[0]}, is compared.")
            )
    return sentences


def _table(
    runs: TwoRuns,
    title: str,
    changes: Sequence[Change[Row]],
    figures: Sequence[str],
    name_of: Callable[[Row], str],
    spell_name: Callable[[str], str] = str,
) -> Table:
    labels = Labels()
    columns = [
        Column(title, lambda change: name_of(change.row), spell_name, max_width=48),
        Column("variant", lambda change: variant_label(labels, change.entry), max_width=40),
        STATUS_COLUMN,
        *(Column(_FIGURES[name][0], partial(_cell, name), itemgetter(1), numeric=True) for name in figures),
        Column("grid", _grids),
    ]
    chosen = _chosen_recordings(runs)
    return table_of_changes(
        columns,
        changes,
        _EMPTY[title],
        lambda row: {"id": None, "name": name_of(row)},
        notes=["old → new, the worst regression first."],
        target=entry_target,
        caveats=chosen,
        lead=" ".join(chosen),
    )


def _grids(change: Change[Any]) -> str | None:
    """Name the grid that tells a measured kernel's rows apart, or both grids if it changed."""
    grids = [row.grid for row in (change.old, change.new) if isinstance(row, KernelRow) and row.grid]
    return " → ".join(map(dims, dict.fromkeys(grids))) or None


def compared_kernels(runs: TwoRuns, request: Request) -> Table:
    return _table(runs, "kernel", kernel_changes(runs), KERNEL_FIGURES, lambda row: row.name, short_name)


def compared_ops(runs: TwoRuns, request: Request) -> Table:
    return _table(runs, "op", op_changes(runs), OP_FIGURES, str)
