"""Parses the part of DOT that nvFuser writes: one node or edge on each line."""

import re
from dataclasses import dataclass, field
from typing import Literal

Role = Literal["tensor", "operation", "scalar"]

_ROLES: dict[str, Role] = {"brown": "tensor", "blue": "operation", "green": "scalar"}
_EDGE = re.compile(r"(\w+) -> (\w+) ?(\[.*\])? ?;")
"""`stm_1 -> stm_2;`"""
_NODE = re.compile(r'(\w+) \[label="(.*)"((?:, \w+=\w+)+)\];')
"""`stm_1 [label="i0", shape=rect, color=green];`"""
_SETTING = re.compile(r'//.*|digraph \w+ \{|(?:node|edge|graph) \[.*\];|\w+=[\w"]+;|')
"""`digraph fusion_ir {`, `edge [color=black];`, `rankdir=TB;`, a comment or an empty line."""
_CLUSTER = re.compile(r"subgraph (\w+) \{")
_DATA_FLOW = "cluster_compute"


@dataclass(eq=False, slots=True)
class Vertex:
    role: Role
    label: str
    fill: str
    sources: list["Vertex"] = field(default_factory=list)
    """In the order of the edge lines, which alone gives the operand order. `x * x` has `x` twice."""
    targets: list["Vertex"] = field(default_factory=list)


@dataclass
class Drawing:
    vertices: list[Vertex] = field(default_factory=list)
    """In file order, which starts with the fusion's inputs."""
    left_out: int = 0
    """Nodes that are no part of the data flow, such as those of the schedule."""
    bad_lines: list[int] = field(default_factory=list)
    closed: bool = False


def parse_dot(content: str) -> Drawing:
    graph = Drawing()
    cluster = ""
    known: dict[str, Vertex | None] = {}
    edges: list[tuple[int, str, str]] = []
    for number, line in enumerate(map(str.strip, content.removeprefix("\ufeff").split("\n")), 1):
        if edge := _EDGE.fullmatch(line):
            if not edge[3]:  # Only the schedule's edges have a style.
                edges.append((number, edge[1], edge[2]))
        elif (node := _NODE.fullmatch(line)) and node[1] not in known:
            settings = dict(setting.split("=") for setting in node[3].split(", ")[1:])
            role = _ROLES.get(settings.get("color", "")) if cluster == _DATA_FLOW else None
            if role:
                known[node[1]] = vertex = Vertex(role, node[2], settings.get("fillcolor", ""))
                graph.vertices.append(vertex)
            else:
                known[node[1]] = None
                graph.left_out += 1
        elif opened := _CLUSTER.fullmatch(line):
            cluster = opened[1]
        elif line == "}":
            graph.closed = not cluster
            cluster = ""
        elif not _SETTING.fullmatch(line):
            graph.bad_lines.append(number)
    graph.bad_lines += [number for number, start, end in edges if not _connect(known, start, end)]
    return graph


def _connect(known: dict[str, Vertex | None], start: str, end: str) -> bool:
    """Add an edge, and say whether it makes sense: edges lead from a value to an operation, or back."""
    source = known.get(start)
    target = known.get(end)
    if source is None or target is None:
        return start in known and end in known
    if (source.role == "operation") == (target.role == "operation"):
        return False
    source.targets.append(target)
    target.sources.append(source)
    return True
