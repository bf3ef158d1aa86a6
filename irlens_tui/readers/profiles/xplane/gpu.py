"""Groups the events of the GPU planes, for both the kernel table and the op table."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from irlens_tui.model.records import Peaks
from irlens_tui.model.stack import Frame
from irlens_tui.readers.json_text import string
from irlens_tui.readers.profiles.devices import arch_name, computed_peaks
from irlens_tui.readers.profiles.time_split import DeviceWork
from irlens_tui.readers.profiles.xplane.hlo import EmbeddedPrograms
from irlens_tui.readers.profiles.xplane.messages import text
from irlens_tui.readers.profiles.xplane.planes import EventLine, Plane, number, program_id
from irlens_tui.readers.profiles.xplane.wire import Wire

_WANTED = ("kernel_details", "tf_op", "level 0", "name", "hlo_op", "hlo_module", "program_id")
_DERIVED_LINES = range(0xDEADBEEF, 0xDEADBEEF + 512)
"""Views such as "Steps" and "XLA Ops", which repeat the time of the streams."""
_COPIED_BYTES = re.compile(r"\b(?:size|num_bytes):(\d{1,18})")
COMMAND_BUFFER = "command_buffer"


@dataclass(slots=True)
class Times:
    """In picoseconds."""

    count: int
    total: int
    least: int
    most: int

    def add(self, other: "Times") -> None:
        self.count += other.count
        self.total += other.total
        self.least = min(self.least, other.least)
        self.most = max(self.most, other.most)


class Gpu(NamedTuple):
    name: str
    arch: str | None
    peaks: Peaks | None


@dataclass(slots=True)
class Activity:
    """The events of one GPU that are alike: launches of a kernel, or copies."""

    gpu: Gpu
    name: str
    times: Times
    details: str
    """The launch shape. Empty if this is no kernel."""
    framework_op: str
    """As in `name:Type`."""
    hinted_op: str
    """What other stats call the op, in a profile without its program."""
    module: str
    program: int | None
    instruction: str
    op_name: str | None = None
    """That of the instruction, if that was found."""
    lines: tuple[Frame, ...] = ()
    """The user's lines whose work it does."""


_Alike = tuple[int, tuple[bytes, ...]]
"""What the events of one activity share: the id of their metadata, and their stats that are used."""


def read_gpu(plane: Plane, wire: Wire, activities: list[Activity], work: DeviceWork) -> Iterator[None]:
    """Add to `activities` and `work`, pausing now and then."""
    groups: dict[_Alike, Times] = {}
    yield from _group_events(plane, wire, groups, work)
    gpu = _gpu(plane)
    for count, ((metadata_id, own_stats), times) in enumerate(groups.items()):
        metadata = plane.metadata(metadata_id)
        stats = plane.decode([*metadata.stats, *own_stats])
        activities.append(
            Activity(
                gpu,
                text(metadata.name) or "(no name)",
                times,
                string(stats.get("kernel_details")).strip(),
                string(stats.get("tf_op")),
                string(stats.get("level 0") or stats.get("name")),
                string(stats.get("hlo_module")),
                program_id(stats),
                string(stats.get("hlo_op")).rpartition("::")[2],
            )
        )
        if not count % 500:
            yield


def _group_events(plane: Plane, wire: Wire, groups: dict[_Alike, Times], work: DeviceWork) -> Iterator[None]:
    """Group the events. There can be millions, so the loop calls no function of ours for a kernel."""
    wanted = plane.prefixes(_WANTED)
    of_kernels = plane.prefixes(["kernel_details"])
    kernels: dict[_Alike, array[float]] = {}
    """Where the times go of each group that is a kernel."""
    for line in filter(_is_stream, plane.lines):
        line_us = line.start_us
        for events in plane.events(wire, line):
            for event in events:
                if (duration := event.duration_ps) <= 0:
                    continue
                key = (event.metadata_id, tuple([stat for stat in event.stats[:] if stat.startswith(wanted)]))
                if (times := groups.get(key)) is None and any(
                    stat.startswith(of_kernels) for stat in (*key[1], *plane.metadata(key[0]).stats)
                ):
                    kernels[key] = work.kernels_like(text(plane.metadata(key[0]).name)).values
                start = line_us + event.offset_ps / 1e6
                if key in kernels:
                    kernels[key].fromlist([start, start + duration / 1e6, math.nan])
                else:
                    _add_copy(plane, event, start, work)
                if times is None:
                    groups[key] = Times(1, duration, duration, duration)
                    continue
                times.count += 1
                times.total += duration
                if duration < times.least:
                    times.least = duration
                elif duration > times.most:
                    times.most = duration
            yield


def _add_copy(plane: Plane, event: Any, start: float, work: DeviceWork) -> None:
    """Note an event that is no kernel, if it is a copy or a memset."""
    metadata = plane.metadata(event.metadata_id)
    stats = plane.decode([*metadata.stats, *event.stats])
    details = string(stats.get("memcpy_details") or stats.get("memset_details"))
    name = text(metadata.name)
    if details or name.lower().startswith(("memcpy", "memset")):
        size = _COPIED_BYTES.search(details)
        description = f"{name} pageable" if "pageable" in details else name
        end = start + event.duration_ps / 1e6
        work.add_copy(description, int(size[1]) if size else None, start, end, math.nan)


def _is_stream(line: EventLine) -> bool:
    return line.id & 0xFFFFFFFF not in _DERIVED_LINES


def _gpu(plane: Plane) -> Gpu:
    stats = plane.stats
    major, minor, cores, kilohertz, bandwidth = (
        None if (value := number(stats, name)) is None else int(value)
        for name in ("compute_cap_major", "compute_cap_minor", "core_count", "clock_rate", "memory_bandwidth")
    )
    vendor = string(stats.get("device_vendor")).lower()
    # Profiles from before the vendor was recorded are NVIDIA's; no AMD chip of then was below 9.
    known = vendor in ("amd", "nvidia") or (not vendor and (major or 0) < 9)
    arch = arch_name(vendor == "amd", major, minor) if known else None
    return Gpu(plane.name, arch, computed_peaks(arch, cores or 0, kilohertz or 0, bandwidth or 0))


def find_instructions(activities: list[Activity], programs: EmbeddedPrograms) -> Iterator[None]:
    """Fill in each activity's `op_name`, and the instructions that a CUDA graph hides."""
    activities.sort(key=lambda activity: activity.program or 0)
    for count, activity in enumerate(activities):
        if activity.instruction and (program := programs.get(activity.program)):
            if activity.instruction.startswith(COMMAND_BUFFER):
                instruction = program.fusion_of(activity.name)
            else:
                instruction = program.find(activity.instruction)
            if instruction:
                activity.instruction = instruction.name
                activity.op_name = instruction.op_name
                line, others = program.lines(instruction)
                activity.lines = (line, *others) if line else others
        if not count % 500:
            yield


def split_op(op: str) -> tuple[str, str]:
    """Split `name:Type` into the name and the type. JAX's bare `XlaModule:` names nothing."""
    name, colon, kind = op.rpartition(":")
    if not colon or name.endswith(":") or "/" in kind:
        name = op
        kind = ""
    return ("", "") if name == "XlaModule" else (name, kind)
