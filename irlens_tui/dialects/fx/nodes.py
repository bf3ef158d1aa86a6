"""An FX graph as `print(gm.graph)` lists it, with a line for each node."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irlens_tui.dialects.fx.dialect import UNPRINTED_CONSTANTS, target_op
from irlens_tui.dialects.fx.inputs import DYNAMO_INPUT
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.parsed import Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer


_NODE = re.compile(r"\s*%(\w+)(?: : [^=]*)? = (\w+)\[target=([^\]]*)\]")
"""`%add = call_function[target=operator.add](args = (%x, 1), kwargs = {})`, once it is clean."""
_USERS = re.compile(r"(?: :)? \[(?:num_|#)users=\d+\]")
"""` : [num_users=2]`"""
_OPERAND = re.compile(r"%(\w+)")
_RESULT = re.compile(r"'[^']*'|(?<![\w.])(?!return\b|None\b)([A-Za-z_]\w*)(?![\w.(=])")
"""The last line has its nodes without a `%`: `return {'out': add}`."""


class FxNodes(Dialect):
    name = "fx-nodes"
    signature = r"graph\([\w, ]*\):\s*$"
    input_op = "placeholder"
    elisions = UNPRINTED_CONSTANTS
    boilerplate = (
        (re.compile(r"torch\.ops\.(?:aten\.)?"), ""),
        (re.compile(r"\.default(?=\])"), ""),
        (re.compile(r"call_(?:function|method|module)\[target="), ""),
        (re.compile(r"\]\(args = "), ""),
        (re.compile(r",(?=\), kwargs = )"), ""),
        (re.compile(r"\), kwargs = "), ", "),
        (re.compile(r", \{\}(?=\)$)"), ""),
    )
    """Leaves `%add = add.Tensor(%x, 1)`."""

    def parse(self, lines: Sequence[str]) -> Parsed:
        builder = Builder()
        for number, line in enumerate(lines):
            if text := self.clean(line).strip():
                builder.add(_statement(number, line, text))
            else:
                builder.noise(number, line)
        has_return = any(line.lstrip().startswith("return") for line in lines)
        return builder.finish("whole" if has_return else "damaged")

    def clean(self, text: str) -> str:
        """Drop the count of users, which only repeats what other lines say."""
        return _USERS.sub("", text, count=1).rstrip()

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        names = _RESULT if text.lstrip().startswith("return") else _OPERAND
        return ((*match.span(1), match[1]) for match in names.finditer(text) if match[1])

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import FxNodesLexer

        return FxNodesLexer()


def _statement(number: int, line: str, text: str) -> Statement:
    uses: list[str] = []

    def blank(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        uses.append(match[1])
        return "%"

    if text.startswith("return"):
        return Statement(number, line, _RESULT.sub(blank, text), "output", (), uses)
    node = _NODE.match(text)
    if node is None:
        return Statement(number, line, text)
    name, kind, target = node.groups()
    key = "%" + _OPERAND.sub(blank, text[node.end(1) :])
    if kind == "placeholder" and not target.startswith(DYNAMO_INPUT):
        key = key.replace(f"[target={target}]", "", 1)  # It is the input's own name again.
    ops = {"call_function": target_op(target), "call_method": f".{target}"}
    return Statement(number, line, key, ops.get(kind, kind), (name,), uses)
