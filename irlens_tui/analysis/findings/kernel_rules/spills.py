"""Registers that did not fit, and went to memory."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.finding import Severity
from irlens_tui.analysis.findings.kernel_rules.fault import Fault, major_if
from irlens_tui.analysis.gpu.compiled import NO_SASS, CompiledKernel
from irlens_tui.ir.graph import Role, as_integer
from irlens_tui.model.problem import NotRecorded

_MAJOR_BYTES = 128
"""An eighth of the registers that a thread can have."""
_MAJOR_BYTES_IN_LOOP = 32
_REGISTER_BYTES = 4
_WARPS_THAT_FILL_THE_REGISTERS = 8
"""From here on, more warps only divide the same registers among more threads."""


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    if kernel.is_amd:
        return _on_amd(kernel)
    return _on_nvidia(kernel)


def _on_amd(kernel: CompiledKernel) -> Iterator[Fault]:
    stated = kernel.document("amdgcn").setting("vgpr_spill_count")
    if stated and (count := as_integer(stated.value)):
        severity, where = _weigh(kernel, "amdgcn", count * _REGISTER_BYTES)
        says = f"spills {count} vector registers{where}. Try: {_advice(kernel)}."
        yield Fault(None, says, (), [("amdgcn", stated.line)], severity)


def _on_nvidia(kernel: CompiledKernel) -> Iterator[Fault]:
    """Report the reader's figure. It has told spills from the kernel's own local arrays, as in `tl.sin`."""
    spilled = kernel.figures.spill_bytes
    sass = kernel.document("sass") if kernel.has_stage("sass") else None
    if spilled is None and sass:
        raise NotRecorded("The SASS does not show the size of the stack.")
    if spilled is None:
        raise NotRecorded(f"{NO_SASS} Triton's cache has the spills too.")
    if not spilled:
        return
    evidence: list[tuple[str, int | None]] = []
    if sass:
        evidence.append(("sass", next((op.line for op in sass.graph.with_role(Role.SPILL)), None)))
    elif "ptx" in kernel.stages:
        evidence.append(("ptx", None))
    estimated = "spill_bytes" in (kernel.figures.estimated or ())
    amount = f"about {spilled:,}" if estimated else f"{spilled:,}"
    severity, where = _weigh(kernel, "sass", spilled)
    says = f"spills {amount} bytes of registers for each thread{where}. Try: {_advice(kernel)}."
    yield Fault(None, says, (), evidence, severity, estimated)


def _weigh(kernel: CompiledKernel, stage: str, spilled_bytes: int) -> tuple[Severity, str]:
    """Return the severity, and the words that say so if a loop spills."""
    if kernel.has_stage(stage) and any(op.role is Role.SPILL for op in kernel.control_flow(stage).in_loop):
        return major_if(spilled_bytes >= _MAJOR_BYTES_IN_LOOP), ", also inside a loop"
    return major_if(spilled_bytes >= _MAJOR_BYTES), ""


def _advice(kernel: CompiledKernel) -> str:
    traits = kernel.entry.node.traits() if kernel.entry.node.traits else {}
    cap = as_integer(traits.get("maxnreg", ""))
    if cap and cap < 255:
        return f"smaller blocks, or a maxnreg above {cap}"
    warps = kernel.figures.num_warps
    if warps and warps < _WARPS_THAT_FILL_THE_REGISTERS:
        return "smaller blocks or more warps"
    return "smaller blocks, with a loop over them if need be"
