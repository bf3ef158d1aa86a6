"""Reads the lines that are one whole op without a region. They are most lines, and read the same anywhere.

A pass renumbers the values, so most of its lines are new. But few of them are new apart from those numbers,
so each such form is read only once.
"""

import re
from collections.abc import Callable, Sequence
from sys import intern
from typing import NamedTuple

from irlens_tui.dialects.mlir.lines import Line
from irlens_tui.dialects.mlir.locations import strip_locations
from irlens_tui.dialects.mlir.parser import read_without_context
from irlens_tui.ir.builder import NOISE
from irlens_tui.ir.parsed import Statement
from irlens_tui.ir.scanning import Memo

_VALUE = re.compile(r"(%[A-Za-z0-9_$.\-]+)")
_GAP = "\n"
"""Stands for each value in a form. No line holds one."""


class _Form(NamedTuple):
    """What is read from a line whose values are called `%0`, `%1` and so on, in their order."""

    op: Statement
    other_names: tuple[str, ...]
    """The aliases, symbols and blocks that it uses."""
    use_places: list[int]
    """Where each use stands in a list of the line's values and then the `other_names`."""


class PlainOps:
    def __init__(self, read_line: Callable[[str], Line]) -> None:
        self._read_line = read_line
        self._forms = Memo(self._read_form)
        self._ops = Memo(self._read_op)

    def read(self, lines: Sequence[str], characters: int) -> list[Statement | None]:
        """Read each line. Give None for one whose reading may depend on the lines around it."""
        self._forms.begin_text(characters)
        self._ops.begin_text(characters)
        return list(map(self._ops.__getitem__, lines))

    def _read_op(self, text: str) -> Statement | None:
        if text.startswith("#"):  # An alias. Those of locations are many, and no two have one form.
            return None if self._read_line(text).code else NOISE
        pieces = _VALUE.split(strip_locations(text) if " loc(" in text else text)
        form = self._forms[_GAP.join(pieces[::2])]
        if form is None:
            return None
        op, other_names, use_places = form
        if op is NOISE:
            return NOISE
        names = tuple(map(intern, pieces[1::2]))  # They are looked up for each text that has this line.
        results = len(op.defs)
        if other_names:
            names += other_names
            uses = tuple([names[place] for place in use_places])
        else:
            uses = names[results:]
        return Statement(0, "", op.key, op.op, names[:results], uses, op.detail)

    def _read_form(self, form: str) -> _Form | None:
        start, *rest = form.split(_GAP)
        values = [f"%{number}" for number in range(len(rest))]
        line = self._read_line(start + "".join(map(str.__add__, values, rest)))
        if not line.code:
            return _Form(NOISE, (), [])
        if line.may_be_wrapped or not line.is_plain_op:
            return None
        op, _ = read_without_context(line.code)
        if [*op.defs, *(name for name in op.uses if name[0] == "%")] != values:
            return None  # What looked like a value stands in a string or a comment.
        other_names = tuple([name for name in op.uses if name[0] != "%"])
        places = {name: place for place, name in enumerate([*values, *other_names])}
        return _Form(op, other_names, [places[name] for name in op.uses])
