"""MLIR: Triton's ttir and ttgir, StableHLO, and any other dialect that its printer writes."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from irlens_tui.dialects.mlir.locations import locations, strip_locations, strip_pretty_locations
from irlens_tui.dialects.mlir.symbols import Symbol, as_reference, symbol_at
from irlens_tui.dialects.moved_ops import originals
from irlens_tui.ir.dialect import STRING, Dialect, Locations, strip_comment
from irlens_tui.ir.memo import Memo
from irlens_tui.ir.parsed import Builder, Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_NAMES = re.compile(rf"([%^][\w$.\-]+|[#!][A-Za-z_]\w*(?![\w.<])|@[\w$.]+|@{STRING})|{STRING}")
"""A value `%5`, a block `^bb1`, an alias `#blocked` or a symbol `@f`, outside strings."""
_DEBUG_ALIAS = re.compile(r"#\w+ += (?:loc\(|#llvm\.di_)")
_ALIAS = re.compile(r"([#!][A-Za-z_]\w*) = ")
_RESULTS = re.compile(r"(?:%[\w$.\-]+(?::\d+)?(?:, )?)+ = ")
"""`%a, %b:2 = `"""
_OP = re.compile(r'"?([a-z_][\w.]*)')
_MNEMONIC = re.compile(r"(?<=\w\()#\w+\.[\w.]+(?=<)")
"""Where an op knows its attribute's kind, `target(#hal.target<…>)` is also printed as `target(<…>)`."""
_BLANKS = re.compile(rf"({STRING})|[ \t]+")
_BINDS = re.compile(r": | = ")
_INDUCTION_LIST = re.compile(r"\((?:%[\w$.\-]+(?:, )?)+\) (?:=|in) \(")
"""`scf.parallel (%i, %j) = (` or `scf.forall (%i) in (`"""
_NOT_OPS = frozenset(("cond", "reducer", "default", "do", "else"))
_NESTING = re.compile(rf"{STRING}|[(\[{{]|[)\]}}]| : ")
_ANGLED = re.compile(r"<[^<>]*>")
_ARGUMENT_TYPE = re.compile(r"(?<=%: )[!\w.]+(?:<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>)?")
"""The type in `%: tensor<4x!tt.ptr<f32>>`."""
_MAX_TYPE_DEPTH = 8
_MAX_EXPANDED = 1 << 16
"""Bounds a line whose aliases are written out, since each level of them can multiply its length."""
_NO_SCOPES = Builder()
_AROUND = "{around}"
"""What a function uses of its module, and a block of its op. Without it, they could trade places unseen."""


class Mlir(Dialect):
    name = "mlir"
    suffixes = (".mlir", ".ttir", ".glir", ".ttgir", ".source")
    signature = (
        r"[#!]\w+ = (?:loc\(|#|affine_|!)|#loc\d* = "
        r'|"?(?:builtin\.)?module\b.*\{\s*$|"?(?:func|tt|llvm)\.func\b'
    )
    names = _NAMES
    elisions = (
        (
            "__elided__",
            "elided constants are not compared; record without --mlir-elide-elementsattrs-if-larger",
        ),
    )
    boilerplate = ((re.compile(r"\barith\."), ""),)

    def __init__(self) -> None:
        self._code = Memo(lambda line: "" if _DEBUG_ALIAS.match(line) else _single_spaced(self.clean(line)))
        # Their results are shared, so each is copied before it is placed.
        self._plain_ops = Memo(lambda text: _statement(_NO_SCOPES, Statement(0, text), text, None)[0])

    def parse(self, lines: Sequence[str]) -> Parsed:
        for memo in (self._code, self._plain_ops):
            memo.begin_text(sum(map(len, lines)))
        builder = Builder()
        unit_depth, has_root = 0, False
        enclosing: Symbol | None = None
        for number, line in enumerate(lines):
            text = self._code[line]
            if not text:
                builder.noise(number, line)
                continue
            if text[0] == "%" and text[-1] != "{" and builder.in_unit:  # It needs no context, like most.
                read = self._plain_ops[text]
                builder.add(Statement(number, line, read.key, read.op, read.defs, read.uses, read.detail))
                continue
            if text[0] == "}":
                builder.close_scope()
            symbol = None if builder.in_unit else symbol_at(lines, number, text)
            if symbol:
                enclosing = symbol
            if enclosing and enclosing.is_private and number == enclosing.named_at:
                text = as_reference(text)
            statement, results = _statement(builder, Statement(number, line), text, symbol)
            opens = text[-1] == "{"
            has_root |= _tie_to_enclosing_op(builder, statement, text, symbol, has_root)
            if symbol or (not builder.depth and _ALIAS.match(text)):
                builder.begin_unit(symbol.name if symbol else statement.defs[0])
                unit_depth = builder.depth
            builder.add(statement, results if opens else None)
            if builder.in_unit and builder.depth <= unit_depth:
                builder.end_unit()
        return builder.finish("damaged" if builder.depth else "whole")

    def is_surely_intact(self, content: str) -> bool:
        self._code.begin_text(len(content))
        depth = 0
        for line in content.removeprefix("\ufeff").split("\n"):
            if "{" in line or "}" in line:
                text = self._code[line]
                depth = max(0, depth - text.startswith("}")) + text.endswith("{")
        return not depth

    def reconciled(self, own: Parsed, other: Parsed) -> Parsed:
        """Beside a text that was printed without aliases, each alias stands for its definition."""
        if _aliases(other) or not (definitions := _aliases(own)):
            return own
        written = "\n".join(statement.text for statement in other.statements)
        expanded = {name: _expand(text, definitions) for name, text in definitions.items()}
        if not any(text[max(0, text.find("<")) :] in written for text in expanded.values()):
            return own
        parsed = self.parse(
            ["" if _ALIAS.match(s.text) else _expand(s.text, expanded) for s in own.statements]
        )
        for statement, original in zip(parsed.statements, own.statements, strict=True):
            statement.text = original.text
        return parsed

    def clean(self, text: str) -> str:
        text = strip_pretty_locations(strip_comment(strip_locations(text), "//"))
        if "triton_" in text:
            text = text.replace("triton_gpu.", "ttg.").replace("triton_nvidia_gpu.", "ttng.")
        return text

    def is_alias(self, name: str) -> bool:
        return name[0] in "#!{"

    def is_block(self, name: str) -> bool:
        return name == _AROUND

    def originals(self, old: Parsed, new: Parsed, statement: int) -> list[int]:
        return originals(old, new, statement)

    def untyped(self, key: str) -> str:
        key, depth = _ARGUMENT_TYPE.sub("", key), 0
        for match in _NESTING.finditer(key):
            if match[0] == " : " and depth <= 0:
                return key[: match.start()] + _attributes_among_types(key[match.end() :])
            depth += (match[0] in "([{") - (match[0] in ")]}")
        return key

    def locations(self, lines: Sequence[str]) -> Locations:
        return locations(lines)

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import MlirLexer

        return MlirLexer()


def _tie_to_enclosing_op(
    builder: Builder, statement: Statement, text: str, symbol: Symbol | None, has_root: bool
) -> bool:
    """Makes it use or define `_AROUND`. Says whether it opens a module or a region."""
    if (symbol or text[0] == "^") and builder.knows(_AROUND):
        statement.uses = [*statement.uses, _AROUND]
        return False
    is_container = text[-1] == "{" and not symbol and (text.endswith("({") or not builder.in_unit)
    # The outermost module is left out, so that a function is the same with and without it.
    if is_container and (has_root or builder.in_unit):
        statement.defs = [*statement.defs, _AROUND]
    return is_container


def _single_spaced(text: str) -> str:
    """`scf.for` is printed with a double space, which a web page drops, and people align their `=`."""
    text = text.lstrip()
    if "  " not in text and "\t" not in text:
        return text
    return _BLANKS.sub(lambda match: match[1] or " ", text)


def _aliases(parsed: Parsed) -> dict[str, str]:
    headers = (parsed.statements[unit.start].text for unit in parsed.units)
    return {alias[1]: text[alias.end() :].strip() for text in headers if (alias := _ALIAS.match(text))}


def _expand(text: str, definitions: Mapping[str, str]) -> str:
    for _ in range(_MAX_TYPE_DEPTH):
        longer = _NAMES.sub(lambda match: definitions.get(match[1], match[0]), text)
        if longer == text or len(longer) > _MAX_EXPANDED:
            break
        text = longer
    return text


def _attributes_among_types(types: str) -> str:
    types = types.replace("->", "")
    for _ in range(_MAX_TYPE_DEPTH):
        types = _ANGLED.sub("", types)
    return types[types.find("{") :] if "{" in types else ""


def _statement(
    builder: Builder, statement: Statement, text: str, symbol: Symbol | None
) -> tuple[Statement, int]:
    """Also says how many of its definitions are results; the rest are arguments of its region."""
    head = _RESULTS.match(text) or _ALIAS.match(text)
    body = head.end() if head else 0
    inductions = [match.span() for match in _INDUCTION_LIST.finditer(text)] if text[-1] == "{" else []
    always_binds = text[0] == "^" or ".while(" in text or symbol is not None
    binds = always_binds or text[-1] == "{"
    results = [symbol.name] if symbol and symbol.is_private else []
    arguments: list[str] = []
    uses: list[str] = []

    def is_argument(match: re.Match[str]) -> bool:
        if _BINDS.match(text, match.end()):
            # A value that is in sight cannot be defined again: `num_gangs(%n: i64) {` reads it.
            return always_binds or not builder.sees(match[1])
        return any(first < match.start() < last for first, last in inductions)

    def blank(match: re.Match[str]) -> str:
        name, start = match[1], match.start()
        if not name:
            return match[0]
        if symbol and name == symbol.name:
            return "@" if symbol.is_private else name
        if start < body or (not start and name[0] == "^"):
            results.append(name)
        elif binds and name[0] == "%" and is_argument(match):
            arguments.append(name)
        else:
            uses.append(name)
        return name[0]

    key = _NAMES.sub(blank, text)
    if "%#0" in key and '"' not in key:
        key = key.replace("%#0", "%")  # An op that gains results does not change the users of its first.
    if "(#" in key:
        statement.detail = " ".join(_MNEMONIC.findall(key))
        key = _MNEMONIC.sub("", key)
    word = None if text[0] in "#!" else _OP.match(text, body)
    statement.op = word[1] if word and word[1] not in _NOT_OPS else ""
    statement.key, statement.defs, statement.uses = key, results + arguments, uses
    return statement, len(results)
