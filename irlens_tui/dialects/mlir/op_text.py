"""Reads the parts of an MLIR op's text: its words, symbols, attribute values and result types."""

import re
from collections.abc import Iterator

from irlens_tui.dialects.mlir.parser import RESULTS
from irlens_tui.dialects.mlir.types import types_in
from irlens_tui.ir.graph import Op, Value
from irlens_tui.ir.scanning import STRING, split_outside_brackets
from irlens_tui.ir.types import Type

_SYMBOL = re.compile(rf"{STRING}|@(?:([\w$.\-]+)|({STRING}))")
_WRAPPED_VALUE = re.compile(r'dense<(.*)>|array<\w+:? ?(.*)>|"(.*)"')
_STATE_THEIR_RESULT_LAST = ("arith.", "math.", "stablehlo.", "chlo.", "mhlo.", "sdy.")
_STATE_ONLY_THEIR_RESULT = (
    *("tensor.empty", "memref.alloc", "memref.alloca", "tt.make_range", "tt.get_program_id"),
    *("tt.get_num_programs", "tt.addptr", "amdg.buffer_load", "amdgpu.buffer_load", "ub.poison"),
)


def results_end(code: str) -> int:
    results = RESULTS.match(code)
    return results.end() if results else 0


def words_of(op: Op) -> list[str]:
    """Split an op, from its name on, at the spaces outside brackets: `tensor<4xf32, #a>` is one word."""
    return split_outside_brackets(op.code[results_end(op.code) :], " ", with_angles=True)


def symbols_in(code: str) -> Iterator[str]:
    return (bare or quoted[1:-1] for bare, quoted in _SYMBOL.findall(code) if bare or quoted)


def declaration_of(argument: Value) -> list[str]:
    """Return the words after an argument's name: its type and any attributes, as in `%x: i32 {a = 1}`."""
    _, _, rest = argument.owner.code.partition(f"{argument.name}: ")
    declared = split_outside_brackets(rest.partition(", %")[0], ",", with_angles=True)
    if not declared:
        return []
    words = split_outside_brackets(declared[0], " ", with_angles=True)
    if words[0].endswith(")"):  # It is the last argument, so what follows belongs to the op.
        return [words[0].removesuffix(")")]
    return words[:2]


def read_dictionary(word: str) -> dict[str, str]:
    """Read `{a = 1 : i32, flag}` or `<{…}>`. A flag's value is empty."""
    inside = word[word.find("{") + 1 : word.rfind("}")]
    entries = (entry.partition(" = ") for entry in split_outside_brackets(inside, ",", with_angles=True))
    return {name.strip('"'): plain_value(value) for name, _, value in entries}


def plain_value(written: str) -> str:
    """Drop a value's type and wrapping: `dense<16> : tensor<1xi32>` is `16`, `array<i32: 1, 0>` `[1, 0]`."""
    parts = split_outside_brackets(written.removesuffix(","), " : ", with_angles=True)
    value = parts[0] if parts else ""
    wrapped = _WRAPPED_VALUE.fullmatch(value)
    if wrapped is None:
        return value
    dense, array, string = wrapped.groups()
    if array is not None:
        return f"[{array}]"
    return dense or string or ""


def result_types(op: Op) -> list[Type]:
    """Find the types of the results. A custom form may state others instead, and then they are unknown."""
    words = words_of(op)
    if "->" in words:
        after = words[words.index("->") + 1 :]
        return types_in(" ".join(after))[: len(op.results)]
    if ":" not in words:
        return []
    stated = words[words.index(":") + 1 :]
    types = types_in(" ".join(stated))
    if not types:
        return []
    if "to" in stated:
        return types[-1:]
    if op.name in ("arith.cmpi", "arith.cmpf"):
        return [types[0]._replace(element="i1")]
    if op.name == "tt.load" and types[0].pointee and not types[0].pointee.startswith("tensor"):
        return [types[0]._replace(element=types[0].pointee, pointee="")]
    if op.name in ("memref.load", "tensor.extract"):
        return [Type(types[0].element)]
    if op.name in _STATE_ONLY_THEIR_RESULT:
        return types[:1]
    if op.name.startswith(_STATE_THEIR_RESULT_LAST):
        return types[-len(op.results) :]
    return []
