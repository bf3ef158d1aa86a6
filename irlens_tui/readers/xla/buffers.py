"""XLA's reports of where each value lies in memory, and during which steps."""

import re
from collections import Counter

from irlens_tui.model.problem import TraceError
from irlens_tui.model.program import Buffer, BufferAssignment
from irlens_tui.readers.xla.files import DumpFile

_ALLOCATION_OR_VALUE = re.compile(
    r"^allocation \d+: size (?P<reserved>\d{1,20})(?P<traits>.*)"
    r"|^ value: <\d+ (?P<name>[^\s{]+)(?P<index>\{[\d,]*\})?(?: \(phi\))?(?: @(?P<space>\d{1,9}))?>"
    r" \(size=(?P<size>\d{1,20}),offset=(?P<offset>\d{1,20})\): (?P<shape>.*)",
    re.MULTILINE,
)
"""`allocation 3: size 96`, or ` value: <86 while.8{1} (phi) @0> (size=24,offset=0): f32[6]`."""
_STEP = re.compile(r"^ {4}\d+:(\S+)", re.MULTILINE)
"""`    40:dot.20`"""
_RANGE = re.compile(r"^ {4}([^\s{]+)(\{[\d,]*\}):(\d{1,9})-(\d{1,9})\s*$", re.MULTILINE)
"""`    while.8{1}:12-40`"""
_LAYOUT = re.compile(r"\{[^{}]*\}")
"""The `{1,0}` of `f32[8,8]{1,0}`."""
_WHOLE_RESULT = "{}"


def read_assignment(assignment: DumpFile, live_ranges: DumpFile | None) -> BufferAssignment:
    """Read a buffer assignment and its live ranges, which older versions write at its end."""
    text = assignment.text("text")
    content = text.content
    allocations = content.partition("\nTotal bytes used:")[0]
    if text.incomplete:
        raise TraceError(f"{assignment.source.path}: the buffer assignment is cut off")
    steps, ranges = _schedule(
        live_ranges or assignment, live_ranges.text("text").content if live_ranges else content
    )
    reserved: Counter[int] = Counter()
    buffers = []
    for number, (header, values) in enumerate(_allocations(allocations), 1):
        space = int(values[0]["space"] or 0) if values else 0
        reserved[space] += int(header["reserved"])
        in_allocation = []
        for value in values:
            index = value["index"] or _WHOLE_RESULT
            if alive := ranges.get((value["name"], index)):
                element = index.removeprefix(_WHOLE_RESULT)
                shape = _LAYOUT.sub("", value["shape"].rstrip())
                place = number, int(value["offset"]), int(value["size"])
                in_allocation.append(Buffer(value["name"], element, shape, *place, *alive, space))
        if in_allocation and "maybe-live-out" in header["traits"]:
            _hold_output_throughout(in_allocation, is_donated=", parameter " in header["traits"])
        buffers += in_allocation
    placed = {(buffer.instruction, buffer.element or _WHOLE_RESULT) for buffer in buffers}
    return BufferAssignment(reserved, steps, buffers, len(ranges.keys() - placed))


def _allocations(report: str) -> list[tuple[re.Match[str], list[re.Match[str]]]]:
    """List the header of each allocation, with the values below it."""
    allocations: list[tuple[re.Match[str], list[re.Match[str]]]] = []
    for line in _ALLOCATION_OR_VALUE.finditer(report):
        if line["reserved"]:
            allocations.append((line, []))
        elif allocations:
            allocations[-1][1].append(line)
    return allocations


def _hold_output_throughout(buffers: list[Buffer], is_donated: bool) -> None:
    """Widen the live ranges in an output's allocation, since it exists before the program starts.

    A donated input holds the bytes until the output is written. Any other output holds them from the start.
    """
    output = max(buffers, key=lambda buffer: (buffer.last_step, buffer.size))
    if is_donated:
        donated = min(buffers, key=lambda buffer: buffer.first_step)
        held_until = max(donated.last_step, output.first_step - 1)
        buffers[buffers.index(donated)] = donated._replace(last_step=held_until)
    else:
        buffers[buffers.index(output)] = output._replace(first_step=0)


def _schedule(file: DumpFile, report: str) -> tuple[list[str], dict[tuple[str, str], tuple[int, int]]]:
    sequence, _, rest = report.partition("  InstructionSequence:")[2].partition("  BufferLiveRange:")
    listed, ended, _ = rest.partition("  Live ranges at ")
    if sequence and not ended:
        raise TraceError(f"{file.source.path}: the live ranges are cut off")
    steps = _STEP.findall(sequence)
    ranges = {}
    for name, index, first, last in _RANGE.findall(listed):
        if not int(first) <= int(last) <= len(steps):
            raise TraceError(f"{file.source.path}: the live range of {name} lies outside the schedule")
        ranges[name, index] = int(first), int(last)
    return steps, ranges
