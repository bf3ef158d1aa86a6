"""Reads MLIR's types, and the layouts that Triton attaches to them."""

import re
from collections.abc import Iterator, Mapping

from irlens_tui.ir.scanning import STRING, split_outside_brackets
from irlens_tui.ir.types import POINTER, Layout, Type, UnknownLayout, shape_from

_MAX_NESTING = 16
_SCALAR = r"(?:[su]?i\d+|b?f\d+\w*|index)\b(?!\.)"
_TYPE_OR_BRACKET = re.compile(
    rf"{STRING}|->|[<>]=|(?P<bracket>[{{}}<>])"
    rf"|(?<![\w.%#@^])(?<!= )(?P<type>(?:tensor|memref|vector|tuple|complex)(?=<)|![\w.]+|{_SCALAR})"
)
"""The start of a type, such as `tensor`, `!tt.ptr` or `f32`, and the brackets that say where it stands."""
_SIZES = re.compile(r"(?:(?:\d+|\?|\*|\[\d+\])x)*")
"""The `64x?x` of `tensor<64x?xf32>`."""
_CONTAINERS = {"tensor": "tensor", "memref": "memref", "vector": "vector"} | {
    f"!{dialect}.memdesc": "memdesc" for dialect in ("ttg", "tt")
}
_LAYOUT_TOKEN = re.compile(r"#?[A-Za-z_][\w.]*|-?\d{1,18}|\S")
"""`#ttg.blocked`, `sizePerThread`, `-1` or `[`."""


def types_in(code: str) -> list[Type]:
    """Read the types that a line states. One inside another type or an attribute does not count."""
    return [read_type(text) for text in _type_texts(code)]


def _type_texts(code: str) -> Iterator[str]:
    depth = 0
    start = None
    for token in _TYPE_OR_BRACKET.finditer(code):
        if token["type"] and not depth:
            if code.startswith("<", token.end()):
                start = token.start()
            else:
                yield token[0]
        elif token["bracket"] in ("{", "<"):
            depth += 1
        elif token["bracket"] and depth:
            depth -= 1
            if not depth and start is not None:
                yield code[start : token.end()]
                start = None


def read_type(text: str, nesting: int = 0) -> Type:
    """Read one type, such as `tensor<64x32x!tt.ptr<f16>, #blocked>`. An unknown one is its own element."""
    name, _, rest = text.partition("<")
    fields = split_outside_brackets(rest.removesuffix(">"), ",", with_angles=True)
    if name in ("!llvm.ptr", "!tt.ptr"):
        return Type(POINTER, pointee=fields[0] if fields and name == "!tt.ptr" else "")
    if not fields or nesting > _MAX_NESTING:
        return Type(text)
    if name == "tuple":
        return Type("", parts=tuple(read_type(field, nesting + 1) for field in fields))
    if name == "complex":
        return Type({"f32": "c64", "f64": "c128"}.get(fields[0], text))
    if name not in _CONTAINERS:
        return Type(text)
    sizes = _SIZES.match(fields[0])
    assert sizes is not None
    element = read_type(fields[0][sizes.end() :], nesting + 1)
    layout, memory_space = _layout_and_memory_space(name, fields[1:])
    return element._replace(
        shape=shape_from(sizes[0].split("x")[:-1]) + element.shape,
        layout=layout,
        container=_CONTAINERS[name],
        memory_space=memory_space,
    )


def _layout_and_memory_space(container: str, fields: list[str]) -> tuple[str, str]:
    """Name the fields after the element. A memref may have a memory space but no layout."""
    if container == "memref" and fields and not fields[0].startswith(("strided<", "affine_map<", "#map")):
        return "", fields[0]
    layout, memory_space, *_ = [*fields, "", ""]
    return layout, memory_space


def read_layout(text: str, aliases: Mapping[str, str]) -> Layout:
    """Read a layout such as `#ttg.slice<{dim = 0, parent = #mma}>`, or the alias of one."""
    layout = _LayoutParser(text, aliases, 0).read_value()
    if not isinstance(layout, Layout):
        raise UnknownLayout(f"{text[:40]} is not a layout")
    return layout


class _LayoutParser:
    def __init__(self, text: str, aliases: Mapping[str, str], depth: int) -> None:
        self._remaining: list[str] = _LAYOUT_TOKEN.findall(text)[::-1]
        """The next token is the last."""
        self._text = text
        self._aliases = aliases
        self._depth = depth

    def read_value(self) -> object:
        if self._depth > _MAX_NESTING:
            raise UnknownLayout("the layout is nested too deeply")
        self._depth += 1
        token = self._take()
        value: object = token
        if token == "[":
            value = self._read_list()
        elif token.startswith("#"):
            value = self._read_attribute(token)
        elif re.fullmatch(r"-?\d+", token):
            value = int(token)
        self._depth -= 1
        return value

    def _read_list(self) -> list[object]:
        items = []
        while not self._accept("]"):
            items.append(self.read_value())
            self._accept(",")
        return items

    def _read_attribute(self, name: str) -> object:
        if "." not in name:
            if name not in self._aliases:
                raise UnknownLayout(f"{name} is not defined here: write its layout in its place")
            return _LayoutParser(self._aliases[name], self._aliases, self._depth).read_value()
        kind = name.partition(".")[2]
        if not (self._accept("<") and self._accept("{")):
            raise UnknownLayout(f"the layout {kind} cannot be evaluated")
        fields = {}
        while not self._accept("}"):
            field = self._take()
            if not self._accept("="):
                raise UnknownLayout(
                    f"the layout {kind} cannot be evaluated: its text is unexpected at `{field}`"
                )
            fields[field] = self.read_value()
            self._accept(",")
        self._accept(">")
        return Layout(kind, fields)

    def _take(self) -> str:
        if not self._remaining:
            raise UnknownLayout(f"the layout is cut short: {self._text[:40]}")
        return self._remaining.pop()

    def _accept(self, token: str) -> bool:
        """Take the next token if it is this one, and say whether it was."""
        if self._remaining[-1:] != [token]:
            return False
        self._remaining.pop()
        return True
