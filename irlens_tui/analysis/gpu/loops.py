"""What one iteration of each innermost loop does in one program instance. These are static counts, not time.

The flops and bytes come from the ttgir. Barriers and spills are added later, so they are counted in the loop
of the machine code that ends at the same source line.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from irlens_tui.analysis.gpu.compiled import CompiledKernel, source_line
from irlens_tui.analysis.gpu.control_flow import MachineLoop
from irlens_tui.analysis.gpu.work import flops, load_bytes, region_of, store_bytes, times_run, work_inside
from irlens_tui.ir.graph import Op, Role
from irlens_tui.model.problem import TraceError
from irlens_tui.model.stack import Frame

_LONGEST_WAIT = 4
"""A loop of so few instructions only waits at a barrier in shared memory."""
_MEGA = 1_000_000
_MEBI = 1 << 20


class Loop(NamedTuple):
    """None is unknown."""

    place: Frame | None
    ttgir_line: int
    flops: int | None
    load_bytes: int | None
    store_bytes: int | None
    barriers: int | None
    spill_instructions: int | None
    weight: int
    """An estimate of how many iterations there are, which only ranks a kernel's loops."""
    ttgir_lines: set[int]
    """Those of its ops, from 0."""
    source_lines: set[Frame | None]

    def covers(self, file: str, line: int) -> bool:
        return Frame(file, line) in self.source_lines

    @property
    def moved_bytes(self) -> int | None:
        return _sum([self.load_bytes, self.store_bytes])

    @property
    def flops_per_byte(self) -> float | None:
        """Return None for a loop without a dot, whose elementwise arithmetic is not counted."""
        if not self.flops or not self.moved_bytes:
            return None
        return round(self.flops / self.moved_bytes, 2)


def innermost_loops(kernel: CompiledKernel) -> list[Loop]:
    return [_describe(kernel, parts) for parts in _joined_partitions(_innermost(kernel))]


def hottest_loop(kernel: CompiledKernel) -> Loop | None:
    """Choose the loop with the most flops, or else the most bytes. Return None if none can be read."""

    def work(loop: Loop) -> tuple[int, int]:
        return (loop.flops or 0) * loop.weight, (loop.moved_bytes or 0) * loop.weight

    try:
        return max(innermost_loops(kernel), key=work, default=None)
    except TraceError:
        return None


def scaled_by_work(old: Loop, new: Loop) -> dict[str, tuple[float | None, float | None]]:
    """Give the costs of two loops for the same amount of work, by title. Less is better in each.

    A larger block does more in an iteration, so its plain counts would look worse than they are.
    """
    costs = {"barriers": "barriers", "spill instructions": "spill_instructions"}
    if old.flops and new.flops:
        costs = {"bytes loaded": "load_bytes", "bytes stored": "store_bytes"} | costs
        unit = "MFLOP"
        works = (old.flops / _MEGA, new.flops / _MEGA)
    elif old.moved_bytes and new.moved_bytes:
        unit = "MiB moved"
        works = (old.moved_bytes / _MEBI, new.moved_bytes / _MEBI)
    else:
        return {}
    return {
        f"{title} per {unit}": (_ratio(getattr(old, field), works[0]), _ratio(getattr(new, field), works[1]))
        for title, field in costs.items()
    }


def spell_scaled(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:g}"


def _ratio(count: int | None, work: float) -> float | None:
    return None if count is None else round(count / work, 1)


def _innermost(kernel: CompiledKernel) -> list[Op]:
    def is_loop(op: Op) -> int:
        return op.role is Role.LOOP

    return [loop for loop in kernel.ttgir.with_role(Role.LOOP) if not work_inside(loop, is_loop)]


def _joined_partitions(loops: Iterable[Op]) -> list[list[Op]]:
    """Group the loops that are one in the source. Warp specialisation gives each partition a part of it."""
    groups: defaultdict[Hashable, list[Op]] = defaultdict(list)
    seen: Counter[Hashable] = Counter()
    for loop in loops:
        inside = loop
        while inside.parent and inside.parent.name != "ttg.warp_specialize":
            inside = inside.parent
        if inside.parent is None:
            groups[loop].append(loop)
            continue
        copy = (inside.parent, region_of(inside), loop.frames)
        seen[copy] += 1
        groups[inside.parent, loop.frames, seen[copy]].append(loop)
    return list(groups.values())


def _describe(kernel: CompiledKernel, parts: Sequence[Op]) -> Loop:
    first = parts[0]
    ops = [op for op in kernel.ttgir.ops if op in parts or op.enclosing(Role.LOOP) in parts]
    spills: int | None = 0
    if kernel.figures.spill_bytes != 0:
        spills = _count_instructions(kernel, "amdgcn" if kernel.is_amd else "sass", parts, Role.SPILL)
    return Loop(
        place=source_line(first),
        ttgir_line=first.line,
        flops=_sum(work_inside(part, flops) for part in parts),
        load_bytes=_sum(work_inside(part, load_bytes) for part in parts),
        store_bytes=_sum(work_inside(part, store_bytes) for part in parts),
        barriers=_count_instructions(kernel, kernel.assembly_stage, parts, Role.BARRIER),
        spill_instructions=spills,
        weight=max(map(times_run, first.children), default=0),
        ttgir_lines={op.line for op in ops},
        source_lines=set(map(source_line, ops)),
    )


def _sum(amounts: Iterable[int | None]) -> int | None:
    listed = list(amounts)
    return None if None in listed else sum(filter(None, listed))


def _count_instructions(kernel: CompiledKernel, stage: str, parts: Sequence[Op], role: Role) -> int | None:
    """Count a loop's instructions of one role. Return None if the stage is missing or has no such loop."""
    try:
        if not kernel.graph(stage).with_role(role):
            return 0
        compiled = [_machine_loop(kernel, stage, part) for part in parts]
    except TraceError:
        return None
    return _sum(loop and sum(op.role is role for op in loop.body) for loop in compiled)


def _machine_loop(kernel: CompiledKernel, stage: str, loop: Op) -> MachineLoop | None:
    """Find what a loop became. A smaller loop at its line is what unrolling left over."""
    place = _place(loop)
    if place is None:
        return None
    namesakes = [other for other in kernel.ttgir.with_role(Role.LOOP) if _place(other) == place]
    at_place = [each for each in kernel.control_flow(stage).loops if place in map(_place, each.ends)]
    # Specialised warps wait for work in a loop with a jump table, around the loops that do the work.
    working = [each for each in at_place if len(each.body) > _LONGEST_WAIT and not _has_jump_table(each)]
    innermost = [each for each in working if not any(other.body < each.body for other in working)]
    largest = sorted(innermost, key=lambda each: -len(each.body))[: len(namesakes)]
    if len(largest) < len(namesakes):
        return None
    largest.sort(key=lambda each: each.ends[0].index)
    return largest[namesakes.index(loop)]


def _has_jump_table(loop: MachineLoop) -> bool:
    return any(op.role is Role.JUMP and len(op.successors) > 2 for op in loop.body)


def _place(op: Op) -> tuple[str, int | None] | None:
    if not op.frames:
        return None
    return posixpath.basename(op.frames[-1].file), op.frames[-1].line
