"""The kernels in an Nsight Systems SQLite export."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from irlens_tui.model.node import Item
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Dims, KernelRun, Origin, Profile
from irlens_tui.readers.json_text import integer
from irlens_tui.readers.profiles.devices import arch_name
from irlens_tui.readers.profiles.nsight.database import GRAPHS, KERNELS, TIMED, columns_of, opened
from irlens_tui.readers.profiles.nsight.gpu_work import read_gpu_times
from irlens_tui.readers.profiles.tensor_cores import uses_tensor_cores
from irlens_tui.storage.source import Source

_GRAPH_ADVICE = (
    "CUDA graphs were recorded whole, so each is one row and its kernels are not listed; "
    "record with `nsys profile --cuda-graph-trace=node` to see them"
)
_SHAPE = (
    *("gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"),
    *("registersPerThread", "staticSharedMemory", "dynamicSharedMemory"),
)
_BATCH = 500


def read_nsight(source: Source) -> Iterator[Iterable[Item]]:
    with opened(source) as database:
        graphs = _graphs(source, database)
        yield [Profile(source.path), *graphs]
        # A report with every kernel inside a graph has no table of kernels.
        if not graphs or columns_of(database, KERNELS):
            yield from _kernels(source, database, has_graphs=bool(graphs))
        yield from read_gpu_times(source, database)


def _graphs(source: Source, database: sqlite3.Connection) -> list[Item]:
    columns = columns_of(database, GRAPHS)
    if not {"start", "end"} <= columns:
        return []
    key = "k.graphId" if "graphId" in columns else "NULL"
    rows = database.execute(
        f"SELECT {key}, count(*), total(k.end - k.start), min(k.end - k.start), max(k.end - k.start) "
        f"FROM {GRAPHS} k WHERE {TIMED} GROUP BY {key}"
    )
    runs = [
        KernelRun(f"CUDA graph {integer(number) or ''}".strip(), count, total / 1e3, least / 1e3, most / 1e3)
        for number, count, total, least, most in rows
    ]
    return [*runs, source.problem(_GRAPH_ADVICE, damage=False)] if runs else []


def _kernels(source: Source, database: sqlite3.Connection, has_graphs: bool) -> Iterator[Iterable[Item]]:
    columns = columns_of(database, KERNELS)
    names = [f"k.{name}" for name in ("demangledName", "shortName") if name in columns]
    if not names or not {"start", "end"} <= columns or not columns_of(database, "StringIds"):
        raise TraceError(
            f"{source.path}: is an SQLite database without Nsight's table of CUDA kernels; "
            "record with `nsys profile --trace=cuda`"
        )
    gpu = "NULL, NULL"
    if "deviceId" in columns and {"id", "computeMajor", "computeMinor"} <= columns_of(
        database, "TARGET_INFO_GPU"
    ):
        gpu = ", ".join(
            f"(SELECT {part} FROM TARGET_INFO_GPU g WHERE g.id = k.deviceId)"
            for part in ("computeMajor", "computeMinor")
        )
    key = ", ".join([names[0], gpu, *(f"k.{name}" if name in columns else "NULL" for name in _SHAPE)])
    rows = database.execute(
        f"SELECT (SELECT value FROM StringIds s WHERE s.id = {names[0]}), "
        f"count(*), total(k.end - k.start), min(k.end - k.start), max(k.end - k.start), {key} "
        f"FROM {KERNELS} k WHERE {TIMED} GROUP BY {key}"
    )
    has_kernels = False
    while batch := rows.fetchmany(_BATCH):
        has_kernels = True
        yield [_run(source.path, *row) for row in batch]
    (untimed,) = database.execute(f"SELECT count(*) FROM {KERNELS} k WHERE NOT ({TIMED})").fetchone()
    if untimed:
        yield [source.problem(f"{untimed} kernel launch(es) have no valid times and were left out")]
    elif not has_kernels and not has_graphs:
        yield [source.problem("no CUDA kernel ran while this was recorded", damage=False)]


def _run(path: str, value: object, count: int, total: float, least: int, most: int, *key: Any) -> KernelRun:
    name_id, major, minor, *sizes, registers, static, dynamic = map(integer, key)
    name = value if isinstance(value, str) else f"(kernel {name_id}, whose name is missing)"
    details = {"profile": path, "static shared bytes": static, "dynamic shared bytes": dynamic}
    return KernelRun(
        name,
        count,
        total / 1e3,
        least / 1e3,
        most / 1e3,
        _dims(sizes[:3]),
        _dims(sizes[3:]),
        registers,
        None if static is None or dynamic is None else static + dynamic,
        arch_name(False, major, minor),
        tensor_cores=uses_tensor_cores(name),
        origin=partial(Origin, details),
    )


def _dims(sizes: list[int | None]) -> Dims | None:
    return None if None in sizes else tuple(size or 0 for size in sizes)
