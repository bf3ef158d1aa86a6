"""Work that was meant to overlap and does not: warps that were not specialised, and wgmma in series."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir
from irlens_tui.analysis.gpu.compiled import NO_SASS, CompiledKernel
from irlens_tui.ir.graph import Role
from irlens_tui.model.problem import NotRecorded

_FIRST_SPECIALISING_SM = 90
_HOPPER_WARPS = 4
_CHECKS = ("tt.print", "tt.assert")


def check_warp_specialize(kernel: CompiledKernel) -> Iterator[Fault]:
    """Report a loop that still has the request, in a kernel without the op that honours it."""
    if kernel.ttgir.named("ttg.warp_specialize"):
        return
    asked = [loop for loop in kernel.ttgir.with_role(Role.LOOP) if "tt.warp_specialize" in loop.attributes]
    for place, loops in by_line(asked).items():
        cause, why = _why_ignored(kernel)
        yield Fault(
            place, f"asks for warp_specialize, which was ignored{why}", cause, in_ttgir(loops), "major"
        )


def _why_ignored(kernel: CompiledKernel) -> tuple[tuple[str, ...], str]:
    """Return the cause, and the rest of the sentence."""
    if kernel.sm < _FIRST_SPECIALISING_SM:
        return (kernel.arch,), f" on {kernel.arch}. Try: tuning this GPU's configs without it."
    if kernel.sm == 90 and kernel.num_warps != _HOPPER_WARPS:
        return ("num_warps",), f", because num_warps is {kernel.num_warps}. Try: {_HOPPER_WARPS} warps."
    return (), ". Try: a loop that only loads through tensor descriptors and multiplies."


def check_serialised_wgmma(kernel: CompiledKernel) -> Iterator[Fault]:
    """Report SASS that waits after each wgmma, where the PTX starts several and then waits once."""
    dots = kernel.ttgir.named("ttng.warp_group_dot", "triton_nvidia_gpu.warp_group_dot")
    if not dots:
        return
    if not kernel.has_stage("sass"):
        raise NotRecorded(NO_SASS)
    compiled = kernel.graph("sass").with_role(Role.MATMUL)
    asynchronous = [op for op in compiled if "ends_group" in op.attributes]
    if not asynchronous or not all(op.integer("ends_group") for op in asynchronous):
        return
    written = [op.name for op in kernel.graph("ptx").ops if op.name.startswith("wgmma.")]
    groups = sum(name.startswith("wgmma.commit_group") for name in written)
    if sum(name.startswith("wgmma.mma_async") for name in written) <= groups:
        return
    cause: tuple[str, ...] = ()
    why = ". Try: TRITON_DUMP_PTXAS_LOG=1, which makes ptxas say why."
    if kernel.ttgir.named(*_CHECKS) or kernel.ttgir.with_role(Role.CALL):
        cause = ("call",)
        why = ", as it does in a kernel that calls a function. Try: no print, assert or noinline function."
    elif kernel.figures.spill_bytes:
        cause = ("spills",)
        why = ", as it does when registers run out. Try: curing the spills."
    place = next(iter(by_line(dots)))
    evidence = [("sass", asynchronous[0].line), *in_ttgir(dots)]
    yield Fault(place, f"waits for each wgmma in turn: ptxas serialised them{why}", cause, evidence, "major")
