"""Writes a graph as a listing in which each value comes after its operands."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, takewhile

from irlens_tui.dialects.nvfuser.names import TYPE_FOLLOWS, VALUE
from irlens_tui.readers.nvfuser.dot import Drawing, Vertex

_INPUT = "palegreen"
_OUTPUT = "lightblue"
_SEGMENT_FILLS = ("azure", "pink", "green", "grey", "yellow", "lavender", "cyan", "white", "magenta", "red")
_ARITHMETIC = re.compile(r"(?:Unary|Binary|Ternary)Op\((\w+)\)")
"""`BinaryOp(add)`"""


def listing(graph: Drawing) -> str:
    """Write a drawing as text, ordered by its inputs, results and operands, never by numbers or names."""
    operations = list(_in_order(graph.vertices))
    names = _names(graph.vertices, operations)
    fills = {operation.fill for operation in operations}
    # Scalar inputs have no colour, but inputs are written before the first operation.
    leading = set(takewhile(lambda vertex: vertex.role != "operation", graph.vertices))
    lines = []
    for value in graph.vertices:
        if value.role == "operation" or value.sources:
            continue
        if value.fill == _INPUT or (value in leading and re.fullmatch(VALUE, value.label)):
            lines.append(f"{names[value]} = input{_types([value], names)}")
        elif value.role == "tensor" or not value.targets:
            lines.append(f"{value.role} {names[value]}{_output_marks([value])}{_types([value], names)}")
    for operation in operations:
        results = operation.targets
        marks = _output_marks(results) + _segment_mark(operation, fills)
        left = ", ".join(names[result] for result in results) or "_"
        lines.append(f"{left} = {_call(operation, names)}{marks}{_types(results, names)}")
    if graph.left_out:
        lines.append(f"// {graph.left_out} nodes outside the data flow are not listed")
    return "".join(f"{line}\n" for line in lines)


def _in_order(vertices: list[Vertex]) -> Iterator[Vertex]:
    """Yield the operations depth first from the results. It does not recurse, since chains are long."""
    results = [vertex for vertex in vertices if not vertex.targets]
    seen: set[Vertex] = set()
    stack: list[tuple[Vertex | None, Iterator[Vertex]]] = [(None, iter(results + vertices))]
    while stack:
        vertex, sources = stack[-1]
        source = next((source for source in sources if source not in seen), None)
        if source is not None:
            seen.add(source)
            stack.append((source, iter(source.sources)))
            continue
        stack.pop()
        if vertex is not None and vertex.role == "operation":
            yield vertex


def _record(label: str) -> tuple[str, list[str]]:
    """Split a label such as `{head|{field|field}}` into head and fields. A plain label has no fields."""
    head, bar, fields = label.partition("|{")
    if not bar:
        return label, []
    return head.removeprefix("{"), [field for field in fields.removesuffix("}}").split("|") if field]


def _names(vertices: list[Vertex], operations: list[Vertex]) -> dict[Vertex, str]:
    """Name every value.

    A computed scalar can be labelled by its value alone. It gets a name, or its users would lose it.
    """
    names = {value: _record(value.label)[0] for value in vertices if value.role != "operation"}
    repeats = Counter(names.values())
    spare = (name for number in count() if (name := f"s{number}") not in repeats)
    for result in (result for operation in operations for result in operation.targets):
        if result.role == "scalar" and (repeats[result.label] > 1 or not re.fullmatch(VALUE, result.label)):
            names[result] = next(spare)
    return names


def _call(operation: Vertex, names: dict[Vertex, str]) -> str:
    op, attributes = _record(operation.label)
    call = f"{_ARITHMETIC.sub(lambda match: match[1], op)}({', '.join(names[v] for v in operation.sources)})"
    # `Opaque<…>` names a C++ type: the value is not in the file.
    shown = ["?" if attribute.startswith("Opaque<") else attribute for attribute in attributes]
    return f"{call} {{{', '.join(shown)}}}" if set(shown) - {"?"} else call


def _output_marks(results: list[Vertex]) -> str:
    """Mark the results that are outputs. Several go by position, since a name would read as an operand."""
    outputs = [position for position, result in enumerate(results) if result.fill == _OUTPUT]
    return "".join(f" @output[{position}]" if len(results) > 1 else " @output" for position in outputs)


def _segment_mark(operation: Vertex, fills: set[str]) -> str:
    """Return the mark of an operation's segment, which its fill colour tells.

    The first colour is also that of every unsegmented graph, and of every scalar operation.
    """
    on_tensors = any(result.role == "tensor" for result in operation.targets)
    if fills == {_SEGMENT_FILLS[0]} or not on_tensors or operation.fill not in _SEGMENT_FILLS:
        return ""
    mark = f" @segment {_SEGMENT_FILLS.index(operation.fill)}"
    may_repeat = fills.issuperset(_SEGMENT_FILLS)
    return f"{mark} mod {len(_SEGMENT_FILLS)}" if may_repeat else mark


def _types(values: list[Vertex], names: dict[Vertex, str]) -> str:
    types = [
        f"[{', '.join(_record(value.label)[1])}]" if value.role == "tensor" else value.label
        for value in values
        if names[value] != value.label
    ]
    return TYPE_FOLLOWS + ", ".join(types) if any(types) else ""
