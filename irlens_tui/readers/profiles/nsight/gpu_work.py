"""Reads when each kernel, copy and NVTX range of an Nsight Systems export happened."""

import math
import re
import sqlite3
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from functools import partial
from typing import Any

from irlens_tui.model.gpu_time import Gap
from irlens_tui.model.node import Item
from irlens_tui.readers.json_text import integer
from irlens_tui.readers.profiles.nsight.database import GRAPHS, KERNELS, TIMED, columns_of, opened
from irlens_tui.readers.profiles.time_split import DeviceWork, GpuTimes, HostSpan, is_communication
from irlens_tui.storage.source import Source

_COPIES = "CUPTI_ACTIVITY_KIND_MEMCPY"
_MEMSETS = "CUPTI_ACTIVITY_KIND_MEMSET"
_CALLS = "CUPTI_ACTIVITY_KIND_RUNTIME"
_RANGES = "NVTX_EVENTS"
_SYSTEM_CALLS = "OSRT_API"
_THREAD_BITS = 24
"""A global thread id is a global process id with the thread in these lowest bits."""
_DIRECTIONS = {
    1: "HtoD",
    2: "DtoH",
    3: "HtoA",
    4: "AtoH",
    5: "AtoA",
    6: "AtoD",
    7: "DtoA",
    8: "DtoD",
    9: "HtoH",
    10: "PtoP",
    11: "HtoD",
    12: "DtoH",
    13: "DtoD",
}
"""By `copyKind`. The last three move unified memory."""
_PAGEABLE = 0
_OF_ONE_OP = re.compile(r", (?:op_id|seq) = ")
"""PyTorch's `emit_nvtx` makes a range for each op, such as `aten::mm, op_id = 12`. Those are no phases."""
_BATCH = 20_000


def read_gpu_times(source: Source, database: sqlite3.Connection) -> Iterator[Iterable[Item]]:
    """Yield each GPU's split, after pauses."""
    times = GpuTimes()
    has_ranges = _add_ranges(times, database)
    communication = _communication_names(database)
    for table in (KERNELS, GRAPHS, _COPIES, _MEMSETS):
        rows = _work_in(database, table, has_ranges)
        while rows and (batch := rows.fetchmany(_BATCH)):
            for device, process, start, end, launched, name, *about_copy in batch:
                work = times.devices[integer(device)]
                work.processes.add(process)
                span = [start / 1e3, end / 1e3, launched / 1e3 if isinstance(launched, int) else math.nan]
                if table in (_COPIES, _MEMSETS):
                    _add_copy(work, table, span, about_copy)
                else:
                    (work.communication if name in communication else work.compute).values.fromlist(span)
            yield ()
    yield list(times.records(source.path, partial(_host_spans, source)))


def _work_in(database: sqlite3.Connection, table: str, with_launches: bool) -> sqlite3.Cursor | None:
    columns = columns_of(database, table)
    if not {"start", "end"} <= columns:
        return None

    def column(name: str) -> str:
        return f"k.{name}" if name in columns else "NULL"

    process = f"{column('globalPid')} >> {_THREAD_BITS}"
    launched = "NULL"
    join = ""
    if with_launches and {"start", "correlationId", "globalTid"} <= columns_of(database, _CALLS):
        launched = "c.launched"
        join = (
            f"LEFT JOIN (SELECT correlationId id, globalTid >> {_THREAD_BITS} process, min(start) launched "
            f"FROM {_CALLS} GROUP BY 1, 2) c ON c.id = {column('correlationId')} AND c.process = {process}"
        )
    name = column("demangledName" if "demangledName" in columns else "shortName")
    about_copy = ", ".join(map(column, ("bytes", "copyKind", "srcKind", "dstKind")))
    return database.execute(
        f"SELECT {column('deviceId')}, {process}, k.start, k.end, {launched}, {name}, {about_copy} "
        f"FROM {table} k {join} WHERE {TIMED}"
    )


def _add_copy(work: DeviceWork, table: str, span: Sequence[float], about_copy: Sequence[Any]) -> None:
    size, kind, *memories = about_copy
    description = "memset" if table == _MEMSETS else _DIRECTIONS.get(kind, "")
    if _PAGEABLE in memories:
        description += " pageable"
    work.add_copy(description, integer(size), *span)


def _communication_names(database: sqlite3.Connection) -> set[int]:
    if not {"id", "value"} <= columns_of(database, "StringIds"):
        return set()
    rows = database.execute("SELECT id, value FROM StringIds WHERE value LIKE '%ccl%'")
    return {name_id for name_id, name in rows if is_communication(str(name))}


def _named_spans(database: sqlite3.Connection, table: str, condition: str = "1") -> Iterator[HostSpan]:
    """Yield the rows of a table of the host's calls or ranges."""
    columns = columns_of(database, table)
    names = ["k.text"] if "text" in columns else []
    if {"id", "value"} <= columns_of(database, "StringIds"):
        ids = columns & {"textId", "nameId"}
        names += [f"(SELECT value FROM StringIds s WHERE s.id = k.{name})" for name in ids]
    if names and {"start", "end"} <= columns:
        thread = "k.globalTid" if "globalTid" in columns else "NULL"
        for own_thread, start, end, name in database.execute(
            f"SELECT {thread}, k.start, k.end, coalesce({', '.join(names)}, '') FROM {table} k "
            f"WHERE {TIMED} AND {condition}"
        ):
            yield HostSpan(integer(own_thread), start / 1e3, end / 1e3, str(name))


def _add_ranges(times: GpuTimes, database: sqlite3.Connection) -> bool:
    """Add the NVTX ranges that name a step or a phase. Say whether there are any."""
    has_ranges = False
    has_processes = "globalPid" in columns_of(database, KERNELS)
    for thread, start, end, text, _ in _named_spans(database, _RANGES):
        name, *of_one_op = _OF_ONE_OP.split(text, 1)
        if name and not (of_one_op and "ProfilerStep" not in name):
            has_ranges = True
            process = thread >> _THREAD_BITS if has_processes and isinstance(thread, int) else None
            times.add_range(name, start, end, process)
    return has_ranges


def _host_spans(source: Source, gaps: Sequence[Gap], processes: Set[Hashable]) -> Iterator[HostSpan]:
    shortest_ns = int(min((gap.duration_us for gap in gaps), default=0) * 1e3 / 2)
    with opened(source) as database:
        for table in (_RANGES, _CALLS, _SYSTEM_CALLS):
            for thread, start, end, name, _ in _named_spans(
                database, table, f"k.end - k.start >= {shortest_ns}"
            ):
                if processes == {None} or (isinstance(thread, int) and thread >> _THREAD_BITS in processes):
                    yield HostSpan(thread, start, end, _OF_ONE_OP.split(name, 1)[0])
