"""MLIR's functions and private globals, in the custom and in the generic form."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irlens_tui.ir.scanning import STRING

_CUSTOM = re.compile(rf'[\w.]*(func|global) ((?:[\w"]+ )*)(@[\w$.]+|@{STRING})')
"""`func.func private @f`, `memref.global "private" constant @table`."""
_GENERIC = re.compile(r'"[\w.]*(func|global)"\(\)')
_NAME = re.compile(rf"\bsym_name = ({STRING})")
_BARE_NAME = re.compile(r'"([A-Za-z_][\w$.]*)"')
_PRIVATE = re.compile(r"\b(?:private|internal)\b")
_GENERIC_PRIVATE = re.compile(r'sym_visibility = "private"|\blinkage = #llvm\.linkage<(?:private|internal)>')


class Symbol(NamedTuple):
    name: str
    """As a reference spells it: `@f`."""
    is_private: bool
    """What is public, or only declared, is known outside the text by its name, and cannot be renamed."""
    named_at: int
    """The line with its name. Before LLVM 17, the generic form has that after the body."""


def symbol_at(lines: Sequence[str], number: int, text: str) -> Symbol | None:
    """Return the symbol that a line starts, if any. `text` is that line, cleaned."""
    opens = text.endswith("{")
    if custom := _CUSTOM.match(text):
        kind, keywords, name = custom.groups()
        is_private = bool(_PRIVATE.search(keywords))
        has_body = opens
        named_at = number
    elif generic := _GENERIC.match(text):
        end = _closing_line(lines, number) if opens else number
        named_at = number if _NAME.search(text) else end
        quoted = _NAME.search(lines[named_at])
        if quoted is None:
            return None
        kind = generic[1]
        name = _reference(quoted[1])
        is_private = bool(_GENERIC_PRIVATE.search(lines[named_at]))
        has_body = end > number + 1
    else:
        return None
    if kind == "func":
        return Symbol(name, is_private and has_body, named_at)
    return Symbol(name, True, named_at) if is_private else None


def as_reference(text: str) -> str:
    """Write `sym_name = "f"` as `sym_name = @f`, so that it is renamed along with the references."""
    return _NAME.sub(lambda match: f"sym_name = {_reference(match[1])}", text, count=1)


def _reference(quoted: str) -> str:
    bare = _BARE_NAME.fullmatch(quoted)
    return "@" + (bare[1] if bare else quoted)


def _closing_line(lines: Sequence[str], number: int) -> int:
    """Find the line that closes the region that a line opens. Return that line itself if none does."""
    indent = lines[number][: len(lines[number]) - len(lines[number].lstrip())]
    for at in range(number + 1, len(lines)):
        if lines[at].strip() and not lines[at].startswith((indent + " ", indent + "^")):
            return at if lines[at].startswith(indent + "}") else number
    return number
