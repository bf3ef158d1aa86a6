"""What a change did to the final code, and to the figures that both runs recorded."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from irlens_tui.analysis.changes import Change, Figure
from irlens_tui.analysis.figure_changes import kernel_changes, op_changes
from irlens_tui.analysis.findings.changes import changes_between
from irlens_tui.analysis.findings.finding import SEVERITIES, Finding
from irlens_tui.analysis.findings.search import KERNELS_EXAMINED_UNASKED, can_have_findings
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.loops import Loop, hottest_loop, scaled_by_work, spell_scaled
from irlens_tui.analysis.gpu.subjects import has_compiled_kernels, kernel_around
from irlens_tui.analysis.kernels import KernelRow, short_name
from irlens_tui.analysis.program.collectives import programs_in
from irlens_tui.analysis.program.compiles import compiles_in, graph_breaks
from irlens_tui.analysis.program.memory import memories
from irlens_tui.analysis.program.phases import totals_in
from irlens_tui.analysis.summary.changes import step_name
from irlens_tui.analysis.summary.gpu_time import time_split_change
from irlens_tui.analysis.summary.programs import Program, Programs, Step
from irlens_tui.analysis.summary.rows import Row
from irlens_tui.analysis.unknowns import Unknowns
from irlens_tui.diff.result import DIFFERENT, UNCHANGED
from irlens_tui.model.node import VARIANT
from irlens_tui.model.wording import duration, first_few, number, plural, size
from irlens_tui.workspace.labels import Labels
from irlens_tui.workspace.tree import Entry, is_within
from irlens_tui.workspace.two_runs import Side

Spelling = Callable[[float], str]

_IN_ONE_RUN = {"added": "is only in the new run", "removed": "is only in the old run"}
_FINDING_WEIGHTS = {"error": 2, "major": 1, "minor": 0.01}
"""Where a finding ranks among the figures, whose weights go up to 1."""
_OPS_NAMED = 4
_TIMES_NAMED = 3
_KERNEL_FIGURES: Sequence[tuple[str, str, Spelling]] = (
    ("spill_bytes", "spills", size),
    ("registers", "registers", number),
    ("shared_bytes", "shared memory", size),
)


class Effect(NamedTuple):
    row: Row
    weight: float | None
    """The change as a share of the larger value. It is 0 for the same, and None for unknown."""


def final_code(programs: Programs) -> Row | None:
    """Say how the final code differs. Return None if the runs have no code."""
    ends = [
        (program, program.steps[entry])
        for program in sorted(programs.by_entry.values(), key=lambda program: -program.size)
        for entry in programs.final_steps(program.entry, list(program.steps))
        if not _is_kernel_of(program, entry)
    ]
    if not ends:
        return None
    differing = [(program, step) for program, step in ends if step.counts.status in DIFFERENT]
    kernels = _kernel_steps(programs)
    changed_kernels = [step.entry for step in kernels if step.counts.status in DIFFERENT]
    row = Row("code", "", "final code")
    if differing:
        labels = Labels() if len(programs.by_entry) > 1 else None
        each = [_end_row(program, step, labels) for program, step in differing]
        text = "the final code differs"
        if len(ends) > 1:
            text += f" in {len(differing):,} of {len(ends):,} places"
        return row._replace(text=text, new="changed", entry=each[0].entry, details=each)
    if changed_kernels:
        text = f"the final code differs in {plural(len(changed_kernels), 'kernel')}"
        return row._replace(text=text, new="changed", entry=changed_kernels[0])
    row = row._replace(entry=ends[0][1].entry)
    if not all(step.counts.status in UNCHANGED for _, step in ends):
        return row._replace(text="not all of the final code could be compared", new="unknown")
    if any(program.is_partial for program, _ in ends):
        return row._replace(text="the final code is the same up to where it is cut off", new="unknown")
    return row._replace(text="the final code is the same", new="same")


def _end_row(program: Program, step: Step, labels: Labels | None) -> Row:
    name = step_name(program, step.entry)
    if labels and program.entry.parent and program.entry is not step.entry:
        name += f" of {labels.title(program.entry)}"
    text = f"{name} {_IN_ONE_RUN.get(step.counts.status, step.counts.brief)}"
    if step.counts.status == "changed":
        text += " lines before the cut" if program.is_partial else " lines"
    if step.ops:
        text += "; " + first_few([f"{op} {old} → {new}" for op, (old, new) in step.ops.items()], _OPS_NAMED)
    return Row("code", text, step.entry.node.name, step.counts.removed, step.counts.added, step.entry)


def _kernel_steps(programs: Programs) -> list[Step]:
    """List the last step of each kernel."""
    last: dict[Entry, Step] = {}
    for program in programs.by_entry.values():
        for entry, step in program.steps.items():
            kernel = entry if entry.node.kind == "kernel" else entry.parent
            if kernel and (kernel.node.kind == "kernel" or _is_kernel_of(program, entry)):
                last[kernel] = step
    return list(last.values())


def _is_kernel_of(program: Program, step: Entry) -> bool:
    """Say whether a step ends a pipeline of its own that was generated from the program's final graph."""
    return step.node.is_result and program.is_past_result(step) and step not in program.results


def figure_rows(programs: Programs) -> list[Row]:
    """List the figures that changed, the largest change first. Then say which are the same, or unknown."""
    runs = programs.runs
    sides = runs.sides_of(programs.top)
    kernels = [change for change in kernel_changes(runs) if is_within(change.entry, programs.top)]
    effects = [
        *_measured_time(programs, kernels),
        *_hot_loops(programs, kernels),
        *_kernels(programs, kernels),
        *_findings(programs, kernels),
        _figure("memory", "peak memory", _of_both(sides, _peak_memory), size, "memory"),
        *_collectives(sides),
        *_compiles(sides),
        _compile_times(sides),
    ]
    if programs.top is None and (split := time_split_change(runs)):
        effects.append(Effect(*split))
    changed = sorted((effect for effect in effects if effect.weight), key=_rank)
    rows = [effect.row for effect in changed]
    for kind, lead, weight in (("same", "the same", 0), ("unknown", "unknown", None)):
        if members := [effect.row for effect in effects if effect.weight == weight]:
            names = ", ".join(row.name for row in members)
            rows.append(Row(kind, f"{lead}: {names}", names, folded=members))
    return rows


def _rank(effect: Effect) -> tuple[int, float]:
    """Order by weight, but lead with errors, and then with the hot loops.

    A smaller block needs fewer registers and less shared memory, so by those a slower kernel looks better.
    """
    weight = effect.weight or 0
    if weight >= _FINDING_WEIGHTS["error"]:
        return 0, -weight
    return (1 if effect.row.kind == "loops" else 2), -weight


def _figure(kind: str, name: str, figure: Figure, spell: Spelling, table: str) -> Effect:
    old, new = figure
    row = Row(kind, name, name, old, new, table=table)
    if old is None or new is None:
        lacking = {(True, True): "either", (True, False): "the old", (False, True): "the new"}
        return Effect(
            row._replace(text=f"{name}: not recorded in {lacking[old is None, new is None]} run"), None
        )
    if old == new:
        return Effect(row._replace(text=f"{name} {spell(new)}"), 0)
    text = f"{name} {spell(old)} → {spell(new)}"
    if old and spell is not number:
        text += f" ({(new - old) / old:+.0%})" if abs(new - old) >= old / 100 else " (under 1%)"
    return Effect(row._replace(text=text), abs(new - old) / max(old, new))


def _of_both(sides: Sequence[Side | None], measure: Callable[[Side], float | None]) -> Figure:
    old, new = (measure(side) if side else None for side in sides)
    return old, new


def _kernels(programs: Programs, changes: Sequence[Change[KernelRow]]) -> Iterator[Effect]:
    compiled = [change for change in changes if change.row.entry]
    steps = _kernel_steps(programs)
    old = sum(change.old is not None for change in compiled)
    new = sum(change.new is not None for change in compiled)
    if not compiled:
        old = sum(step.counts.status != "added" for step in steps)
        new = sum(step.counts.status != "removed" for step in steps)
    if any(step.counts.status == "unknown" for step in steps) and old != new:
        yield _figure("kernels", "kernels", (None, None), number, "kernels")
        return
    effect = _figure("kernels", "kernels", (old or None, new or None), number, "kernels")
    if changed := [step.entry for step in steps if step.counts.status == "changed"]:
        names = first_few(list(dict.fromkeys(map(_kernel_name, changed))), 2)
        row = effect.row._replace(text=f"{effect.row.text}; the code of {len(changed):,} changed: {names}")
        effect = Effect(row, max(effect.weight or 0, len(changed) / len(steps)))
    if not compiled and steps:
        effect = effect._replace(row=effect.row._replace(table="", entry=steps[0].entry))
    yield effect
    for figure, name, spell in _KERNEL_FIGURES:
        known = [change for change in compiled if change.difference(figure) is not None]
        if not known:
            continue
        most = max(known, key=lambda change: abs(change.difference(figure) or 0))
        if most.difference(figure):
            name += f" of {most.row.name}"
        if figure in (most.estimates or ()):
            name += " (estimated)"
        yield _figure("kernels", name, most.figures[figure], spell, "kernels")


def _hot_loops(programs: Programs, changes: Sequence[Change[KernelRow]]) -> Iterator[Effect]:
    """Compare the hot loops of the kernels that were compiled anew, for the same amount of work."""
    runs = programs.runs
    pairs = dict.fromkeys(
        (change.entry, change.old.entry, change.new.entry)
        for change in changes
        if change.old and change.new and change.old.hash != change.new.hash
    )
    if len(pairs) > KERNELS_EXAMINED_UNASKED:
        row = Row("loops", "hot loops: open the table to compare this many", "hot loops", table="loops")
        yield Effect(row, None)
        return
    for shown, before, after in pairs:
        old = _hottest_loop(runs.old, before)
        new = _hottest_loop(runs.new, after)
        if shown is None or old is None or new is None:
            continue
        costs = [
            _figure("loops", title, figure, spell_scaled, "loops")
            for title, figure in scaled_by_work(old, new).items()
        ]
        changed = sorted((cost for cost in costs if cost.weight), key=lambda cost: -(cost.weight or 0))
        if changed:
            first, *others = (cost.row for cost in changed)
            name = f"hot loop of {_name_of(shown)}"
            row = first._replace(text=f"{name} (static counts): {first.text}", name=f"{name}: {first.name}")
            yield Effect(row._replace(details=others), changed[0].weight)


def _hottest_loop(side: Side, kernel: Entry | None) -> Loop | None:
    if kernel is None or kernel_around(side.workspace, kernel) is not kernel:
        return None
    return hottest_loop(CompiledKernel(side.workspace, kernel))


def _kernel_name(step: Entry) -> str:
    return step.node.name if step.node.kind == "kernel" or step.parent is None else _name_of(step.parent)


def _name_of(kernel: Entry) -> str:
    """Name a kernel. A variant's label is its hash, and any other label is shorter than the name."""
    return kernel.node.name if kernel.node.family == VARIANT else kernel.label


def _measured_time(programs: Programs, kernels: Sequence[Change[KernelRow]]) -> Iterator[Effect]:
    """Compare the time of each call, since one run may have made more calls than the other."""
    table = "kernels"
    calls = [
        (short_name(change.row.name), change.figures["mean_us"], change.row.timed_launches or 0)
        for change in kernels
        if any(change.figures["mean_us"])
    ]
    if not calls and programs.top is None:
        table = "ops"
        calls = [
            (change.row, _per_call(change), int(change.figures["count"][1] or 0))
            for change in op_changes(programs.runs)
        ]
    shared = [(name, old, new, count) for name, (old, new), count in calls if old and new]
    if not shared:
        yield _figure("time", "measured time", (None, None), duration, "")
        return
    shared.sort(key=lambda call: -abs(call[2] - call[1]) * call[3])
    each = [
        _figure("time", f"{name}, per call:", (old, new), duration, table).row._replace(name=name)
        for name, old, new, _ in shared[:_TIMES_NAMED]
        if old != new
    ]
    if lone := len(calls) - len(shared):
        each.append(Row("time", f"left out: {lone:,} that only one run measured", "in one run", table=table))
    totals = sum(old * count for _, old, _, count in shared), sum(new * count for _, _, new, count in shared)
    effect = _figure("time", f"measured time of the {table} in both runs", totals, duration, table)
    if effect.weight or lone:
        row = effect.row._replace(text=f"{effect.row.text}, at the new run's numbers of calls", details=each)
        effect = Effect(row, max(effect.weight or 0, lone / len(calls)))
    yield effect


def _per_call(change: Change[str]) -> Figure:
    figure = "device_us" if any(change.figures["device_us"]) else "self_us"
    totals = zip(change.figures[figure], change.figures["count"], strict=True)
    old, new = (total / count if total and count else None for total, count in totals)
    return old, new


def _findings(programs: Programs, kernels: Sequence[Change[KernelRow]]) -> Iterator[Effect]:
    runs = programs.runs
    row = Row("findings", "findings: none is new or gone", "findings", table="findings")
    if not runs.has_rows(can_have_findings):
        return
    if sum(change.row.entry is not None for change in kernels) > KERNELS_EXAMINED_UNASKED:
        yield Effect(row._replace(text="findings: open the table to check this many kernels"), None)
        return
    changes, unchecked = changes_between(runs)
    changes = [change for change in changes if is_within(change.entry, programs.top)]
    for status, word in (("added", "new"), ("removed", "gone")):
        if findings := [change.row for change in changes if change.status == status]:
            findings.sort(key=lambda finding: SEVERITIES.index(finding.severity))
            titles = (f"{each.rule} in {each.name} ({each.severity})" for each in findings)
            names = first_few(list(dict.fromkeys(titles)), 2)
            counts = (0, len(findings)) if status == "added" else (len(findings), 0)
            text = f"{plural(len(findings), 'finding')} {word}: {names}"
            told = row._replace(text=text, name=f"findings {word}", old=counts[0], new=counts[1])
            yield Effect(told, _FINDING_WEIGHTS[findings[0].severity])
    for change in changes:
        if change.old and change.new and change.old.severity != change.new.severity:
            name = f"{change.new.rule} in {change.new.name}"
            old = change.old.severity
            new = change.new.severity
            told = row._replace(text=f"{name}: {old} → {new}", name=name, old=old, new=new)
            yield Effect(told, _FINDING_WEIGHTS["major"])
    if unchecked:
        rules = ", ".join(dict.fromkeys(unknown.subject for unknown in unchecked))
        yield Effect(row._replace(text=f"not checked: {rules}", name="some findings"), None)
    elif (changes or runs.has_rows(has_compiled_kernels)) and all(_is_unchanged(each) for each in changes):
        yield Effect(row._replace(old=len(changes), new=len(changes)), 0)


def _is_unchanged(change: Change[Finding]) -> bool:
    return change.old is not None and change.new is not None and change.old.severity == change.new.severity


def _peak_memory(side: Side) -> float | None:
    """Return the highest peak of any module in the device's main memory."""
    unknowns = Unknowns()
    peaks = [memory.peak_bytes for memory in memories(side.workspace, side.top, unknowns) if not memory.space]
    return None if unknowns else max(peaks, default=None)


def _collectives(sides: Sequence[Side | None]) -> Iterator[Effect]:
    counts: list[float | None] = []
    volumes: list[float | None] = []
    for side in sides:
        searched = programs_in(side.workspace, side.top, Unknowns(), with_origins=False) if side else None
        if searched is None or not (searched.searched and searched.is_whole):
            counts.append(None)
            volumes.append(None)
            continue
        sizes = [each.collective.bytes for each in searched.communications]
        counts.append(len(sizes))
        volumes.append(None if None in sizes else sum(filter(None, sizes)))
    if not any(counts):
        yield _figure("collectives", "collectives", (counts[0], counts[1]), number, "")
        return
    yield _figure("collectives", "number of collectives", (counts[0], counts[1]), number, "collectives")
    yield _figure("collectives", "bytes in collectives", (volumes[0], volumes[1]), size, "collectives")


def _compiles(sides: Sequence[Side | None]) -> Iterator[Effect]:
    unknowns = Unknowns()
    old, new = (compiles_in(side.workspace, side.top, unknowns) if side else [] for side in sides)
    if not (old and new):
        return
    breaks: Figure = len(graph_breaks(old)), len(graph_breaks(new))
    if unknowns.has("graph breaks"):
        breaks = None, None
    failures = [sum(bool(each.summary.failure) for each in compiles) for compiles in (old, new)]
    yield _figure("compiles", "compiles", (len(old), len(new)), number, "compiles")
    yield _figure("compiles", "graph breaks", breaks, number, "compiles")
    if any(failures):
        yield _figure("compiles", "failed compiles", (failures[0], failures[1]), number, "compiles")


def _compile_times(sides: Sequence[Side | None]) -> Effect:
    name = "compile time"
    totals = [totals_in(side.workspace, side.top) for side in sides if side]
    if any(each.incomplete for each in totals):
        name += " (without the phases that never ended)"
    table = "time" if any(each.total_us for each in totals) else "kernels"
    return _figure("compile_time", name, _of_both(sides, _compile_time), duration, table)


def _compile_time(side: Side) -> float | None:
    """Take the time of the logged phases, or else that of the kernels if none came from a cache."""
    totals = totals_in(side.workspace, side.top)
    if totals.total_us:
        return totals.total_us
    tree = side.workspace.tree
    kernels = [
        each for each in side.workspace.facts.kernels.values() if is_within(tree.get(each.node), side.top)
    ]
    times = [kernel.compile_us for kernel in kernels]
    return sum(filter(None, times)) if times and all(times) else None
