"""Register use and spills, from the assembly or the binary. PTX has no say: its registers are virtual.

Spills are the bytes of each thread's stack that hold them.
"""

import re
from typing import Any

from irlens_tui.model.byte_search import find

_FIGURE = re.compile(rb" +(\d{1,9})\b")
# `R8`, but not `UR8`. The look back comes second, since a pattern that starts with a letter is found faster.
_SASS_REGISTER = re.compile(r"R(?<![\w.]R)(\d{1,3})\b")
# The first of four:  LDG.E.128 R8, [R2.64]
_SASS_QUAD = re.compile(r"\.128(?:\.\w+)* R(\d{1,3})\b")
# IADD3 R1, R1, -0x1088, RZ    or on sm_100    IADD3 R1, PT, PT, R1, -0x40, RZ
_STACK_FRAME = re.compile(r"IADD\S* R1, (?:PT, )*R1, (-?0x[0-9a-f]{1,8})\b")
# .local .align 4 .b8 __local_depot0[28];
_LOCAL_ARRAY = re.compile(r"\.b8\s+__local_depot\d+\[(\d{1,9})\]")
_MAX_REGISTERS = re.compile(r"^\.maxnreg\s+(\d{1,3})", re.MULTILINE)
_UNNAMED_REGISTERS = 3
"""The highest one named, plus this, is within one of cuobjdump's count."""
_MOST_REGISTERS = 255
_STACK_ALIGNMENT = 16


def from_amdgcn(text: bytes) -> dict[str, Any]:
    """Read the figures that end the assembly, which may still be escaped as JSON."""
    used = _figure_after(text, b".vgpr_count:")
    if used is None:
        return {}
    figures = {"registers": used}
    spilled = _figure_after(text, b".vgpr_spill_count:")
    scratch = _figure_after(text, b".private_segment_fixed_size:")
    if spilled is not None and scratch is not None:
        figures["spill_bytes"] = scratch if spilled else 0
    if (waves := _figure_after(text, b"; Occupancy:")) is not None:
        figures["waves_per_simd"] = waves
    return figures


def _figure_after(text: bytes, label: bytes) -> int | None:
    at = find(text, label)
    figure = _FIGURE.match(text, at + len(label)) if at >= 0 else None
    return int(figure[1]) if figure else None


def from_sass(sass: str, ptx: str) -> dict[str, Any]:
    numbers = set(_SASS_REGISTER.findall(sass))
    if not numbers:
        return {}
    highest = max([*map(int, numbers), *(int(first) + 3 for first in _SASS_QUAD.findall(sass))])
    registers: int | None = min(_MOST_REGISTERS, highest + _UNNAMED_REGISTERS)
    if "USETMAXREG" in sass:
        # Specialised warps trade registers, so the kernel is launched with all that it may have.
        limit = _MAX_REGISTERS.search(ptx)
        registers = min(_MOST_REGISTERS, int(limit[1])) if limit else None
    spills: int | None = 0
    if "STL" in sass or "LDL" in sass:
        frame = _STACK_FRAME.search(sass)
        # The amount is printed as negative, or as its two's complement.
        spills = spill_bytes(-int(frame[1], 16) % 2**32, ptx) if frame else None
    figures = {"registers": registers, "spill_bytes": spills}
    estimated = tuple(name for name, figure in figures.items() if figure)
    return figures | {"estimated": estimated}


def from_cubin(cubin: bytes, kernel: str, ptx: str) -> dict[str, Any]:
    """Read a kernel's registers and spills from its cubin. Raise TraceError if that is damaged."""
    from irlens_tui.readers.triton.cubin import resources

    used = resources(cubin, kernel)
    if used.registers is None or used.stack_bytes is None:
        return {}
    spills = spill_bytes(used.stack_bytes, ptx)
    is_exact = spills in (0, used.stack_bytes)
    return {
        "registers": used.registers,
        "spill_bytes": spills,
        "estimated": () if is_exact else ("spill_bytes",),
    }


def spill_bytes(stack_bytes: int, ptx: str) -> int | None:
    """Return how many bytes of the stack are spills, or None if that is unknown.

    The stack also holds the arrays that the PTX declares, as for a print or libdevice's `sin`.
    """
    if stack_bytes and not ptx:
        return None
    arrays = [int(size) for size in _LOCAL_ARRAY.findall(ptx)]
    padded = sum(size + -size % _STACK_ALIGNMENT for size in arrays)
    return stack_bytes - sum(arrays) if stack_bytes > padded else 0
