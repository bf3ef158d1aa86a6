"""PyTorch's dynamic sizes, such as `s77`. The number is a hash of an argument's name, so it is noise."""

import re
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from irlens_tui.ir.parsed import Parsed
from irlens_tui.ir.scanning import STRING

_SYMBOL = r"(?:s|u|zf|zuf)\d+"
SIZE_SYMBOL = re.compile(rf"(?<![\w.]){_SYMBOL}(?![\w\[])")
"""Not the type `u8[4]`."""
IN_TYPE = "~"
"""Before a symbol's name, since an input of the graph has the same one."""

_FACTOR = rf"{_SYMBOL}(?:\*\*\d+)?"
_TIMES = r"(?:\*| \* )"
_TERM = rf"(?:\d+{_TIMES})?{_FACTOR}(?:{_TIMES}{_FACTOR})*"
_PRODUCT = re.compile(rf"(?<![\w./%])(?<!\*\*|[/%] )(?<!\*\* ){_FACTOR}(?:{_TIMES}{_FACTOR})+(?!\w| ?\*\*)")
"""`s27*s77**2` or `s27 * s77`, unless it follows a division."""
_SUM = re.compile(rf"(?<![\w.*/%-])(?<![-*/%] ){_TERM}(?: \+ {_TERM})+(?![\w*/%]| [*/%])")
"""`s27*s77 + 2*s27`, where no operator beside it binds more tightly."""
_SIZED = re.compile(
    rf"(?<=%): {STRING}|\"Runtime assertion failed for expression [^\"]*\"|^Range constraints: .*"
)
"""Where a key of a graph has sizes: in a type, the message of a check, and an exported program's ranges."""
_SIZES = re.compile(r'(?<=^: ")(?:Sym\(.*\)|\w+\[.*\])(?="$)|^\[.*\]')
"""The `f32[s0 + 1, 4]` or `Sym(2*s0)` of a type, or the `[s0, 1]` of `[s0, 1]cpu`."""
_MAX_SORTED = 256
"""A text with more symbols is left in its order, since the patterns take quadratic time at worst."""


class SymbolOrder:
    """SymPy sorts factors and terms by name. Sorting them by first appearance survives a renaming."""

    def __init__(self) -> None:
        self._ranks: dict[str, int] = {}
        self._types: dict[str, str] = {}

    def rank(self, symbol: str) -> int:
        return self._ranks.setdefault(symbol, len(self._ranks))

    def sort(self, text: str) -> str:
        ranks = [self.rank(symbol) for symbol in SIZE_SYMBOL.findall(text)]
        if not 2 <= len(ranks) <= _MAX_SORTED:
            return text
        text = _PRODUCT.sub(self._sort_factors, text)
        return _SUM.sub(lambda m: " + ".join(sorted(m[0].split(" + "), key=self._ranked)), text)

    def sort_type(self, text: str) -> str:
        """Sort the symbols in a type or its strides, and give each size one spelling."""
        if text not in self._types:
            self._types[text] = _SIZES.sub(self._normalised, self.sort(text), count=1)
        return self._types[text]

    def _normalised(self, sizes: re.Match[str]) -> str:
        return normal_form(sizes[0], self._ranked) or sizes[0]

    def _sort_factors(self, product: re.Match[str]) -> str:
        factors = iter(sorted(re.findall(_FACTOR, product[0]), key=self._ranked))
        return re.sub(_FACTOR, lambda _: next(factors), product[0])

    def _ranked(self, term: str) -> str:
        return SIZE_SYMBOL.sub(lambda symbol: f"#{self.rank(symbol[0]):06}", term)


def blank_size_symbols(parsed: Parsed) -> None:
    """Turn the symbols in a graph's types into values."""
    order = SymbolOrder()
    mentions: dict[int, list[str]] = {}
    symbols: list[str] = []

    def blank(match: re.Match[str]) -> str:
        sizes = order.sort_type(match[0])
        symbols.extend(SIZE_SYMBOL.findall(sizes))
        return SIZE_SYMBOL.sub(lambda symbol: symbol[0].rstrip("0123456789") + "#", sizes)

    def in_strides(symbol: re.Match[str]) -> str:
        """Write a symbol as its place in the shape. Strides are not always printed, so they add no uses."""
        return f"#{symbols.index(symbol[0])}" if symbol[0] in symbols else f"##{order.rank(symbol[0])}"

    find_symbol = cache(SIZE_SYMBOL.search)  # Each layer of a model has the same keys.
    for index, statement in enumerate(parsed.statements):
        if statement.key and find_symbol(statement.key + statement.detail):
            symbols.clear()
            statement.key = _SIZED.sub(blank, statement.key)
            statement.detail = SIZE_SYMBOL.sub(in_strides, order.sort_type(statement.detail))
            mentions[index] = [IN_TYPE + symbol for symbol in symbols]
    parsed.use_undeclared(mentions)


_TOKEN = re.compile(r"\w+|\*\*|//|\S")
_CLOSING = {"(": ")", "[": "]"}
_SYMMETRIC = ("Max", "Min", "Eq", "Ne")
_MAX_TOKENS = 300
"""Bounds the recursion."""


class _Term(NamedTuple):
    coefficient: int
    factors: tuple[str, ...] = ()


class _NotArithmetic(Exception):
    pass


def normal_form(text: str, sort_key: Callable[[str], str]) -> str | None:
    """Give the sizes in `Sym(…)`, `f32[…]` or `[…]` one spelling. Return None unless they are arithmetic.

    Torch prints them in two ways: most graphs have `Sym(((s83 + 1)//2))`, where a post-grad graph has
    `Sym(FloorDiv(1 + s83, 2))`.
    """
    tokens = deque(_TOKEN.findall(text))
    if len(tokens) > _MAX_TOKENS:
        return None
    reader = _Reader(tokens, sort_key)
    try:
        spelled = reader.spell(reader.sum())
    except _NotArithmetic:
        return None
    return None if tokens else spelled


class _Reader:
    """A method for each level of Python's precedence. Each returns the terms of a sum."""

    def __init__(self, tokens: deque[str], sort_key: Callable[[str], str]) -> None:
        self._tokens = tokens
        self._sort_key = sort_key

    def spell(self, terms: list[_Term]) -> str:
        return " + ".join(sorted(map(self._spell_term, terms), key=self._sort_key))

    def _spell_term(self, term: _Term) -> str:
        factors = sorted(term.factors, key=self._sort_key)
        return "*".join(factors if factors and term.coefficient == 1 else [str(term.coefficient), *factors])

    def _take(self, *wanted: str) -> str:
        return self._tokens.popleft() if self._tokens and self._tokens[0] in wanted else ""

    def sum(self) -> list[_Term]:
        terms = self._product()
        while sign := self._take("+", "-"):
            terms += self._product() if sign == "+" else _negated(self._product())
        return terms

    def _product(self) -> list[_Term]:
        terms = self._power()
        while operator := self._take("*", "//"):
            if operator == "//":
                terms = self._call("FloorDiv", [terms, self._power()])
            else:
                left = self._as_one_term(terms)
                right = self._as_one_term(self._power())
                terms = [_Term(left.coefficient * right.coefficient, left.factors + right.factors)]
        return terms

    def _power(self) -> list[_Term]:
        if self._take("-"):
            return _negated(self._power())
        base = self._atom()
        return self._call("Pow", [base, self._power()]) if self._take("**") else base

    def _atom(self) -> list[_Term]:
        if self._take("("):
            terms = self.sum()
            self._expect(")")
            return terms
        name = self._tokens.popleft() if self._tokens and self._tokens[0].isalnum() else ""
        if name.isdecimal() and len(name) < 20:
            return [_Term(int(name))]
        if opening := self._take("(", "["):
            arguments = [self.sum()]
            while self._take(","):
                arguments.append(self.sum())
            self._expect(_CLOSING[opening])
            return self._call("FloorDiv" if name == "CleanDiv" else name, arguments, opening)
        if not name:
            raise _NotArithmetic
        return [_Term(1, (name,))]

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise _NotArithmetic

    def _call(self, name: str, arguments: list[list[_Term]], opening: str = "(") -> list[_Term]:
        spelled = [self.spell(argument) for argument in arguments]
        if name in _SYMMETRIC:
            spelled.sort(key=self._sort_key)
        return [_Term(1, (f"{name}{opening}{', '.join(spelled)}{_CLOSING[opening]}",))]

    def _as_one_term(self, terms: list[_Term]) -> _Term:
        return terms[0] if len(terms) == 1 else _Term(1, (f"({self.spell(terms)})",))


def _negated(terms: list[_Term]) -> list[_Term]:
    return [term._replace(coefficient=-term.coefficient) for term in terms]
