"""A dot that runs as plain multiply-adds."""

from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.ttgir import Op

_FIRST_SUPPORTED_SM = 80


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    ttgir = kernel.ttgir
    plain = [op for op in ttgir.named("tt.dot") if ".blocked<" in ttgir.result_layout(op).partition("{")[0]]
    for place, dots in by_line(ttgir, plain).items():
        cause, why = _explain(kernel, dots[0])
        yield Fault(place, f"multiplies without tensor cores{why}", cause, in_ttgir(dots))


def _explain(kernel: CompiledKernel, dot: Op) -> tuple[tuple[str, ...], str]:
    if 0 < kernel.sm < _FIRST_SUPPORTED_SM:
        why = f", because Triton does not use those of sm{kernel.sm}. Try: sm80 or later, or cuBLAS."
        return (f"sm{kernel.sm}",), why
    # The default precision, ieee, is not printed.
    is_ieee = "inputPrecision" not in dot.text or "inputPrecision = ieee" in dot.text
    if kernel.sm and is_ieee and dot.tensors[0].element == "f32":
        why = (
            ', because its f32 operands have ieee precision. Try: input_precision="tf32", or 16-bit operands.'
        )
        return ("ieee",), why
    return (), ". Try: 16-bit operands, in blocks of at least 16 each way."
