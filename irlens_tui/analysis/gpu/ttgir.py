"""A ttgir as ops, with the values that flow between them and the loops around them."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from irlens_tui.analysis.gpu.attributes import TensorType, aliases_in, tensor_types
from irlens_tui.dialects.mlir.locations import locations, strip_locations
from irlens_tui.ir.dialect import Locations
from irlens_tui.model.stack import Frame

LOOPS = ("scf.for", "scf.while")
DOTS = ("tt.dot", "ttng.warp_group_dot", "ttng.tc_gen5_mma")

_NAME = r"%[\w.$-]+"
# %acc:2, %x = "tt.reduce"
_OP = re.compile(rf'((?:{_NAME}(?::\d+)?(?:, )?)+ = )?"?(\w+\.[\w.]+|module\b)')
# %acc:2
_RESULT = re.compile(rf"({_NAME})(?::(\d{{1,4}}))?")
# %acc#1
_USE = re.compile(rf"{_NAME}(?:#\d{{1,4}})?")
# %x_ptr: !tt.ptr<f32> {tt.divisibility = 16 : i32}
_PARAMETER = re.compile(rf"({_NAME}): ([^%]*)")
# iter_args(%acc = %zero)
_BINDING = re.compile(rf"({_NAME}) = ({_USE.pattern})")
_STEP = re.compile(rf" step ({_USE.pattern})")
# %n: i32 loc("n"(#loc))
_NAMED_PARAMETER = re.compile(rf'({_NAME}): [^%]*? loc\("([\w.]+)"[()]')
_SYMBOL = re.compile(r'@("[^"]*"|[\w.$]+)')
_LOCATION = re.compile(r"#loc\d*")
_WARPS = re.compile(r'\.num-warps" = (\d{1,4})')


@dataclass(eq=False, slots=True)
class Value:
    op: Op | None = None
    """What computes it."""
    sources: list[Value] = field(default_factory=list)
    """For a loop's variable, or a result of a loop or a branch: the values that it can take on."""
    argument: str = ""
    """For a kernel's argument, its name."""
    declaration: str = ""
    """For a kernel's argument, its type and attributes."""

    @property
    def inputs(self) -> Sequence[Value]:
        return self.sources or (self.op.operands if self.op else ())


@dataclass(eq=False, slots=True)
class Op:
    name: str
    line: int
    """From 0."""
    text: str
    """Without its location. For an op with regions, its first and last line."""
    parent: Op | None
    operands: list[Value]
    results: list[Value] = field(default_factory=list)
    carried: list[Value] = field(default_factory=list)
    """A loop's variables, which its `scf.yield` gives new values, or a function's parameters."""

    @property
    def tensors(self) -> list[TensorType]:
        return tensor_types(self.text)

    @property
    def loop(self) -> Op | None:
        """The innermost one around it."""
        around = self.parent
        while around and around.name not in LOOPS:
            around = around.parent
        return around


class Ttgir:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.aliases = aliases_in(lines)
        parser = _Parser()
        for number, line in enumerate(lines):
            parser.read(number, line)
        self.ops = parser.ops
        self._pass_arguments()
        # The locations are defined last, so a text that is cut among them still closes every brace.
        defined = {line.partition(" ")[0] for line in lines if line.startswith("#loc")}
        self.is_whole = parser.is_whole and defined.issuperset(_LOCATION.findall("\n".join(lines)))

    def _pass_arguments(self) -> None:
        """To the functions that were not inlined."""
        functions = {_symbol(op): op for op in self.named("tt.func")}
        for call in self.named("tt.call"):
            if function := functions.get(_symbol(call)):
                for parameter, argument in zip(function.carried, call.operands, strict=False):
                    parameter.sources.append(argument)

    @cached_property
    def _locations(self) -> Locations:
        return locations(self._lines)

    @cached_property
    def num_warps(self) -> int | None:
        """As it was asked for. The metadata's count includes the warps that specialisation adds."""
        return next((int(match[1]) for line in self._lines if (match := _WARPS.search(line))), None)

    def named(self, *names: str) -> list[Op]:
        return [op for op in self.ops if op.name in names]

    def result_layout(self, op: Op) -> str:
        """The text of the last layout that the op names, in place of its alias."""
        layout = op.tensors[-1].layout if op.tensors else ""
        return self.aliases.get(layout, layout)

    def frames(self, op: Op) -> tuple[Frame, ...]:
        return self._locations.get(op.line, ())


def reaching(values: Sequence[Value]) -> Iterator[Value]:
    """These values and all that they are computed from. Nothing flows through a load."""
    seen, waiting = set(values), list(values)
    while waiting:
        value = waiting.pop()
        yield value
        if value.op is None or not is_load(value.op):
            waiting += (source for source in value.inputs if source not in seen)
            seen.update(value.inputs)


def is_load(op: Op) -> bool:
    return op.name == "tt.load" or op.name.endswith(".buffer_load")


class _Parser:
    def __init__(self) -> None:
        self.ops: list[Op] = []
        self._open: list[Op] = []
        self._names: ChainMap[str, list[Value]] = ChainMap()

    @property
    def is_whole(self) -> bool:
        return bool(self.ops) and not self._open

    def read(self, number: int, line: str) -> None:
        if line.startswith("#"):
            return
        text = strip_locations(line).strip()
        around = self._open[-1] if self._open else None
        if text.startswith("}") and around:
            self._end_region(around, text)
        elif text.startswith(("^", "partition", "default")) and around:
            self._start_block(around, text)
        elif match := _OP.match(text):
            self._add(Op(match[2], number, text, around, []), match[1] or "", line)

    def _end_region(self, op: Op, text: str) -> None:
        self._names.maps[0].clear()
        # `} else {` goes on with the same op. So does a `ttg.warp_specialize` after a bare `}`.
        if text.endswith("{") or (op.name == "ttg.warp_specialize" and text == "}"):
            return
        op.text += text
        self._open.pop()
        self._names = self._names.parents

    def _start_block(self, op: Op, text: str) -> None:
        parameters = [name for name, _ in _PARAMETER.findall(text)]
        # The body of a `while` gets what its condition passes on, which is also the loop's result.
        passed = {"scf.while": op.results, "ttg.warp_specialize": op.operands}.get(op.name, [])
        for index, name in enumerate(parameters):
            self._names[name] = [Value(sources=passed[index : index + 1])]

    def _add(self, op: Op, results: str, line: str) -> None:
        self.ops.append(op)
        rest = op.text[len(results) :]
        if op.name != "tt.func" and op.name not in LOOPS:
            op.operands = [self._value(use[0]) for use in _USE.finditer(rest)]
        bound = [(name, Value(sources=[self._value(first)])) for name, first in _BINDING.findall(rest)]
        for name, count in _RESULT.findall(results):
            self._names[name] = [Value(op) for _ in range(int(count or 1))]
            op.results += self._names[name]
        if op.name in ("scf.yield", "scf.condition") and op.parent:
            _pass_on(op, op.parent)
        if op.text.endswith("{") or op.name == "ttg.warp_specialize":
            self._open.append(op)
            self._names = self._names.new_child()
        if op.name == "tt.func":
            self._declare_arguments(op, line)
        elif op.name in LOOPS:
            self._declare_loop(op, bound)

    def _declare_arguments(self, function: Op, line: str) -> None:
        python_names = dict(_NAMED_PARAMETER.findall(line))
        is_kernel = " private " not in function.text
        for name, declaration in _PARAMETER.findall(function.text):
            argument = python_names.get(name, name[1:]) if is_kernel else ""
            self._names[name] = [Value(argument=argument, declaration=declaration)]
            function.carried += self._names[name]

    def _declare_loop(self, loop: Op, bound: list[tuple[str, Value]]) -> None:
        loop.carried = [value for _, value in bound]
        if loop.name == "scf.for" and bound and (step := _STEP.search(loop.text)):
            # The counter is its start plus steps. The end has no say in its value.
            loop.carried.pop(0).sources.append(self._value(step[1]))
            for result, variable in zip(loop.results, loop.carried, strict=False):
                result.sources.append(variable)
        for name, value in bound:
            self._names[name] = [value]

    def _value(self, use: str) -> Value:
        name, _, index = use.partition("#")
        values = self._names.get(name, [])
        return values[int(index or 0)] if int(index or 0) < len(values) else Value()


def _symbol(op: Op) -> str:
    match = _SYMBOL.search(op.text)
    return match[1] if match else ""


def _pass_on(terminator: Op, parent: Op) -> None:
    if terminator.name == "scf.condition":
        receivers, passed = parent.results, terminator.operands[1:]
    else:
        receivers, passed = parent.carried if parent.name in LOOPS else parent.results, terminator.operands
    for receiver, value in zip(receivers, passed, strict=False):
        receiver.sources.append(value)
