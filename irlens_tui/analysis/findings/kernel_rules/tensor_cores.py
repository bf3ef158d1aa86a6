"""A dot that runs as plain multiply-adds, or with an older MMA instruction than its GPU has."""

from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.kernel_rules.fault import (
    MAJOR_SHARE,
    Fault,
    by_line,
    in_ttgir,
    major_if,
    tensors_of,
)
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.ir.graph import Op
from irlens_tui.ir.types import Layout, UnknownLayout, element_bits
from irlens_tui.model.wording import listed

_FIRST_SUPPORTED_SM = 80
_SMS_WITH_NEWER_MMA = range(90, 120)
_WARP_GROUP_ROWS = 64
_WARP_GROUP_WARPS = 4
_TCGEN05_WARPS = (4, 8)
_LEAST_DEPTH_BITS = 256
"""One of the newer instructions takes this much of each row."""
_WITHOUT_MATRIX_CORES = ("gfx8", "gfx900", "gfx906", "gfx10")
# With fewer flops for each byte that the kernel moves, it waits for memory and not for these dots.
_PLAIN_FLOPS_PER_BYTE = 4
_OLDER_FLOPS_PER_BYTE = 16


def check_no_tensor_cores(kernel: CompiledKernel) -> Iterator[Fault]:
    plain = [dot for dot, layout in _dots(kernel) if layout.name == "blocked"]
    for place, dots in by_line(plain).items():
        cause, why = _explain_plain(kernel, dots[0])
        can_be_cured = not kernel.arch.startswith(_WITHOUT_MATRIX_CORES)
        severity = major_if(can_be_cured and _sets_the_pace(kernel, dots, _PLAIN_FLOPS_PER_BYTE))
        yield Fault(place, f"multiplies without tensor cores{why}", cause, in_ttgir(dots), severity)


def check_older_mma(kernel: CompiledKernel) -> Iterator[Fault]:
    if kernel.sm not in _SMS_WITH_NEWER_MMA:
        return
    older = [
        dot
        for dot, layout in _dots(kernel)
        if layout.name == "nvidia_mma"
        and layout.fields.get("versionMajor") == 2
        and _has_newer_instruction(kernel, tensors_of(dot)[0].element)
    ]
    newer = "wgmma" if kernel.sm == 90 else "tcgen05"
    for place, dots in by_line(older).items():
        cause, why = _explain_older(kernel, dots[0])
        severity = major_if(bool(cause) and _sets_the_pace(kernel, dots, _OLDER_FLOPS_PER_BYTE))
        says = f"uses the older mma.sync in place of {newer}{why}"
        yield Fault(place, says, cause, in_ttgir(dots), severity)


def _has_newer_instruction(kernel: CompiledKernel, element: str) -> bool:
    return element != "f64" and (kernel.sm, element) != (103, "i8")


def _sets_the_pace(kernel: CompiledKernel, dots: Sequence[Op], flops_per_byte: int) -> bool:
    share = kernel.arithmetic.share(dots)
    return share >= MAJOR_SHARE and share * kernel.arithmetic.total >= flops_per_byte * kernel.traffic.total


def _dots(kernel: CompiledKernel) -> Iterator[tuple[Op, Layout]]:
    """Yield each `tt.dot` with the layout of its result, which says what it runs on."""
    for dot in kernel.ttgir.named("tt.dot"):
        tensors = tensors_of(dot)
        if not tensors:
            raise UnknownLayout("A dot of the ttgir states no type.")
        yield dot, kernel.ttgir.layout_of(tensors[-1])


def _explain_plain(kernel: CompiledKernel, dot: Op) -> tuple[tuple[str, ...], str]:
    """Return the cause, and the rest of the sentence."""
    if 0 < kernel.sm < _FIRST_SUPPORTED_SM:
        why = f", because Triton does not use those of sm{kernel.sm}. Try: sm80 or later, or cuBLAS."
        return (f"sm{kernel.sm}",), why
    if kernel.arch.startswith(_WITHOUT_MATRIX_CORES):
        return (kernel.arch,), f", because {kernel.arch} has none."
    is_ieee = dot.attributes.get("inputPrecision", "ieee") == "ieee"  # The default is not printed.
    if kernel.sm and is_ieee and tensors_of(dot)[0].element == "f32":
        why = (
            ', because its f32 operands have ieee precision. Try: input_precision="tf32", or 16-bit operands.'
        )
        return ("ieee",), why
    advice = []
    if tensors_of(dot)[0].element not in ("f16", "bf16"):
        advice.append("16-bit operands")
    if any(size < 16 for tensor in tensors_of(dot) for size in (tensor.fixed_shape or ())[-2:]):
        advice.append("blocks of at least 16 each way")
    return (), f". Try: {listed(advice)}." if advice else "."


def _explain_older(kernel: CompiledKernel, dot: Op) -> tuple[tuple[str, ...], str]:
    """Return the cause, and the rest of the sentence."""
    shape = tensors_of(dot)[-1].fixed_shape or ()
    if len(shape) > 2:
        return (), ", because the dot is batched. Try: one 2D dot for each program."
    warps = kernel.num_warps or _WARP_GROUP_WARPS
    causes = {}
    if shape and shape[0] % _WARP_GROUP_ROWS:
        causes["M"] = (f"its block has {shape[0]} rows", f"a multiple of {_WARP_GROUP_ROWS} rows")
    if kernel.sm == 90 and warps % _WARP_GROUP_WARPS:
        causes["num_warps"] = (f"num_warps is {warps}", f"a multiple of {_WARP_GROUP_WARPS} warps")
    elif kernel.sm != 90 and warps not in _TCGEN05_WARPS:
        causes["num_warps"] = (f"num_warps is {warps}", "4 or 8 warps")
    left = tensors_of(dot)[0]
    least_depth = _LEAST_DEPTH_BITS // (element_bits(left.element) or _LEAST_DEPTH_BITS)
    if left.fixed_shape and left.fixed_shape[-1] < least_depth:
        causes["K"] = (f"its K is {left.fixed_shape[-1]}", f"a K of at least {least_depth}")
    if not causes:
        return (), ", although its rows and warps would allow that."
    because, advice = zip(*causes.values(), strict=True)
    return tuple(causes), f", because {listed(because)}. Try: {listed(advice)}."
