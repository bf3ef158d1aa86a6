"""Arithmetic in double precision. The PTX cannot tell: a float32 `tl.sin` has f64 instructions too."""

import re
from collections.abc import Iterator

from irlens_tui.analysis.findings.kernel_rules.fault import Fault, by_line, in_ttgir, names_are
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.analysis.gpu.ttgir import Op, reaching

# `: f64` or `tensor<8xf64`, but not `!tt.ptr<f64>`
_F64 = re.compile(r"(?:\s|\dx)f64\b")


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    ttgir = kernel.ttgir
    for place, ops in by_line(ttgir, filter(_is_f64_arithmetic, ttgir.ops)).items():
        sources = reaching([operand for op in ops for operand in op.operands])
        cause = sorted(
            value.argument for value in sources if value.argument and value.declaration[:3] == "f64"
        )
        if cause:
            says = (
                f"computes in float64, because {names_are(cause)} f64. Try: .to(tl.float32) before any use."
            )
        else:
            says = (
                "computes in float64, which most GPUs run far slower. Try: float32, if that is exact enough."
            )
        yield Fault(place, says, tuple(cause), in_ttgir(ops))


def _is_f64_arithmetic(op: Op) -> bool:
    if op.name == "arith.truncf" and op.operands and op.operands[0].argument:
        return False  # `rate.to(tl.float32)` is the cure.
    return (
        op.name.startswith(("arith.", "math.")) and op.name != "arith.constant" and bool(_F64.search(op.text))
    )
