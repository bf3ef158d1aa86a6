"""What the nodes of an FX graph mean: their roles, types and arguments, in code and in a list of nodes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from irlens_tui.dialects.collectives import torch_collective
from irlens_tui.dialects.fx.inputs import model_path, traced_position
from irlens_tui.dialects.fx.sizes import IN_TYPE
from irlens_tui.ir.graph import Flow, Graph, Op, OpReader, Role, Transfer, Value, flows_between
from irlens_tui.ir.module_path import ModulePath, dotted
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import STRING, closing_parenthesis, split_outside_brackets
from irlens_tui.ir.types import Type, shape_from

_ANNOTATION = re.compile(rf"\w+ ?: ({STRING})")
"""`mm: "f32[4, 8][8, 1]cpu"`"""
_TENSOR = re.compile(r"(?:\w+\()?(\w+)\[([^\]]*)\](\[[^\]]*\])?")
"""`f32[4, s0][s0, 1]`, also inside `DTensor(…)`."""
_CALL = re.compile(rf"(?:[\w, ]+(?: ?: {STRING})? = )?([\w.]+)\(")
"""`mm: "f32[4, 8]" = torch.ops.aten.mm.default(`"""
_LISTED_CALL = re.compile(r"\[target=([^\]]*)\](?:\(args = (\(.*\)), kwargs = (\{.*\})\))?")
"""`[target=operator.add](args = (%x, 1), kwargs = {})`"""
_KEYWORD = re.compile(r"(\w+)(?: ?= ?(?!=)|: )(.*)")
"""`dim = -1`, or `dim: -1` in a list of nodes."""
_INPUT = "placeholder"
_ROLES = {
    _INPUT: Role.INPUT,
    "get_attr": Role.CONSTANT,
    "output": Role.OUTPUT,
    "call_module": Role.CALL,
    "higher_order.invoke_subgraph": Role.CALL,
    "higher_order.cond": Role.CONDITIONAL,
    "higher_order.while_loop": Role.LOOP,
    "higher_order.scan": Role.LOOP,
}
_COPIES = (
    *("to", "type", "type_as", "float", "half", "bfloat16", "long", "int", "bool", "contiguous", "dropout"),
    *("clone", "detach", "alias", "_to_copy", "convert_element_type", "device_put"),
)
_MATMULS = ("mm", "bmm", "addmm", "baddbmm", "matmul", "linear", "_scaled_mm", "_int_mm", "operator@")
_REDUCTIONS = ("sum", "avg", "product", "min", "max", "band", "bor", "bxor")


class FxOps(OpReader):
    def is_op(self, statement: Statement) -> bool:
        """Count an assignment such as `l_x_ = L_x_` too, although it has no name as an op."""
        return bool(statement.op) or any(map(self.is_data, statement.defs))

    def is_data(self, name: str) -> bool:
        return not name.startswith(("self.", IN_TYPE))

    def role(self, op: Op) -> Role:
        return (_role_named(op.name) or Role.OTHER) if op.name else super().role(op)

    def operand_numbers(self, op: Op) -> Sequence[int]:
        statement = op.statement
        if all(map(str.isidentifier, statement.uses)):  # Nearly every node reads only data.
            return statement.operands
        return super().operand_numbers(op)

    def transfer(self, op: Op) -> Transfer | None:
        kind = torch_collective(op.name)
        if kind is None:
            return None
        size = op.types[0].bytes() if op.types else None
        return Transfer(kind, size, self._process_group(op))

    def _process_group(self, op: Op) -> str | None:
        """Find the name of the process group. It is the last string, as in `all_reduce(x, 'sum', '0')`."""
        for argument in reversed(list(op.attributes.values())):
            if argument.startswith("'") and argument.strip("'") not in _REDUCTIONS:
                return argument.strip("'")
        return None

    def arguments(self, op: Op) -> list[Value]:
        """List a graph's inputs. Each is also the result of its own op."""
        return [child.results[0] for child in op.children if child.name == _INPUT]

    def callees(self, op: Op) -> list[Op]:
        """List the subgraphs. `cond(x, branch, …)` has one through `branch = self.true_graph_0`."""
        if op.name == "get_attr":
            return []
        holders = [operand.owner for operand in op.operands if operand.owner.name == "get_attr"]
        owner = self.graph.parsed.owner
        return [
            self.graph.op_at(owner[number])
            for statement in (op.statement, *(holder.statement for holder in holders))
            for name, number in zip(statement.uses, statement.operands, strict=True)
            if name.startswith("self.")
        ]

    def flows(self, op: Op) -> Iterator[Flow]:
        """Follow the tensors into a subgraph, where it has one input for each."""
        tensors = [operand for operand in op.operands if operand.owner.name != "get_attr"]
        if op.role is Role.CONDITIONAL:
            tensors = tensors[1:]
        for subgraph in op.callees:
            if len(subgraph.arguments) == len(tensors):
                yield from flows_between(subgraph.arguments, tensors)

    def forwarded(self, value: Value) -> Sequence[Value]:
        """Look through an assignment such as `l_x_ = L_x_`."""
        if value.owner.form == "% = %":
            return value.owner.operands
        return value.sources

    def value_type(self, value: Value) -> Type | None:
        annotation = _ANNOTATION.match(value.owner.statement.text.lstrip())
        return _annotated_type(annotation[1]) if annotation else None

    def is_model(self) -> bool:
        return True

    def source_name(self, value: Value) -> str:
        return dotted(value.source_path)

    def source_path(self, value: Value) -> ModulePath:
        if value.owner.name != _INPUT:
            return ()
        return model_path(value.name) or self._traced_inputs.get(value, ())

    @cached_property
    def _traced_inputs(self) -> dict[Value, ModulePath]:
        """Name `arg7_1` after the input at its position in Dynamo's graph, unless the two do not line up."""
        inputs = _main_inputs(self.graph)
        positions = {value: at for value in inputs if (at := traced_position(value.name)) is not None}
        earlier = self.graph.traced_from() if positions else None
        if earlier is None:
            return {}
        named = _main_inputs(earlier)
        is_backward = any(value.name.startswith("tangents_") for value in inputs)
        if not is_backward and len(positions) != len(named):
            return {}
        if not all(
            at < len(named) and _may_be_same(value.type, named[at].type) for value, at in positions.items()
        ):
            return {}
        return {value: named[at].source_path for value, at in positions.items()}

    def attributes(self, op: Op) -> Mapping[str, str]:
        """Read the `target` of a call, and its arguments by keyword or by position: "0", "1" and so on."""
        target, arguments = self._call(op.code)
        attributes = {"target": target} if target else {}
        for position, argument in enumerate(arguments):
            if keyword := _KEYWORD.fullmatch(argument):
                attributes[keyword[1]] = keyword[2]
            else:
                attributes[str(position)] = argument
        return attributes

    def _call(self, code: str) -> tuple[str, list[str]]:
        """Return the target of a call and its arguments as they are written."""
        call = _CALL.match(code)
        if call is None:
            return "", []
        return call[1], split_outside_brackets(code[call.end() : closing_parenthesis(code, call.end())], ",")


@lru_cache(maxsize=1024)
def _role_named(name: str) -> Role | None:
    if name.rpartition(".")[2] in _MATMULS:
        return Role.MATMUL
    if name.rpartition(".")[2] in _COPIES:
        return Role.COPY
    if torch_collective(name):
        return Role.COLLECTIVE
    return _ROLES.get(name)


@lru_cache(maxsize=1024)
def _annotated_type(annotation: str) -> Type | None:
    tensor = _TENSOR.match(annotation, 1)
    if tensor is None or tensor[0].startswith("Sym("):
        return None
    element, sizes, strides = tensor.groups("")
    return Type(element, shape_from(split_outside_brackets(sizes, ",")), strides)


def _main_inputs(graph: Graph) -> list[Value]:
    if graph.entry:
        return graph.entry.arguments
    return [op.results[0] for op in graph.children.get(None, ()) if op.name == _INPUT]


def _may_be_same(one: Type | None, other: Type | None) -> bool:
    """Say whether two inputs have the same type, given that a later stage may have fixed a dynamic size."""
    if one is None or other is None:
        return one is other
    if one.element != other.element or len(one.shape) != len(other.shape):
        return False
    sizes = zip(one.shape, other.shape, strict=True)
    return all(a == b or isinstance(a, str) or isinstance(b, str) for a, b in sizes)


class FxNodeOps(FxOps):
    """Reads the form that `print(gm.graph)` gives."""

    def _process_group(self, op: Op) -> str | None:
        """Find the group by its place, since this form prints strings without their quotes."""
        if "group_name" in op.attributes:
            return op.attributes["group_name"]
        positional = [argument for name, argument in op.attributes.items() if name.isdecimal()]
        has_group_last = not op.name.startswith(("symm_mem.", "c10d."))
        if has_group_last and positional and not positional[-1].startswith("%"):
            return positional[-1]
        return None

    def _call(self, code: str) -> tuple[str, list[str]]:
        call = _LISTED_CALL.search(code)
        if call is None:
            return "", []
        target, positional, keywords = call.groups("")
        return target, split_outside_brackets(f"{positional[1:-1]}, {keywords[1:-1]}", ",")
