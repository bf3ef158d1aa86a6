"""Tensor types and layout attributes, from their text in a ttgir."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from irlens_tui.model.problem import TraceError

_MAX_NESTING = 16
# #blocked = #ttg.blocked<{…}>
_ALIAS = re.compile(r"(#\w+) = (#.*\S)")
# #ttg.blocked   sizePerThread   -1   [
_TOKEN = re.compile(r"#?[A-Za-z_][\w.]*|-?\d{1,18}|\S")
# tensor<64x32x!tt.ptr<f16>, up to its layout
_TENSOR = re.compile(r"tensor<\s*((?:\d{1,12}x)+)(!tt\.ptr<[^<>]*>|\w+)\s*(?:,\s*)?")
_ANGLE = re.compile(r"[<>]")
# f16   bf16   tf32   i1   ui8   f8E5M2
_BITS = re.compile(r"(?:bf|tf|[fiu]|[su]i)(\d{1,3})")
_POINTER_BITS = 64


class Declined(TraceError):
    """A layout that cannot be evaluated. The message names it."""


class Attribute(NamedTuple):
    name: str
    """Without its dialect, as in `blocked`."""
    fields: Mapping[str, object]
    """Numbers, words, attributes and lists of these."""


class TensorType(NamedTuple):
    shape: tuple[int, ...]
    element: str
    layout: str
    """As it is written, which may be an alias or nothing."""


def aliases_in(lines: Iterable[str]) -> dict[str, str]:
    return {match[1]: match[2] for line in lines if (match := _ALIAS.match(line))}


def tensor_types(text: str) -> list[TensorType]:
    found = []
    for match in _TENSOR.finditer(text):
        depth = 1
        for angle in _ANGLE.finditer(text, match.end()):
            depth += 1 if angle[0] == "<" else -1
            if not depth:
                shape = tuple(map(int, match[1].split("x")[:-1]))
                found.append(TensorType(shape, match[2], text[match.end() : angle.start()].strip()))
                break
    return found


def element_bits(element: str) -> int | None:
    if element.startswith("!tt.ptr"):
        return _POINTER_BITS
    match = _BITS.match(element)
    return int(match[1]) if match else None


def parse_layout(text: str, aliases: Mapping[str, str]) -> Attribute:
    value = _Parser(text, aliases, 0).value()
    if not isinstance(value, Attribute):
        raise Declined(f"{text[:40]} is not a layout")
    return value


class _Parser:
    def __init__(self, text: str, aliases: Mapping[str, str], depth: int) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]
        self._text, self._aliases, self._depth = text, aliases, depth

    def value(self) -> object:
        if self._depth > _MAX_NESTING:
            raise Declined("the layout is nested too deeply")
        self._depth += 1
        token = self._next()
        value: object = token
        if token == "[":
            value = self._list()
        elif token.startswith("#"):
            value = self._attribute(token)
        elif re.fullmatch(r"-?\d+", token):
            value = int(token)
        self._depth -= 1
        return value

    def _list(self) -> list[object]:
        items = []
        while not self._accept("]"):
            items.append(self.value())
            self._accept(",")
        return items

    def _attribute(self, name: str) -> object:
        if "." not in name:
            if name not in self._aliases:
                raise Declined(f"{name} is not defined here: write its layout in its place")
            return _Parser(self._aliases[name], self._aliases, self._depth).value()
        kind, fields = name.partition(".")[2], {}
        if not (self._accept("<") and self._accept("{")):
            raise Declined(f"the layout {kind} cannot be evaluated")
        while not self._accept("}"):
            field = self._next()
            if not self._accept("="):
                raise Declined(f"the layout {kind} cannot be evaluated: its text is unexpected at `{field}`")
            fields[field] = self.value()
            self._accept(",")
        self._accept(">")
        return Attribute(kind, fields)

    def _next(self) -> str:
        if not self._tokens:
            raise Declined(f"the layout is cut short: {self._text[:40]}")
        return self._tokens.pop()

    def _accept(self, token: str) -> bool:
        if self._tokens[-1:] != [token]:
            return False
        self._tokens.pop()
        return True
