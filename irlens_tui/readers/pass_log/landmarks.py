"""Finds the few lines under a header that say what its dump holds: where ops open and close, and crashes.

The index keeps each as one short string, which is quick to hash and to cache: its sign, then a name. A symbol
has its op, visibility and indentation in between, so `  tt.func public @softmax(` becomes `ft+2 softmax`.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from irlens_tui.readers.pass_log.symbols import (
    GLOBAL_STORE,
    NAME,
    SYMBOL_OP,
    container_key,
    is_container,
    name_in,
    symbol_of,
)

_CRASHES = (
    r"LLVM ERROR:|UNREACHABLE executed|PLEASE submit a bug report|Stack dump:|Fatal Python error"
    r"|Segmentation fault|RuntimeError: PassManager::run failed|[\w./\-]+: /[^\n]*Assertion "
)
_OPENS = r"(?=[^\n]*\{[ \t\r]*\n)"
"""The line ends in an opening brace."""
_LANDMARKS = (
    r'(\}|"?(?:builtin\.)?module\b' + _OPENS + r"[^\n]*"
    r"|(?:  )?" + SYMBOL_OP + _OPENS + r"|define [^\n@]*@" + NAME + r"|; ModuleID|source_filename|; Loop:"
    r"|Printing <null> Function|# Machine code for function [^\n]*?:(?= )|# End machine code"
    # The look ahead rules out a line much faster than the lazy match after it would.
    r"|[^\s#](?=.*Pipeline failed).*?Pipeline failed while executing \[`\w+|" + _CRASHES
)
_NO_LANDMARK = r"[!\n\t]|  (?:[ %]|br |store |call )|#l|[0-9]+(?:B\t|: )"
"""How most lines start. Ruling them out first is quicker than trying each landmark on them."""
LANDMARK = re.compile(rf"\n(?!{_NO_LANDMARK}){_LANDMARKS})".encode())
"""A line that starts like `module {`, `  tt.func @f(…) {`, `define void @f` or `}`, or reports a crash."""
_DEEP_LANDMARKS = rf"| {{4,200}}{SYMBOL_OP}{_OPENS}| {{2,200}}{GLOBAL_STORE}"
DEEP_LANDMARK = re.compile((r"\n(?! +%|#l|[!\n])" + _LANDMARKS + _DEEP_LANDMARKS + ")").encode())
"""Also finds the symbols inside nested modules. It looks at every line, so only their dumps get it."""
_MODULE = re.compile(r'"?(?:builtin\.)?module\b')
_STORE = re.compile(rf" +{GLOBAL_STORE}")
_DEFINE = re.compile(rf"define ([^@]*)@({NAME})")


class Sign:
    MLIR_MODULE = "m"
    GPU_MODULE = "g"
    """An MLIR module with Triton's layouts."""
    LLVM_MODULE = "s"
    TOP_SYMBOL = "F"
    """A function or other symbol that is not indented."""
    MEMBER = "f"
    """A symbol just inside a module."""
    NESTED = "n"
    """A symbol further down."""
    MACHINE_CODE = "x"
    LOOP = "o"
    NOTHING = "0"
    END = "}"
    CRASH = "!"
    """Its name is that of the pass which the report blames, if any."""


OUTERMOST = (Sign.MLIR_MODULE, Sign.GPU_MODULE, Sign.TOP_SYMBOL)
_SYMBOLS = (Sign.TOP_SYMBOL, Sign.MEMBER, Sign.NESTED)
_SIGNS_OF_LINES = {
    "; ModuleID": Sign.LLVM_MODULE,
    "source_filename": Sign.LLVM_MODULE,
    "; Loop:": Sign.LOOP,
    "Printing <null> Function": Sign.NOTHING,
}
_OP_LETTERS = {"tt.func": "t", "llvm.func": "l"}
_OPS = {letter: op for op, letter in _OP_LETTERS.items()}


class Landmark(NamedTuple):
    sign: str
    name: str
    """For a symbol, its key."""
    op: str = ""
    """Only `tt.func` and `llvm.func` are kept."""
    is_visible: bool = False
    indent: int = 0


def landmarks(lines: Iterable[bytes]) -> list[str]:
    """Pack the lines that `LANDMARK` or `DEEP_LANDMARK` matched."""
    return [_packed(line) for line in lines]


@lru_cache(maxsize=1024)
def _packed(match: bytes) -> str:
    line = match.decode(errors="replace")
    if line.startswith(("}", "# End")):
        return Sign.END
    if line.startswith("# Machine"):
        return Sign.MACHINE_CODE + line.removeprefix("# Machine code for function ")[:-1]
    if line in _SIGNS_OF_LINES:
        return _SIGNS_OF_LINES[line]
    if "Pipeline failed" in line:
        return Sign.CRASH + line.rpartition("`")[2]
    if defined := _DEFINE.fullmatch(line):
        hidden = not {"private", "internal"}.isdisjoint(defined[1].split())
        return _packed_symbol(Sign.TOP_SYMBOL, "", hidden, 0, defined[2].strip('"'))
    indent = len(line) - len(line.lstrip(" "))
    if _STORE.fullmatch(line):
        return _packed_symbol(Sign.NESTED, "", True, indent, container_key("store", line.partition("@")[2]))
    symbol = symbol_of(line)
    if _MODULE.match(line):
        sign = Sign.GPU_MODULE if '.num-warps"' in line else Sign.MLIR_MODULE
        return sign + (name_in(symbol.key) if symbol else "")
    if symbol:
        sign = {0: Sign.TOP_SYMBOL, 2: Sign.MEMBER}.get(indent, Sign.NESTED)
        return _packed_symbol(sign, symbol.op, symbol.hidden, indent, symbol.key)
    return Sign.CRASH


def _packed_symbol(sign: str, op: str, hidden: bool, indent: int, key: str) -> str:
    return f"{sign}{_OP_LETTERS.get(op, 'f')}{'-' if hidden else '+'}{indent} {key}"


@lru_cache(maxsize=4096)
def unpacked(mark: str) -> Landmark:
    if not mark.startswith(_SYMBOLS):
        return Landmark(mark[0], mark[1:])
    sign = mark[0]
    op = mark[1]
    visibility = mark[2]
    indent, _, key = mark[3:].partition(" ")
    return Landmark(sign, key, _OPS.get(op, ""), visibility == "+", int(indent))


def holds_modules(marks: Iterable[str]) -> bool:
    return any(is_container(mark) for mark in marks)
