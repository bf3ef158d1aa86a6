"""The listing that stands for one of nvFuser's drawings: `T7 = sub(T6, 0.5) @segment 3 : [iS(i0)]`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from irlens_tui.dialects.nvfuser.names import TYPE_FOLLOWS, VALUE, values_in
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.dialect import Dialect
from irlens_tui.ir.parsed import Parsed, Statement

if TYPE_CHECKING:
    from pygments.lexer import Lexer


class NvfuserGraph(Dialect):
    """Its definitions and uses are the drawing's edges, and nothing more."""

    name = "nvfuser-graph"
    signature = r"(?:T|[bcdfi])\d+ = input\b"
    input_op = "input"
    draws_graph = True

    def parse(self, lines: Sequence[str]) -> Parsed:
        builder = Builder()
        extents = _extent_labels(lines)
        for number, line in enumerate(lines):
            if line.strip():
                builder.add(_statement(number, line, extents))
            else:
                builder.noise(number, line)
        return builder.finish()

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        return ((match.start(), match.end(), match[0]) for match in values_in(text))

    def untyped(self, key: str) -> str:
        return key.partition(TYPE_FOLLOWS)[0]

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import NvfuserLexer

        return NvfuserLexer()


def _results(line: str) -> list[str]:
    results, assigns, _ = line.partition(" = ")
    return re.findall(VALUE, results) if assigns else []


def _extent_labels(lines: Sequence[str]) -> dict[str, str]:
    """Label each extent by where it recurs, since a drawing never says what it is.

    Those that do not recur share a label, so that a new one does not renumber the others.
    """
    defined = {name for line in lines for name in _results(line)}
    mentions = Counter(name for line in lines for name in re.findall(VALUE, line))
    in_types = (name for line in lines for name in re.findall(VALUE, line.partition(TYPE_FOLLOWS)[2]))
    extents = [name for name in dict.fromkeys(in_types) if name not in defined]
    recurring = [name for name in extents if mentions[name] > 1]
    return dict.fromkeys(extents, "#") | {name: f"#{number}" for number, name in enumerate(recurring)}


def _statement(number: int, line: str, extents: dict[str, str]) -> Statement:
    def blank(match: re.Match[str]) -> str:
        return match[0].rstrip("0123456789") + extents.get(match[0], "%")

    defs = _results(line)
    uses = [name for name in re.findall(VALUE, line)[len(defs) :] if name not in extents]
    op = re.split(r"[( ]", line.partition(" = ")[2], maxsplit=1)[0].strip()
    return Statement(number, line, re.sub(VALUE, blank, line.strip()), op, defs, uses)
