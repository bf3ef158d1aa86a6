"""One side of a comparison: a text, its dialect, and what the dialect makes of it."""

from copy import copy
from dataclasses import replace
from functools import cached_property, lru_cache

from irlens_tui.dialects import PLAIN, named
from irlens_tui.dialects.assembly_locations import sass_locations
from irlens_tui.dialects.base import Locations
from irlens_tui.dialects.kernel_names import blank_kernel_counters
from irlens_tui.dialects.mlir_bytecode import BYTECODE_START, digest_bytecode
from irlens_tui.dialects.parsed import Parsed
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text, has_hole, split_lines

_MAX_REMEMBERED = 2 << 20
_BOM = "\ufeff"


def _drop_common_noise(parsed: Parsed, content: str) -> Parsed:
    """The noise that a producer writes into texts of any language."""
    blank_kernel_counters(parsed, content)
    if BYTECODE_START in content:
        digest_bytecode(parsed)
    return parsed


def _parse(content: str, dialect: str) -> Parsed:
    if not named(dialect).is_verbatim:
        return _drop_common_noise(named(dialect).parse(split_lines(content.removeprefix(_BOM))), content)
    parsed = PLAIN.parse(split_lines(content))
    if parsed.statements and not content.endswith("\n"):
        parsed.statements[-1].key = parsed.statements[-1].text + "\n"  # `patch` needs this to differ
    return parsed


# Each step is parsed once as itself and once as the next one's base.
_parse_remembered = lru_cache(maxsize=4)(_parse)


class Document:
    def __init__(self, text: Text, raw: bool = False) -> None:
        self.text = text
        self.language = named(text.dialect)
        self.dialect = PLAIN if raw else self.language
        """What it is read as: in raw mode the language only gives colours and locations."""
        parse = _parse_remembered if len(text.content) < _MAX_REMEMBERED else _parse
        excerpt = None if raw else text.excerpt
        self.parsed = parse((excerpt or text).content, self.dialect.name)
        if excerpt and excerpt.is_fragment:
            self.parsed = replace(self.parsed, ending="whole")
        self.statements = self.parsed.statements

    def reconciled(self, other: "Document") -> "Document":
        """This document as it is compared with another. It has the same statements at the same lines."""
        parsed = self.dialect.reconciled(self.parsed, other.parsed)
        if parsed is self.parsed:
            return self
        document = copy(self)
        document.parsed = _drop_common_noise(parsed, self.text.content)
        document.statements = parsed.statements
        return document

    @cached_property
    def damaged(self) -> bool:
        return self.text.incomplete or has_hole(self.text.content) or self.parsed.ending == "damaged"

    @cached_property
    def locations(self) -> Locations:
        lines = split_lines((self.text.excerpt or self.text).content)
        if self.text.path:
            return {n: (Frame(self.text.path, self.text.first_line + n),) for n in range(len(lines))}
        if self.text.ptx:
            return sass_locations(lines, named("ptx").locations(split_lines(self.text.ptx)))
        return self.language.locations(lines)

    def frames(self, statement: int) -> tuple[Frame, ...]:
        return self.locations.get(self.statements[statement].line, ())

    def line_number(self, statement: int) -> int:
        return self.statements[statement].line + self.text.first_line

    def unit_name(self, statement: int) -> str:
        unit = self.parsed.unit_at(statement)
        return unit.name if unit else ""
