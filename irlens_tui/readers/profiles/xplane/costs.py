"""Estimates one run of an HLO instruction from its shapes. NaN stands for unknown until the end."""

import math
from collections.abc import Iterable
from typing import Any

from irlens_tui.model.records import Arithmetic
from irlens_tui.readers.json_text import loads
from irlens_tui.readers.profiles.devices import matrix_arithmetic
from irlens_tui.readers.profiles.xplane.hlo import HloInstruction, Program
from irlens_tui.readers.profiles.xplane.shapes import arrays, elements, is_scratch, size_in_bytes

_ARITHMETIC = {
    *("abs", "add", "and", "atan2", "cbrt", "ceil", "clamp", "compare", "convert", "cosine", "divide", "erf"),
    *("exponential", "exponential-minus-one", "floor", "is-finite", "log", "log-plus-one", "logistic"),
    *("maximum", "minimum", "multiply", "negate", "not", "or", "power", "reduce-precision", "remainder"),
    *("round-nearest-afz", "round-nearest-even", "rsqrt", "select", "shift-left", "shift-right-arithmetic"),
    *("shift-right-logical", "sign", "sine", "sqrt", "subtract", "tan", "tanh", "xor"),
}
_MOVES = {"broadcast", "concatenate", "copy", "iota", "pad", "reshape", "reverse", "transpose"}
_FREE_IN_A_FUSION = {
    *_MOVES,
    *("bitcast", "bitcast-convert", "constant", "dynamic-slice", "dynamic-update-slice", "gather"),
    *("get-tuple-element", "parameter", "slice", "tuple"),
}
_TOUCH_ALL_THEIR_DATA = {*_ARITHMETIC, *_MOVES, "convolution", "dot", "fusion", "reduce", "reduce-window"}
_GEMM_CALLS = (b"__cublas$gemm", b"__cublas$lt$matmul")
_CONVOLUTION_CALLS = b"__cudnn$conv"


def instruction_cost(program: Program, instruction: HloInstruction) -> tuple[float | None, float | None]:
    """Return the FLOPs that the instruction does and the bytes that it moves."""
    flops = _flops(program, instruction, set())
    moved = _bytes(instruction)
    if not math.isfinite(moved):
        return (flops if math.isfinite(flops) and flops else None), None
    return (flops if math.isfinite(flops) else None), moved


def instruction_arithmetic(program: Program, instruction: HloInstruction) -> Arithmetic:
    """Return the kind of arithmetic of the instruction's matrix product, or of the one in its fusion."""
    called = instruction.proto.called_ids if instruction.opcode == "fusion" else ()
    for candidate in program.body(called[0]) if called else [instruction]:
        if candidate.opcode == "fusion":
            return "unknown"
        if candidate.operands and (
            candidate.opcode == "dot" or candidate.proto.target.startswith(_GEMM_CALLS)
        ):
            return matrix_arithmetic(
                size_in_bytes(candidate.operands[0]) / (elements(candidate.operands[0]) or 1)
            )
    return "vector"


def _bytes(instruction: HloInstruction) -> float:
    results = arrays(instruction.proto.shape)
    if instruction.proto.target.startswith((*_GEMM_CALLS, _CONVOLUTION_CALLS)):
        results = results[:1] + [result for result in results[1:] if not is_scratch(result)]
    elif instruction.opcode not in _TOUCH_ALL_THEIR_DATA:
        return math.nan
    return sum(map(size_in_bytes, [*instruction.operands, *results]))


def _flops(program: Program, instruction: HloInstruction, entered: set[int], depth: int = 0) -> float:
    opcode = instruction.opcode
    proto = instruction.proto
    if opcode in _ARITHMETIC:
        return elements(proto.shape)
    if opcode in _FREE_IN_A_FUSION:
        return 0
    if opcode == "reduce" and instruction.operands:
        return elements(instruction.operands[0])
    if opcode == "dot":
        return _gemm_flops(instruction, proto.dot.lhs_contracting)
    if proto.target.startswith(_GEMM_CALLS):
        return _library_gemm_flops(instruction)
    # A computation belongs to one fusion. Meeting it again, or very deep, means damage.
    if opcode == "fusion" and depth < 8 and proto.called_ids and proto.called_ids[0] not in entered:
        entered.add(proto.called_ids[0])
        body = program.body(proto.called_ids[0])
        return sum(_flops(program, inner, entered, depth + 1) for inner in body) if body else math.nan
    return math.nan


def _library_gemm_flops(instruction: HloInstruction) -> float:
    try:
        config = loads(instruction.proto.backend_config)
        numbers = config.get("gemm_backend_config", config)["dot_dimension_numbers"]
        return _gemm_flops(instruction, [int(axis) for axis in numbers["lhs_contracting_dimensions"]])
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return math.nan


def _gemm_flops(instruction: HloInstruction, contracted: Iterable[Any]) -> float:
    results = arrays(instruction.proto.shape)
    axes = list(contracted)
    left = instruction.operands[0].dimensions if instruction.operands else ()
    if not results or not left or not all(0 <= axis < len(left) for axis in axes):
        return math.nan
    return 2 * elements(results[0]) * math.prod(float(left[axis]) for axis in axes)
