"""Registers that did not fit, and went to memory."""

import re
from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.instructions import MachineCode
from irlens_tui.model.problem import NotRecorded

_SPILLED_VGPRS = re.compile(r"\.vgpr_spill_count:\s+(\d{1,9})")
_LOCAL_ACCESS = re.compile(r"\b(?:STL|LDL)\b")
_ADVICE = "Try: smaller blocks or more warps."
_NO_SASS = "PTX cannot show them: record SASS with TRITONPARSE_DUMP_SASS=1, or open Triton's cache."


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    return _on_amd(kernel.code("amdgcn")) if kernel.is_amd else _on_nvidia(kernel)


def _on_amd(code: MachineCode) -> Iterator[Fault]:
    for number, line in enumerate(code.lines):
        if (count := _SPILLED_VGPRS.search(line)) and int(count[1]):
            yield Fault(None, f"spills {count[1]} vector registers. {_ADVICE}", (), [("amdgcn", number)])
            return


def _on_nvidia(kernel: CompiledKernel) -> Iterator[Fault]:
    """The reader has told spills from the kernel's own local arrays, such as the one in `tl.sin`."""
    spilled = kernel.figures.spill_bytes
    has_sass = "sass" in kernel.stages and kernel.stages["sass"].text is not None
    lines = kernel.code("sass").lines if has_sass else []
    if spilled is None:
        raise NotRecorded("The SASS does not show the size of the stack." if has_sass else _NO_SASS)
    if spilled:
        first = next((number for number, line in enumerate(lines) if _LOCAL_ACCESS.search(line)), None)
        estimated = "spill_bytes" in (kernel.figures.estimated or ())
        says = (
            f"spills {'about ' if estimated else ''}{spilled:,} bytes of registers for each thread. {_ADVICE}"
        )
        stage = "sass" if has_sass else "ptx"
        yield Fault(None, says, (), [(stage, first)] if stage in kernel.stages else [], estimated)
