"""A change of layout in a loop that goes through shared memory. One within a warp is cheap."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir
from irlens_tui.analysis.findings.kernel_rules.narrow_access import is_access, narrow_instructions
from irlens_tui.analysis.gpu.attributes import Declined
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.instructions import SHARED_STORE, Instruction
from irlens_tui.analysis.gpu.layouts import bases_of
from irlens_tui.analysis.gpu.ttgir import Op, Ttgir

_CONVERSIONS = ("ttg.convert_layout", "triton_gpu.convert_layout")
_USE_SHARED_MEMORY = ("convert_layout", "local_alloc", "local_store", "reduce", "scan", "gather", "histogram")
_SAYS = "converts a layout through shared memory in every iteration."


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    ttgir = kernel.ttgir
    costly = {op: stores for op in ttgir.named(*_CONVERSIONS) if op.loop and (stores := _stores(kernel, op))}
    for place, ops in by_line(ttgir, costly).items():
        evidence = in_ttgir(ops) + [(kernel.located_code().stage, costly[op][0].line) for op in ops]
        yield Fault(place, f"{_SAYS} Try: {_advice(kernel, ops[0])}.", (), evidence)


def _advice(kernel: CompiledKernel, conversion: Op) -> str:
    """An access that cannot be vectorised gets a layout of its own, which is then converted."""
    accesses = (op for op in kernel.ttgir.ops if op.loop is conversion.loop and is_access(op))
    if any(narrow_instructions(kernel, access) for access in accesses):
        return "fixing this loop's narrow-access first, which can force a conversion"
    return "doing the transpose, reduction or store that needs it once, after the loop"


def _stores(kernel: CompiledKernel, conversion: Op) -> list[Instruction]:
    ttgir, code = kernel.ttgir, kernel.located_code()
    frames = ttgir.frames(conversion)
    # An op at the same place may own the stores. Then only a move between warps shows that these are ours.
    is_ambiguous = any(
        op is not conversion and op.name.endswith(_USE_SHARED_MEMORY) and ttgir.frames(op)[-1:] == frames[-1:]
        for op in ttgir.ops
    )
    if not frames or (is_ambiguous and not _moves_between_warps(ttgir, conversion)):
        return []
    return code.made_for(frames, SHARED_STORE)


def _moves_between_warps(ttgir: Ttgir, conversion: Op) -> bool:
    try:
        warps = [bases_of(tensor, ttgir.aliases).warp for tensor in conversion.tensors]
    except Declined:
        return False
    return warps[:1] != warps[-1:]
