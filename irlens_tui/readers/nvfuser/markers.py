"""Finds the lines that give a log its structure."""

import re
from enum import Enum
from typing import Any

from irlens_tui.readers.nvfuser.names import KERNEL_ID
from irlens_tui.storage.source import Block


class LineKind(str, Enum):
    """Each value is the pattern of its line. A group holds what the line says."""

    TITLE = (
        r"(Fusion before \w+|Concretized Fusion|Fusion IR after pre-segmenter optimization passes"
        r"|Segment the fusion|Fusion after pass: [\w:<> ]{1,200})(?: \(Original [^\n]*|:|)"
    )
    REWRITTEN = r"Segmented_Fusion Dump: -- (Re-written complete fusion):\{"
    TORN_INPUTS = r"Inputs:\n +Inputs:"
    INPUTS = r"Inputs:"
    FUSION = r"(%kernel(?:_math)?) \{"
    TRANSFORMS = r"TransformPrinter :"
    FUSION_END = r"\} // %kernel(?:_math)?"
    BRACE = r"\}"
    RULE = r"(={20,80})"
    SEGMENTS = r"Segmented_Fusion\{"
    SEGMENT = r"g\{(?:\((\w+)\))?"
    SEGMENT_ID = r"group id: (\d{1,9})"
    SEGMENTS_END = r"\} //Segmented_Fusion"
    LOWERING = r"After ([\w .<>-]{1,120}):"
    KERNEL_IR = r"%Kernel \{ \([^\n]*"
    KERNEL_IR_END = r"\} // %Kernel\."
    CUDA = rf"======= Codegen output for kernel: nvfuser_({KERNEL_ID}) ======="
    FILE = rf"PRINTING: __tmp_(?:kernel|nvfuser)_({KERNEL_ID})\.\w+"
    PTXAS = r"ptxas [ a-z]{0,9}[:.] +((?:Compiling entry|Function prop|Used \d|\d+ bytes stack)[^\n]*)"
    OTHER_PTXAS = r"ptxas [ a-z]{0,9}:[^\n]*"
    """It says nothing, but like any marker it ends the section above."""
    HEURISTICS = r"===== [\w ]{1,60} Parameters =+"
    LAUNCH = r"Launch Parameters: (BlockDim[^\n]*)"
    TORN = r"After [^\n]*"
    """A lowering header that another thread wrote into."""


STATEMENT = r"(?:T\d+[_ ]|[a-z]{1,3}\d+ = |(?:FOR|IF) |ELSE:|[A-Z_]{4,}[(;]|[^\n]{0,400};$)"
"""How a line of kernel IR starts, or ends."""

_WITH_VALUE = {marker for marker in LineKind if re.compile(marker.value).groups}
_ANY_MARKER = "|".join(f"(?P<{marker.name}>{marker.value})" for marker in LineKind)
_OPENING = "[ACFILPSgp%}=]|Tr"
"""How markers start. Testing that first passes over the lines of IR quickly."""
_LINE = re.compile(rf"\n(?={_OPENING})(?:{_ANY_MARKER})[ \t\r]*(?![^\n])".encode())
_BODY = re.compile(rf"\s*(?:{STATEMENT}|After |\Z)".encode(), re.MULTILINE)
_TORN_BY = re.compile(rb"T\d+_[gls]|After ")
_MID_LINE = re.compile(rb"After (?<!\nAfter )(?<=[\])};:]After )")
_LONGEST_VALUE = 4096


def find_markers(block: Block) -> list[Any]:
    """List the markers in a block, each with its name, where its line starts and ends, and what it says."""
    data = b"\n" + block.data
    markers = [(m.start() - 1, m.end() - 1, LineKind.TORN.name, "") for m in _MID_LINE.finditer(data)]
    for match in _LINE.finditer(data):
        marker = LineKind[match.lastgroup or ""]
        # The program may print "After warm-up:" too.
        if marker is LineKind.LOWERING and not _BODY.match(data, match.end()):
            continue
        if marker is LineKind.TORN and not _TORN_BY.search(data, match.start() + 2, match.end()):
            continue
        value = match[_LINE.groupindex[marker.name] + 1] if marker in _WITH_VALUE else None
        said = (value or b"")[:_LONGEST_VALUE].decode("ascii", "replace").rstrip()
        markers.append((match.start(), min(match.end(), len(block.data)), marker.name, said))
    return [
        [name, block.offset + start, block.offset + end, said] for start, end, name, said in sorted(markers)
    ]
