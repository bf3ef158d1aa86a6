"""A jaxpr, as `print(jax.make_jaxpr(f)(x))` gives it.

JAX wraps at 80 columns, so a longer name can move a line break. Each equation is therefore one statement,
however it is wrapped, and the jaxprs among its parameters follow it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from irlens_tui.ir.builder import Builder
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.parsed import Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_TOKEN = re.compile(
    r"(?P<head>\{ lambda (?:(?!\{ lambda | = )[\s\S])*?\.\s+let\b)"  # { lambda ; a:f32[4]. let
    r"|(?P<tail>\bin \((?:[^()]|\([^()]*\))*\)(?: : \{[^{}]*\})?\s+\})"  # in (k,) }, maybe with effects
    r"|\n(?P<indent> *)(?=[^\s\])])"
    r"|(?P<next>; )(?=[a-z_]+:|(?:[a-z_]+ )+= )"
)
_SOURCE_COMMENT = re.compile(r"(?<=  )# .*")
_WRAP = re.compile(r"(?<=[\[(])\n *|\n *(?=[\])])|(\n *)")
"""A line break. Just inside a bracket it stands for nothing; elsewhere, in group 1, for a space."""
_BINDER = re.compile(r"(?<!\S)([a-z]+):")
_UNTYPED_BINDER = re.compile(r"(?<!\S)(?!lambda |let$)([a-z]+)\b")
"""With `print_shapes=False`."""
_EQUATION = re.compile(r"((?:[a-z_]+:[^=]*? |(?:[a-z_]+ )+)?= )?([A-Za-z_][\w\-]*)(?=[\[ ]|$)")
"""`c:f32[4] = sin`. One without results has no `=`."""
_OPERAND = re.compile(r"(?<![\w.<{])([a-z]+)(?![\w<{=]|:\w+\[)")
"""The variables in `a b 1.0:f32[]`."""
_SHARED = re.compile(r"let (\S+) = ")
_TYPE = re.compile(r":\w+(?:<\w+>)?\[[^\]]*\]")
"""`:f32[4,8]` or `:key<fry>[]`"""
_CONSTANT = r"\{ lambda [a-z]|(?<=\s)\[\.\.\.\]:"
"""A name before the semicolon of `{ lambda a:f32[4]; b:f32[4]. let`, or the literal `[...]:f32[4]`."""
_ADDRESS = re.compile(r" at 0x[0-9a-f]+>")
"""`<function dots_saveable at 0x7f3c1d2e>`"""
_INNER = "{...}"
_EQUATION_VALUE = "{equation}"
_JAXPR_VALUE = "{jaxpr}"
"""Tie a jaxpr to its equation, and its results to it. Without them, two branches could swap unseen."""
_MAX_DEPTH = 200


@dataclass
class _Equation:
    line: int
    text: str = ""
    inner: list[_Jaxpr] = field(default_factory=list)


@dataclass
class _Jaxpr:
    line: int
    head: str
    equations: list[_Equation]
    indent: int | None = None
    tail: tuple[int, str] | None = None


class Jaxpr(Dialect):
    name = "jaxpr"
    suffixes = (".jaxpr",)
    signature = r"(?:let \S+ = )?\{ lambda (?:[a-z]+:|[a-z ]*;)"
    elisions = (
        (
            _CONSTANT,
            "a jaxpr does not print the arrays that it closes over, so their values are not compared",
        ),
    )

    def parse(self, lines: Sequence[str]) -> Parsed:
        top, is_whole = _read("\n".join(map(self.clean, lines)))
        writer = _Writer(lines)
        for equation in top.equations:
            writer.add_equation(equation, 0)
        writer.skip_to(len(lines))
        return writer.builder.finish("whole" if is_whole else "damaged")

    def clean(self, text: str) -> str:
        return _SOURCE_COMMENT.sub("", text).rstrip()

    def is_cut(self, last_line: str) -> bool:
        """Leave this to the parse, since the last line closes what earlier ones opened."""
        return False

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        _, binders, operands = _names(text)
        return ((*name.span(1), name[1]) for name in (*binders, *operands))

    def is_alias(self, name: str) -> bool:
        return name.startswith("{")

    def is_block(self, name: str) -> bool:
        return name.startswith("{")

    def untyped(self, key: str) -> str:
        return _TYPE.sub("", key)

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import JaxprLexer

        return JaxprLexer()


def _read(text: str) -> tuple[_Jaxpr, bool]:
    """Read the text as the body of a jaxpr. Also say whether all that it opens is closed."""
    top = _Jaxpr(0, "", [_Equation(0)], indent=len(text) - len(text.lstrip(" ")))
    stack = [top]
    at = 0
    line = 0
    closed = 0
    for token in _TOKEN.finditer(text):
        jaxpr = stack[-1]
        equation = jaxpr.equations[-1]
        equation.text += text[at : token.start()]
        line += text.count("\n", at, token.start())
        first = line
        line = line + token[0].count("\n")
        at = token.end()
        if token["head"] and len(stack) < _MAX_DEPTH:
            stack.append(_Jaxpr(first, token[0], [_Equation(line)]))
            equation.text += _INNER
            equation.inner.append(stack[-1])
        elif token["tail"] and jaxpr is not top:
            stack.pop().tail = (first, token[0])
            closed += 1
        elif token["next"]:
            jaxpr.equations.append(_Equation(line))
        elif token["indent"] is not None and (
            not equation.text.strip() or len(token["indent"]) <= (jaxpr.indent or 0)
        ):
            if not equation.text.strip():
                jaxpr.indent = len(token["indent"])
            jaxpr.equations.append(_Equation(line))
        else:
            equation.text += token[0]
    stack[-1].equations[-1].text += text[at:]
    return top, closed == text.count("{ lambda ")


def _unwrapped(text: str) -> str:
    return _WRAP.sub(lambda wrap: " " if wrap[1] else "", re.sub(r"\n+", "\n", text.strip()))


def _names(text: str) -> tuple[str, list[re.Match[str]], list[re.Match[str]]]:
    """Return a statement's primitive, the variables that it binds, and those that it may read."""
    start = len(text) - len(text.lstrip())
    if "{ lambda " in text:
        return "", _binders(text, len(text)), []
    if text.startswith("in (", start):
        return "", [], list(_OPERAND.finditer(text, start + len("in")))
    if " = " not in text and (arrow := re.search(r" (?:<-|\+=) ", text)):  # b:f32[4] <- a[...]
        binder = _BINDER.match(text, start)
        op = "get" if binder and "], " not in text[: arrow.start()] else "swap"
        operands = list(_OPERAND.finditer(text, binder.end() if binder else start))
        return "addupdate" if "+" in arrow[0] else op, [binder] if binder else [], operands
    equation = _EQUATION.match(text, start)
    if equation is None or _SHARED.match(text, start):
        return "", [], []
    operands = list(_OPERAND.finditer(text, _after_parameters(text, equation.end())))
    return equation[2], _binders(text, equation.start(2)), operands


def _binders(text: str, end: int) -> list[re.Match[str]]:
    pattern = _BINDER if ":" in text[:end] else _UNTYPED_BINDER
    return list(pattern.finditer(text, 0, end))


def _after_parameters(text: str, start: int) -> int:
    if not text.startswith("[", start):
        return start
    depth = 0
    for bracket in re.compile(r"[\[\]]").finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if not depth:
            return bracket.end()
    return max(start, text.rfind("] "))  # A format string among them need not be balanced.


class _Writer:
    """Turns the nested form into statements. A line on which none starts is noise."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.builder = Builder()
        self._lines = lines
        self._next_line = 0

    def skip_to(self, line: int) -> None:
        for number in range(self._next_line, line):
            self.builder.noise(number, self._lines[number])
        self._next_line = max(self._next_line, line + 1)

    def add_equation(self, equation: _Equation, depth: int) -> None:
        text = _unwrapped(equation.text)
        is_named = text not in ("", _INNER)
        if is_named:
            statement = self._statement(equation.line, text, depth)
            if equation.inner:
                statement.defs = [*statement.defs, _EQUATION_VALUE]
            self.builder.add(statement)
        for position, jaxpr in enumerate(equation.inner):
            inside = depth + 1 if is_named else depth
            head = self._statement(jaxpr.line, _unwrapped(jaxpr.head), inside)
            head.defs = [*head.defs, _JAXPR_VALUE]
            if is_named:
                head.key = f"{head.key} {position}"
                head.uses = [_EQUATION_VALUE]
            self.builder.add(head, opens_after=0)
            for inner in jaxpr.equations:
                self.add_equation(inner, inside + 1)
            if jaxpr.tail:
                tail = self._statement(jaxpr.tail[0], _unwrapped(jaxpr.tail[1]), inside)
                tail.uses = [*tail.uses, _JAXPR_VALUE]
                self.builder.add(tail)
            self.builder.close_scope()

    def _statement(self, line: int, text: str, depth: int) -> Statement:
        self.skip_to(line)
        op, binders, operands = _names(text)
        operands = [name for name in operands if self.builder.sees(name[1])]
        pieces = []
        at = 0
        for name in (*binders, *operands):
            pieces.append(text[at : name.start(1)])
            at = name.end(1)
        key = _ADDRESS.sub(">", "%".join([*pieces, text[at:]]))
        defs = [name[1] for name in binders]
        uses = [name[1] for name in operands]
        return Statement(line, "    " * depth + text, key, op, defs, uses)
