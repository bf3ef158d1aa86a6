"""XLA's reports of where each value lies in memory, and during which steps."""

import re

from irlens_tui.model.problem import TraceError
from irlens_tui.model.program import Buffer, BufferAssignment
from irlens_tui.readers.xla.files import DumpFile

_ALLOCATION_OR_VALUE = re.compile(
    r"^allocation \d+: size (?P<reserved>\d{1,20})"
    r"|^ value: <\d+ (?P<name>[^\s{]+)(?P<index>\{[\d,]*\})?(?: \(phi\))?(?: @(?P<space>\d+))?>"
    r" \(size=(?P<size>\d{1,20}),offset=(?P<offset>\d{1,20})\): (?P<shape>.*)",
    re.MULTILINE,
)
"""`allocation 3: size 96`, or ` value: <86 while.8{1} (phi) @0> (size=24,offset=0): f32[6]`."""
_STEP = re.compile(r"^ {4}\d+:(\S+)", re.MULTILINE)
"""`    40:dot.20`"""
_RANGE = re.compile(r"^ {4}([^\s{]+)(\{[\d,]*\}):(\d{1,9})-(\d{1,9})\s*$", re.MULTILINE)
"""`    while.8{1}:12-40`"""
_WHOLE_RESULT = "{}"


def read_assignment(assignment: DumpFile, live_ranges: DumpFile | None) -> BufferAssignment:
    """Older versions write the live ranges at the end of the assignment."""
    text = assignment.text("text")
    content = text.content
    allocations = content.partition("\nTotal bytes used:")[0]
    if text.incomplete:
        raise TraceError(f"{assignment.source.path}: the buffer assignment is cut off")
    steps, ranges = _schedule(
        live_ranges or assignment, live_ranges.text("text").content if live_ranges else content
    )
    sizes, buffers, spaces = [], [], set()
    for line in _ALLOCATION_OR_VALUE.finditer(allocations):
        if line["reserved"]:
            sizes.append(int(line["reserved"]))
        elif alive := ranges.get((line["name"], line["index"] or _WHOLE_RESULT)):
            index = "" if line["index"] in (None, _WHOLE_RESULT) else line["index"]
            place = len(sizes), int(line["offset"]), int(line["size"])
            buffers.append(Buffer(line["name"], index, line["shape"].rstrip(), *place, *alive))
            spaces.add(line["space"])
    placed = {(buffer.instruction, buffer.element or _WHOLE_RESULT) for buffer in buffers}
    return BufferAssignment(sum(sizes), steps, buffers, len(spaces), len(ranges.keys() - placed))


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
