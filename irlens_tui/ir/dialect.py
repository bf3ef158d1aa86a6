"""What a dialect is: it knows one language, and no producer."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from irlens_tui.ir.builder import Builder
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import without_strings
from irlens_tui.model.conditions import Conditions
from irlens_tui.model.stack import Frame

if TYPE_CHECKING:
    from pygments.lexer import Lexer

    from irlens_tui.ir.definitions import ModuleSyntax
    from irlens_tui.ir.outline import Cutout, Outline

Locations = Mapping[int, tuple[Frame, ...]]
"""For each line (from 0) that has one, its source location; inlined calls outermost first."""

ShortForm = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]
"""A pattern and its replacement, as `re.sub` takes them."""

MAX_INLINE_DEPTH = 64
"""Bounds a chain of callers, which a damaged text can make circular."""


class Setting(NamedTuple):
    """Something that a text states about the whole program, such as its target."""

    value: str
    line: int
    """From 0."""


class Dialect:
    """Reads one language. This base class reads plain text, where nothing is noise and nothing is a name."""

    name: ClassVar[str] = "text"
    suffixes: ClassVar[tuple[str, ...]] = ()
    signature: ClassVar[str | None] = None
    """A pattern that the first line that is no comment matches, in a file of this language alone."""
    names: ClassVar[re.Pattern[str] | None] = None
    """Finds what may be value names, in group 1. Matches without that group (strings) are passed over."""
    boilerplate: ClassVar[Sequence[tuple[re.Pattern[str], str]]] = ()
    """Replacements that make a line compact. One is left out wherever it would hide a change."""
    short_forms: ClassVar[Sequence[ShortForm]] = ()
    """Replacements for the screen alone, which say the same in fewer columns. They drop no value or alias."""
    omissions: ClassVar[Sequence[re.Pattern[str]]] = ()
    """The screen then leaves out each pattern's last group, unless a part of that has changed."""
    has_global_names: ClassVar[bool] = False
    """A name holds throughout the text, so which statement counts as its definition can shift."""
    is_paired_by_runs: ClassVar[bool] = False
    """Its functions keep their names from step to step, so `diff/by_runs.py` can start from those."""
    module_syntax: ClassVar[ModuleSyntax | None] = None
    """Finds a module's definitions, so that `diff/abridge.py` can leave out those that a pass left alone."""
    has_lasting_names: ClassVar[bool] = False
    """Its names survive a pass, so an op can be followed by searching the texts, with no parse."""
    input_op: ClassVar[str | None] = None
    """The op of inputs that only their position tells apart."""
    elisions: ClassVar[Sequence[tuple[str, str]]] = ()
    """A pattern for what a printer writes in the place of data that it leaves out, and the warning for it."""
    setting_pattern: ClassVar[str | None] = None
    """Finds the setting called NAME, with its value in group 1."""
    last_part: ClassVar[str | None] = None
    """A pattern for what a compiler writes after the code. A file without it is cut short."""
    shows_comments: ClassVar[bool] = False
    """People write it, so its comments and blank lines are shown wherever it is not being diffed."""
    draws_graph: ClassVar[bool] = False
    """The text stands for a drawing, so the browser opens with the cursor's neighbours drawn."""

    @property
    def is_verbatim(self) -> bool:
        """Say whether every line counts, exactly as it is written."""
        return type(self).parse is Dialect.parse

    def parse(self, lines: Sequence[str]) -> Parsed:
        return Parsed([Statement(number, line, line) for number, line in enumerate(lines)])

    def outline(self, content: str) -> Outline | None:
        """Split the text so that a comparison can skip what is equal. `Outline` says which texts allow it."""
        return None

    def units_of_lines(self, content: str, lines: Iterable[str]) -> list[str] | None:
        """Name the unit of each line, given in order. Return None unless names survive a pass."""
        return None

    def can_search_for(self, line: str) -> bool:
        """Say whether a line is a whole statement that `same_line` and `neighbourhoods` can follow."""
        return False

    def same_line(self, old: str, new: str, offset: int) -> int | None:
        """Find in `old` the line at an offset of `new`, if it is quick to see that a pass left it alone."""
        return None

    def neighbourhoods(self, old: str, new: str, offset: int) -> tuple[Cutout, Cutout] | None:
        """Cut out of both texts the edit around the line at an offset of `new`, if that can be done."""
        return None

    def is_surely_intact(self, content: str) -> bool:
        """Say whether a quick look shows that `parse` would not find the text damaged."""
        return self.is_verbatim

    def is_surely_whole(self, content: str) -> bool:
        """Say whether a quick look shows that an undamaged text is not `partial` either."""
        return True

    def has_last_part(self, content: str) -> bool:
        """Say whether a compiler's file still has what is written after the code, such as its locations."""
        return self.last_part is None or re.search(self.last_part, content, re.MULTILINE) is not None

    def conditions(self, content: str) -> Conditions | None:
        """Find what a compiler's first text says of that compiler's version and settings, without parsing."""
        return None

    def setting(self, content: str, name: str) -> Setting | None:
        """Find, without parsing, what the text states under a name such as `ttg.target`."""
        if self.setting_pattern is None:
            return None
        stated = re.search(self.setting_pattern.replace("NAME", re.escape(name)), content)
        if stated is None:
            return None
        return Setting(stated[1], content.count("\n", 0, stated.start(1)))

    def gpu_target(self, content: str) -> str | None:
        """Name the GPU that a kernel's text was made for, as in `sm_90` or `gfx942`, if it says."""
        return None

    def access_widths(self, content: str) -> set[int]:
        """Find, without parsing, how many bits each of machine code's loads and stores moves."""
        return set()

    def left_out(self, content: str) -> list[str]:
        """Return a warning for each kind of data that the text does not show."""
        return list(dict.fromkeys(warning for mark, warning in self.elisions if re.search(mark, content)))

    def name_for(self, opening: str) -> str:
        """Name the dialect of a text that matches `signature`, which another language may do too."""
        return self.name

    def reconciled(self, parsed: Parsed, other: Parsed) -> Parsed:
        """Return `parsed` as it is compared with `other`, where noise depends on both. Change neither."""
        return parsed

    def by_data_flow(self, parsed: Parsed, other: Parsed) -> Parsed | None:
        """Read machine code again with its registers as values. Return None in any other language."""
        return None

    def is_cut(self, last_line: str) -> bool:
        """Say whether a file that ends in this line, with no newline, stops in the middle of it."""
        bare = without_strings(last_line)
        unclosed = '"' in bare or any(bare.count(a) > bare.count(b) for a, b in ("()", "[]", "{}"))
        return self.signature is not None and unclosed

    def clean(self, text: str) -> str:
        """Drop the noise from a statement's text."""
        return text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and name (as in `Statement.uses`) of each possible value in a clean text."""
        if self.names is not None:
            for match in self.names.finditer(text):
                if match[1]:
                    yield match.start(1), match.end(1), match[1]

    def without_names(self, text: str) -> str:
        """Drop the noise and the names from a line, so that it equals its like in another numbering."""
        clean = self.clean(text)
        for start, end, _ in reversed(list(self.value_spans(clean))):
            clean = clean[:start] + clean[end:]
        return clean.strip()

    def spell(self, name: str, like: str) -> str:
        """Write a value's name as it would stand in the place of the text `like`."""
        return name

    def is_alias(self, name: str) -> bool:
        """Say whether the name stands for a type or layout, rather than for data."""
        return False

    def is_block(self, name: str) -> bool:
        """Say whether the alias stands for the loop, branch or module around the line."""
        return False

    def untyped(self, key: str) -> str:
        """Drop the types and layouts from a key."""
        return key

    def differ_only_in_layout(self, old_key: str, new_key: str) -> bool:
        """Say whether a change of type leaves every shape and element type as it was."""
        return False

    def attributes(self, key: str) -> Mapping[str, str]:
        """Split a key into its attributes by name, with all the rest of it under the empty name."""
        return {"": key}

    def locations(self, lines: Sequence[str]) -> Locations:
        return {}

    def remarks(self, text: str) -> Mapping[str, str]:
        """Return what a statement's noise says that is worth showing beside its stack."""
        return {}

    def lexer(self) -> Lexer | None:
        """Make a lexer that colours one line at a time. Compiling its patterns takes a while."""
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
