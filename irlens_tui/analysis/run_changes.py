"""What differs between two runs: where each kernel or module parts, and the figures that moved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

from irlens_tui.analysis.kernels import KernelRow, kernel_rows
from irlens_tui.analysis.ops import op_rows
from irlens_tui.diff.comparison import count_texts
from irlens_tui.diff.matching import NONE
from irlens_tui.diff.result import Counts, Diff, Status
from irlens_tui.diff.rewrites.grouping import find_rewrites
from irlens_tui.diff.rewrites.wording import Heading, heading
from irlens_tui.diff.words import compact
from irlens_tui.model.node import RANK
from irlens_tui.model.records import Dims
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import Side, TwoRuns

_BY_SEVERITY: tuple[Status, ...] = ("same", "cosmetic", "unknown", "lowered", "added", "removed", "changed")
DIFFERENT = ("changed", "added", "removed", "lowered")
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

Row = TypeVar("Row")


def worst(statuses: Sequence[Status]) -> Status:
    """A container that is in both runs, but gained or lost a step, has changed."""
    found: Status = max(statuses, key=_BY_SEVERITY.index) if statuses else "unknown"
    return "changed" if found in DIFFERENT and len(set(statuses)) > 1 else found


class StepChange(NamedTuple):
    entry: Entry
    counts: Counts
    ops: Mapping[str, tuple[int, int]]
    definitions: tuple[str, ...]
    rewrites: tuple[Heading, ...]
    """Only the step where the runs part has them, since later ones repeat its difference."""


class Difference(NamedTuple):
    """A kernel, compile or module, and those of its steps that differ. The first is where the runs part."""

    entry: Entry
    status: Status
    steps: Sequence[StepChange]
    uncompared: Sequence[Entry]
    ends: Sequence[StepChange]
    """Its results, once they have been compared."""
    is_update: bool
    """It takes the place of the one yielded before it."""
    source: StepChange | None
    """The edit to its source, if there is one and a step differs."""


def differences(runs: TwoRuns, top: Entry | None = None) -> Iterator[Difference]:
    """Each as soon as it is seen to differ, then with its result, and last with all the steps between."""
    for subject, group in groupby(runs.tree.steps(top), _subject):
        entries = list(group)
        own_steps = [entry for entry in entries if entry.parent is subject]
        results = [entry for entry in entries if entry.node.is_result] or (own_steps or entries)[-1:]
        known: dict[Entry, StepChange] = {}
        parted = False
        for entry in entries:
            if entry not in known:
                known[entry] = _step_change(runs, entry, with_rewrites=not parted)
            if not parted and known[entry].counts.status == "changed":
                parted = True
                yield _difference(runs, subject, known, (), is_update=False)
                known |= {end: _step_change(runs, end, False) for end in results if end not in known}
                yield _difference(runs, subject, known, results, is_update=True)
        yield _difference(runs, subject, {entry: known[entry] for entry in entries}, results, parted)


def _difference(
    runs: TwoRuns,
    subject: Entry,
    known: Mapping[Entry, StepChange],
    results: Sequence[Entry],
    is_update: bool,
) -> Difference:
    steps, in_both = list(known.values()), all(runs.partners(subject))
    status = worst([step.counts.status for step in steps])
    differing = [step for step in steps if in_both and step.counts.status in DIFFERENT]
    uncompared = [step.entry for step in steps if step.counts.status == "unknown"]
    ends = [known[end] for end in results]
    source = _edited_source(runs, subject) if differing else None
    return Difference(subject, status, differing, uncompared, ends, is_update, source)


def _edited_source(runs: TwoRuns, subject: Entry) -> StepChange | None:
    changes = (_step_change(runs, entry, False) for entry in subject.children if runs.is_source(entry))
    return next((change for change in changes if change.counts.status == "changed"), None)


def _subject(entry: Entry) -> Entry:
    above = [e for e in entry.lineage() if e.node.family != RANK]
    return next(
        (e for e in reversed(above[:-1]) if e.node.kind == "kernel" or e.node.identity), (above or [entry])[0]
    )


def _step_change(runs: TwoRuns, entry: Entry, with_rewrites: bool) -> StepChange:
    pair = runs.run_pair(entry)
    texts = pair.texts()
    if texts and texts[0].content == texts[1].content:
        return StepChange(entry, count_texts(*texts), {}, (), ())
    comparison = pair.compare()
    diff = comparison.diff
    if diff is None or comparison.status != "changed":
        return StepChange(entry, comparison.counts, {}, (), ())
    rewrites = find_rewrites(diff).found if with_rewrites else ()
    headings = tuple(heading(diff, rewrite) for rewrite in rewrites)
    return StepChange(entry, comparison.counts, diff.ops, tuple(changed_definitions(diff)), headings)


def changed_definitions(diff: Diff) -> Iterator[str]:
    """Layout and type aliases, as lines of a diff."""
    for row in diff.changes:
        for sign, document, index in (("-", diff.old, row.old), ("+", diff.new, row.new)):
            if index != NONE and any(map(document.dialect.is_alias, document.statements[index].defs)):
                yield f"{sign} {compact(document, index)}"


@dataclass(frozen=True, eq=False)
class FigureChange:
    name: str
    entry: Entry | None
    status: str
    """`added`, `removed`, or for one that both runs have, `paired`."""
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
    measured = ([row for row in rows if not row.entry] for rows in (old, new))
    tiers = (lambda r: (r.name, r.grid, r.block, r.op), lambda r: (r.name, r.grid, r.block), lambda r: r.name)
    changes += [_kernel_change(a, b, None) for a, b in pair_rows(next(measured), next(measured), tiers)]
    return _worst_first(changes, KERNEL_FIGURES)


def op_changes(runs: TwoRuns) -> list[FigureChange]:
    """By framework op, since instruction numbers and program ids differ between runs."""
    totals: defaultdict[str, dict[bool, dict[str, float]]] = defaultdict(dict)
    for is_new, run in enumerate((runs.old, runs.new)):
        for row in op_rows(run.workspace) if run.top is None else ():
            sums = totals[row.op_name or row.name].setdefault(bool(is_new), {})
            for figure in OP_FIGURES:
                if (value := getattr(row, figure)) is not None:
                    sums[figure] = sums.get(figure, 0) + value
    changes = []
    for name, sides in totals.items():
        old, new = sides.get(False, {}), sides.get(True, {})
        figures = {figure: (old.get(figure), new.get(figure)) for figure in OP_FIGURES}
        changes.append(FigureChange(name, None, _presence(False in sides, True in sides), figures))
    return _worst_first(changes, OP_FIGURES)


def _kernels_of(run: Side) -> list[KernelRow]:
    rows = kernel_rows(run.workspace)
    return [row for row in rows if row.entry and run.top in row.entry.lineage()] if run.top else rows


def pair_rows(
    old: list[Row], new: list[Row], tiers: Sequence[Callable[[Row], Hashable]]
) -> Iterator[tuple[Row | None, Row | None]]:
    for identity in tiers:
        waiting: defaultdict[Hashable, list[Row]] = defaultdict(list)
        for row in reversed(old):
            waiting[identity(row)].append(row)
        unpaired = []
        for row in new:
            if waiting[identity(row)]:
                yield waiting[identity(row)].pop(), row
            else:
                unpaired.append(row)
        old, new = [row for rows in waiting.values() for row in reversed(rows)], unpaired
    yield from ((row, None) for row in old)
    yield from ((None, row) for row in new)


def _presence(in_old: bool, in_new: bool) -> str:
    if in_old and in_new:
        return "paired"
    return "added" if in_new else "removed"


def _kernel_change(old: KernelRow | None, new: KernelRow | None, entry: Entry | None) -> FigureChange:
    figures = {name: (getattr(old, name, None), getattr(new, name, None)) for name in KERNEL_FIGURES}
    name = next(row.name for row in (new, old) if row)
    estimates = tuple({figure: None for row in (old, new) if row for figure in row.estimated})
    grids = tuple(dict.fromkeys(row.grid for row in (old, new) if row and row.grid))
    return FigureChange(name, entry, _presence(bool(old), bool(new)), figures, estimates, grids)


def _worst_first(changes: list[FigureChange], figures: Sequence[str]) -> list[FigureChange]:
    def badness(change: FigureChange) -> list[float]:
        return [(change.difference(name) or 0) * (-1 if name == "occupancy_pct" else 1) for name in figures]

    return sorted(changes, key=badness, reverse=True)
