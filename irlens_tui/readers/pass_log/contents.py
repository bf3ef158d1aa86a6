"""Sums up the IR under a header for the index: which ops it holds, and whether it ends."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import dropwhile
from typing import Literal, NamedTuple

from irlens_tui.readers.pass_log.header import Header
from irlens_tui.readers.pass_log.landmarks import OUTERMOST, Landmark, Sign, unpacked
from irlens_tui.readers.pass_log.symbols import (
    Scope,
    container_key,
    is_container,
    name_in,
)

PrintedUnit = Literal["module", "functions", "blocks", "machine", "none", "other"]
"""What a dump prints. `blocks` are a loop or region of one function."""

_MLIR_MODULES = (Sign.MLIR_MODULE, Sign.GPU_MODULE)
_FUNCTIONS = (Sign.TOP_SYMBOL, Sign.MACHINE_CODE)
_INNER = (Sign.MEMBER, Sign.NESTED)
_UNITS: dict[str, PrintedUnit] = {
    Sign.MLIR_MODULE: "module",
    Sign.GPU_MODULE: "module",
    Sign.LLVM_MODULE: "module",
    Sign.TOP_SYMBOL: "functions",
    Sign.LOOP: "blocks",
    Sign.NOTHING: "none",
}
"""What a dump prints, by the sign of its first landmark."""


class Level(IntEnum):
    """Says how far the IR is lowered. If it falls, another compilation has started."""

    HIGH = 0
    GPU = 1
    LLVM = 2


@dataclass(frozen=True, slots=True)
class DumpContents:
    unit: PrintedUnit = "other"
    functions: tuple[str, ...] = ()
    """The keys of those with a body. A nested module counts as one."""
    scope: Scope | None = None
    """The MLIR op that it prints."""
    module: str = ""
    entry: str = ""
    """The first function that is visible from outside."""
    level: Level = Level.HIGH
    triton: bool = False
    cut: bool = False
    """Its IR begins and does not end."""
    headless: tuple[str, ...] = ()
    """The keys of the ops that follow it without a header of their own. A module's is ""."""
    crashed: bool = False
    """A fatal error is reported after it."""
    blamed: str = ""
    """The pass that the report names."""

    @property
    def is_lowered(self) -> bool:
        return self.level is Level.LLVM

    @property
    def names(self) -> set[str]:
        """Collect the names of the functions and modules inside the dump, at any depth."""
        keys = self.scope.all_keys()[1:] if self.scope else self.functions
        return {name for key in keys if (name := name_in(key))}

    def as_member(self) -> "DumpContents":
        """Describe a module's dump anew, once the module is known to stand inside another."""
        return replace(self, unit="functions", functions=(container_key("module", self.module),))


class _OpenOp(NamedTuple):
    indent: int
    key: str
    members: list[Scope]


def _scope(marks: Sequence[Landmark]) -> Scope | None:
    """Build the tree of the first op and those that are indented under it."""
    if not marks or marks[0].sign not in OUTERMOST:
        return None
    first = marks[0]
    top = _OpenOp(0, first.name if first.sign == Sign.TOP_SYMBOL else container_key("module", first.name), [])
    unclosed = [top]

    def close(indent: int) -> None:
        while len(unclosed) > 1 and unclosed[-1].indent >= indent:
            _, key, members = unclosed.pop()
            unclosed[-1].members.append(Scope(key, tuple(members)))

    for mark in marks[1:]:
        if mark.sign not in _INNER:
            continue
        close(mark.indent)
        unclosed.append(_OpenOp(mark.indent, mark.name, []))
    close(0)
    return Scope(top.key, tuple(top.members))


def contents_of(header: Header, packed: Iterable[str]) -> DumpContents:
    """Describe a dump from the landmarks between its header and the next."""
    all_marks = list(map(unpacked, packed))
    blamed = [mark.name for mark in all_marks if mark.sign == Sign.CRASH]
    ir_marks = [mark for mark in all_marks if mark.sign != Sign.CRASH]
    # The program may have printed a brace before the IR began.
    ir_marks = list(dropwhile(lambda mark: mark.sign == Sign.END, ir_marks))
    end = _end_of_mlir_dump(ir_marks) if header.language == "mlir" else _end_of_llvm_dump(header, ir_marks)
    marks = ir_marks[:end]
    signs = [mark.sign for mark in marks]
    first = signs[0] if signs else ""
    listed = (Sign.TOP_SYMBOL,) if first == Sign.TOP_SYMBOL else (Sign.TOP_SYMBOL, Sign.MEMBER)
    functions = [mark for mark in marks if mark.sign in listed]
    machine_code = [mark for mark in marks if mark.sign == Sign.MACHINE_CODE]
    ops = {function.op for function in functions}
    level = Level.GPU if first == Sign.GPU_MODULE else Level.HIGH
    return DumpContents(
        "machine" if machine_code else _UNITS.get(first, "other"),
        tuple(dict.fromkeys(mark.name for mark in machine_code or functions)),
        _scope(marks),
        module=next((mark.name for mark in marks if mark.sign in _MLIR_MODULES), ""),
        entry=next((mark.name for mark in functions if mark.is_visible and not is_container(mark.name)), ""),
        level=Level.LLVM if ops == {"llvm.func"} else level,
        triton="tt.func" in ops,
        cut=Sign.END not in signs if first in _MLIR_MODULES else _ends_inside_function(signs),
        headless=tuple(_outermost_keys(ir_marks[end:])),
        crashed=bool(blamed),
        blamed=next(filter(None, blamed), ""),
    )


def _end_of_mlir_dump(marks: Sequence[Landmark]) -> int:
    """Count the landmarks of the one op that an MLIR dump prints."""
    is_closed = False
    for number, mark in enumerate(marks):
        if is_closed and mark.sign in OUTERMOST:
            return number
        is_closed |= mark.sign == Sign.END
    return len(marks)


def _end_of_llvm_dump(header: Header, marks: Sequence[Landmark]) -> int:
    """Count the landmarks before the first that must belong to another dump."""
    if not marks:
        return 0
    first = marks[0].sign
    is_one_function = first == Sign.MACHINE_CODE or (first == Sign.TOP_SYMBOL and bool(header.target))
    printed: set[str] = set()
    for number, mark in enumerate(marks):
        if mark.sign in _FUNCTIONS:
            if mark.name in printed or (printed and is_one_function) or first == Sign.LOOP:
                return number
            printed.add(mark.name)
        elif mark.sign == Sign.LLVM_MODULE and (printed or first == Sign.LOOP):
            return number
    return len(marks)


def _outermost_keys(marks: Iterable[Landmark]) -> Iterator[str]:
    for mark in marks:
        if mark.sign in _FUNCTIONS:
            yield mark.name
        elif mark.sign in (*_MLIR_MODULES, Sign.LLVM_MODULE):
            yield ""


def _ends_inside_function(signs: Sequence[str]) -> bool:
    last = next((sign for sign in reversed(signs) if sign not in _INNER), None)
    return last in (Sign.TOP_SYMBOL, Sign.MACHINE_CODE)
