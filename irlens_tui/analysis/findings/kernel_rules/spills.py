"""Registers that did not fit, and went to memory."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.ir.graph import Role, as_integer
from irlens_tui.model.problem import NotRecorded

_ADVICE = "Try: smaller blocks or more warps."
_NO_SASS = "PTX cannot show them: record SASS with TRITONPARSE_DUMP_SASS=1, or open Triton's cache."


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    if kernel.is_amd:
        return _on_amd(kernel)
    return _on_nvidia(kernel)


def _on_amd(kernel: CompiledKernel) -> Iterator[Fault]:
    count = kernel.document("amdgcn").setting("vgpr_spill_count")
    if count and as_integer(count.value):
        yield Fault(None, f"spills {count.value} vector registers. {_ADVICE}", (), [("amdgcn", count.line)])


def _on_nvidia(kernel: CompiledKernel) -> Iterator[Fault]:
    """Report the reader's figure. It has told spills from the kernel's own local arrays, as in `tl.sin`."""
    spilled = kernel.figures.spill_bytes
    sass = kernel.document("sass") if kernel.has_stage("sass") else None
    if spilled is None:
        raise NotRecorded("The SASS does not show the size of the stack." if sass else _NO_SASS)
    if not spilled:
        return
    evidence: list[tuple[str, int | None]] = []
    if sass:
        evidence.append(("sass", next((op.line for op in sass.graph.with_role(Role.SPILL)), None)))
    elif "ptx" in kernel.stages:
        evidence.append(("ptx", None))
    estimated = "spill_bytes" in (kernel.figures.estimated or ())
    amount = f"about {spilled:,}" if estimated else f"{spilled:,}"
    yield Fault(
        None, f"spills {amount} bytes of registers for each thread. {_ADVICE}", (), evidence, estimated
    )
