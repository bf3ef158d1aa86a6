"""The compiled programs that a profile embeds: each instruction's op, shapes and Python stack."""

import re
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from irlens_tui.model.records import Compiled, Origin
from irlens_tui.model.stack import Frame, Stack, innermost_user_frame
from irlens_tui.readers.profiles.xplane.messages import Hlo, text
from irlens_tui.readers.profiles.xplane.planes import Plane, program_id
from irlens_tui.readers.profiles.xplane.shapes import shape_text
from irlens_tui.readers.profiles.xplane.wire import Damaged, Field, Wire
from irlens_tui.storage.source import Source

STEP_THAT_RUNS = "after_optimizations"
_ID_IN_NAME = re.compile(r"\((-?\d{1,20})\)$")
_NOT_IN_KERNEL_NAMES = re.compile(r"\W")
_LOCAL_ID = 0xFFFFFFFF
"""Recent XLA puts the computation's id in the upper half of an instruction's."""
_WITHOUT_WORK = ("parameter", "constant", "broadcast", "bitcast", "reshape", "tuple", "get-tuple-element")
_COMBINABLE = ("all-reduce", "all-gather", "reduce-scatter")
_PROGRAMS_KEPT = 2


class HloInstruction(NamedTuple):
    proto: Any
    operands: Sequence[Any]
    """Their shapes."""

    @property
    def name(self) -> str:
        return text(self.proto.name)

    @property
    def opcode(self) -> str:
        return text(self.proto.opcode)

    @property
    def op_name(self) -> str:
        return text(self.proto.metadata.op_name)


class Program:
    def __init__(self, module: Any) -> None:
        self._module = module
        self._computations = {computation.id: computation for computation in module.computations}
        self._places = {
            text(proto.name): (key, position)
            for key, computation in self._computations.items()
            for position, proto in enumerate(computation.instructions)
        }
        self._bodies: dict[int, list[HloInstruction]] = {}

    def body(self, computation: int) -> list[HloInstruction]:
        if computation not in self._bodies and computation in self._computations:
            protos = list(self._computations[computation].instructions)
            shapes = {proto.id & _LOCAL_ID: proto.shape for proto in protos}
            self._bodies[computation] = [
                HloInstruction(
                    proto, [shapes[k] for i in proto.operand_ids if (k := i & _LOCAL_ID) in shapes]
                )
                for proto in protos
            ]
        return self._bodies.get(computation, [])

    def find(self, name: str) -> HloInstruction | None:
        if name not in self._places:
            return None
        computation, position = self._places[name]
        return self.body(computation)[position]

    def fusion_of(self, kernel: str) -> HloInstruction | None:
        """Find a kernel's fusion. The kernel has its name, with underscores for the dots and dashes."""
        instruction = self.find(self._kernel_names.get(kernel.removesuffix(".kd"), ""))
        return instruction if instruction and instruction.opcode == "fusion" else None

    @cached_property
    def _kernel_names(self) -> dict[str, str]:
        return {_NOT_IN_KERNEL_NAMES.sub("_", name): name for name in self._places}

    def lines(self, instruction: HloInstruction) -> tuple[Frame | None, tuple[Frame, ...]]:
        """Return the user's line of an instruction, and the other lines whose work it does too.

        A collective that XLA has combined keeps the line of just one of its parts, so it has none of its own.
        """
        line = self._line(instruction)
        parts: Sequence[HloInstruction] = ()
        if instruction.opcode == "fusion":
            inside = (part for called in instruction.proto.called_ids for part in self.body(called))
            parts = [part for part in inside if part.opcode not in _WITHOUT_WORK]
        elif instruction.opcode.startswith(_COMBINABLE):
            parts = self._operands(instruction)
            if instruction.opcode.endswith("-done") and parts and parts[0].opcode.endswith("-start"):
                parts = self._operands(parts[0])
            if len(parts) < 2 or set(map(self._line, parts)) == {line}:
                return line, ()
            line = None
        others = {other.file_and_line: other for other in map(self._line, parts) if other}
        others.pop(line.file_and_line if line else "", None)
        return line, tuple(sorted(others.values(), key=lambda other: (other.file, other.line or 0)))

    def _line(self, instruction: HloInstruction) -> Frame | None:
        frame = innermost_user_frame(self.frames(instruction))
        return frame and frame._replace(column=None)

    def _operands(self, instruction: HloInstruction) -> list[HloInstruction]:
        computation, _ = self._places[instruction.name]
        wanted = {operand & _LOCAL_ID for operand in instruction.proto.operand_ids}
        return [other for other in self.body(computation) if other.proto.id & _LOCAL_ID in wanted]

    def frames(self, instruction: HloInstruction) -> tuple[Frame, ...]:
        metadata = instruction.proto.metadata
        index = self._module.frame_index
        frames: dict[int, Frame] = {}
        at = metadata.frame_id
        while at not in frames and (frame := _nth(index.frames, at)) is not None:
            if (place := _nth(index.locations, frame.location)) is None:
                break
            file = _nth(index.files, place.file)
            function = _nth(index.functions, place.function)
            frames[at] = Frame(
                text(file or b""), place.line or None, text(function or b""), "", place.column or None
            )
            at = frame.parent
        if not frames and metadata.source_file:
            return (Frame(text(metadata.source_file), metadata.source_line or None),)
        return tuple(reversed(frames.values()))


def _nth(items: Sequence[Any], position: int) -> Any:
    return items[position - 1] if 0 < position <= len(items) else None


class _Stored(NamedTuple):
    """A program's name, and where its bytes lie."""

    name: str
    plane: Plane
    field: Field


class EmbeddedPrograms:
    """Decodes a program when it is asked for, and keeps only the last few: ask in order of program."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._wire = Wire(source)
        self._lock = threading.Lock()
        self._entries: dict[int | None, _Stored] = {}
        self.get = lru_cache(_PROGRAMS_KEPT)(self._decode)

    def add(self, plane: Plane, field: Field) -> None:
        entry = self._entry(plane, field)
        name = text(entry.value.name)
        wanted = plane.prefixes(["program_id"])
        key = program_id(plane.decode(stat for stat in entry.value.stats if stat.startswith(wanted)))
        if key is None:
            in_name = _ID_IN_NAME.search(name)
            key = (int(in_name[1]) if in_name else entry.key) % (1 << 64)
        self._entries[key] = _Stored(_ID_IN_NAME.sub("", name), plane, field)

    def _entry(self, plane: Plane, field: Field) -> Any:
        try:
            with self._lock:
                return plane.entry(self._wire.read(field.start, field.end))
        except Damaged:  # The plane is whole, so only the limit can refuse it.
            plane.losses["over --max-record-mb: program"] += 1
            return plane.entry(b"")

    def _decode(self, key: int | None) -> Program | None:
        if key not in self._entries:
            return None
        _, plane, field = self._entries[key]
        stats = plane.decode(self._entry(plane, field).value.stats)
        data = stats.get("Hlo Proto", stats.get("HLO Proto"))
        try:
            return Program(Hlo.FromString(data).module) if isinstance(data, bytes) else None
        except DecodeError:
            plane.losses["program"] += 1
            return None

    def title(self, key: int | None, module: str = "") -> str | None:
        """Return a program's name with its id, since many programs share a name."""
        name = self._entries[key].name if key in self._entries else module
        return (name or None) if key is None else f"{name}({key})"

    def compiled(self, key: int | None, name: str) -> Compiled:
        """Locate an instruction in a dump of the same process, whose files are numbered by program id."""
        return Compiled(f"module_{key:04}.{self._entries[key].name}", STEP_THAT_RUNS, name)

    def origin(self, key: int | None, name: str, module: str = "") -> Origin:
        details: dict[str, object] = {"profile": self._source.path}
        if name:
            details |= {"program": self.title(key, module), "instruction": name}
        program = self.get(key)
        if program is None or (instruction := program.find(name)) is None:
            return Origin(details)
        details |= {
            "opcode": instruction.opcode,
            "target": text(instruction.proto.target),
            "result": shape_text(instruction.proto.shape),
            "operands": ", ".join(map(shape_text, instruction.operands)),
            "op_name": instruction.op_name,
        }
        frames = program.frames(instruction)
        return Origin(
            {k: v for k, v in details.items() if v}, [Stack("Traced from", frames)] if frames else []
        )
