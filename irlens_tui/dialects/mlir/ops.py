"""What MLIR's ops mean: their roles, types and attributes, and how values flow through their regions."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from irlens_tui.dialects.collectives import is_host_transfer, mlir_collective
from irlens_tui.dialects.jax_names import input_path, scope_path
from irlens_tui.dialects.mlir.op_text import (
    declaration_of,
    plain_value,
    read_dictionary,
    result_types,
    results_end,
    symbols_in,
    words_of,
)
from irlens_tui.dialects.mlir.parser import ALIAS, RESULTS
from irlens_tui.dialects.mlir.types import read_layout, types_in
from irlens_tui.ir.graph import Flow, Graph, Op, OpReader, Role, Sharding, Transfer, Value, flows_between
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import STRING
from irlens_tui.ir.types import Layout, Type

_NAME = r"%[\w$.\-]+"
_RESULT = re.compile(rf"({_NAME})(?::(\d{{1,4}}))?")
"""`%x`, or `%acc:2` for two results."""
_USE = re.compile(rf"{STRING}|({_NAME})(?:#(\d{{1,4}}))?")
"""`%x`, or `%acc#1` for the second of them."""
_NAMED_ARGUMENT = re.compile(rf'({_NAME}): [^%]*? loc\("([^"]+)"[()]')
"""`%n: i32 loc("n"(#loc))`"""
_NAMED_LOCATION = re.compile(r'(#loc\d*) = loc\("([^"]+)"[()]')
"""`#loc7 = loc("jit(f)/Dense_0/dot_general"(#loc3))`"""
_LOCATION = re.compile(r' loc\((?:(#loc\d*)\)|"([^"]+)"[()].*)\s*$')
"""The end of a line: ` loc(#loc7)` or ` loc("name"(…))`."""
_BRANCH_TARGET = re.compile(r"(\^[\w$.\-]+)\(([^():]*):")
"""`^bb2(%a, %b : i32, f32)`"""

_OPS_WITHOUT_DIALECT = ("module", "return", "call", "call_indirect", "yield")
"""Inside an op of their own dialect, these are printed without its name."""
_ROLES_BY_LAST_WORD = {
    "func": Role.FUNCTION,
    "initializer": Role.FUNCTION,
    "constant": Role.CONSTANT,
    "return": Role.OUTPUT,
    "yield": Role.OUTPUT,
    "warp_yield": Role.OUTPUT,
    "call": Role.CALL,
    "for": Role.LOOP,
    "while": Role.LOOP,
    "forall": Role.LOOP,
    "if": Role.CONDITIONAL,
    "case": Role.CONDITIONAL,
    "index_switch": Role.CONDITIONAL,
    "br": Role.JUMP,
    "cond_br": Role.JUMP,
    "fusion": Role.FUSION,
    "dot": Role.MATMUL,
    "dot_general": Role.MATMUL,
    "dot_scaled": Role.MATMUL,
    "matmul": Role.MATMUL,
    "batch_matmul": Role.MATMUL,
    "warp_group_dot": Role.MATMUL,
    "tc_gen5_mma": Role.MATMUL,
    "tc_gen5_mma_scaled": Role.MATMUL,
    "load": Role.LOAD,
    "buffer_load": Role.LOAD,
    "store": Role.STORE,
    "buffer_store": Role.STORE,
    "local_store": Role.SHARED_STORE,
    "barrier": Role.BARRIER,
}


class MlirOps(OpReader):
    has_continuations = True

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._layouts: dict[str, Layout] = {}

    def is_op(self, statement: Statement) -> bool:
        return "." in statement.op or statement.op in _OPS_WITHOUT_DIALECT or _has_results(statement)

    def continues_op(self, statement: Statement) -> bool:
        """Say so of `} else {`, of `partition0(…) {`, and of any other line that starts nothing."""
        if self.is_op(statement):
            return False
        return not statement.text.lstrip().startswith(("^", "#", "!", "{-#"))

    def is_data(self, name: str) -> bool:
        return name[0] == "%"

    def role(self, op: Op) -> Role:
        if op.code.startswith("^"):
            return Role.LABEL
        if mlir_collective(op.name) and not is_host_transfer(op.code):
            return Role.COLLECTIVE
        return _ROLES_BY_LAST_WORD.get(op.name.rpartition(".")[2], Role.OTHER)

    def transfer(self, op: Op) -> Transfer | None:
        kind = mlir_collective(op.name)
        if kind is None or op.role is not Role.COLLECTIVE:
            return None
        types = [result.type for result in op.results]
        if kind == "send":  # It takes its data and a token, and returns a token.
            types = [operand.type for operand in op.operands[:-1]]
        elif kind == "recv":
            types = types[:-1]
        size = None
        # Shardy's types are those of the whole array, and not of one device's part.
        if types and all(types) and not op.name.startswith("sdy."):
            size = Type("", parts=tuple(filter(None, types))).bytes()
        groups = op.attributes.get("replica_groups") or op.attributes.get("source_target_pairs")
        channel_handle = op.integers("channel_handle")
        return Transfer(kind, size, groups, channel_handle[0] if channel_handle else None)

    def functions(self) -> list[Op]:
        return self.graph.with_role(Role.FUNCTION)

    def symbol(self, op: Op) -> str:
        if op.role is Role.LABEL:
            return op.statement.defs[0].removeprefix("^") if op.statement.defs else ""
        if op.role is not Role.FUNCTION:
            return ""
        return op.attributes.get("sym_name") or next(symbols_in(op.code), "")

    def called_symbols(self, op: Op) -> list[str]:
        if op.role is Role.FUNCTION or "@" not in op.code:
            return []
        return list(symbols_in(op.code))

    def callees(self, op: Op) -> list[Op]:
        return [self._functions[name] for name in op.called_symbols if name in self._functions]

    @cached_property
    def _functions(self) -> dict[str, Op]:
        return {function.symbol: function for function in self.graph.functions}

    def results(self, op: Op) -> list[Value]:
        written = RESULTS.match(op.code)
        if written is None:
            return []
        named = zip(_RESULT.findall(written[0]), op.statement.values, strict=False)
        return [
            self.graph.value(number, index)
            for (_, count), number in named
            for index in range(int(count or 1))
        ]

    def arguments(self, op: Op) -> list[Value]:
        defined = [value for statement in op.statements for value in self.defined_by(statement)]
        return [value for value in defined if value not in op.results]

    def operands(self, op: Op) -> list[Value]:
        return self._used_in(op, op.code[results_end(op.code) :])

    def _used_in(self, op: Op, code: str) -> list[Value]:
        """Find the values that a part of an op's code reads."""
        numbers = {
            name: number
            for statement in op.statements
            for name, number in zip(statement.uses, statement.operands, strict=True)
        }
        uses = _USE.findall(code)
        return [self.graph.value(numbers[name], int(index or 0)) for name, index in uses if name in numbers]

    def flows(self, op: Op) -> Iterator[Flow]:
        if op.name in ("scf.for", "affine.for"):
            yield from _for_flows(op)
        elif op.name == "scf.while":
            yield from self._scf_while_flows(op)
        elif op.role is Role.LOOP and op.name.endswith(".while"):
            yield from self._stablehlo_while_flows(op)
        elif op.role is Role.CALL:
            for function in op.callees:
                yield from flows_between(self._parameters(function), op.operands)
                yield from _handed_out(function, op.results)
        elif op.role is Role.CONDITIONAL or op.name == "scf.execute_region":
            yield from _handed_out(op, op.results)
        elif op.name == "ttg.warp_specialize":
            yield from _handed_out(op, op.results)
            for partition in op.statements[1:]:
                yield from flows_between(self.defined_by(partition), op.operands)
        elif op.role is Role.JUMP:
            yield from self._jump_flows(op)

    def _scf_while_flows(self, loop: Op) -> Iterator[Flow]:
        """Follow the variables to the condition, which passes values on to the body and to the results."""
        labels = self._labels_in(loop)
        variables = loop.arguments
        if not variables and len(labels) > 1:  # The generic form declares them in a label.
            variables = labels[0].arguments
        yield from flows_between(variables, loop.operands)
        yield from _handed_out(loop, variables)
        for child in loop.children:
            if child.name == "scf.condition":
                yield from flows_between(loop.results, child.operands[1:])
        if labels:
            yield from flows_between(labels[-1].arguments, loop.results)

    def _stablehlo_while_flows(self, loop: Op) -> Iterator[Flow]:
        """Follow the variables. The condition's return is a truth value, and the body's comes last."""
        returns = [child for child in loop.children if child.role is Role.OUTPUT]
        for variables in (loop.arguments, *(label.arguments for label in self._labels_in(loop))):
            yield from flows_between(variables, loop.operands)
            if returns:
                yield from flows_between(variables, returns[-1].operands)
            yield from flows_between(loop.results, variables)

    def _jump_flows(self, jump: Op) -> Iterator[Flow]:
        labels = dict(zip(jump.statement.uses, jump.statement.operands, strict=True))
        for label, passed in _BRANCH_TARGET.findall(jump.code):
            if label in labels:
                target = self.graph.op_at(self.graph.parsed.owner[labels[label]])
                yield from flows_between(target.arguments, self._used_in(jump, passed))

    def _parameters(self, function: Op) -> list[Value]:
        """Return a function's arguments. The generic form declares them in its first label."""
        labels = self._labels_in(function)
        if not function.arguments and labels and labels[0].index == function.index + 1:
            return labels[0].arguments
        return function.arguments

    def _labels_in(self, op: Op) -> list[Op]:
        return self._labels.get(op, [])

    @cached_property
    def _labels(self) -> dict[Op | None, list[Op]]:
        labels: dict[Op | None, list[Op]] = {}
        for index, statement in enumerate(self.graph.parsed.statements):
            if statement.defs and statement.defs[0][0] == "^":
                label = self.graph.op_at(index)
                labels.setdefault(label.parent, []).append(label)
        return labels

    def types(self, op: Op) -> list[Type]:
        return types_in(op.code)

    def value_type(self, value: Value) -> Type | None:
        if op := value.producer:
            types = result_types(op)
            if len(types) != len(op.results):
                return None
            return types[op.results.index(value)]
        if declared := types_in(" ".join(declaration_of(value)[:1])):
            return declared[0]
        # A loop's variable, as in `iter_args(%acc = %zero)`, has the type of its first value.
        if value.owner.role is Role.LOOP and value.sources and value.sources[0].owner is not value.owner:
            return value.sources[0].type
        return None

    def layout(self, text: str) -> Layout:
        if text not in self._layouts:
            self._layouts[text] = read_layout(text, self._aliases)
        return self._layouts[text]

    @cached_property
    def _aliases(self) -> dict[str, str]:
        parsed = self.graph.parsed
        headers = (
            self.graph.dialect.clean(parsed.statements[unit.start].text).strip() for unit in parsed.units
        )
        return {alias[1]: header[alias.end() :] for header in headers if (alias := ALIAS.match(header))}

    def attributes(self, op: Op) -> Mapping[str, str]:
        """Read `{axis = 1 : i32}`, a bare `dims = [0]`, and the few that a custom form prints unnamed."""
        words = words_of(op)
        attributes: dict[str, str] = {}
        for at, word in enumerate(words):
            if word.startswith(("{", "<{")):
                attributes |= read_dictionary(word)
            elif word == "=" and 0 < at < len(words) - 1 and words[at - 1][0] != "%":
                attributes[words[at - 1]] = plain_value(words[at + 1])
        if op.role is Role.CONSTANT and ":" in words[2:]:
            attributes.setdefault("value", plain_value(words[words.index(":", 2) - 1]))
        elif op.role is Role.CONSTANT and len(words) > 1:
            attributes.setdefault("value", plain_value(words[-1]))
        elif op.name in ("arith.cmpi", "arith.cmpf") and len(words) > 1:
            attributes.setdefault("predicate", plain_value(words[1]))
        elif op.role is Role.FUNCTION and "private" in words[1:2]:
            attributes["sym_visibility"] = "private"
        return attributes

    def value_attributes(self, value: Value) -> Mapping[str, str]:
        for word in declaration_of(value):
            if word.startswith("{"):
                return read_dictionary(word)
        return {}

    def sharding(self, value: Value) -> Sharding | None:
        text = value.attributes.get("sdy.sharding") or value.attributes.get("mhlo.sharding")
        return Sharding(text, ()) if text else None

    def source_name(self, value: Value) -> str:
        if value.owner.role is not Role.FUNCTION:
            return ""
        return _argument_names(value.owner.statement.text).get(value.name, "")

    def source_path(self, value: Value) -> ModulePath:
        return input_path(value.source_name)

    def scope_path(self, op: Op) -> ModulePath:
        return scope_path(op.scope)

    def is_model(self) -> bool:
        return any(op.name.startswith(("stablehlo.", "mhlo.")) for op in self.graph.ops)

    def scope(self, op: Op) -> str:
        location = _LOCATION.search(op.statements[-1].text)
        if location is None:
            return ""
        return location[2] or self._location_names.get(location[1], "")

    @cached_property
    def _location_names(self) -> dict[str, str]:
        texts = (statement.text for statement in self.graph.parsed.statements if statement.key is None)
        return {named[1]: named[2] for text in texts if (named := _NAMED_LOCATION.match(text))}


def _has_results(statement: Statement) -> bool:
    return bool(statement.op and statement.defs) and statement.text.lstrip().startswith("%")


def _handed_out(op: Op, receivers: list[Value]) -> Iterator[Flow]:
    """Pair the receivers with the operands of each return or yield that stands directly in an op."""
    for child in op.children:
        if child.role is Role.OUTPUT:
            yield from flows_between(receivers, child.operands)


def _for_flows(loop: Op) -> Iterator[Flow]:
    """Follow `scf.for %i = %start to %end step %step iter_args(%variable = %first)`."""
    if not loop.arguments:
        return
    counter, *variables = loop.arguments
    bounds = loop.operands[: len(loop.operands) - len(variables)]
    if len(bounds) == 3:
        start, _, step = bounds  # The end has no say in the counter's value.
        yield counter, start
        yield counter, step
    yield from flows_between(variables, loop.operands[len(bounds) :])
    yield from _handed_out(loop, variables)
    yield from flows_between(loop.results, variables)


@lru_cache(maxsize=1)
def _argument_names(header: str) -> dict[str, str]:
    return dict(_NAMED_ARGUMENT.findall(header))
