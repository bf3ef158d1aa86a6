"""An HLO instruction's `metadata={…}`, and the stack tables that it points into."""

import re
from collections.abc import Iterator, Mapping, Sequence

from irlens_tui.ir.scanning import STRING
from irlens_tui.model.stack import Frame

_START = ", metadata={"
_USUAL_START = ", metadata={op_name="
_METADATA = re.compile(rf', metadata=\{{[^{{}}"]*(?:(?:{STRING}|\{{[^{{}}]*\}})[^{{}}"]*)*\}}')
"""`, metadata={op_name="jit(f)/mul" stack_frame_id=3}`"""
_STRING_OR_START = re.compile(rf"{STRING}|, metadata=\{{")
_FIELD = re.compile(rf"\b(\w+)=({STRING}|\d+)")
_ROW = re.compile(r"(\d{1,9}) (.*)")
_TITLES = ("FileNames", "FunctionNames", "FileLocations", "StackFrames")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")


def split_metadata(text: str) -> tuple[str, str]:
    """Return the text without its metadata, and that metadata. A string can hold braces, or that word."""
    at = text.find(_START)
    if at > 0 and text.find('"', 0, at) >= 0:
        at = next((m.start() for m in _STRING_OR_START.finditer(text) if m[0] == _START), -1)
    match = _METADATA.match(text, at) if at >= 0 else None
    return (text, "") if match is None else (text[:at] + text[match.end() :], match[0])


def op_name(metadata: str) -> str | None:
    quoted = dict(_FIELD.findall(metadata)).get("op_name")
    return None if quoted is None else _unquote(quoted)


def scope_of(instruction: str) -> str:
    """Return an instruction's `op_name`, or "" if it has none."""
    head, _, rest = instruction.partition('"')
    if head.endswith(_USUAL_START):  # This is nearly every instruction, and it needs no pattern.
        name, is_closed, rest = rest.partition('"')
        if is_closed and "\\" not in name and "}" in rest:
            return name
    return (rest and op_name(split_metadata(instruction)[1])) or ""


def _unquote(quoted: str) -> str:
    def unescape(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1].replace(b"n", b"\n")

    return _ESCAPE.sub(unescape, quoted[1:-1].encode(errors="replace")).decode(errors="replace")


def _number(fields: dict[str, str], name: str) -> int:
    digits = fields.get(name, "")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else 0


class FrameTables:
    def __init__(self, lines: Sequence[str]) -> None:
        tables: dict[str, dict[int, str]] = {title: {} for title in _TITLES}
        table: dict[int, str] = {}
        for line in [line for line in lines if not line.startswith(" ")]:
            if line.rstrip() in tables:
                table = tables[line.rstrip()]
            elif row := _ROW.match(line):
                table[int(row[1])] = row[2].rstrip()
        self._files, self._functions, self._locations, frames = tables.values()
        self._frames = {number: dict(_FIELD.findall(row)) for number, row in frames.items()}
        # XLA prints parent_frame_id one too high; a table that holds a 0 cannot be doing so.
        self._offset = int(all(_number(row, "parent_frame_id") for row in self._frames.values()))
        self._stacks: dict[int, tuple[Frame, ...]] = {}

    def frames(self, metadata: str) -> tuple[Frame, ...]:
        fields = dict(_FIELD.findall(metadata))
        frame_id = _number(fields, "stack_frame_id")
        if frame_id not in self._stacks:
            self._stacks[frame_id] = self._walk(frame_id)
        if self._stacks[frame_id] or "source_file" not in fields:
            return self._stacks[frame_id]
        return (Frame(_unquote(fields["source_file"]), _number(fields, "source_line") or None),)

    def _walk(self, frame_id: int) -> tuple[Frame, ...]:
        frames_by_id: dict[int, Frame] = {}
        while frame_id in self._frames and frame_id not in frames_by_id:
            row = self._frames[frame_id]
            place = dict(_FIELD.findall(self._locations.get(_number(row, "file_location_id"), "")))
            file = _unquote(self._files.get(_number(place, "file_name_id"), ""))
            function = _unquote(self._functions.get(_number(place, "function_name_id"), ""))
            frames_by_id[frame_id] = Frame(file, _number(place, "line") or None, function)
            frame_id = _number(row, "parent_frame_id") - self._offset
        return tuple(reversed(frames_by_id.values()))


class LazyLocations(Mapping[int, tuple[Frame, ...]]):
    """A step is shown with the locations of a few lines, so each is read when it is asked for."""

    def __init__(self, tables: FrameTables, statements: Sequence[str]) -> None:
        self._tables = tables
        self._statements = statements
        self._known: dict[str, tuple[Frame, ...]] = {}

    def _frames(self, statement: str) -> tuple[Frame, ...]:
        head, _, tail = statement.partition(_START)
        decisive = statement if '"' in head else tail  # Within a string, the word starts nothing.
        if decisive not in self._known:
            self._known[decisive] = self._tables.frames(split_metadata(statement)[1])
        return self._known[decisive]

    def __getitem__(self, line: int) -> tuple[Frame, ...]:
        if 0 <= line < len(self._statements) and (frames := self._frames(self._statements[line])):
            return frames
        raise KeyError(line)

    def __iter__(self) -> Iterator[int]:
        return (line for line, frames in enumerate(map(self._frames, self._statements)) if frames)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return any(True for _ in self)
