"""The figures of each kernel or op in two runs, the worst regression first."""

from collections.abc import Callable, Hashable, Sequence

from irlens_tui.analysis.changes import Change, Row
from irlens_tui.analysis.kernels import KernelRow, kernel_rows
from irlens_tui.analysis.ops import op_rows_of
from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.diff.sequences import pair_by_key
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
_TIMES = ("total_us", "self_us", "device_us")


def kernel_changes(runs: TwoRuns) -> list[Change[KernelRow]]:
    """Pair compiled kernels as the tree of both runs does, and measured ones by name and launch shape."""
    old = _kernels_of(runs.old)
    new = _kernels_of(runs.new)

    def in_tree(row: KernelRow) -> Entry | None:
        return runs.standing_for(row.entry) if row.entry else None

    old_by_entry = {row.entry: row for row in old if row.entry}
    changes = []
    for row in new:
        if row.entry:
            entry = in_tree(row)
            partner = runs.partners(entry)[0] if entry else None
            changes.append(_kernel_change(old_by_entry.pop(partner, None) if partner else None, row, entry))
    changes += [_kernel_change(row, None, in_tree(row)) for row in old_by_entry.values()]
    measured_old = [row for row in old if not row.entry]
    measured_new = [row for row in new if not row.entry]
    for old_row, new_row in pair_by_key(measured_old, measured_new, *_LIKENESS).rows():
        changes.append(_kernel_change(old_row, new_row, None))
    return _worst_first(changes, KERNEL_FIGURES)


def op_changes(runs: TwoRuns) -> list[Change[str]]:
    """Compare the totals of each op. A row is the op's name."""
    before = _op_totals(runs.old)
    after = _op_totals(runs.new)
    changes = []
    for name in before | after:
        figures = {
            figure: (before.get(name, {}).get(figure), after.get(name, {}).get(figure))
            for figure in OP_FIGURES
        }
        old = name if name in before else None
        new = name if name in after else None
        changes.append(Change(old, new, None, figures, additive=_TIMES, estimates=()))
    return _worst_first(changes, OP_FIGURES)


def _op_totals(run: Side) -> dict[str, dict[str, float]]:
    """Sum the figures by framework op, since instruction numbers and program ids differ between runs."""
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


def _kernel_change(old: KernelRow | None, new: KernelRow | None, entry: Entry | None) -> Change[KernelRow]:
    figures = {name: (getattr(old, name, None), getattr(new, name, None)) for name in KERNEL_FIGURES}
    estimates = tuple({figure: None for row in (old, new) if row for figure in row.estimated})
    return Change(old, new, entry, figures, additive=_TIMES, estimates=estimates)


def _worst_first(changes: list[Change[Row]], figures: Sequence[str]) -> list[Change[Row]]:
    def badness(change: Change[Row]) -> list[float]:
        growth = {name: change.difference(name) or 0 for name in figures}
        return [-by if name == "occupancy_pct" else by for name, by in growth.items()]

    return sorted(changes, key=badness, reverse=True)
