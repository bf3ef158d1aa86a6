"""What HLO's instructions mean: their roles, shapes and attributes, and what flows through their calls."""

import re
from collections.abc import Iterator, Mapping, Sequence

from irlens_tui.dialects.collectives import hlo_collective, is_host_transfer
from irlens_tui.dialects.hlo.instructions import COMPUTATION, INSTRUCTION
from irlens_tui.dialects.hlo.metadata import scope_of
from irlens_tui.dialects.jax_names import input_path, scope_path
from irlens_tui.ir.graph import Flow, Op, OpReader, Role, Sharding, Transfer, Value, flows_between
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.ir.scanning import closing_parenthesis, split_outside_brackets
from irlens_tui.ir.types import Type, shape_from

_ARRAY = re.compile(r"([a-z]\w*)\[([^\]]*)\](\{.*\})?")
"""`bf16[8,128]{1,0:S(1)}`"""
_MEMORY_SPACE = re.compile(r"S\((\d+)\)")
_TILES = re.compile(r"\{devices=\[(\d{1,9}(?:,\d{1,9})*)\]")
"""`{devices=[4,1]<=[4]}`"""
_TRIP_COUNT = re.compile(r'"known_trip_count\\?":\{\\?"n\\?":\\?"(\d{1,18})')
"""`"known_trip_count":{"n":"6"}`. Older versions print it inside a string."""
_PARAMETER_NUMBER = re.compile(r" parameter\((\d{1,19})\)")
_MAX_TUPLE_DEPTH = 16
_NO_WORK = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast")
_ROLES = {
    "parameter": Role.INPUT,
    "constant": Role.CONSTANT,
    "call": Role.CALL,
    "async-start": Role.CALL,
    "fusion": Role.FUSION,
    "while": Role.LOOP,
    "conditional": Role.CONDITIONAL,
    "dot": Role.MATMUL,
    "ragged-dot": Role.MATMUL,
}


class HloOps(OpReader):
    def is_data(self, name: str) -> bool:
        return not name.startswith(COMPUTATION)

    def role(self, op: Op) -> Role:
        if hlo_collective(op.name) and not is_host_transfer(op.code):
            return Role.COLLECTIVE
        return _ROLES.get(op.name, Role.OTHER) if op.name else super().role(op)

    def transfer(self, op: Op) -> Transfer | None:
        kind = hlo_collective(op.name)
        if kind is None or op.role is not Role.COLLECTIVE:
            return None
        data = op.results[0].type
        if kind in ("send", "recv"):  # The result is (data, context, token).
            data = _tuple_element(data, 0)
        elif op.name.endswith("-start") and kind != "all-reduce":  # It is (operands, results, contexts…).
            data = _tuple_element(data, 1)
        groups = op.attributes.get("replica_groups") or op.attributes.get("source_target_pairs")
        return Transfer(kind, data.bytes() if data else None, groups, op.integer("channel_id"))

    def operands(self, op: Op) -> list[Value]:
        """List the operands. One element of a tuple, as in `%while.8#1`, counts as that whole tuple."""
        operands = super().operands(op)
        if "control-predecessors=" in (op.statement.key or ""):  # They only say what must run first.
            return operands[: len(operands) - len(op.attributes["control-predecessors"].split(","))]
        return operands

    def operand_numbers(self, op: Op) -> Sequence[int]:
        statement = op.statement
        if "control-predecessors=" in (statement.key or ""):
            return super().operand_numbers(op)
        if statement.uses and not self.is_data(statement.uses[-1]):  # The callees come last.
            return statement.operands[: sum(map(self.is_data, statement.uses))]
        return statement.operands

    def children(self, op: Op) -> Sequence[Op]:
        unit = None if op.name else self.graph.parsed.unit_at(op.index)
        if unit is None or unit.start != op.index:
            return ()
        statements = self.graph.parsed.statements
        return [self.graph.op_at(index) for index in range(unit.start + 1, unit.end) if statements[index].op]

    def possible_callers(self) -> list[Op]:
        statements = self.graph.parsed.statements
        calls_none = {statements[unit.start].first_value for unit in self.graph.parsed.units}.isdisjoint
        return [self.graph.op_at(at) for at, each in enumerate(statements) if not calls_none(each.operands)]

    def arguments(self, op: Op) -> list[Value]:
        """List a computation's parameters by their numbers. Each is also the result of its own op."""
        parameters = sorted([child for child in op.children if child.name == "parameter"], key=_number_of)
        return [parameter.results[0] for parameter in parameters]

    def callees(self, op: Op) -> list[Op]:
        """List the computations in the order of the text, so a `while` has its condition before its body."""
        uses = zip(op.statement.uses, op.statement.operands, strict=True)
        owner = self.graph.parsed.owner
        return [self.graph.op_at(owner[number]) for name, number in uses if name.startswith(COMPUTATION)]

    def flows(self, op: Op) -> Iterator[Flow]:
        if op.name in ("call", "fusion"):
            for computation in op.callees:
                yield from flows_between(computation.arguments, op.operands)
                yield from flows_between(op.results, root_of(computation))
        elif op.role is Role.CONDITIONAL:
            for branch, operand in zip(op.callees, op.operands[1:], strict=False):
                yield from flows_between(branch.arguments, [operand])
                yield from flows_between(op.results, root_of(branch))
        elif op.role is Role.LOOP:
            body_name = op.attributes.get("body", "").removeprefix("%")
            states = list(op.operands)
            for computation in op.callees:
                if computation.symbol == body_name:
                    states += root_of(computation)
            for state in states:
                yield from flows_between(op.results, [state])
                for computation in op.callees:
                    yield from flows_between(computation.arguments, [state])

    def sources(self, value: Value) -> Sequence[Value]:
        """Ask only the op that gives the value, or a parameter's callers, and not each fusion of a model."""
        op = value.owner
        passers = dict.fromkeys(op.parent.callers) if op.role is Role.INPUT and op.parent else [op]
        return [source for passer in passers for source in passer.flows.get(value, ())]

    def forwarded(self, value: Value) -> Sequence[Value]:
        op = value.owner
        if op.name != "get-tuple-element" or not op.operands:
            return value.sources
        index = op.integer("index") or 0
        whole = op.operands[0]
        tuples = whole.sources if whole.owner.role in (Role.CALL, Role.FUSION) else [whole]
        return [
            element
            for each in tuples
            if each.owner.name == "tuple"
            for element in each.owner.operands[index : index + 1]
        ]

    def form(self, op: Op) -> str:
        return super().form(op).removeprefix("ROOT ")

    def run_by(self, op: Op) -> list[Op]:
        """Give none for an instruction of a reducer or a comparator, since unrelated ops may share that."""
        launched = []
        ops = [op]
        for inner in ops:
            callers = inner.parent.callers if inner.parent else ()
            if any(caller.name in ("fusion", "async-start") for caller in callers):
                ops += [caller for caller in callers if caller not in ops]
                continue
            is_called = any(caller.role in (Role.CALL, Role.LOOP, Role.CONDITIONAL) for caller in callers)
            does_work = inner.name and inner.name not in _NO_WORK and not inner.name.endswith("-done")
            if does_work and (is_called or inner.parent is self.graph.entry):
                launched.append(inner)
        return launched

    def value_type(self, value: Value) -> Type | None:
        instruction = INSTRUCTION.match(value.owner.code)
        if instruction is None:
            return None
        return read_shape(instruction["shape"])

    def attributes(self, op: Op) -> Mapping[str, str]:
        """Read what follows the operands. A parameter also has its `number`, and a constant its `value`."""
        instruction = INSTRUCTION.match(op.code)
        if instruction is None:
            return {}
        attributes = dict(self.graph.dialect.attributes(op.code))
        del attributes[""]
        start = instruction.end("op") + len("(")
        inside = op.code[start : closing_parenthesis(op.code, start)]
        if op.role is Role.INPUT:
            attributes["number"] = inside
        elif op.role is Role.CONSTANT:
            attributes["value"] = inside
        return attributes

    def sharding(self, value: Value) -> Sharding | None:
        text = value.owner.attributes.get("sharding")
        if text is None:
            return None
        tiles = _TILES.match(text)
        return Sharding(text, tuple(map(int, tiles[1].split(","))) if tiles else ())

    def trip_count(self, loop: Op) -> int | None:
        known = _TRIP_COUNT.search(loop.statement.text)
        return int(known[1]) if known else None

    def source_name(self, value: Value) -> str:
        """Return the name that JAX gave a parameter of the entry, such as `params['dense']['kernel']`."""
        if value.owner.role is Role.INPUT and value.owner.parent is self.graph.entry:
            return value.owner.scope
        return ""

    def source_path(self, value: Value) -> ModulePath:
        return input_path(value.source_name)

    def scope_path(self, op: Op) -> ModulePath:
        return scope_path(op.scope)

    def is_model(self) -> bool:
        return True

    def scope(self, op: Op) -> str:
        return scope_of(op.statement.text)


def _number_of(parameter: Op) -> int:
    number = _PARAMETER_NUMBER.search(parameter.statement.key or "")
    return int(number[1]) if number else 0


def _tuple_element(shape: Type | None, index: int) -> Type | None:
    if shape is None or index >= len(shape.parts):
        return None
    return shape.parts[index]


def root_of(computation: Op) -> list[Value]:
    """Return what a computation gives back: its `ROOT`, or else its last instruction. A cut one has none."""
    for instruction in reversed(computation.children):
        if instruction.code.startswith("ROOT "):
            return instruction.results
    return [value for last in computation.children[-1:] for value in last.results]


def read_shape(text: str, depth: int = 0) -> Type | None:
    """Read a shape such as `f32[4,8]{1,0}` or `(s32[], f32[4]{0})`. Return None for anything else."""
    if text.startswith("(") and depth < _MAX_TUPLE_DEPTH:
        parts = [read_shape(part, depth + 1) for part in split_outside_brackets(text[1:-1], ",")]
        if None in parts:
            return None
        return Type("", parts=tuple(part for part in parts if part is not None))
    array = _ARRAY.fullmatch(text)
    if array is None:
        return None
    element, sizes, layout = array.groups("")
    space = _MEMORY_SPACE.search(layout)
    shape = shape_from(split_outside_brackets(sizes, ","))
    return Type(element, shape, layout, memory_space=space[1] if space else "")
