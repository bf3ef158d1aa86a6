"""Source locations in assembly: `.loc` directives, and the comments of SASS."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from irlens_tui.ir.dialect import MAX_INLINE_DEPTH, Locations
from irlens_tui.ir.scanning import strip_comment
from irlens_tui.model.stack import Frame

_N = r"(\d{1,9})"
_FILE = re.compile(rf'\s*\.file\s+{_N}\s+"([^"]*)"(?:\s+"([^"]*)")?')
"""`.file 1 "/home/user" "m.py"`"""
_LOC = re.compile(rf"\s*\.loc\s+{_N}\s+{_N}\s+{_N}(?:.*?inlined_at\s+{_N}\s+{_N}\s+{_N})?")
"""`.loc 2 40 7, function_name f, inlined_at 1 14 3`"""
_CALLER = re.compile(rf"@\[ (\S+?):{_N}(?::{_N})?")
"""In a comment of AMDGCN: `@[ m.py:14:3 ]`"""
_END = re.compile(r"\s*(?:\.section\b|(?:\$L__|\.L)func_end)")
"""`.section .debug_info` or `$L__func_end0:`"""
_INLINE_ASM = re.compile(r"\s*// (begin|end) inline asm")
_SASS = re.compile(rf'\s*//## File "([^"]*)", line {_N}')
_SASS_MMA = re.compile(r"GMMA\.(\d+)x(\d+)x(\d+)")
"""`HGMMA.64x128x16.F32`"""


def directive_locations(lines: Sequence[str], comment: str) -> Locations:
    """Locate each line by the `.loc` above it. The files that it refers to may be declared after it.

    Those inside inline assembly are ignored: they count its lines, as if it were written out in the source.
    """
    files = {m[1]: posixpath.join(m[2], m[3]) if m[3] else m[2] for line in lines if (m := _FILE.match(line))}
    by_name = {posixpath.basename(path): path for path in files.values()}
    latest: dict[Frame, tuple[Frame, ...]] = {}
    located: dict[int, tuple[Frame, ...]] = {}
    frames: tuple[Frame, ...] = ()
    in_inline_asm = False
    for number, line in enumerate(lines):
        if edge := _INLINE_ASM.match(line):
            in_inline_asm = edge[1] == "begin"
        elif not in_inline_asm and (match := _LOC.match(line)):
            file, row, column, caller_file, caller_row, caller_column = match.groups()
            frame = Frame(files.get(file, ""), int(row), column=int(column))
            if caller_file:
                site = Frame(files.get(caller_file, ""), int(caller_row), column=int(caller_column))
                callers = latest.get(site, (site,))
            else:
                callers = tuple(
                    Frame(by_name.get(posixpath.basename(name), name), int(row), column=int(column or 0))
                    for name, row, column in reversed(_CALLER.findall(line))
                )
            frames = latest[frame] = tuple(f for f in (*callers, frame) if f.line)[:MAX_INLINE_DEPTH]
        elif _END.match(line):
            frames = ()
        if frames and strip_comment(line, comment).strip():
            located[number] = frames
    return located


def sass_locations(lines: Sequence[str], ptx: Locations, ptx_lines: Sequence[str] = ()) -> Locations:
    """Locate each instruction by the last run of comments above it that names a file, innermost first.

    The comments repeat what is wrong in inline assembly, so the location of the PTX line is preferred. A warp
    group's MMA has no comment of its own, so it takes the location of the PTX instruction that it came from.
    """
    located: dict[int, tuple[Frame, ...]] = {}
    frames: tuple[Frame, ...] = ()
    from_ptx: tuple[Frame, ...] = ()
    run: list[Frame] = []
    ptx_line = 0
    mmas: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for number, line in enumerate(lines):
        if match := _SASS.match(line):
            if ".nv_debug_ptx_txt" in match[1]:
                ptx_line = int(match[2]) - 1
                from_ptx = ptx.get(ptx_line, ())
            else:
                run.append(Frame(match[1], int(match[2])))
        elif "/*" in line:
            frames = tuple(reversed(run)) or frames
            run = []
            if "GMMA." in line and (mma := _SASS_MMA.search(line)):
                mmas["m{}n{}k{}".format(*mma.groups())][number] = ptx_line
            elif from_ptx or frames:
                located[number] = from_ptx or frames
    for shape, instructions in mmas.items():
        origins = _origins(instructions, shape, ptx_lines)
        located |= {number: ptx[origin] for number, origin in origins.items() if origin in ptx}
    return located


def _origins(instructions: Mapping[int, int], shape: str, ptx_lines: Sequence[str]) -> dict[int, int]:
    """Find the PTX line of each MMA of one shape, given the PTX line of the instruction before it.

    ptxas keeps their order. Where it has copied or dropped some, the nearest one is taken.
    """
    written = [at for at, line in enumerate(ptx_lines) if "wgmma.mma_async" in line and f".{shape}." in line]
    if len(written) == len(instructions):
        return dict(zip(instructions, written, strict=True))
    if not written:
        return {}
    return {number: _nearest(written, before) for number, before in instructions.items()}


def _nearest(lines: Sequence[int], line: int) -> int:
    return min(lines, key=lambda other: abs(other - line))
