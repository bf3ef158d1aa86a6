"""The ops of a model in the order in which they run, with who reads whom."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from irlens_tui.ir.graph import Graph, Op, Role, Value
from irlens_tui.model.cancel import checkpoint

_RUNS_A_BODY = (Role.CALL, Role.LOOP, Role.CONDITIONAL)
_NO_COMPUTATION = (Role.INPUT, Role.OUTPUT, Role.FUNCTION, Role.LABEL)
_MAX_NESTING = 16


class DataFlow:
    """Lists the ops of the main function, and of the loops and calls in it that hold modules.

    Any other body, such as a fusion's or a reducer, is a part of the op that calls it.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.main = main = _main_function(graph)
        self.inputs: list[Value] = []
        top_level = main.children if main else graph.children.get(None, [])
        if main:
            self.inputs = main.arguments
        self.inputs = self.inputs or [op.results[0] for op in top_level if op.role is Role.INPUT]
        self.callers: dict[Op, Op] = {}
        """For an op in a body that is listed, the loop or call that runs it."""
        self.opened: set[Op] = set()
        """The loops and calls whose bodies are listed."""
        self.ops: list[Op] = []
        self.outputs: list[Op] = []
        self._add(top_level, depth=0)
        self.reads = {op: graph.reader.operand_numbers(op) for op in self.ops}
        """The numbers of each op's operands. A handle for each value of a large model would cost too much."""
        self.producers: dict[Op, list[Op]] = {}
        self.users: defaultdict[Op, list[Op]] = defaultdict(list)
        self.constants: set[Op] = set()
        """The ops that depend on no input, such as a literal and its broadcast."""
        self._connect()

    def _connect(self) -> None:
        checkpoint()
        owner = self.graph.parsed.owner
        listed = {op.index: op for op in self.ops}
        if self.graph.reader.has_continuations:
            parts = self.graph.nesting.first_statements.items()
            listed |= {part: listed[first] for part, first in parts if first in listed}
        for op, numbers in self.reads.items():
            producers = self.producers[op] = [listed[owner[n]] for n in numbers if owner[n] in listed]
            for producer in producers:
                self.users[producer].append(op)
            if len(producers) == len(numbers) and self.constants.issuperset(producers):
                self.constants.add(op)

    def _add(self, ops: Sequence[Op], depth: int) -> None:
        # Asking the reader is quicker than `op.role`, which would remember the answer in each handle.
        for op, role in zip(ops, map(self.graph.reader.role, ops), strict=True):
            if role is Role.OUTPUT and not depth:
                self.outputs.append(op)
            if role in _NO_COMPUTATION:
                continue
            self.ops.append(op)
            if role in _RUNS_A_BODY and depth < _MAX_NESTING and self._holds_modules(op):
                body = list(body_of(op))
                self.opened.add(op)
                self.callers.update(dict.fromkeys(body, op))
                self._add(body, depth + 1)

    def _holds_modules(self, op: Op) -> bool:
        if any(len(function.callers) > 1 for function in op.callees):
            return False
        return len({inner.scope_path for inner in body_of(op)} - {(), op.scope_path}) > 0


def body_of(op: Op) -> Iterator[Op]:
    """Yield the ops directly in an op's regions, and in the functions that it calls."""
    yield from op.children
    for function in op.callees:
        yield from function.children


def _main_function(graph: Graph) -> Op | None:
    """Find the function that runs the model. A bare list of ops has none."""
    if graph.entry:
        return graph.entry
    uncalled = [function for function in graph.functions if not function.callers]
    return max(uncalled, key=lambda function: len(function.children), default=None)
