"""Finds what each MLIR statement defines and uses, and which region and function it stands in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from sys import intern

from irlens_tui.dialects.mlir.lines import Line
from irlens_tui.dialects.mlir.symbols import Symbol, as_reference, symbol_at
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import STRING, Memo

RESULTS = re.compile(r"(?:%[\w$.\-]+(?::\d+)?(?:, )?)+ = ")
"""`%a, %b:2 = `"""
ALIAS = re.compile(r"([#!][A-Za-z_]\w*) = ")
"""`#blocked = `"""
NAMES = re.compile(rf"([%^][\w$.\-]+|[#!][A-Za-z_]\w*(?![\w.<])|@[\w$.]+|@{STRING})|{STRING}")
"""A value `%5`, a block `^bb1`, an alias `#blocked` or a symbol `@f`, outside strings."""
_UNQUOTED_NAMES = re.compile(r"([%^][\w$.\-]+|[#!][A-Za-z_]\w*(?![\w.<])|@[\w$.]+)")
_OP = re.compile(r'"?([a-z_][\w.]*)')
_MNEMONIC = re.compile(r"(?<=\w\()#\w+\.[\w.]+(?=<)")
"""Where an op knows its attribute's kind, `target(#hal.target<…>)` is also printed as `target(<…>)`."""
_BINDS = re.compile(r": | = ")
_INDUCTION_LIST = re.compile(r"\((?:%[\w$.\-]+(?:, )?)+\) (?:=|in) \(")
"""`scf.parallel (%i, %j) = (` or `scf.forall (%i) in (`"""
_NOT_OPS = frozenset(("cond", "reducer", "default", "do", "else"))
_NO_SCOPES = Builder()
AROUND = "{around}"
"""What a function uses of its module, and a block of its op. Without it, they could trade places unseen."""


class Parser:
    """Adds the statements whose reading depends on their place: headers, labels, aliases and braces."""

    def __init__(self, lines: Sequence[str], read_alone: Memo[tuple[Statement, int]]) -> None:
        self.builder = Builder()
        self._read_alone = read_alone
        self._lines = lines
        self._unit_depth = 0
        self._has_outermost_module = False
        self._latest_symbol: Symbol | None = None

    def add(self, statement: Statement, line: Line) -> None:
        builder = self.builder
        code = line.code
        if code == "}":  # Nearly half of these lines are just that.
            builder.close_scope()
            statement.key = code
            builder.add(statement)
            if builder.depth <= self._unit_depth:
                builder.end_unit()
            return
        # A brace that follows an op on its line, as in `return %x }`, closes only after that op.
        closes_first = code[0] == "}" or line.opens > 0
        if closes_first:
            self._close(line.closes)
        symbol = None
        if not builder.in_unit:
            symbol = symbol_at(self._lines, statement.line, code)
        latest = self._latest_symbol = symbol or self._latest_symbol
        if latest and latest.is_private and statement.line == latest.named_at:
            code = as_reference(code)
        results = self._fill_in(statement, code, symbol)
        self._tie_to_enclosing_op(statement, code, symbol)
        if symbol or (not builder.depth and ALIAS.match(code)):
            builder.begin_unit(symbol.name if symbol else statement.defs[0])
            self._unit_depth = builder.depth
        builder.add(statement, results if line.opens else None)
        for _ in range(line.opens - 1):
            builder.open_scope()
        if not closes_first:
            self._close(line.closes)
        if builder.in_unit and builder.depth <= self._unit_depth:
            builder.end_unit()

    def _fill_in(self, statement: Statement, code: str, symbol: Symbol | None) -> int:
        """Do what `_blank_names` does, from memory unless the statement's place changes its meaning."""
        if symbol is None:
            read, results = self._read_alone[code]
            if not any(map(self.builder.sees, read.defs[results:])):
                statement.key = read.key
                statement.op = read.op
                statement.defs = read.defs
                statement.uses = read.uses
                statement.detail = read.detail
                return results
        return _blank_names(self.builder, statement, code, symbol)

    def _close(self, braces: int) -> None:
        for _ in range(braces):
            self.builder.close_scope()

    def _tie_to_enclosing_op(self, statement: Statement, code: str, symbol: Symbol | None) -> None:
        """Make a function or a label use `AROUND`, and a module or a generic op's region define it."""
        builder = self.builder
        if (symbol or code[0] == "^") and builder.knows(AROUND):
            statement.uses = [*statement.uses, AROUND]
        elif code[-1] == "{" and not symbol and (code.endswith("({") or not builder.in_unit):
            # The outermost module is left out, so that a function is the same with and without it.
            if self._has_outermost_module or builder.in_unit:
                statement.defs = [*statement.defs, AROUND]
            self._has_outermost_module = True


def read_without_context(code: str) -> tuple[Statement, int]:
    """Read an op without its context, and count its results. It is shared, so copy it before placing it."""
    statement = Statement(0, code)
    results = _blank_names(_NO_SCOPES, statement, code, None)
    statement.key = intern(statement.key or "")
    return statement, results


def _blank_names(builder: Builder, statement: Statement, code: str, symbol: Symbol | None) -> int:
    """Fill in a statement's key, op, definitions and uses.

    Return how many of the definitions are results. The others are arguments of its region.
    """
    head = RESULTS.match(code) or ALIAS.match(code)
    body_start = head.end() if head else 0
    opens_region = code[-1] == "{"
    inductions = [match.span() for match in _INDUCTION_LIST.finditer(code)] if opens_region else []
    always_binds = code[0] == "^" or ".while(" in code or symbol is not None
    binds = always_binds or opens_region
    results: list[str] = []
    arguments: list[str] = []
    uses: list[str] = []
    if symbol and symbol.is_private:
        results.append(symbol.name)

    def is_argument(match: re.Match[str]) -> bool:
        if _BINDS.match(code, match.end()):
            # A value that is in sight cannot be defined again: `num_gangs(%n: i64) {` reads it.
            return always_binds or not builder.sees(match[1])
        return any(first < match.start() < last for first, last in inductions)

    def blank(match: re.Match[str]) -> str:
        name = match[1]
        if not name:
            return match[0]
        if symbol and name == symbol.name:
            return "@" if symbol.is_private else name
        start = match.start()
        if start < body_start or (not start and name[0] == "^"):
            results.append(name)
        elif binds and name[0] == "%" and is_argument(match):
            arguments.append(name)
        else:
            uses.append(name)
        return name[0]

    if binds or '"' in code:
        key = NAMES.sub(blank, code)
    else:  # Splitting is much quicker than a replacement that calls back, and this is most lines.
        pieces = _UNQUOTED_NAMES.split(code)
        names = pieces[1::2]
        pieces[1::2] = [name[0] for name in names]
        key = "".join(pieces)
        defined = len(_UNQUOTED_NAMES.findall(code, 0, body_start)) if head else 0
        results = names[:defined]
        uses = names[defined:]
    if "%#0" in key and '"' not in key:
        key = key.replace("%#0", "%")  # An op that gains results does not change the users of its first.
    if "(#" in key:
        statement.detail = " ".join(_MNEMONIC.findall(key))
        key = _MNEMONIC.sub("", key)
    word = _OP.match(code, body_start)
    if word and code[0] not in "#!" and word[1] not in _NOT_OPS:
        statement.op = word[1]
    statement.key = key
    statement.defs = results + arguments
    statement.uses = uses
    return len(results)
