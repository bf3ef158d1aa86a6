"""PyTorch's dynamic sizes, such as `s77`. The number is a hash of an argument's name, so it is noise."""

import re

from irlens_tui.dialects.size_expressions import normal_form
from irlens_tui.ir.dialect import STRING
from irlens_tui.ir.parsed import Parsed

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
        """Likewise for a type or its strides, where each size also gets one spelling."""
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
    """Turns the symbols in a graph's types into values."""
    order = SymbolOrder()
    mentions: dict[int, list[str]] = {}
    symbols: list[str] = []

    def blank(match: re.Match[str]) -> str:
        sizes = order.sort_type(match[0])
        symbols.extend(SIZE_SYMBOL.findall(sizes))
        return SIZE_SYMBOL.sub(lambda symbol: symbol[0].rstrip("0123456789") + "#", sizes)

    def in_strides(symbol: re.Match[str]) -> str:
        """Strides are not always printed, so they cannot add uses. They point into the shape instead."""
        return f"#{symbols.index(symbol[0])}" if symbol[0] in symbols else f"##{order.rank(symbol[0])}"

    for index, statement in enumerate(parsed.statements):
        if statement.key and SIZE_SYMBOL.search(statement.key + statement.detail):
            symbols.clear()
            statement.key = _SIZED.sub(blank, statement.key)
            statement.detail = SIZE_SYMBOL.sub(in_strides, order.sort_type(statement.detail))
            mentions[index] = [IN_TYPE + symbol for symbol in symbols]
    parsed.use_undeclared(mentions)
