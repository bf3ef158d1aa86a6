"""The kernels in what Nsight prints: Nsight Compute's text and CSV, and the CSV of `nsys stats`."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import NamedTuple

from irlens_tui.model.node import Item
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Dims, KernelRun, Origin, Profile
from irlens_tui.model.text import NO_BREAK_SPACE
from irlens_tui.model.wording import plural
from irlens_tui.readers.base import decode
from irlens_tui.readers.profiles.tensor_cores import uses_tensor_cores
from irlens_tui.storage.source import Source

_LAUNCH = re.compile(
    r"\s*(?P<name>.*?)(?: \((?P<grid>[\d, ]+)\)x\((?P<block>[\d, ]+)\))?"
    r", Context \d+, Stream (?:.*CC (?P<cc>\d+\.\d))?"
)
"""`  add_kernel (1823, 1, 1)x(128, 1, 1), Context 1, Stream 7, Device 0, CC 8.0`"""
_RULER = re.compile(r" +(-+) (-+) -+\s*$")
"""The dashes above and below a table, whose three runs are as wide as its columns."""
_NUMBER = re.compile(r"-?\d{1,18}(?:,\d{3})*(?:\.\d+)?")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TIME_UNITS = {
    "ns": 1e-3,
    "nsecond": 1e-3,
    "us": 1,
    "usecond": 1,
    "µs": 1,
    "μs": 1,
    "ms": 1e3,
    "msecond": 1e3,
    "s": 1e6,
    "second": 1e6,
}
_SCALED_UNIT = re.compile(r"([KMGT])(byte|hz)(.*)")
"""Nsight Compute picks a scale for each value, in powers of 1000: `Kbyte/block`."""
_SCALES = {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_SUMMARY_TIME = re.compile(r"(Total Time|Min|Max) \((\w+)\)")
_SHARED_ALIGNMENT = 16
_ROUNDING_BYTES = 5

# What each figure is called on the details page, and as a raw metric. Units are as `_in_base_unit` has them.
_DURATION = ("Duration (us)", "gpu__time_duration.sum (us)")
_REGISTERS = ("Registers Per Thread (register/thread)", "launch__registers_per_thread (register/thread)")
_STATIC_SHARED = (
    "Static Shared Memory Per Block (byte/block)",
    "launch__shared_mem_per_block_static (byte/block)",
)
_DYNAMIC_SHARED = (
    "Dynamic Shared Memory Per Block (byte/block)",
    "launch__shared_mem_per_block_dynamic (byte/block)",
)
_FIGURES = {
    "occupancy_pct": ("Theoretical Occupancy (%)", "sm__maximum_warps_per_active_cycle_pct (%)"),
    "achieved_occupancy_pct": (
        "Achieved Occupancy (%)",
        "sm__warps_active.avg.pct_of_peak_sustained_active (%)",
    ),
    "compute_pct": ("Compute (SM) Throughput (%)", "sm__throughput.avg.pct_of_peak_sustained_elapsed (%)"),
    "memory_pct": (
        "Memory Throughput (%)",
        "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed (%)",
    ),
}


class _Shape(NamedTuple):
    name: str
    grid: Dims | None
    block: Dims | None
    arch: str | None


@dataclass
class _Launch:
    shape: _Shape
    metrics: dict[str, float] = field(default_factory=dict)
    """By name and unit, as in `Duration (us)`."""

    def add(self, name: str, unit: str, text: str) -> None:
        if (value := _number(text)) is not None:
            value, unit = _in_base_unit(value, unit)
            self.metrics[f"{name} ({unit})" if unit else name] = value


def read_report(source: Source) -> Iterator[Iterable[Item]]:
    limit = source.options.max_record_bytes
    data = source.peek(limit + 1)
    if len(data) > limit:
        raise TraceError(f"{source.path}: {source.too_large()}")
    content = _COLOUR.sub("", decode(data).removeprefix("\ufeff").replace(NO_BREAK_SPACE, " "))
    skipped: list[Sequence[str]] = []
    try:
        rows = list(_csv_rows(content, skipped))
    except csv.Error as error:
        raise TraceError(f"{source.path}: the CSV is damaged ({error}); export it again") from error
    launches = [*_text_launches(content), *_csv_launches(row for row in rows if "Kernel Name" in row)]
    runs = [*_runs(source.path, launches), *_summed_runs(source.path, rows, skipped)]
    if not runs:
        raise TraceError(f"{source.path}: this output of Nsight has no kernel's figures")
    yield [Profile(source.path), *runs]
    if skipped:
        yield [source.problem(f"{plural(len(skipped), 'damaged or cut-off row')} left out")]


def _csv_rows(content: str, skipped: list[Sequence[str]]) -> Iterator[dict[str, str]]:
    """Yield the rows below each header of kernels. A job's own output may stand above it."""
    header: list[str] = []
    delimiter = ","
    for line in io.StringIO(content, newline=None):
        if "Name" in line and _is_header(_cells(line, "\t")):
            delimiter = "\t"
        cells = _cells(line, delimiter) if header or "Name" in line else []
        if _is_header(cells):
            header = cells
        elif (
            line.startswith("Processing [") or "Total Time (" in line
        ):  # Another report of `nsys stats` starts.
            header = []
        elif not header or not any(cells) or (len(cells) == 1 and line[0] != '"' and not line[0].isdigit()):
            continue  # It is empty, or the job or the profiler printed it.
        elif _is_whole(cells, header, line):
            yield dict(zip(header, cells, strict=False))
        else:
            skipped.append(cells)


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _is_header(cells: Sequence[str]) -> bool:
    return {"ID", "Kernel Name"} <= set(cells) or {"Instances", "Name"} <= set(cells)


def _is_whole(cells: Sequence[str], header: Sequence[str], line: str) -> bool:
    """Say whether a row has all its cells. Nsight Compute leaves out the empty ones at the end."""
    needed = header.index("Metric Value") + 1 if "Metric Value" in header else len(header)
    return len(cells) >= needed and line.count('"') % 2 == 0


def _csv_launches(rows: Iterable[Mapping[str, str]]) -> Iterable[_Launch]:
    """Read the details page, with a row for each metric, or the raw page, with a column for each."""
    launches: dict[tuple[str, ...], _Launch] = {}
    units: Mapping[str, str] = {}
    for row in rows:
        if not (row.get("ID") and row["Kernel Name"]):
            units = row
            continue
        shape = _shape(row["Kernel Name"], row.get("Grid Size"), row.get("Block Size"), row.get("CC", ""))
        launch = launches.setdefault((row["ID"], row.get("Process ID", ""), shape.name), _Launch(shape))
        if "Metric Name" in row:
            launch.add(row["Metric Name"], row.get("Metric Unit", ""), row.get("Metric Value", ""))
        else:
            for name in filter(lambda name: "__" in name, row):
                launch.add(name, units.get(name, ""), row[name])
    return launches.values()


def _text_launches(content: str) -> list[_Launch]:
    launches: list[_Launch] = []
    ruler = None
    for line in content.splitlines():
        if ", Context " in line and (header := _LAUNCH.match(line)):
            launches.append(
                _Launch(_shape(header["name"], header["grid"], header["block"], header["cc"] or ""))
            )
        elif dashes := _RULER.match(line):
            ruler = dashes
        elif not line.strip():
            ruler = None
        elif launches and ruler and len(line.rstrip()) == len(ruler[0].rstrip()):
            name = line[: ruler.end(1)]
            unit = line[ruler.end(1) : ruler.end(2)]
            value = line[ruler.end(2) :]
            launches[-1].add(name.strip(), unit.strip(), value.strip())
    return launches


def _shape(name: str, grid: str | None, block: str | None, capability: str) -> _Shape:
    arch = f"sm_{capability.replace('.', '')}" if re.fullmatch(r"\d+\.\d", capability) else None
    return _Shape(name, _dims(grid), _dims(block), arch)


def _dims(text: str | None) -> Dims | None:
    return tuple(map(int, re.findall(r"\d{1,18}", text or ""))) or None


def _number(text: str) -> float | None:
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else None


def _in_base_unit(value: float, unit: str) -> tuple[float, str]:
    if unit in _TIME_UNITS:
        return value * _TIME_UNITS[unit], "us"
    if scaled := _SCALED_UNIT.fullmatch(unit):
        return value * _SCALES[scaled[1]], scaled[2] + scaled[3]
    return value, unit


def _first_of(metrics: Mapping[str, float], names: Sequence[str]) -> float | None:
    return next((metrics[name] for name in names if name in metrics), None)


def _shared_bytes(metrics: Mapping[str, float]) -> int | None:
    """Add up the shared memory. It is printed as `32.77 Kbyte`, so the nearest aligned size is meant."""
    total = 0
    for names in (_STATIC_SHARED, _DYNAMIC_SHARED):
        if (size := _first_of(metrics, names)) is None:
            return None
        aligned = round(size / _SHARED_ALIGNMENT) * _SHARED_ALIGNMENT
        total += aligned if size >= _SCALES["K"] and abs(aligned - size) <= _ROUNDING_BYTES else round(size)
    return total


def _runs(path: str, launches: Iterable[_Launch]) -> Iterator[KernelRun]:
    groups: defaultdict[tuple[_Shape, float | None, int | None], list[_Launch]] = defaultdict(list)
    for launch in launches:
        groups[launch.shape, _first_of(launch.metrics, _REGISTERS), _shared_bytes(launch.metrics)].append(
            launch
        )
    for (shape, registers, shared_bytes), alike in groups.items():
        values: defaultdict[str, list[float]] = defaultdict(list)
        for launch in alike:
            for name, value in launch.metrics.items():
                values[name].append(value)
        means = {name: round(fmean(each), 6) for name, each in values.items()}
        figures = {
            name: mean for name, names in _FIGURES.items() if (mean := _first_of(means, names)) is not None
        }
        times = [time for launch in alike if (time := _first_of(launch.metrics, _DURATION)) is not None]
        yield KernelRun(
            shape.name,
            len(times) or len(alike),
            round(sum(times), 3) if times else None,
            min(times, default=None),
            max(times, default=None),
            shape.grid,
            shape.block,
            None if registers is None else int(registers),
            shared_bytes,
            shape.arch,
            tensor_cores=uses_tensor_cores(shape.name),
            origin=partial(Origin, {"profile": path}),
            means=figures | means,
        )


def _summed_runs(
    path: str, rows: Iterable[Mapping[str, str]], skipped: list[Sequence[str]]
) -> Iterator[KernelRun]:
    """Read the rows of `cuda_gpu_kern_sum`, or of `cuda_gpu_kern_gb_sum`, which has the launch shapes too."""
    for row in rows:
        if "Instances" not in row or "Range" in row or "Category" in row:  # Those sum up more than kernels.
            continue
        times = {
            column[1]: round(value * _TIME_UNITS[column[2]], 3)
            for title, text in row.items()
            if (column := _SUMMARY_TIME.fullmatch(title))
            and column[2] in _TIME_UNITS
            and (value := _number(text)) is not None
        }
        count = _number(row["Instances"])
        if count is None or "Total Time" not in times:
            skipped.append(list(row.values()))
            continue
        yield KernelRun(
            row["Name"],
            int(count),
            times["Total Time"],
            times.get("Min"),
            times.get("Max"),
            _dims(row.get("GridXYZ")),
            _dims(row.get("BlockXYZ")),
            tensor_cores=uses_tensor_cores(row["Name"]),
            origin=partial(Origin, {"profile": path}),
        )
