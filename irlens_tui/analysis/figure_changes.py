"""The figures of each kernel or op in two runs, the worst regression first."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from irlens_tui.analysis.kernels import KernelRow, kernel_rows
from irlens_tui.analysis.ops import op_rows_of
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.analysis.row_pairing import Presence, pair_rows, presence
from irlens_tui.model.records import Dims
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns

KERNEL_FIGURES = (
    "total_us",
    "mean_us",
    "spill_bytes",
    "registers",
    "shared_bytes",
    "occupancy_pct",
    "launches",
    "num_warps",
    "num_stages",
    "compile_us",
)
"""In the order in which they decide the worst regression."""
OP_FIGURES = ("device_us", "self_us", "count")
_LIKENESS: Sequence[Callable[[KernelRow], Hashable]] = (
    lambda row: (row.name, row.grid, row.block, row.op),
    lambda row: (row.name, row.grid, row.block),
    lambda row: row.name,
)


class FigureChange(NamedTuple):
    name: str
    entry: Entry | None
    status: Presence
    figures: Mapping[str, tuple[float | None, float | None]]
    estimates: tuple[str, ...] = ()
    grids: tuple[Dims, ...] = ()
    """What tells a measured kernel's rows apart. Two, if it changed."""

    def difference(self, figure: str) -> float | None:
        old, new = self.figures[figure]
        if self.status != "paired" and figure in ("total_us", "self_us", "device_us"):
            return (new or 0) - (old or 0) if old or new else None
        return None if old is None or new is None else new - old


def kernel_changes(runs: TwoRuns) -> list[FigureChange]:
    old, new = _kernels_of(runs.old), _kernels_of(runs.new)
    changes = []
    by_entry = {row.entry: row for row in old if row.entry}
    for row in [row for row in new if row.entry]:
        entry = runs.standing_for(row.entry) if row.entry else None
        partner = runs.partners(entry)[0] if entry else None
        changes.append(_kernel_change(by_entry.pop(partner, None) if partner else None, row, entry))
    changes += [_kernel_change(row, None, runs.standing_for(entry)) for entry, row in by_entry.items()]
    measured_old, measured_new = ([row for row in rows if not row.entry] for rows in (old, new))
    changes += [_kernel_change(a, b, None) for a, b in pair_rows(measured_old, measured_new, _LIKENESS)]
    return _worst_first(changes, KERNEL_FIGURES)


def op_changes(runs: TwoRuns) -> list[FigureChange]:
    before, after = _op_totals(runs.old), _op_totals(runs.new)
    changes = []
    for name in before | after:
        old, new = before.get(name, {}), after.get(name, {})
        figures = {figure: (old.get(figure), new.get(figure)) for figure in OP_FIGURES}
        changes.append(FigureChange(name, None, presence(before.get(name), after.get(name)), figures))
    return _worst_first(changes, OP_FIGURES)


def _op_totals(run: Side) -> dict[str, dict[str, float]]:
    """By framework op, since instruction numbers and program ids differ between runs."""
    totals: dict[str, dict[str, float]] = {}
    recordings = recordings_in(run.workspace.facts)
    for row in op_rows_of(run.workspace, recordings[0]) if recordings and run.top is None else ():
        sums = totals.setdefault(row.op_name or row.name, {})
        for figure in OP_FIGURES:
            if (value := getattr(row, figure)) is not None:
                sums[figure] = sums.get(figure, 0) + value
    return totals


def _kernels_of(run: Side) -> list[KernelRow]:
    rows = kernel_rows(run.workspace, recordings_in(run.workspace.facts)[:1])
    return [row for row in rows if row.entry and run.top in row.entry.lineage()] if run.top else rows


def _kernel_change(old: KernelRow | None, new: KernelRow | None, entry: Entry | None) -> FigureChange:
    figures = {name: (getattr(old, name, None), getattr(new, name, None)) for name in KERNEL_FIGURES}
    name = next(row.name for row in (new, old) if row)
    estimates = tuple({figure: None for row in (old, new) if row for figure in row.estimated})
    grids = tuple(dict.fromkeys(row.grid for row in (old, new) if row and row.grid))
    return FigureChange(name, entry, presence(old, new), figures, estimates, grids)


def _worst_first(changes: list[FigureChange], figures: Sequence[str]) -> list[FigureChange]:
    def badness(change: FigureChange) -> list[float]:
        growth = {name: change.difference(name) or 0 for name in figures}
        return [-by if name == "occupancy_pct" else by for name, by in growth.items()]

    return sorted(changes, key=badness, reverse=True)
