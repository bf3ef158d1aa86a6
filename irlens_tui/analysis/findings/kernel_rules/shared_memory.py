"""A kernel that needs more shared memory than its GPU gives a block, and so cannot launch."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.shared_buffers import shared_buffers
from irlens_tui.analysis.occupancy import shared_memory_limit
from irlens_tui.model.problem import NotRecorded
from irlens_tui.model.wording import size

_LEAST_LIMIT = 48 * 1024
"""Every GPU that Triton runs on gives a block this much."""


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    needed = kernel.figures.shared_bytes
    if needed is None:
        raise NotRecorded("No metadata was recorded, which has the size of the shared memory.")
    if needed <= _LEAST_LIMIT:
        return
    limit = shared_memory_limit(kernel.arch)
    if limit is None:
        raise NotRecorded(f"The limit of {kernel.arch} is not known.")
    if needed <= limit:
        return
    says = f"cannot launch: it needs {needed:,} bytes of shared memory, and {kernel.arch} allows {limit:,}."
    buffers = shared_buffers(kernel) if kernel.has_stage("ttgir") else []
    if buffers and buffers[0].place and buffers[0].bytes:
        says += f" Its largest buffer is {size(buffers[0].bytes)}, at {buffers[0].place.file_and_line}."
    advice = (
        "fewer stages or smaller blocks" if any(each.copies > 1 for each in buffers) else "smaller blocks"
    )
    evidence = [("ttgir", buffer.ttgir_line) for buffer in buffers]
    yield Fault(None, f"{says} Try: {advice}.", (), evidence, "error")
