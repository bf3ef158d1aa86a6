"""What the index keeps of the IR under a header: which ops it holds, and whether it ends."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from irlens_tui.readers.pass_log.symbols import (
    GLOBAL_STORE,
    NAME,
    SYMBOL_OP,
    Scope,
    container_key,
    is_container,
    name_in,
    symbol_of,
)

Unit = Literal["module", "functions", "blocks", "machine", "none", "other"]
"""What a dump prints. `blocks` are a loop or region of one function."""

_CRASHES = (
    r"LLVM ERROR:|UNREACHABLE executed|PLEASE submit a bug report|Stack dump:|Fatal Python error"
    r"|Segmentation fault|RuntimeError: PassManager::run failed|[\w./\-]+: /[^\n]*Assertion "
)
_OPENS = r"(?=[^\n]*\{[ \t\r]*\n)"
_LANDMARKS = (
    r'(\}|"?(?:builtin\.)?module\b' + _OPENS + r"[^\n]*"
    r"|(?:  )?" + SYMBOL_OP + _OPENS + r"|define [^\n@]*@" + NAME + r"|; ModuleID|source_filename|; Loop:"
    r"|Printing <null> Function|# Machine code for function [^\n]*?:(?= )|# End machine code"
    r"|[^\s#][^\n]*?Pipeline failed while executing \[`\w+|" + _CRASHES
)
LANDMARK = re.compile((r"\n(?!   |#l|[!\n]|  %)" + _LANDMARKS + ")").encode())
_DEEP_LANDMARKS = rf"| {{4,200}}{SYMBOL_OP}{_OPENS}| {{2,200}}{GLOBAL_STORE}"
DEEP_LANDMARK = re.compile((r"\n(?! +%|#l|[!\n])" + _LANDMARKS + _DEEP_LANDMARKS + ")").encode())
"""Also finds the symbols inside nested modules. It looks at every line, so only their dumps get it."""
_PLAIN_LANDMARKS = {
    "; ModuleID": "s",
    "source_filename": "s",
    "; Loop:": "o",
    "Printing <null> Function": "0",
}
_UNITS: dict[str, Unit] = {
    "m": "module",
    "g": "module",
    "s": "module",
    "F": "functions",
    "o": "blocks",
    "0": "none",
}
_MODULE = re.compile(r'"?(?:builtin\.)?module\b')
_STORE = re.compile(rf" +{GLOBAL_STORE}")
_DEFINE = re.compile(rf"define ([^@]*)@({NAME})")


class Level(IntEnum):
    """Lowering only ever raises it, so a fall is the start of another compilation."""

    HIGH = 0
    GPU = 1
    LLVM = 2


@dataclass(frozen=True, slots=True)
class Outline:
    unit: Unit = "other"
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
    second_op: bool = False
    """In MLIR, a sign that a header was lost."""
    crashed: bool = False
    """A fatal error is reported after it."""
    blamed: str = ""
    """The pass that the report names."""

    @property
    def is_lowered(self) -> bool:
        return self.level is Level.LLVM

    @property
    def names(self) -> set[str]:
        """Of the functions and modules inside it, at any depth."""
        keys = self.scope.all_keys()[1:] if self.scope else self.functions
        return {name for key in keys if (name := name_in(key))}

    def as_member(self) -> "Outline":
        """A module's dump, once it is known to stand inside another."""
        return replace(self, unit="functions", functions=(container_key("module", self.module),))


def landmarks(found: Iterable[bytes]) -> list[str]:
    """Each as a letter for its kind and then a name, which is small enough to cache.

    m  an MLIR module      F  a function at the top    x  machine code     }  the end of any of those
    g  one with layouts    f  one inside a module      o  a loop           !  a crash, and the pass named
    s  an LLVM module      n  one further down         0  nothing was printed

    A function's letter is followed by its dialect (t Triton, l LLVM, f other), its visibility (+ or -), its
    indentation, a space and its key: `ft+2 softmax`.
    """
    return [_landmark(line) for line in found]


@lru_cache(maxsize=1024)
def _landmark(found: bytes) -> str:
    line = found.decode(errors="replace")
    if line.startswith(("}", "# End")):
        return "}"
    if line.startswith("# Machine"):
        return "x" + line.removeprefix("# Machine code for function ")[:-1]
    if line in _PLAIN_LANDMARKS:
        return _PLAIN_LANDMARKS[line]
    if "Pipeline failed" in line:
        return "!" + line.rpartition("`")[2]
    if defined := _DEFINE.fullmatch(line):
        hidden = not {"private", "internal"}.isdisjoint(defined[1].split())
        return _symbol_mark("F", "f", hidden, 0, defined[2].strip('"'))
    indent = len(line) - len(line.lstrip(" "))
    if _STORE.fullmatch(line):
        return _symbol_mark("n", "f", True, indent, container_key("store", line.partition("@")[2]))
    symbol = symbol_of(line)
    if _MODULE.match(line):
        return ("g" if '.num-warps"' in line else "m") + (name_in(symbol.key) if symbol else "")
    if symbol:
        letter = {0: "F", 2: "f"}.get(indent, "n")
        dialect = {"tt.func": "t", "llvm.func": "l"}.get(symbol.op, "f")
        return _symbol_mark(letter, dialect, symbol.hidden, indent, symbol.key)
    return "!"


def _symbol_mark(letter: str, dialect: str, hidden: bool, indent: int, key: str) -> str:
    return f"{letter}{dialect}{'-' if hidden else '+'}{indent} {key}"


def _key(mark: str) -> str:
    return mark.partition(" ")[2]


def holds_modules(marks: Iterable[str]) -> bool:
    return any(is_container(mark) for mark in marks)


def _scope(marks: Sequence[str]) -> Scope | None:
    """The first op, with those that are indented under it."""
    if not marks or marks[0][0] not in "mgF":
        return None
    own = _key(marks[0]) if marks[0][0] == "F" else container_key("module", marks[0][1:])
    unfinished: list[tuple[int, str, list[Scope]]] = [(0, own, [])]

    def close(indent: int) -> None:
        while len(unfinished) > 1 and unfinished[-1][0] >= indent:
            _, key, members = unfinished.pop()
            unfinished[-1][2].append(Scope(key, tuple(members)))

    for mark in marks[1:]:
        if mark[0] not in "fn":
            break
        indent = int(mark[3:].partition(" ")[0])
        close(indent)
        unfinished.append((indent, _key(mark), []))
    close(0)
    return Scope(own, tuple(unfinished[0][2]))


def _is_entry(mark: str) -> bool:
    return mark[2] == "+" and not is_container(mark)


def outline(marks: Sequence[str]) -> Outline:
    """From the landmarks between one header and the next."""
    crashes = [mark[1:] for mark in marks if mark[0] == "!"]
    kinds = "".join(mark[0] for mark in marks).replace("!", "")
    first = kinds[:1]
    # What follows an MLIR module's closing brace is not part of the dump.
    own = marks[: marks.index("}")] if first in ("m", "g") and "}" in marks else marks
    functions = [mark for mark in own if mark[0] in ("F" if first == "F" else "fF")]
    ops = {function[1] for function in functions}
    names = [mark[1:] for mark in marks if mark[0] == "x"] or [_key(mark) for mark in functions]
    level = Level.GPU if first == "g" else Level.HIGH
    if ops == {"l"}:
        level = Level.LLVM
    return Outline(
        "machine" if "x" in kinds else _UNITS.get(first, "other"),
        tuple(dict.fromkeys(names)),
        _scope([mark for mark in own if mark[0] != "!"]),
        module=next((mark[1:] for mark in own if mark[0] in "mg"), ""),
        entry=next((_key(mark) for mark in functions if _is_entry(mark)), ""),
        level=level,
        triton="t" in ops,
        cut="}" not in kinds if first in ("m", "g") else kinds.rstrip("fn").endswith(("F", "x")),
        second_op=sum(map(kinds.count, "mg" if first in ("m", "g") else "F")) > 1,
        crashed=bool(crashes),
        blamed=next(filter(None, crashes), ""),
    )
