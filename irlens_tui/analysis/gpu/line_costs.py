"""How many machine instructions each source line became. These are static counts, not time."""

from collections import defaultdict
from dataclasses import dataclass

from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.ir.graph import Op, Role
from irlens_tui.model.problem import NotRecorded

STAGES = ("ptx", "sass", "amdgcn")
"""The nearest to the hardware comes last."""


@dataclass(slots=True)
class LineCost:
    instructions: int = 0
    in_loop: int = 0
    mma: int = 0
    loads: int = 0
    """From global memory."""
    stores: int = 0
    first_line: int | None = None
    """Of the machine code, from 0."""

    def add(self, instruction: Op, in_loop: bool) -> None:
        if self.first_line is None:
            self.first_line = instruction.line
        self.instructions += 1
        if in_loop:
            self.in_loop += 1
        if instruction.role is Role.MATMUL:
            self.mma += 1
        elif instruction.role is Role.LOAD:
            self.loads += 1
        elif instruction.role is Role.STORE:
            self.stores += 1


@dataclass(slots=True)
class StageCosts:
    stage: str
    total: LineCost
    lines: dict[tuple[str, int], LineCost]
    """By file and line. Inlined code counts for its callers too, so these add up to more than the total."""


def stage_costs(kernel: CompiledKernel, stage: str) -> StageCosts:
    flow = kernel.control_flow(stage)
    total = LineCost()
    lines: defaultdict[tuple[str, int], LineCost] = defaultdict(LineCost)
    for instruction in flow.reachable:
        in_loop = instruction in flow.in_loop
        total.add(instruction, in_loop)
        for place in {(frame.file, frame.line or 0) for frame in instruction.frames}:
            lines[place].add(instruction, in_loop)
    return StageCosts(stage, total, dict(sorted(lines.items())))


def machine_stages(kernel: CompiledKernel) -> list[str]:
    stages = [stage for stage in STAGES if kernel.has_stage(stage)]
    if not stages:
        raise NotRecorded("No PTX, SASS or AMDGCN was recorded.")
    return stages


def final_costs(kernel: CompiledKernel) -> StageCosts:
    """Count the instructions of the last machine code that was recorded."""
    return stage_costs(kernel, machine_stages(kernel)[-1])
