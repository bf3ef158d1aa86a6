"""How many machine instructions each source line became. These are static counts, not time."""

from collections import defaultdict
from dataclasses import dataclass

from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.control_flow import control_flow
from irlens_tui.analysis.gpu.instructions import GLOBAL_LOAD, GLOBAL_STORE, MMA, Instruction, MachineCode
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

    def add(self, instruction: Instruction, in_loop: bool) -> None:
        if self.first_line is None:
            self.first_line = instruction.line
        self.instructions += 1
        if in_loop:
            self.in_loop += 1
        if MMA.match(instruction.op):
            self.mma += 1
        elif GLOBAL_LOAD.match(instruction.op):
            self.loads += 1
        elif GLOBAL_STORE.match(instruction.op):
            self.stores += 1


@dataclass(slots=True)
class StageCosts:
    stage: str
    total: LineCost
    lines: dict[tuple[str, int], LineCost]
    """By file and line. Inlined code counts for its callers too, so these add up to more than the total."""


def stage_costs(code: MachineCode) -> StageCosts:
    flow, total = control_flow(code.instructions), LineCost()
    lines: defaultdict[tuple[str, int], LineCost] = defaultdict(LineCost)
    for index in flow.reachable:
        instruction, in_loop = code.instructions[index], index in flow.in_loop
        total.add(instruction, in_loop)
        for place in {(frame.file, frame.line or 0) for frame in code.locations.get(instruction.line, ())}:
            lines[place].add(instruction, in_loop)
    return StageCosts(code.stage, total, dict(sorted(lines.items())))


def machine_stages(kernel: CompiledKernel) -> list[str]:
    stages = [stage for stage in STAGES if stage in kernel.stages and kernel.stages[stage].text]
    if not stages:
        raise NotRecorded("No PTX, SASS or AMDGCN was recorded.")
    return stages


def final_costs(kernel: CompiledKernel) -> StageCosts:
    """Of the last machine code that was recorded."""
    return stage_costs(kernel.code(machine_stages(kernel)[-1]))
