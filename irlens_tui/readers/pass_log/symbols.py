"""Recognises the MLIR ops that a pass can run on by their first line, in the custom or the generic form.

Each has a key. A function's is its name. Any other op's also says which op it is, since IREE gives a
function, its export and its configuration one name: `gpu.module k{}`, or `module {}` if it has no name.
"""

import re
from typing import NamedTuple

NAME = r'(?:"[^"\n]*"|[\w$.\-]+(?![\w$.\-]))'
_NAMELESS_OP = r"(?:(?:\w+\.)?module|\w+\.initializer)"
SYMBOL_OP = (
    rf"(?:(?:\w+\.[\w.]+|module) [\w ]*@{NAME}"  # func.func private @f
    r'|"\w+\.[\w.]+"\(\) <\{(?=[^\n]*?sym_name = ")[^\n]*(?= \(\{)'  # "func.func"() <{sym_name = "f"}> ({
    rf'|{_NAMELESS_OP}(?= [\w{{])|"{_NAMELESS_OP}"(?=\(\) [(<]\{{))'  # util.initializer {, spirv.module X
)
GLOBAL_STORE = rf'"?\w+\.global\.store[\w.]*[ "][^\n@]*@{NAME}'  # util.global.store %0, @weights
"""Initializers have no names, and are told apart by what they initialize."""
_CONTAINER = "{}"

_CUSTOM = re.compile(rf" *([\w.]+) ([\w ]*)@({NAME})")
"""`func.func private @f`"""
_GENERIC = re.compile(r' *"([\w.]+)"\(\) <\{.*?sym_name = "([^"]*)"(?:, sym_visibility = "(\w+)")?')
"""`"func.func"() <{sym_name = "f", sym_visibility = "private"}> ({`"""
_NAMELESS = re.compile(rf' *"?({_NAMELESS_OP})\b')


class SymbolOp(NamedTuple):
    op: str
    key: str
    hidden: bool


class Scope(NamedTuple):
    """An op, with those inside it."""

    key: str
    members: tuple["Scope", ...] = ()

    def all_keys(self) -> list[str]:
        """List this op's key, and the keys at any depth below it."""
        return [self.key, *(key for member in self.members for key in member.all_keys())]


Path = tuple[tuple[str, int], ...]
"""The way down to an op: each member's key, and how many members before it have the same."""


def container_key(op: str, name: str) -> str:
    return f"{op.removeprefix('builtin.')} {name}{_CONTAINER}"


NAMELESS_MODULE = container_key("module", "")


def is_container(key: str) -> bool:
    return key.endswith(_CONTAINER)


def name_in(key: str) -> str:
    return key.removesuffix(_CONTAINER).partition(" ")[2] if is_container(key) else key


def symbol_of(line: str) -> SymbolOp | None:
    """Read the first line of an op. Return None if no pass can run on such an op."""
    if match := _CUSTOM.match(line):
        op, visibility, name = match.groups()
    elif match := _GENERIC.match(line):
        op, name, visibility = match.groups("")
    elif match := _NAMELESS.match(line):
        op = match[1]
        name = visibility = ""
    else:
        return None
    name = name.strip('"')
    hidden = not {"private", "internal"}.isdisjoint(visibility.split())
    return SymbolOp(op, name if op.endswith("func") else container_key(op, name), hidden)
