"""XLA's HLO text, with or without `%`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from irlens_tui.dialects.hlo.instructions import (
    COMPUTATION,
    HEADER,
    INDEX_COMMENT,
    INSTRUCTION,
    REFERENCE,
    TABLE,
    Attributes,
    joined_lines,
    read_instruction,
)
from irlens_tui.dialects.hlo.metadata import FrameTables, LazyLocations, op_name, split_metadata
from irlens_tui.dialects.hlo.outline import Outliner, units_of_lines
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.dialect import Dialect, Locations
from irlens_tui.ir.outline import Cutout, Outline
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import STRING, Memo, strip_comment

if TYPE_CHECKING:
    from pygments.lexer import Lexer


_MODULE_NUMBER = re.compile(r"^(HloModule [^ ,]{1,999}?)(?:\.\d+)+(?=,|$)")
"""`HloModule jit_f.12,`"""
_PARAMETER_NAME = re.compile(r"(?<![\w.\-])[\w.\-]+: ")
_TOKEN = re.compile(rf"{STRING}|(?<![\w.\-])%?([A-Za-z_][\w.\-]*)(?![\w.\-(\[=])")
"""A name such as `%add.3`, but no op, type or attribute."""
_SHAPE = re.compile(r"\b[a-z]\w*\[[^\[\]]*\](?:\{[^{}]*\})?")
"""`f32[4,8]{1,0}`"""
_ATTRIBUTE_OR_BRACKET = re.compile(
    rf"{STRING}|(?P<opening>[(\[{{])|(?P<closing>[)\]}}])|, (?!device_ids=)(?P<name>[\w\-]+)="
)
"""`, sharding=`. But `device_ids` is a part of `replica_groups`."""
_ENDING_COLUMNS = 16


class Hlo(Dialect):
    name = "hlo"
    suffixes = (".hlo",)
    signature = r"HloModule |(?:ENTRY )?%[\w.\-]+ \(.*\{\s*$|ENTRY [\w.\-]+ \{"
    has_lasting_names = True
    elisions = (
        (
            r"\{\.\.\.\}",
            "constants printed as {...} are not compared; record with --xla_dump_large_constants",
        ),
        ("<mosaic_body>", "kernels whose body is written as <mosaic_body> are not compared"),
    )
    boilerplate = (
        (re.compile(r", backend_config=\{.*"), ""),
        # Only the default order: any other layout, or a memory space, is worth seeing.
        (re.compile(r"(?<=\])\{(?:(?:(?:(?:(?:4,)?3,)?2,)?1,)?0)?(?::T[\d(),]*)?\}"), ""),
    )

    def __init__(self) -> None:
        self._attributes = Attributes()
        self._lines = Memo(self._read_line)
        self._outliner = Outliner(self._lines.__getitem__)

    def _begin_text(self, characters: int) -> None:
        self._lines.begin_text(characters)
        self._attributes = Attributes()

    def _read_line(self, line: str) -> Statement:
        """Read all that a line says by itself. The result is shared, so it is copied before it is placed."""
        if match := INSTRUCTION.match(line):
            return read_instruction(line, match, self._attributes)
        if not line.strip() or TABLE.match(line) or line.lstrip().startswith("//"):
            return Statement(0, line)
        if match := HEADER.match(line):
            entry, name, signature = match.groups("")
            detail = _PARAMETER_NAME.sub("", INDEX_COMMENT.sub("", signature))
            return Statement(0, line, f"{entry}% {{", defs=(COMPUTATION + name,), detail=detail)
        return Statement(0, line, _MODULE_NUMBER.sub(r"\1", self.clean(line).strip()))

    def outline(self, content: str) -> Outline | None:
        self._begin_text(len(content) // 4)  # Most of its lines are in blocks that are known, or stay unread.
        return self._outliner.outline(content)

    def units_of_lines(self, content: str, lines: Iterable[str]) -> list[str] | None:
        return units_of_lines(content, lines) if self.is_surely_intact(content) else None

    def can_search_for(self, line: str) -> bool:
        if INSTRUCTION.match(line):
            return not line.endswith(("{", "\r"))
        return line == "}" or HEADER.match(line) is not None

    def same_line(self, old: str, new: str, offset: int) -> int | None:
        from irlens_tui.dialects.hlo.lookup import same_line

        return same_line(old, new, offset)

    def neighbourhoods(self, old: str, new: str, offset: int) -> tuple[Cutout, Cutout] | None:
        from irlens_tui.dialects.hlo.lookup import Module
        from irlens_tui.dialects.hlo.neighbourhood import neighbourhoods

        read_line = self._lines.__getitem__
        return neighbourhoods(Module(old, read_line), Module(new, read_line), offset)

    def is_surely_intact(self, content: str) -> bool:
        ending = content[-_ENDING_COLUMNS:].rstrip("\n")
        if not ending.endswith("\n}"):
            return False
        end = content.rfind("\n}")
        last = content[content.rfind("\n", 0, end) + 1 : end]
        return INSTRUCTION.match(last) is not None and not last.endswith(("{", "{\r"))

    def is_surely_whole(self, content: str) -> bool:
        return "\nENTRY " in content and self.is_surely_intact(content)

    def parse(self, lines: Sequence[str]) -> Parsed:
        self._begin_text(sum(map(len, lines)))
        builder = Builder()
        known = self._lines
        has_entry = False
        for number, line, span in joined_lines(lines):
            read = known[line]
            if not span or read.key is None:
                builder.noise(number, line)
                continue
            statement = Statement(
                number, read.text, read.key, read.op, read.defs, read.uses, read.detail, span
            )
            if read.op:
                builder.add(statement)
            elif read.defs:
                is_entry = read.key.startswith("ENTRY ")
                has_entry |= is_entry
                builder.close_scope()
                builder.begin_unit(read.defs[0].removeprefix(COMPUTATION), is_entry)
                builder.add(statement, 1)
            else:
                builder.add(statement)
                if line.startswith("}"):
                    builder.close_scope()
                    builder.end_unit()
        is_open = builder.depth > 0
        parsed = builder.finish()
        if is_open or not has_entry:
            judge_ending(parsed, is_open)
        return parsed

    def is_cut(self, last_line: str) -> bool:
        """Take any doubt about the line as damage, since HLO that is cut at a line end is still compared."""
        return not last_line.startswith(("}", "//")) and not last_line.endswith("}")

    def clean(self, text: str) -> str:
        text = INDEX_COMMENT.sub("", split_metadata(text)[0]).rstrip()
        if text.startswith("}"):
            return strip_comment(text, "//")
        return _PARAMETER_NAME.sub("", text) if HEADER.match(text) else text

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        callees = [m.span(2) for m in REFERENCE.finditer(text) if m[1] and m[1] != "control-predecessors"]
        is_header = HEADER.match(text) is not None
        for match in _TOKEN.finditer(text):
            if match[1]:
                called = is_header or any(start <= match.start() < end for start, end in callees)
                yield match.start(), match.end(), COMPUTATION + match[1] if called else match[1]

    def spell(self, name: str, like: str) -> str:
        sigil = "%" if like.startswith("%") else ""
        return sigil + name.removeprefix(COMPUTATION)

    def untyped(self, key: str) -> str:
        return _SHAPE.sub("", key)

    def attributes(self, key: str) -> Mapping[str, str]:
        attributes = {}
        name = ""
        start = 0
        depth = 0
        for token in _ATTRIBUTE_OR_BRACKET.finditer(key):
            if token["opening"]:
                depth += 1
            elif token["closing"]:
                depth -= 1
            elif token["name"] and not depth:
                attributes[name] = key[start : token.start()]
                name = token["name"]
                start = token.end()
        return attributes | {name: key[start:]}

    def locations(self, lines: Sequence[str]) -> Locations:
        statements = [""] * len(lines)
        for number, line, _ in joined_lines(lines):
            known = self._lines.get(line)
            statements[number] = known.text if known else line  # So that this holds no second copy.
        return LazyLocations(FrameTables(lines), statements)

    def remarks(self, text: str) -> Mapping[str, str]:
        name = op_name(split_metadata(text)[1])
        return {} if name is None else {"op_name": name}

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import HloLexer

        return HloLexer()


_ENTRY_SIGNATURE = re.compile(r"entry_computation_layout=\{([^>]*->.*?)\}(?:, \w+=|\s*$)")
"""`entry_computation_layout={(f32[4]{0})->f32[]}`"""
_LAYOUT = re.compile(r"\{[^{}]*\}|/\*index=\d+\*/")


def judge_ending(parsed: Parsed, is_open: bool) -> None:
    """Set the `ending` of a text without a closed ENTRY, or else mark its entry.

    `is_open` says that its last computation is not closed.
    """
    if not any(statement.op for statement in parsed.statements) or _ends_in_mid_line(parsed.statements):
        parsed.ending = "damaged"
    elif is_open or not _ends_in_unmarked_entry(parsed):
        parsed.ending = "partial"
    else:
        parsed.units[-1] = parsed.units[-1]._replace(is_entry=True)
        parsed.statements[parsed.units[-1].start].key = "ENTRY % {"


def _ends_in_unmarked_entry(parsed: Parsed) -> bool:
    """Say whether the last computation is the entry, as XLA takes it, and fits what the header promises."""
    if not parsed.units:
        return False
    promised = _ENTRY_SIGNATURE.search(next(s.text for s in parsed.statements if s.key is not None))
    if promised is None:
        return True
    last = parsed.units[-1]
    instructions = [m for s in parsed.statements[last.start : last.end] if (m := INSTRUCTION.match(s.text))]
    if not instructions:
        return False
    root = next((match for match in instructions if match["root"]), instructions[-1])
    parameters = [match for match in instructions if match["op"] == "parameter"]
    parameters.sort(key=lambda match: (match["operands"] or "").zfill(9))
    signature = f"({', '.join(match['shape'] for match in parameters)})->{root['shape']}"
    return _LAYOUT.sub("", signature) == _LAYOUT.sub("", promised[1])


def _ends_in_mid_line(statements: Sequence[Statement]) -> bool:
    """Say whether the last line is visibly cut. A file's missing final newline is judged by its reader."""
    final = next((s for s in reversed(statements) if s.text.strip()), Statement(0, ""))
    last = final.text
    if HEADER.match(last) or last.startswith("}"):
        return False
    bare = re.sub(STRING, "", last)
    if final.key is None and not TABLE.match(last) and last.strip():  # a comment, or part of an instruction
        return '"' in bare
    unbalanced = '"' in bare or any(bare.count(a) != bare.count(b) for a, b in ("()", "[]", "{}"))
    return unbalanced or not (INSTRUCTION.match(last) or TABLE.match(last) or last.startswith("HloModule"))
