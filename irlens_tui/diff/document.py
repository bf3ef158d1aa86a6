"""One side of a comparison: a text, its dialect, and what the dialect makes of it."""

import weakref
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from irlens_tui.dialects import PLAIN, named, op_reader
from irlens_tui.dialects.assembly.locations import sass_locations
from irlens_tui.dialects.kernel_names import blank_kernel_counters
from irlens_tui.dialects.mlir.bytecode import digest_bytecode, has_bytecode
from irlens_tui.ir.dialect import Locations, Setting
from irlens_tui.ir.module_path import ModulePath, common_path, instance_in
from irlens_tui.ir.outline import NotPlain, Outline
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.model.problem import TraceError
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text, has_hole, split_lines

if TYPE_CHECKING:
    from irlens_tui.ir.graph import Graph
    from irlens_tui.ir.modules.placement import Placement

Made = TypeVar("Made")

_LARGE = 1 << 19
_BOM = "\ufeff"


def _drop_common_noise(parsed: Parsed) -> Parsed:
    """Drop the noise that a producer writes into texts of any language."""
    keys = "\n".join({statement.key or "" for statement in parsed.statements})  # Far shorter than the text.
    blank_kernel_counters(parsed, keys)
    if has_bytecode(keys):
        digest_bytecode(parsed)
    return parsed


def _parse(content: str, dialect: str) -> Parsed:
    if outline := _outlines.get(content, dialect):
        with suppress(NotPlain):
            return outline.parsed()
    if not named(dialect).is_verbatim:
        return _drop_common_noise(named(dialect).parse(split_lines(content.removeprefix(_BOM))))
    parsed = PLAIN.parse(split_lines(content))
    if parsed.statements and not content.endswith("\n"):
        parsed.statements[-1].key = parsed.statements[-1].text + "\n"  # `patch` needs this to differ
    return parsed


class _Recent(Generic[Made]):
    """What was made of the last few texts. Each is needed as a step, and again as the next one's base."""

    def __init__(self, make: Callable[[str, str], Made]) -> None:
        self._make = make
        self._latest: list[tuple[str, str, Made]] = []

    def get(self, content: str, dialect: str) -> Made:
        # Texts that differ nearly always differ in length, so comparing is quicker than hashing.
        cached = next((item for item in self._latest if item[1] == dialect and item[0] == content), None)
        others_kept = 1 if len(content) > _LARGE else 3
        self._latest = others = [item for item in self._latest if item is not cached][:others_kept]
        cached = cached or (content, dialect, self._make(content, dialect))  # The oldest is freed by now.
        self._latest = [cached, *others]
        return cached[2]

    def hold(self, content: str) -> str:
        """Make a text the last to be dropped, if it is here. Return the copy of it that is held."""
        latest = self._latest
        for held in latest:
            if held[0] == content:
                self._latest = [held, *(item for item in latest if item is not held)]
                return held[0]
        return content


_intact = _Recent(lambda content, dialect: named(dialect).is_surely_intact(content))
_parses = _Recent(_parse)
_traced_parses = _Recent(_parse)
_outlines = _Recent(lambda content, dialect: named(dialect).outline(content))
_RECENTS = (_intact, _outlines, _parses)


class Document:
    def __init__(self, text: Text, raw: bool = False) -> None:
        # Going backwards, the other side is read first, and would push this one out.
        for recent in _RECENTS:
            text = text._replace(content=recent.hold(text.content))
        self.text = text
        self.language = named(text.dialect)
        self.dialect = PLAIN if raw else self.language
        """What it is read as: in raw mode the language only gives colours and locations."""
        self._excerpt = None if raw else text.excerpt

    @cached_property
    def parsed(self) -> Parsed:
        excerpt = self._excerpt
        parsed = _parses.get((excerpt or self.text).content, self.dialect.name)
        return replace(parsed, ending="whole") if excerpt and excerpt.is_fragment else parsed

    @cached_property
    def statements(self) -> list[Statement]:
        return self.parsed.statements

    @property
    def outline(self) -> Outline | None:
        return None if self._excerpt else _outlines.get(self.text.content, self.dialect.name)

    def read_as(self, parsed: Parsed) -> "Document":
        document = copy(self)
        vars(document).pop("_program", None)
        document.parsed = parsed
        document.statements = parsed.statements
        return document

    def reconciled(self, other: "Document") -> "Document":
        """Return this document as it is compared with another.

        It has the same statements at the same lines.
        """
        parsed = self.dialect.reconciled(self.parsed, other.parsed)
        if parsed is self.parsed:
            return self
        return self.read_as(_drop_common_noise(parsed))

    @cached_property
    def damaged(self) -> bool:
        content = self.text.content
        if self.text.incomplete or has_hole(content):
            return True
        return not self.is_surely_intact and self.parsed.ending == "damaged"

    @property
    def is_surely_intact(self) -> bool:
        """Say whether the text is as its printer writes it, by a quick look."""
        return not self._excerpt and _intact.get(self.text.content, self.dialect.name)

    @property
    def is_cut(self) -> bool:
        """Say whether a part of the program is missing, also where the rest can still be compared."""
        if self.damaged:
            return True
        return not self.dialect.is_surely_whole(self.text.content) and self.parsed.ending == "partial"

    @cached_property
    def locations(self) -> Locations:
        lines = split_lines((self.text.excerpt or self.text).content)
        if self.text.path:
            return {n: (Frame(self.text.path, self.text.first_line + n),) for n in range(len(lines))}
        if self.text.ptx:
            ptx = split_lines(self.text.ptx)
            return sass_locations(lines, named("ptx").locations(ptx), ptx)
        return self.language.locations(lines)

    @cached_property
    def _program(self) -> "_Program":
        return _program_of(self)

    @property
    def graph(self) -> "Graph":
        """Return the program's ops and values. Read raw, a text has none."""
        return self._program.graph

    def traced_from(self) -> "Graph | None":
        """Load the earlier graph that has the same inputs, under their names in the model."""
        if self.text.traced_from is None:
            return None
        try:
            earlier = Document(self.text.traced_from())
        except TraceError:  # That step says why it cannot be read. This one only goes without the names.
            return None
        # It is parsed apart, so that it does not push the steps on show out of the cache.
        return earlier.read_as(_traced_parses.get(earlier.text.content, earlier.dialect.name)).graph

    @property
    def placement(self) -> "Placement | None":
        """Place the ops in the model's modules. Return None for a text that is no model, such as a kernel."""
        return self._program.placement

    def module_of(self, statement: int) -> ModulePath:
        """Return the module of a statement, such as `("layers", "17", "mlp")`, or () if none is known."""
        if self.placement is None:
            return ()
        return self.placement.module_of(self.graph.op_at(statement))

    def module_of_all(self, statements: Iterable[int]) -> ModulePath:
        """Return the module that holds the placed ones of some statements.

        If they reach from one layer into the next, return that of the last, since it makes the result.
        """
        paths = [path for index in sorted(statements) if (path := self.module_of(index))]
        common = common_path(paths)
        if paths and instance_in(common) is None and (instance_in(paths[-1]) or not common):
            return paths[-1]
        return common

    def setting(self, name: str) -> Setting | None:
        """Find what the text states about the whole program, such as `ttg.target`."""
        return self.language.setting(self.text.content, name)

    def frames(self, statement: int) -> tuple[Frame, ...]:
        return self.locations.get(self.statements[statement].line, ())

    def data_operands(self, statement: Statement) -> list[int]:
        """Return a statement's operands without the aliases, such as the layouts in its types."""
        is_alias = self.dialect.is_alias
        uses = zip(statement.uses, statement.operands, strict=True)
        return [value for name, value in uses if not is_alias(name)]

    def line_number(self, statement: int) -> int:
        return self.statements[statement].line + self.text.first_line

    def unit_name(self, statement: int) -> str:
        unit = self.parsed.unit_at(statement)
        return unit.name if unit else ""


class _Program:
    """Owns the graph of a parsed text, and lets it be freed once the last document that uses it is gone."""

    def __init__(self, document: Document) -> None:
        from irlens_tui.ir.graph import Graph

        # The graph must not lead back to this object, so it asks a copy of the document.
        self.source = source = document.read_as(document.parsed)
        reader = op_reader(source.dialect)
        self.graph = Graph(
            source.parsed, source.dialect, reader, lambda: source.locations, source.traced_from
        )
        weakref.finalize(self, self.graph.forget).atexit = False

    @cached_property
    def placement(self) -> "Placement | None":
        from irlens_tui.ir.modules.placement import Placement

        return Placement(self.graph) if self.graph.reader.is_model() else None


_large_programs: deque[_Program] = deque(maxlen=2)


def _program_of(document: Document) -> _Program:
    """Let a large step share its graph with the next one's base, so that its ops are placed only once."""
    if len(document.text.content) <= _LARGE:
        return _Program(document)
    for program in list(_large_programs):
        if program.source.parsed is document.parsed and program.source.text == document.text:
            return program
    program = _Program(document)
    _large_programs.append(program)
    return program
