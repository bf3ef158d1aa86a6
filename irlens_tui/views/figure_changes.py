"""The kernel table and the op table of two runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from irlens_tui.analysis.figure_changes import (
    KERNEL_FIGURES,
    OP_FIGURES,
    FigureChange,
    kernel_changes,
    op_changes,
)
from irlens_tui.analysis.kernel_names import short_name
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.model.wording import duration, number, size
from irlens_tui.report.table import ESTIMATE, Column, Table
from irlens_tui.terminal.safe_text import safe
from irlens_tui.views.change_rows import IN_ONE_RUN, change_text, figure_fields
from irlens_tui.views.columns import dims, entry_target, variant_label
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


def _cell(figure: str, change: FigureChange) -> tuple[float, str] | None:
    """Sorts by the difference."""
    if change.figures[figure] == (None, None):
        return None
    text = change_text(change.figures[figure], _FIGURES[figure][1], unknown="–")
    return change.difference(figure) or 0, ESTIMATE + text if figure in change.estimates else text


def _record(change: FigureChange) -> Mapping[str, object]:
    about = {"id": change.entry and change.entry.id, "name": change.name, "status": change.status}
    return {**about, **figure_fields(change.figures, change.difference), "estimated": change.estimates}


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
    changes: Sequence[FigureChange],
    figures: Sequence[str],
    spell_name: Callable[[str], str] = str,
) -> Table:
    labels = Labels()

    def text(cell: Any) -> str:
        return str(cell[1])

    columns = [
        Column(title, lambda change: change.name, spell_name, max_width=48),
        Column("variant", lambda change: variant_label(labels, change.entry), max_width=40),
        Column("in", lambda change: IN_ONE_RUN.get(change.status)),
        *(Column(_FIGURES[figure][0], partial(_cell, figure), text, numeric=True) for figure in figures),
        Column("grid", lambda change: " → ".join(map(dims, change.grids)) or None),
    ]
    notes = ["old → new, the worst regression first."]
    chosen = _chosen_recordings(runs)
    return Table(
        columns,
        changes,
        f"Neither run has {title}s.",
        _record,
        notes=notes,
        target=entry_target,
        caveats=chosen,
        lead=" ".join(chosen),
    )


def compared_kernels(runs: TwoRuns, request: Request) -> Table:
    return _table(runs, "kernel", kernel_changes(runs), KERNEL_FIGURES, short_name)


def compared_ops(runs: TwoRuns, request: Request) -> Table:
    return _table(runs, "op", op_changes(runs), OP_FIGURES)
