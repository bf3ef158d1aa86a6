"""Reads the numbers in ptxas's report and in launch lines."""

import re
from dataclasses import dataclass

from irlens_tui.model.records import Dims
from irlens_tui.readers.nvfuser.names import KERNEL_ID

_ENTRY = re.compile(r"Compiling entry function '(\w+)' for '(\w+)'")
_MANGLED = re.compile(rf"nvfuser_({KERNEL_ID})E")
_SPILLS = re.compile(
    r"(\d{1,9}) bytes stack frame, (\d{1,9}) bytes spill stores, (\d{1,9}) bytes spill loads"
)
_REGISTERS = re.compile(r"Used (\d{1,9}) registers")
_SHARED = re.compile(r" (\d{1,9}) bytes smem")
_LAUNCH = re.compile(
    "".join(rf"{name}Dim\.{axis} = (-?\d{{1,12}}), " for name in ("Block", "Grid") for axis in "xyz")
    + r"Smem Size = (\d{1,12})"
)


@dataclass(slots=True)
class PtxasReport:
    kernel_id: str
    arch: str
    registers: int | None = None
    static_shared_bytes: int | None = None
    stack_bytes: int | None = None
    spill_store_bytes: int | None = None
    spill_load_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class LaunchSize:
    block: Dims
    grid: Dims
    dynamic_shared_bytes: int


class PtxasParser:
    def __init__(self) -> None:
        self._report: PtxasReport | None = None
        self._symbol = ""
        self._about_kernel = False
        """Functions that were not inlined have spill lines of their own."""

    def feed(self, line: str) -> PtxasReport | None:
        """Take in a line, and return the report that it begins or completes."""
        report = self._report
        if line.startswith("Compiling"):
            entry = _ENTRY.match(line)
            name = _MANGLED.search(entry[1]) if entry else None
            self._symbol = entry[1] if entry else ""
            self._about_kernel = False
            self._report = PtxasReport(name[1], entry[2]) if entry and name else None
            return self._report
        if line.startswith("Function properties"):
            self._about_kernel = line.split()[-1] == self._symbol
        elif report and self._about_kernel and (spills := _SPILLS.match(line)):
            report.stack_bytes, report.spill_store_bytes, report.spill_load_bytes = map(int, spills.groups())
        elif report and (used := _REGISTERS.match(line)):
            shared = _SHARED.search(line)
            report.registers = int(used[1])
            report.static_shared_bytes = int(shared[1]) if shared else 0
            self._report = None
            return report
        return None


def launch_size(line: str) -> LaunchSize | None:
    match = _LAUNCH.match(line)
    if match is None:
        return None
    sizes = tuple(1 if size == "-1" else int(size) for size in match.groups())  # -1: the dimension is unused
    return LaunchSize(sizes[:3], sizes[3:6], sizes[6])
