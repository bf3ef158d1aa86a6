"""What a dialect is: it knows one language, and no producer."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from irlens_tui.ir.parsed import Builder, Parsed, Statement
from irlens_tui.model.stack import Frame

if TYPE_CHECKING:
    from pygments.lexer import Lexer

    from irlens_tui.ir.outline import Outline

# An escaped quote starts none, or a string that is cut off would be scanned again from each of them.
STRING = r'"(?<!\\")[^"\\]*(?:\\.[^"\\]*)*"'

Locations = Mapping[int, tuple[Frame, ...]]
"""For each line (from 0) that has one, its source location; inlined calls outermost first."""

MAX_INLINE_DEPTH = 64
"""Bounds a chain of callers, which a damaged text can make circular."""


class Dialect:
    """The base is plain text: nothing is noise, and nothing is a name."""

    name: ClassVar[str] = "text"
    suffixes: ClassVar[tuple[str, ...]] = ()
    signature: ClassVar[str | None] = None
    """A pattern that the first line that is no comment matches, in a file of this language alone."""
    names: ClassVar[re.Pattern[str] | None] = None
    """Finds what may be value names, in group 1. Matches without that group (strings) are passed over."""
    boilerplate: ClassVar[Sequence[tuple[re.Pattern[str], str]]] = ()
    """Replacements that make a line compact. One is left out wherever it would hide a change."""
    has_global_names: ClassVar[bool] = False
    """A name holds throughout the text, so which statement counts as its definition can shift."""
    input_op: ClassVar[str | None] = None
    """The op of inputs that only their position tells apart."""
    elisions: ClassVar[Sequence[tuple[str, str]]] = ()
    """What a printer writes in the place of data that it leaves out, and the warning for that."""
    shows_comments: ClassVar[bool] = False
    """People write it, so its comments and blank lines are shown wherever it is not being diffed."""
    draws_graph: ClassVar[bool] = False
    """The text stands for a drawing, so the browser opens with the cursor's neighbours drawn."""

    @property
    def is_verbatim(self) -> bool:
        """Every line counts, exactly as it is written."""
        return type(self).parse is Dialect.parse

    def parse(self, lines: Sequence[str]) -> Parsed:
        return Parsed([Statement(number, line, line) for number, line in enumerate(lines)])

    def outline(self, content: str) -> Outline | None:
        """Lets a comparison skip what is equal. See `dialects/outline.py` for which texts have one."""
        return None

    def units_of_lines(self, content: str, lines: Iterable[str]) -> list[str] | None:
        """The unit of each line, given in order. Only for whole texts whose names survive a pass."""
        return None

    def is_surely_intact(self, content: str) -> bool:
        """Whether a quick look shows that `parse` would not find the text damaged."""
        return self.is_verbatim

    def left_out(self, content: str) -> list[str]:
        """A warning for each kind of data that the text does not show."""
        return [warning for mark, warning in self.elisions if mark in content]

    def name_for(self, opening: str) -> str:
        """The dialect of a text that matches `signature`, which another language may do too."""
        return self.name

    def reconciled(self, own: Parsed, other: Parsed) -> Parsed:
        """`own` as it is compared with `other`, where what is noise depends on both. Changes neither."""
        return own

    def is_cut(self, last_line: str) -> bool:
        """Whether a file that ends in this line, with no newline, stops in the middle of it."""
        bare = re.sub(STRING, "", last_line)
        unclosed = '"' in bare or any(bare.count(a) > bare.count(b) for a, b in ("()", "[]", "{}"))
        return self.signature is not None and unclosed

    def clean(self, text: str) -> str:
        """A statement's text without its noise."""
        return text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Start, end and name, as in `Statement.defs` and `uses`, of what may be values in a clean text."""
        if self.names is not None:
            for match in self.names.finditer(text):
                if match[1]:
                    yield match.start(1), match.end(1), match[1]

    def spell(self, name: str, like: str) -> str:
        """A value's name as it would be written in the place of the text `like`."""
        return name

    def is_alias(self, name: str) -> bool:
        """Whether the name stands for a type or layout, rather than for data."""
        return False

    def is_block(self, name: str) -> bool:
        """Whether the alias stands for the enclosing loop, branch or module, which the line does not name."""
        return False

    def untyped(self, key: str) -> str:
        """A key without its types and layouts."""
        return key

    def attributes(self, key: str) -> Mapping[str, str]:
        """A key's attributes by name, with all the rest of it under the empty name."""
        return {"": key}

    def locations(self, lines: Sequence[str]) -> Locations:
        return {}

    def remarks(self, text: str) -> Mapping[str, str]:
        """What a statement's noise says that is worth showing beside its stack."""
        return {}

    def originals(self, old: Parsed, new: Parsed, statement: int) -> list[int]:
        """The old statements that a new one may be a copy of, if a pass took it to another function."""
        return []

    def heritage(self, statement: Statement) -> Hashable | None:
        """What a pass hands down to the statement that it makes in this one's place. None if nothing."""
        return None

    def lexer(self) -> Lexer | None:
        """Given one line at a time. Made on first use: compiling its patterns takes a while."""
        return None

    def _add_named(self, builder: Builder, statement: Statement, clean: str) -> None:
        """Add a statement whose every name is a use, apart from those already in its `defs`."""
        self._blank_names(statement, clean)
        builder.add(statement)

    def _blank_names(self, statement: Statement, clean: str) -> None:
        uses: list[str] = []
        defs = list(statement.defs)

        def blank(match: re.Match[str]) -> str:
            name = match[1]
            if not name:
                return match[0]
            if defs and name == defs[0]:
                del defs[0]
            else:
                uses.append(name)
            return "%"

        statement.key = self.names.sub(blank, clean) if self.names else clean
        statement.uses = uses


def strip_comment(text: str, marker: str) -> str:
    """Cut at the first `marker` outside double quotes."""
    at = text.find(marker)
    if at >= 0 and '"' in text[:at]:
        at = next(
            (m.start() for m in re.finditer(f"{STRING}|{re.escape(marker)}", text) if m[0] == marker), -1
        )
    return (text if at < 0 else text[:at]).rstrip()


_BRACKETS = re.compile(rf"{STRING}|[()]")


def closing_parenthesis(text: str, start: int) -> int:
    """Where the parenthesis that was opened just before `start` closes, or -1."""
    depth = 1
    for match in _BRACKETS.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(match[0], 0)
        if not depth:
            return match.start()
    return -1
