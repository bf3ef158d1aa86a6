"""What LLVM's instructions mean: their roles and types, and what flows through calls and phis."""

import re
from collections.abc import Iterator
from functools import cached_property

from irlens_tui.dialects.llvm.dialect import SYMBOL
from irlens_tui.ir.graph import Flow, Op, OpReader, Role, Value, flows_between
from irlens_tui.ir.types import POINTER, Type

_TYPE = re.compile(
    r"(?<![\w.%@#!$\-])(?:<(\d{1,9}) x )?(i\d+|half|bfloat|float|double|ptr)(?![\w.])"
    r"(?: addrspace\(\d+\))?(\**)"
)
"""`i32`, `ptr addrspace(1)`, the `float*` of older versions, or the start of `<4 x float>`."""
_ROLES = {
    "call": Role.CALL,
    "invoke": Role.CALL,
    "ret": Role.OUTPUT,
    "br": Role.JUMP,
    "switch": Role.JUMP,
    "load": Role.LOAD,
    "store": Role.STORE,
}
_STATES_ITS_RESULT_FIRST = re.compile(
    r"f?(?:add|sub|mul|neg)|[usf](?:div|rem)|shl|[la]shr|and|x?or|load|phi|call|invoke|freeze|insertelement"
)
_CAST = re.compile(r"(?:fp)?trunc|(?:[zs]|fp)ext|fpto[us]i|[us]itofp|ptrtoint|inttoptr|(?:bit|addrspace)cast")


class LlvmOps(OpReader):
    def is_data(self, name: str) -> bool:
        return name.startswith(("%", "@"))

    def role(self, op: Op) -> Role:
        if op.name:
            return _ROLES.get(op.name, Role.OTHER)
        if op.code.startswith(("define ", "declare ")):
            return Role.FUNCTION
        if op.code.endswith(":"):
            return Role.LABEL
        return Role.OTHER

    def symbol(self, op: Op) -> str:
        if op.role is Role.LABEL:
            return op.code.removesuffix(":")
        return super().symbol(op)

    def operands(self, op: Op) -> list[Value]:
        """Leave out the labels, named types and functions, which are written like values."""
        return [value for value in super().operands(op) if _is_operand(value)]

    def results(self, op: Op) -> list[Value]:
        if op.role in (Role.FUNCTION, Role.LABEL):
            return []
        return super().results(op)

    def arguments(self, op: Op) -> list[Value]:
        if op.role is not Role.FUNCTION:
            return []
        # A header also defines the function's own name, and last its entry block.
        definitions = zip(op.statement.defs[:-1], op.statement.values, strict=False)
        return [self.graph.value(number) for name, number in definitions if name.startswith("%")]

    def called_symbols(self, op: Op) -> list[str]:
        if op.role is not Role.CALL:
            return []
        called = (symbol[0] for symbol in SYMBOL.finditer(op.code) if op.code.startswith("(", symbol.end()))
        return [name.removeprefix("@") for name in called][:1]

    def callees(self, op: Op) -> list[Op]:
        return [self._functions[name] for name in op.called_symbols if name in self._functions]

    @cached_property
    def _functions(self) -> dict[str, Op]:
        return {function.symbol: function for function in self.graph.functions}

    def flows(self, op: Op) -> Iterator[Flow]:
        if op.name == "phi":
            yield from ((result, operand) for result in op.results for operand in op.operands)
        for function in op.callees:
            # A literal is no operand, so with one among them the places of the others are not known.
            if len(function.arguments) == len(op.operands):
                yield from flows_between(function.arguments, op.operands)
            for child in function.children:
                if child.role is Role.OUTPUT:
                    yield from flows_between(op.results, child.operands)

    def types(self, op: Op) -> list[Type]:
        return [_read_type(written) for written in _TYPE.finditer(op.code)]

    def value_type(self, value: Value) -> Type | None:
        op = value.producer
        if op is None:
            return None
        if op.name == "alloca":
            return Type(POINTER)
        if _CAST.fullmatch(op.name):
            return _leading_type(op.code.rpartition(" to ")[2])
        if _STATES_ITS_RESULT_FIRST.fullmatch(op.name):
            return _leading_type(op.code.partition(f"{op.name} ")[2])
        return None


def _is_operand(value: Value) -> bool:
    owner = value.owner
    if owner.name:
        return True
    if owner.role is Role.FUNCTION:
        return value in owner.arguments
    return value.name.startswith("@")


def _leading_type(code: str) -> Type | None:
    """Read the first type after flags such as `nsw`. Return None if it is a struct, an array or a name."""
    written = _TYPE.search(code)
    if written is None or any(sign in code[: written.start()] for sign in "%@{[(<"):
        return None
    return _read_type(written)


def _read_type(written: re.Match[str]) -> Type:
    lanes, element, stars = written.groups()
    scalar = Type(POINTER, pointee=element) if stars else Type(element)
    if lanes:
        return scalar._replace(shape=(int(lanes),), container="vector")
    return scalar
