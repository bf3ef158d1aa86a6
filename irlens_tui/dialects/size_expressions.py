"""One spelling for a size in an FX type, which torch prints in two ways.

Most graphs have `Sym(((s83 + 1)//2))`, where a post-grad graph has `Sym(FloorDiv(1 + s83, 2))`.
"""

import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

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
    """For `Sym(…)`, `f32[…]` or `[…]`, with terms and factors sorted. None if it is no integer arithmetic."""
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
        self._tokens, self._sort_key = tokens, sort_key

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
                left, right = self._as_one_term(terms), self._as_one_term(self._power())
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
    return [own._replace(coefficient=-own.coefficient) for own in terms]
