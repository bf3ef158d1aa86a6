"""A program as ops and values. Every question about a program reads this graph, and never its text.

The graph is a lazy view of a `Parsed`: nothing is worked out until it is asked for, and no statement is ever
changed, since the diff shares them. What an op means is particular to its language, so the graph asks that
language's `OpReader`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from enum import Enum, auto
from typing import NamedTuple
from weakref import WeakValueDictionary

from irlens_tui.ir.dialect import Dialect, Locations
from irlens_tui.ir.module_path import ModulePath
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.types import Layout, Type, UnknownLayout
from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.lazy import cached_property, drop_cached
from irlens_tui.model.stack import Frame

_NO_PARENT = -1
_INTEGER = re.compile(r"-?\d{1,19}")


class Role(Enum):
    """What an op does, whatever its language calls it."""

    OTHER = auto()
    FUNCTION = auto()
    """The header of a function, a computation or a graph."""
    LABEL = auto()
    """The start of a basic block."""
    INPUT = auto()
    CONSTANT = auto()
    OUTPUT = auto()
    """It hands values out of a function or a region: a return or a yield."""
    CALL = auto()
    FUSION = auto()
    LOOP = auto()
    CONDITIONAL = auto()
    JUMP = auto()
    MATMUL = auto()
    LOAD = auto()
    """From the device's main memory."""
    STORE = auto()
    SHARED_STORE = auto()
    """Into a GPU's shared memory."""
    SPILL = auto()
    """A load or store of a thread's own stack."""
    BARRIER = auto()
    COPY = auto()
    """It passes its operand on, at most as another type. Where there is nothing to do, it may leave no op."""
    COLLECTIVE = auto()
    """It moves data between devices."""


class Transfer(NamedTuple):
    """What a collective moves, and between which devices. None means that the text does not say."""

    kind: str
    """Such as `all-reduce`. It is the same for an op's asynchronous and in-place forms."""
    bytes: int | None
    """The size of its result on one device."""
    groups: str | None
    """As they are printed. In FX, this is the name of the process group."""
    channel: int | None = None


class Sharding(NamedTuple):
    """How a tensor is spread over devices."""

    text: str
    """As it is written."""
    tiles: tuple[int, ...]
    """Into how many parts each dimension is cut. It is empty if the text does not say that, or none is."""


class Value:
    """A result of an op, or an argument of a function, loop or block."""

    def __init__(self, graph: Graph, number: int, result_index: int) -> None:
        self.graph = graph
        self.number = number
        """Its number in the `Parsed`."""
        self.result_index = result_index
        """MLIR can give several results one name and one number. `%acc#1` has the index 1."""

    def __repr__(self) -> str:
        return f"Value({self.name}, {self.result_index})"

    @property
    def name(self) -> str:
        return self.graph.parsed.name_of(self.number)

    @cached_property
    def owner(self) -> Op:
        """Return the op that computes this value, or whose argument it is."""
        return self.graph.op_at(self.graph.parsed.owner[self.number])

    @cached_property
    def producer(self) -> Op | None:
        """Return the op that computes this value, or None for an argument."""
        if self in self.owner.results:
            return self.owner
        return None

    @cached_property
    def type(self) -> Type | None:
        """Return the type, or None if the text does not state it."""
        return self.graph.reader.value_type(self)

    @cached_property
    def attributes(self) -> Mapping[str, str]:
        """Return what the text promises about an argument, such as `tt.divisibility`."""
        return self.graph.reader.value_attributes(self)

    @property
    def sharding(self) -> Sharding | None:
        """Return its sharding, or None if the text states none."""
        return self.graph.reader.sharding(self)

    @property
    def source_name(self) -> str:
        """Return what the user's program calls this input, or "" if the text does not say."""
        return self.graph.reader.source_name(self)

    @property
    def source_path(self) -> ModulePath:
        """Split `source_name` into the modules that hold this input, and then its name there."""
        return self.graph.reader.source_path(self)

    @cached_property
    def users(self) -> list[Op]:
        """List the ops that have this value as an operand, in the order of the text."""
        ops = dict.fromkeys(map(self.graph.op_at, self.graph.statements_using(self.number)))
        return [op for op in ops if self in op.operands]

    @property
    def sources(self) -> Sequence[Value]:
        """List the values that become this one through a loop, branch, call or fusion."""
        return self.graph.reader.sources(self)

    @cached_property
    def forwarded(self) -> Sequence[Value]:
        """List the values that this one only stands for: its sources, or what it takes out of a tuple."""
        return self.graph.reader.forwarded(self)

    @property
    def inputs(self) -> Sequence[Value]:
        """List the values that this one comes from directly: its sources, or else its producer's operands."""
        if self.sources or self.producer is None:
            return self.sources
        return self.producer.operands


class Op:
    """A handle on one statement. A graph has one handle for each, so handles compare by identity."""

    def __init__(self, graph: Graph, index: int) -> None:
        self.graph = graph
        self.index = index
        """Its place among the statements of the `Parsed`."""
        self.statement = graph.parsed.statements[index]
        self.name = self.statement.op
        """Such as `tt.dot`, `all-reduce` or `mm`. A label has none, nor do most languages' headers."""
        self.line = self.statement.line
        """From 0."""

    def __repr__(self) -> str:
        return f"Op({self.name}, line {self.line})"

    @cached_property
    def role(self) -> Role:
        return self.graph.reader.role(self)

    @cached_property
    def transfer(self) -> Transfer | None:
        """Describe what a collective moves. Return None for an op of any other role."""
        return self.graph.reader.transfer(self)

    @cached_property
    def statements(self) -> list[Statement]:
        """List its first statement, and those that go on with it after a region, such as `} else {`."""
        later = self.graph.nesting.continuations.get(self.index, ())
        return [self.statement, *(self.graph.parsed.statements[index] for index in later)]

    @cached_property
    def code(self) -> str:
        """Return its text without noise and without the ops inside it. Only an `OpReader` parses this."""
        clean = self.graph.dialect.clean
        return " ".join(clean(statement.text).strip() for statement in self.statements)

    @cached_property
    def form(self) -> str:
        """Return what it does, without names. A copy of it in any other function has the same form."""
        return self.graph.reader.form(self)

    @cached_property
    def operands(self) -> list[Value]:
        """List the data that it reads. Aliases, labels and callees are not operands."""
        return self.graph.reader.operands(self)

    @cached_property
    def results(self) -> list[Value]:
        return self.graph.reader.results(self)

    @cached_property
    def arguments(self) -> list[Value]:
        """List the values that it declares for the ops inside it: parameters, or a loop's variables."""
        return self.graph.reader.arguments(self)

    @cached_property
    def types(self) -> list[Type]:
        """List the types that its text states, in the order in which they are written."""
        return self.graph.reader.types(self)

    @cached_property
    def attributes(self) -> Mapping[str, str]:
        """Return its attributes by name. A constant's literal is `value`, and a list reads `[1, 0]`."""
        return self.graph.reader.attributes(self)

    def integer(self, attribute: str) -> int | None:
        """Read an attribute that is one whole number. Return None if it is missing or anything else."""
        return as_integer(self.attributes.get(attribute, ""))

    def integers(self, attribute: str) -> list[int]:
        """Read all the whole numbers in an attribute, such as `[1, 0]` or `{0,2}`."""
        return [int(digits) for digits in _INTEGER.findall(self.attributes.get(attribute, ""))]

    @property
    def parent(self) -> Op | None:
        """Return the function, loop or other op that this one stands in."""
        index = self.graph.nesting.parents[self.index]
        if index == _NO_PARENT:
            return None
        return self.graph.op_at(index)

    @cached_property
    def children(self) -> Sequence[Op]:
        """List the ops that stand directly inside this one."""
        return self.graph.reader.children(self)

    def enclosing(self, role: Role) -> Op | None:
        """Return the innermost op around this one that has the role, such as its loop or its function."""
        around = self.parent
        while around and around.role is not role:
            around = around.parent
        return around

    @cached_property
    def callees(self) -> list[Op]:
        """List the functions that it calls or holds, as far as the text has them."""
        return self.graph.reader.callees(self)

    @cached_property
    def flows(self) -> dict[Value, list[Value]]:
        """Find the sources of each value that this op passes on."""
        return _by_receiver(self.graph.reader.flows(self))

    @cached_property
    def called_symbols(self) -> list[str]:
        """Name the functions that it calls. The dump of a single function does not have them."""
        return self.graph.reader.called_symbols(self)

    @property
    def callers(self) -> Sequence[Op]:
        """List the ops that call this function."""
        return self.graph.callers.get(self, ())

    @property
    def run_by(self) -> list[Op]:
        """List the ops that the runtime launches to run this one: its fusions, or itself. Only HLO says."""
        return self.graph.reader.run_by(self)

    @property
    def trip_count(self) -> int | None:
        """Return how often a loop's body runs, if the text says."""
        return self.graph.reader.trip_count(self)

    @cached_property
    def symbol(self) -> str:
        """Return the name that a function or label declares, without a sigil such as `@`."""
        return self.graph.reader.symbol(self)

    @property
    def successors(self) -> Sequence[Op]:
        """List the instructions of machine code that can run directly after this one."""
        return self.graph.reader.successors(self)

    @property
    def frames(self) -> tuple[Frame, ...]:
        """Return its source location, with inlined calls outermost first."""
        return self.graph.locations.get(self.line, ())

    @cached_property
    def scope(self) -> str:
        """Return the path that the framework gave it, such as `jit(f)/encoder/Dense_0/dot_general`, or ""."""
        return self.graph.reader.scope(self)

    @cached_property
    def scope_path(self) -> ModulePath:
        """Return the modules that `scope` names, such as `encoder` and `Dense_0`."""
        return self.graph.reader.scope_path(self)


def as_integer(text: str) -> int | None:
    """Read a text that is one whole number. Return None for any other."""
    if _INTEGER.fullmatch(text):
        return int(text)
    return None


class Nesting:
    """Which statement stands inside which."""

    def __init__(self, parsed: Parsed, continues_op: Callable[[Statement], bool]) -> None:
        self.parents = [_NO_PARENT] * len(parsed.statements)
        self.continuations: dict[int, list[int]] = {}
        """For an op that is written in several statements, those after its first."""
        self.first_statements: dict[int, int] = {}
        """For each of those, the op's first statement."""
        ends = {unit.start: unit.end for unit in parsed.units} | dict(parsed.regions)
        # An inner region starts later than the one around it, and so overwrites it.
        for opener, end in sorted(ends.items()):
            self.parents[opener + 1 : end] = [opener] * (end - opener - 1)
        latest_op_in: dict[int, int] = {}
        for index, statement in enumerate(parsed.statements):
            opener = self.parents[index]
            self.parents[index] = self.first_statements.get(opener, opener)
            if statement.key is None:
                continue
            if opener in latest_op_in and continues_op(statement):
                first = latest_op_in[opener]
                self.first_statements[index] = first
                self.continuations.setdefault(first, []).append(index)
            elif statement.op:
                latest_op_in[opener] = index


class Graph:
    def __init__(
        self,
        parsed: Parsed,
        dialect: Dialect,
        reader: type[OpReader],
        locate: Callable[[], Locations],
        traced_from: Callable[[], Graph | None] = lambda: None,
    ) -> None:
        self.parsed = parsed
        self.dialect = dialect
        self._reader_class = reader
        self._locate = locate
        self.traced_from = traced_from
        """Loads the earlier graph that has the same inputs under their names in the model."""
        self._ops: MutableMapping[int, Op] = {}
        self._values: MutableMapping[tuple[int, int], Value] = {}

    @cached_property
    def reader(self) -> OpReader:
        return self._reader_class(self)

    def forget(self) -> None:
        """Drop all that was worked out, so that the graph is freed as soon as nobody holds it or a handle.

        Handles and their graph refer to each other, and the program collects such cycles rarely. A handle
        that is still held stays valid.
        """
        if self._ops or self._values:
            drop_cached([*self._ops.values(), *self._values.values()])
            self._ops = WeakValueDictionary(self._ops)
            self._values = WeakValueDictionary(self._values)
        drop_cached([self])

    def op_at(self, statement: int) -> Op:
        """Return the op that a statement is, or is a part of."""
        if self.reader.has_continuations:
            statement = self.nesting.first_statements.get(statement, statement)
        return self._ops.get(statement) or self._ops.setdefault(statement, Op(self, statement))

    def value(self, number: int, result_index: int = 0) -> Value:
        """Return the value that has this number in the `Parsed`."""
        key = (number, result_index)
        return self._values.get(key) or self._values.setdefault(key, Value(self, number, result_index))

    @cached_property
    def ops(self) -> list[Op]:
        """List the ops at every depth, in the order of the text."""
        is_op = self.reader.is_op
        statements = enumerate(self.parsed.statements)
        return [self.op_at(index) for index, statement in statements if is_op(statement)]

    def named(self, *names: str) -> list[Op]:
        """List the ops of these names. It makes no handle for any other."""
        is_op = self.reader.is_op
        statements = enumerate(self.parsed.statements)
        return [self.op_at(index) for index, each in statements if each.op in names and is_op(each)]

    def with_role(self, *roles: Role) -> list[Op]:
        return [op for op in self.ops if op.role in roles]

    @cached_property
    def functions(self) -> list[Op]:
        """List the headers of the functions, computations or graphs."""
        return self.reader.functions()

    @cached_property
    def entry(self) -> Op | None:
        """Return the function that the text is about, in a language that marks one."""
        for unit in self.parsed.units:
            if unit.is_entry:
                return self.op_at(unit.start)
        return None

    def layout_of(self, tensor: Type) -> Layout:
        """Read a type's layout, with its aliases resolved. Raise UnknownLayout rather than guess."""
        if not tensor.layout:
            raise UnknownLayout("this tensor has no layout: they are chosen in the ttgir")
        return self.reader.layout(tensor.layout)

    def statements_using(self, value: int) -> Sequence[int]:
        """List the statements that name a value in any way, also as an alias, a label or a callee."""
        return self._statements_by_value.get(value, ())

    @cached_property
    def _statements_by_value(self) -> dict[int, list[int]]:
        users = defaultdict(list)
        for index, statement in enumerate(self.parsed.statements):
            for value in set(statement.operands):
                users[value].append(index)
        return users

    @cached_property
    def locations(self) -> Locations:
        return self._locate()

    @cached_property
    def nesting(self) -> Nesting:
        return Nesting(self.parsed, self.reader.continues_op)

    @cached_property
    def children(self) -> dict[Op | None, list[Op]]:
        """Group the ops by their parent. Those under None stand in no other op."""
        children = defaultdict(list)
        for op in self.ops:
            children[op.parent].append(op)
        return dict(children)

    @cached_property
    def callers(self) -> dict[Op, list[Op]]:
        """Group the ops that call a function by that function."""
        callers = defaultdict(list)
        for op in self.reader.possible_callers():
            for function in op.callees:
                callers[function].append(op)
        return dict(callers)

    @cached_property
    def flows(self) -> dict[Value, list[Value]]:
        """Find the sources of each value that a loop, branch, call or fusion only passes on."""
        return _by_receiver(flow for op in self.ops for flow in self.reader.flows(op))


Flow = tuple[Value, Value]
"""A value, and one of its sources."""


def _by_receiver(flows: Iterable[Flow]) -> dict[Value, list[Value]]:
    sources = defaultdict(list)
    for receiver, source in flows:
        checkpoint()
        sources[receiver].append(source)
    return dict(sources)


def flows_between(receivers: Iterable[Value], sources: Iterable[Value]) -> Iterator[Flow]:
    """Pair the nth receiver with the nth source. In a damaged text the two may differ in number."""
    return zip(receivers, sources, strict=False)


class OpReader:
    """Says what the ops of one graph mean. Each language overrides what its text states.

    The defaults need only definitions and uses, so they serve any language that has no reader of its own.
    """

    has_continuations = False
    """Whether `continues_op` is ever true. If not, finding an op needs no look at the other statements."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def is_op(self, statement: Statement) -> bool:
        """Say whether `Graph.ops` lists the statement."""
        return bool(statement.op)

    def continues_op(self, statement: Statement) -> bool:
        """Say whether the statement is a further part of the op before it, such as `} else {`."""
        return False

    def is_data(self, name: str) -> bool:
        """Say whether the name stands for data, rather than for a type, a label or a function."""
        return not self.graph.dialect.is_alias(name)

    def role(self, op: Op) -> Role:
        if op.name == self.graph.dialect.input_op:
            return Role.INPUT
        unit = self.graph.parsed.unit_at(op.index)
        if unit and unit.start == op.index:
            return Role.FUNCTION
        return Role.OTHER

    def transfer(self, op: Op) -> Transfer | None:
        return None

    def functions(self) -> list[Op]:
        headers = (self.graph.op_at(unit.start) for unit in self.graph.parsed.units)
        return [header for header in headers if header.role is Role.FUNCTION]

    def symbol(self, op: Op) -> str:
        unit = self.graph.parsed.unit_at(op.index)
        if unit and unit.start == op.index:
            return unit.name.removeprefix("@")
        return ""

    def operands(self, op: Op) -> list[Value]:
        uses = zip(op.statement.uses, op.statement.operands, strict=True)
        return [self.graph.value(number) for name, number in uses if self.is_data(name)]

    def operand_numbers(self, op: Op) -> Sequence[int]:
        """Give the `number` of each operand. A language can do that faster than by making each `Value`."""
        return [value.number for value in op.operands]

    def children(self, op: Op) -> Sequence[Op]:
        return self.graph.children.get(op, ())

    def possible_callers(self) -> Iterable[Op]:
        """List the ops that may have callees, in the order of the text."""
        return self.graph.ops

    def results(self, op: Op) -> list[Value]:
        return self.defined_by(op.statement)

    def arguments(self, op: Op) -> list[Value]:
        return []

    def defined_by(self, statement: Statement) -> list[Value]:
        """List the data that a statement defines, results and arguments alike."""
        definitions = zip(statement.defs, statement.values, strict=True)
        return [self.graph.value(number) for name, number in definitions if self.is_data(name)]

    def callees(self, op: Op) -> list[Op]:
        return []

    def called_symbols(self, op: Op) -> list[str]:
        return [function.symbol for function in op.callees]

    def flows(self, op: Op) -> Iterable[Flow]:
        """List the values that the op only passes on, each with where it comes from."""
        return ()

    def sources(self, value: Value) -> Sequence[Value]:
        return self.graph.flows.get(value, ())

    def forwarded(self, value: Value) -> Sequence[Value]:
        return value.sources

    def form(self, op: Op) -> str:
        return op.statement.key or ""

    def run_by(self, op: Op) -> list[Op]:
        return []

    def successors(self, op: Op) -> Sequence[Op]:
        return ()

    def types(self, op: Op) -> list[Type]:
        return [result.type for result in op.results if result.type]

    def value_type(self, value: Value) -> Type | None:
        return None

    def layout(self, text: str) -> Layout:
        raise UnknownLayout(f"{text[:40]} is not a layout")

    def attributes(self, op: Op) -> Mapping[str, str]:
        return {}

    def value_attributes(self, value: Value) -> Mapping[str, str]:
        return {}

    def sharding(self, value: Value) -> Sharding | None:
        return None

    def trip_count(self, loop: Op) -> int | None:
        return None

    def source_name(self, value: Value) -> str:
        return ""

    def source_path(self, value: Value) -> ModulePath:
        return ()

    def scope(self, op: Op) -> str:
        return ""

    def scope_path(self, op: Op) -> ModulePath:
        return ()

    def is_model(self) -> bool:
        """Say whether the text is a graph of tensor ops, in which it makes sense to look for modules."""
        return False
