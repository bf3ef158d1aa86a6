"""A change of layout in a loop that goes through shared memory. One within a warp is cheap.

It is always minor: in tuned kernels it is the price of a coalesced access or of a dot's layout.
"""

from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir, tensors_of
from irlens_tui.analysis.findings.kernel_rules.narrow_access import narrow_instructions
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.layouts import bases_of
from irlens_tui.ir.graph import Op, Role
from irlens_tui.ir.types import UnknownLayout

_USE_SHARED_MEMORY = ("convert_layout", "local_alloc", "local_store", "reduce", "scan", "gather", "histogram")
_SAYS = "converts a layout through shared memory in every iteration."


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    in_loops = [op for op in kernel.ttgir.named("ttg.convert_layout") if op.enclosing(Role.LOOP)]
    costly = {op: stores for op in in_loops if (stores := _shared_stores(kernel, op))}
    for place, ops in by_line(costly).items():
        evidence = in_ttgir(ops) + [(kernel.assembly_stage, costly[op][0].line) for op in ops]
        yield Fault(place, f"{_SAYS} Try: {_advice(kernel, ops[0])}.", (), evidence, "minor")


def _advice(kernel: CompiledKernel, conversion: Op) -> str:
    """Point to a narrow access first: it gets a layout of its own, which is then converted."""
    loop = conversion.enclosing(Role.LOOP)
    for access in kernel.ttgir.with_role(Role.LOAD, Role.STORE):
        if access.enclosing(Role.LOOP) is loop and narrow_instructions(kernel, access):
            return "fixing this loop's narrow-access first, which can force a conversion"
    return "doing the transpose, reduction or store that needs it once, after the loop"


def _shared_stores(kernel: CompiledKernel, conversion: Op) -> list[Op]:
    stores = kernel.instructions_for(conversion, Role.SHARED_STORE)
    # An op at the same place may own the stores. Then only a move between warps shows that these are ours.
    is_ambiguous = any(
        op is not conversion
        and op.name.endswith(_USE_SHARED_MEMORY)
        and op.frames[-1:] == conversion.frames[-1:]
        for op in kernel.ttgir.ops
    )
    if is_ambiguous and not _moves_between_warps(conversion):
        return []
    return stores


def _moves_between_warps(conversion: Op) -> bool:
    try:
        warps = [bases_of(tensor, conversion.graph).warp for tensor in tensors_of(conversion)]
    except UnknownLayout:
        return False
    return warps[:1] != warps[-1:]
