"""The instructions of PTX, SASS or AMDGCN, with their source locations and what kind each is."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from irlens_tui.dialects import named
from irlens_tui.dialects.assembly.locations import sass_locations
from irlens_tui.ir.dialect import Locations
from irlens_tui.model.stack import Frame
from irlens_tui.model.text import Text, split_lines

# mma.sync   wgmma.mma_async   tcgen05.mma   HMMA   HGMMA   UTCHMMA   v_mfma_f32_32x32x8f16
MMA = re.compile(r"(?:w?g?mma|tcgen05)\.(?:mma|sync|sp\b)|(?:UTC)?[A-Z]G?MMA|v_(?:s?mfma|s?wmma)")
# ld.global.v4.b32   cp.async.cg.shared.global   LDG.E.128   UTMALDG   global_load_dwordx4
GLOBAL_LOAD = re.compile(
    r"ldu?(?:\.\w+)*?\.global|cp\.async\S*?\.shared[\w:]*\.global|LDG(?!DEPBAR)|UTMALDG|(?:global|buffer|flat)_load"
)
# st.global.b32   cp.async.bulk.tensor.2d.global.shared::cta   STG.E   UTMASTG   buffer_store_dword
GLOBAL_STORE = re.compile(
    r"st(?:\.\w+)*?\.global|cp\.async\S*?\.global\.shared|STG|UTMASTG|(?:global|buffer|flat)_store"
)
SHARED_STORE = re.compile(r"st\.shared|stmatrix|ds_write|ds_store")

# $L__BB0_1:  .L_x_3:  .LBB0_2:  waitLoop:
_LABEL = re.compile(r"([\w$.]+):(?:\s+|$)")
# @!%p1 ld.global.b32 …    and in SASS, after its offset or its control code:  @P0 BRA `(.L_x_0)
_INSTRUCTION = re.compile(r"(?:[\w-]{2}(?::[\w-]){4}\s+)?(@!?[%\w]+\s+)?([A-Za-z][\w.:]*)(?:[\s;]+|$)")
_BLOCK_COMMENT = re.compile(r"/\*.*?\*/")
# .visible .entry add_kernel(
_PTX_FUNCTION = re.compile(r"(?:\.\w+\s+)*\.(?:entry|func)\b")
_PTX_STATEMENT = re.compile(r"[^;]*;?")
_ADDRESS = re.compile(r"0x[0-9a-f]{1,8}$")
_SASS_BYTES = 16
_FUNCTION = "<function>"
"""Stands among the statements where a function begins."""
_AMD_END = (".section", ".amdgpu_metadata", ".amdhsa_kernel")


class Instruction(NamedTuple):
    line: int
    """From 0."""
    op: str
    operands: str
    is_predicated: bool
    labels: tuple[str, ...]
    """Those that stand just before it."""
    starts_function: bool


class MachineCode:
    def __init__(self, text: Text) -> None:
        self.stage, self.text = text.dialect, text
        self.lines = split_lines(text.content)

    @cached_property
    def instructions(self) -> list[Instruction]:
        found: list[Instruction] = []
        labels: list[str] = []
        starts_function = True
        statements = {"ptx": _ptx_statements, "sass": _sass_statements, "amdgcn": _amd_statements}[self.stage]
        for number, statement in statements(self.lines):
            while label := _LABEL.match(statement):
                labels.append(label[1])
                statement = statement[label.end() :]
            if statement == _FUNCTION:
                starts_function = True
            elif match := _INSTRUCTION.match(statement):
                operands = statement[match.end() :].rstrip("; ")
                found.append(
                    Instruction(number, match[2], operands, bool(match[1]), (*labels,), starts_function)
                )
                labels, starts_function = [], False
        return _with_address_labels(found) if self.stage == "sass" else found

    @cached_property
    def global_accesses(self) -> set[str]:
        """The distinct ops that load or store global memory, found without parsing."""
        words = set(self.text.content.split())
        return {word for word in words if GLOBAL_LOAD.match(word) or GLOBAL_STORE.match(word)}

    @cached_property
    def locations(self) -> Locations:
        if self.stage == "sass":
            return sass_locations(self.lines, named("ptx").locations(split_lines(self.text.ptx)))
        return named(self.stage).locations(self.lines)

    @cached_property
    def _by_place(self) -> dict[Frame, list[Instruction]]:
        by_place = defaultdict(list)
        for instruction in self.instructions:
            if frames := self.locations.get(instruction.line):
                by_place[_place(frames[-1])].append(instruction)
        return by_place

    def made_for(self, frames: Sequence[Frame], kind: re.Pattern[str]) -> list[Instruction]:
        """The instructions of one kind at an op's file, line and column."""
        found = [each for each in self._by_place.get(_place(frames[-1]), ()) if kind.match(each.op)]
        # A function that is inlined twice has one place for both. Its callers may tell them apart.
        callers = list(map(_place, frames))
        return [each for each in found if list(map(_place, self.locations[each.line])) == callers] or found


def _with_address_labels(sass: list[Instruction]) -> list[Instruction]:
    """The SASS in a dump folder leaves some targets as addresses, as in `BRA.U UP0, 0x260`."""
    for branch in [each for each in sass if each.op.startswith("BRA")]:
        address = _ADDRESS.search(branch.operands)
        if address and (at := int(address[0], 16) // _SASS_BYTES) < len(sass):
            sass[at] = sass[at]._replace(labels=(*sass[at].labels, address[0]))
    return sass


def _place(frame: Frame) -> Frame:
    return Frame(posixpath.basename(frame.file), frame.line, column=frame.column or 0)


def _ptx_statements(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Inline assembly can put several on a line, in braces. A call spreads one over several lines."""
    is_unfinished = False
    for number, line in enumerate(lines):
        code = line.partition("//")[0].strip()
        if code.startswith(".section"):
            return
        if _PTX_FUNCTION.match(code):
            yield number, _FUNCTION
        for part in _PTX_STATEMENT.findall(code):
            statement = part.lstrip("{} \t")
            if statement and not is_unfinished and statement[0] != ".":
                yield number, statement
                is_unfinished = _INSTRUCTION.match(statement) is not None and not statement.endswith(":")
            is_unfinished = is_unfinished and not statement.endswith(";")


def _sass_statements(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines):
        if "//##" not in line:
            code = _BLOCK_COMMENT.sub("", line).partition("//")[0].strip()
            if code.startswith(("Function", ".text.")):
                yield number, _FUNCTION
            elif code.endswith((";", ":")):
                yield number, code


def _amd_statements(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    in_code = True
    for number, line in enumerate(lines):
        code = line.partition(";")[0].strip()
        if code.startswith((".text", *_AMD_END)):
            in_code = ".text" in code
        elif code.endswith("@function"):
            yield number, _FUNCTION
        elif in_code and code:
            yield number, code
