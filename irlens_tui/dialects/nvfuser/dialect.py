"""nvFuser's fusion IR and kernel IR."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from irlens_tui.dialects.nvfuser.names import (
    AXIS,
    BLOCK,
    IN_TYPE,
    TYPE_FOLLOWS,
    VALUE,
    Claim,
    Draft,
    bind,
    identity,
    values_in,
)
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.parsed import Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Patterns are left to `re` to compile on first use, since telling a file's language imports this.
_BRACKETED = r"\[[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*\]"
_TYPED = rf"\b(T\d+)_(\w+{_BRACKETED}(?: \w+_pos\( \d+ \))*)(?! view\()"
"""With `view(…)` after them, the brackets hold an index instead of axes."""
_NAME_OR_BRACE = rf"(?<![\w.?])[A-Za-z?][A-Za-z.]*(\d+)\{{|({VALUE})|\}}"
"""An axis up to its brace, `iS3{`; a value, `i0`; or the closing brace."""
_METADATA = r"\( \(\( \(\( getMetaData\((T\d+)\) \)\)\.(\w+) \)\)(\[\d+\]) \)"
"""`( (( (( getMetaData(T0) )).logical_size ))[1] )`"""
_CONTINUATION = r" +(?:[-+*/%^&|<>=!,]{1,2} |\.alias=)"
_FRAME = r"%kernel(?:_math)? \{|\} // %[kK]ernel(?:_math|\.)?"
"""`%kernel_math {` or `} // %Kernel.`"""
_CONTROL = r"(FOR|IF|ELSE)\b"
_PADDING = r"(?<=[(\[]) | (?=[)\]])"
_MAX_SPAN = 32
_OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "&&": "and", "||": "or",
    "<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne",
}  # fmt: skip


class _Joined(NamedTuple):
    """A statement on one line, with the types of its results taken out."""

    line: int
    span: int
    indent: int
    results: str
    body: str
    types: list[tuple[str, str]]
    is_input: bool


class _OpenBlock(NamedTuple):
    indent: int
    name: str


class Nvfuser(Dialect):
    """Every mention of a tensor repeats its type. One that equals the definition's is left out."""

    name = "nvfuser"
    input_op = "input"
    has_global_names = True
    boilerplate = tuple(
        (re.compile(pattern), "")
        for pattern in (
            r" view\(T(?=\d)\w+\)",
            r", (?:allreduce = |zero_init=|resets_to_zero=)false",
            r";(?= : |$)",
        )
    )

    def parse(self, lines: Sequence[str]) -> Parsed:
        statements = list(_joined(lines))
        declared = dict(pair for statement in reversed(statements) for pair in statement.types)
        drafts = []
        blocks: list[_OpenBlock] = []
        for joined in statements:
            if not joined.results and (not joined.body or re.fullmatch(_FRAME, joined.body)):
                drafts.append(Draft(Statement(joined.line, lines[joined.line]), None))
                continue
            while blocks and blocks[-1].indent >= joined.indent:
                blocks.pop()
            text = _text(joined, declared)
            statement = Statement(joined.line, text, op=_op(joined), span=joined.span)
            opens = f"{BLOCK}{joined.line}" if re.match(_CONTROL, joined.body) else ""
            drafts.append(
                Draft(statement, self._claims(joined, text), opens, blocks[-1].name if blocks else "")
            )
            if opens:
                blocks.append(_OpenBlock(joined.indent, opens))
        return bind(drafts, self.value_spans)

    def _claims(self, joined: _Joined, text: str) -> dict[str, Claim]:
        if joined.is_input or text.startswith("%Kernel"):
            inputs = text.partition(") -> (")[0]
            return {identity(name): Claim.DECLARES for _, _, name in self.value_spans(inputs)}
        claim = Claim.ALLOCATES if joined.body.startswith("ALLOCATE(") else Claim.ASSIGNS
        types_at = text.rfind(TYPE_FOLLOWS) if joined.types else len(text)
        claims = {
            identity(name): claim if start > types_at else Claim.MENTIONS
            for start, _, name in self.value_spans(text)
            if name.startswith(AXIS)
        }
        loop = re.match(r"FOR (\S+) in ", joined.body)
        assigned = loop[1] if loop else joined.results.partition("[")[0]
        return claims | {match[0]: claim for match in values_in(assigned)}

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        in_extent = False
        for match in re.finditer(_NAME_OR_BRACE, text):
            if match[2]:
                yield match.start(), match.end(), IN_TYPE + match[2] if in_extent else match[2]
                continue
            in_extent = match[1] is not None
            if in_extent:
                yield match.start(1), match.end(1), AXIS + match[1]

    def spell(self, name: str, like: str) -> str:
        return identity(name.removeprefix(AXIS))

    def is_alias(self, name: str) -> bool:
        return name.startswith((IN_TYPE, BLOCK))

    def is_block(self, name: str) -> bool:
        return name.startswith(BLOCK)

    def untyped(self, key: str) -> str:
        """Drop the types of results and operands, and the axes of loops."""
        return re.sub(r"\{[^{}]*\}(?=rf|_p|[,:\]\)])", "", key.partition(TYPE_FOLLOWS)[0])

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import NvfuserLexer

        return NvfuserLexer()


def _joined(lines: Sequence[str]) -> Iterator[_Joined]:
    number = 0
    in_inputs = False
    while number < len(lines):
        span = _span(lines, number)
        text = " ".join(line.strip() for line in lines[number : number + span])
        text = re.sub(_METADATA, r"\1.\2\3", text)
        indent = len(lines[number]) - len(lines[number].lstrip())
        is_input = in_inputs and indent > 0
        in_inputs = is_input or text == "Inputs:" or (in_inputs and not text)
        results, assigns, body = (text, "", "") if is_input else text.partition(" = ")
        if not is_input and not (assigns and re.match(VALUE, results)):
            results = ""
            body = text
        types = re.findall(_TYPED, results)
        yield _Joined(number, span, indent, re.sub(_TYPED, r"\1", results), body, types, is_input)
        number += span


def _span(lines: Sequence[str], first: int) -> int:
    """Count a statement's lines. An operator starts each further one, or a comma ends the one before."""
    if not lines[first].strip():
        return 1
    end = first + 1
    limit = min(len(lines), first + _MAX_SPAN)
    while end < limit and (re.match(_CONTINUATION, lines[end]) or lines[end - 1].rstrip().endswith(",")):
        end += 1
    return end - first


def _text(joined: _Joined, declared: dict[str, str]) -> str:
    body = re.sub(_TYPED, lambda use: use[1] if declared.get(use[1]) == use[2] else use[0], joined.body)
    text = " = ".join(filter(None, (joined.results, body)))
    if joined.types:
        text += TYPE_FOLLOWS + ", ".join(typed for _, typed in joined.types)
    return " " * joined.indent + re.sub(_PADDING, "", text)


def _op(joined: _Joined) -> str:
    if joined.is_input:
        return "input"
    if not joined.results:
        word = re.match(r"[A-Z][A-Z_]+\b|(?:Outer split|Split|Merge|Resize|\w+ domain)(?=:)", joined.body)
        return word[0] if word else ""
    if call := re.match(r"([A-Za-z_][\w.:]*) ?\(", joined.body):
        return call[1]
    if operator := re.search(r" ([-+*/%^&|<>=!]{1,2}) ", re.sub(_BRACKETED, "", joined.body)):
        return _OPERATORS.get(operator[1], operator[1])
    return {"-": "neg", "!": "not", "(": "cast"}.get(joined.body[:1], "")
