"""Arithmetic in double precision. The PTX cannot tell: a float32 `tl.sin` has f64 instructions too."""

from collections.abc import Iterator, Sequence

from irlens_tui.analysis.findings.kernel_rules.fault import (
    Fault,
    argument_name,
    by_line,
    in_ttgir,
    is_kernel_argument,
    major_if,
    names_are,
    tensors_of,
)
from irlens_tui.analysis.gpu.compiled import CompiledKernel
from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.ir.types import Type


def check(kernel: CompiledKernel) -> Iterator[Fault]:
    for place, ops in by_line(filter(_is_f64_arithmetic, kernel.ttgir.ops)).items():
        sources = _computed_from([operand for op in ops for operand in op.operands])
        cause = sorted(
            argument_name(value)
            for value in sources
            if is_kernel_argument(value) and value.type == Type("f64")
        )
        if cause:
            why = f"because {names_are(cause)} f64. Try: .to(tl.float32) before any use."
        else:
            why = "which most GPUs run far slower. Try: float32, if that is exact enough."
        # A few scalar operations cost nothing beside the work on a block.
        severity = major_if(any(map(tensors_of, ops)))
        yield Fault(place, f"computes in float64, {why}", tuple(cause), in_ttgir(ops), severity)


def _is_f64_arithmetic(op: Op) -> bool:
    if not op.name.startswith(("arith.", "math.")) or op.role is Role.CONSTANT:
        return False
    if op.name == "arith.truncf" and any(map(is_kernel_argument, op.operands)):
        return False  # `rate.to(tl.float32)` is the cure.
    return any(stated.element == "f64" for stated in op.types)


def _computed_from(values: Sequence[Value]) -> set[Value]:
    """Collect these values and all that they are computed from. Nothing flows through a load."""
    seen = set(values)
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if value.owner.role is not Role.LOAD:
            waiting += (source for source in value.inputs if source not in seen)
            seen.update(value.inputs)
    return seen
