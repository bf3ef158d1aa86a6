"""PTX, AMDGCN and SASS. PTX's virtual registers are names, and `registers.py` follows the physical ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from irlens_tui.dialects.assembly.locations import directive_locations, sass_locations
from irlens_tui.ir.builder import Builder
from irlens_tui.ir.dialect import Dialect, Locations
from irlens_tui.ir.parsed import Parsed, Statement
from irlens_tui.ir.scanning import STRING, strip_comment

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_DEBUG_DIRECTIVE = re.compile(r"\.(?:loc|file)\s|\.cfi_|(?:\$L__|\.L)(?:tmp|func_begin|func_end)\d+:")
"""`.loc 1 14 3`, `.cfi_startproc` or `$L__tmp2:`"""
_DEBUG_SECTION = re.compile(r"\.section\s+\.(?:nv_)?debug")
_SECTION = re.compile(r"\.(?:section|text|amdgpu_metadata)\b")
_OP = re.compile(r"[{} ]*(?:@!?[%\w]+\s+)?([A-Za-z_][\w.:]*)(?:[\s;]|$)")
"""The op after any brace or predicate: `@%p1 ld.global.b32 %r1, [%rd2];`"""
_TARGET = re.compile(r"(?:target\s+\S*?|code for )(sm_\d+|gfx\w+)")
"""`.target sm_90a`, `code for sm_80` or `.amdgcn_target "amdgcn-amd-amdhsa--gfx942"`."""
_SPACE = re.compile(r"(?<=\S)\s+")


class _Assembly(Dialect):
    comment: ClassVar[str] = "//"

    def parse(self, lines: Sequence[str]) -> Parsed:
        builder = Builder()
        for number, text in self._code(builder, lines):
            label = self.names.match(text) if self.names and text.endswith(":") else None
            statement = Statement(number, lines[number], op=self._op(text), defs=[label[1]] if label else ())
            self._add_named(builder, statement, text)
        return builder.finish()

    def _code(self, builder: Builder, lines: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Yield the lines that are not noise, cleaned. The others go straight to the builder."""
        in_debug = False
        for number, line in enumerate(lines):
            text = self.clean(line).strip()
            if _SECTION.match(text):
                in_debug = _DEBUG_SECTION.match(text) is not None
            if in_debug or not text or _DEBUG_DIRECTIVE.match(text):
                builder.noise(number, line)
                in_debug = in_debug and not text.endswith("}")
            else:
                yield number, text

    def _op(self, text: str) -> str:
        word = None if text.endswith(":") else _OP.match(text)
        return word[1] if word and not word[1].endswith(":") else ""

    def clean(self, text: str) -> str:
        text = strip_comment(text.rstrip("\0"), self.comment).replace("\t", "  ")
        return text if '"' in text else _SPACE.sub(" ", text)

    def gpu_target(self, content: str) -> str | None:
        target = _TARGET.search(content)
        return target[1] if target else None

    def access_widths(self, content: str) -> set[int]:
        from irlens_tui.dialects.assembly.ops import access_widths

        return access_widths(content)

    def locations(self, lines: Sequence[str]) -> Locations:
        return directive_locations(lines, self.comment)

    def lexer(self) -> Lexer:
        from irlens_tui.dialects.lexers import AssemblyLexer

        return AssemblyLexer()


_PTX_FUNCTION = re.compile(r"(?:\.\w+ )*\.(?:entry|func) (?:\([^()]*\) ?)?([\w$]+)")
"""`.visible .entry softmax(` or `.func (.param .b32 r) helper(`"""
_PTX_STATEMENT = re.compile(r"[{ ]*[\w$]+:(?= )|[^;]*;[ }]*|.+")
"""A label before an instruction, or all up to a semicolon. Inline assembly can put several on a line."""
_REGISTER_COUNT = re.compile(r"(?<=\w)<\d+>(?=;)")
_PTX_NAMES = re.compile(rf"(%(?:r|rd|rs|rq|f|fd|p|h|hh)\d+\b|\$L__\w+)|{STRING}")
"""A virtual register or a label: `%rd12`, `$L__BB0_2`."""
_PTX_TYPE = re.compile(r"\.(?:[bsuf]\d+|bf16)(?:x2)?\b|(?<=%)[a-z]+(?=[=#])")
"""`.f16x2`, or the letters of a blanked register, as in `%rd#`."""


class Ptx(_Assembly):
    name = "ptx"
    suffixes = (".ptx",)
    signature = r"\.version \d"
    names = _PTX_NAMES
    last_part = r"^\s*\.file\s|^\}\s*\Z"

    def parse(self, lines: Sequence[str]) -> Parsed:
        builder = Builder()
        braces = 0
        is_unfinished = False  # A call is spread over several lines, of which only the first is an op.
        for number, text in self._code(builder, lines):
            if not braces and (function := _PTX_FUNCTION.match(text)):
                builder.close_scope()
                builder.begin_unit(function[1])
                builder.open_scope()
            parts = _ptx_parts(text)
            for part in parts:
                op = "" if is_unfinished else self._op(part)
                is_unfinished = (is_unfinished or bool(op)) and ";" not in part
                shown = lines[number] if len(parts) == 1 else f"\t{part}"
                builder.add(self._statement(builder, Statement(number, shown, op=op), part))
            braces += text.count("{") - text.count("}")
            if builder.in_unit and not braces and text.endswith(("}", ";")):
                builder.close_scope()
                builder.end_unit()
        # Debug sections are noise, but one that never closes still shows that the text is cut.
        last_brace = next(
            (text[-1] for text in map(self.clean, reversed(lines)) if text.endswith(("{", "}"))), "}"
        )
        return builder.finish("damaged" if builder.in_unit or last_brace == "{" else "whole")

    def _statement(self, builder: Builder, statement: Statement, text: str) -> Statement:
        """Define each register where it is first named. Writing to it again counts as a use."""
        defs: list[str] = []
        uses: list[str] = []

        def blank(match: re.Match[str]) -> str:
            name = match[1]
            if not name:
                return match[0]
            is_label = name[0] == "$"
            new = text.endswith(":") if is_label else not builder.knows(name)
            if name in defs:
                return f"%#{defs.index(name)}"
            (defs if new else uses).append(name)
            return ("$" if is_label else name.rstrip("0123456789")) + ("=" if new else "#")

        # How many virtual registers are declared follows from their numbering.
        statement.key = _PTX_NAMES.sub(blank, _REGISTER_COUNT.sub("", text) if text[0] == "." else text)
        statement.defs = defs
        statement.uses = uses
        return statement

    def untyped(self, key: str) -> str:
        return _PTX_TYPE.sub("", key)


def _ptx_parts(text: str) -> list[str]:
    if '"' in text or (";" not in text[:-1] and ": " not in text):
        return [text]
    return [part.strip() for part in _PTX_STATEMENT.findall(text)]


class _MachineCode(_Assembly):
    """Assembly after registers were allocated."""

    register: ClassVar[re.Pattern[str]]

    def by_data_flow(self, parsed: Parsed, other: Parsed) -> Parsed:
        from irlens_tui.dialects.assembly.ops import AssemblyOps
        from irlens_tui.dialects.assembly.registers import by_data_flow
        from irlens_tui.ir.graph import Graph

        # Other instructions are scheduled otherwise, so then the stalls follow from a change that is shown.
        has_same_ops = _ops(parsed) == _ops(other)
        return by_data_flow(
            Graph(parsed, self, AssemblyOps, dict), self.register, with_scheduling=has_same_ops
        )

    def value_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        registers = ((*match.span(), match[0]) for match in self.register.finditer(text))
        return iter(sorted([*super().value_spans(text), *registers]))

    def spell(self, name: str, like: str) -> str:
        """Keep a register as it is written, since it may be the first of several."""
        return like if self.register.fullmatch(like) else name


def _ops(parsed: Parsed) -> list[str]:
    return [statement.op for statement in parsed.statements if statement.op]


class Amdgcn(_MachineCode):
    name = "amdgcn"
    suffixes = (".amdgcn",)
    signature = r"\s*\.amdgcn_target "
    comment = ";"
    register = re.compile(r"(?<![\w.$])[vsa](?:\d{1,3}\b|\[\d{1,3}:\d{1,3}\])")
    """`v4`, or the range `s[0:3]`."""
    last_part = r"\.end_amdgpu_metadata"
    setting_pattern = r"[. ]NAME:\s+(\S+)"
    """`.vgpr_spill_count: 12` in the metadata, or the comment `; Occupancy: 4`."""
    names = re.compile(r"(\.LBB\d+_\d+)")


_SASS_OFFSET = re.compile(r"\s{0,200}/\* ?(?:0x)?[0-9a-f]{4,} ?\*/\s*")
"""`/*00a0*/`"""
_SASS_CONTROL = re.compile(r"[\w-]{2}(?::[\w-]){4}\s+")
"""`--:-:-:Y:4 `, before an instruction."""
_SASS_HEADING = re.compile(r"Function ?:|Fatbin |member |code for |[\w ]+ = |compressed$")
"""`Function : scale` or `arch = sm_90a`"""


class Sass(_MachineCode):
    name = "sass"
    suffixes = (".sass",)
    register = re.compile(r"(?<![\w.$])(?:U?[RP]|B)\d{1,3}\b")
    """`R4`, `UR8`, the predicate `P0`, or the barrier `B1`."""
    signature = (
        r"Function:\S"  # Triton
        r"|\s*(?:Fatbin (?:elf|ptx) code:|member \S+:\s*$|code for sm_\d|Function : \S)"  # cuobjdump
        r"|\t\.(?:target\tsm_\d|headerflags\t)"  # nvdisasm
    )
    names = re.compile(r"(\.L_x_\d+|\bLBB\d+)")
    last_part = r"^(\S+):\s+(?://.*\s+)*\S+\s+BRA\W+\1\b|/\*0*(\w+)\*/\s+BRA 0x\2\b"
    """A branch to itself."""

    def clean(self, text: str) -> str:
        return super().clean(_SASS_OFFSET.sub("  ", text))

    def _op(self, text: str) -> str:
        if _SASS_HEADING.match(text) or not text.endswith(";"):
            return ""
        control = _SASS_CONTROL.match(text)
        return super()._op(text[control.end() :] if control else text)

    def locations(self, lines: Sequence[str]) -> Locations:
        return sass_locations(lines, {})
