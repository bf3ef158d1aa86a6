"""The kernels in an Nsight Systems SQLite export."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from irlens_tui.model.node import Item
from irlens_tui.model.problem import TraceError
from irlens_tui.model.records import Dims, KernelRun, Origin, Profile
from irlens_tui.readers.json_text import integer
from irlens_tui.readers.profiles.busy import BusyTimes
from irlens_tui.readers.profiles.devices import arch_name
from irlens_tui.readers.profiles.tensor_cores import uses_tensor_cores
from irlens_tui.storage.source import Source

_KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
_GRAPHS = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"
_GRAPH_ADVICE = (
    "CUDA graphs were recorded whole, so each is one row and its kernels are not listed; "
    "record with `nsys profile --cuda-graph-trace=node` to see them"
)
_SHAPE = (
    *("gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"),
    *("registersPerThread", "staticSharedMemory", "dynamicSharedMemory"),
)
_TIMED = "typeof(k.start) = 'integer' AND typeof(k.end) = 'integer' AND k.end >= k.start"
_BATCH = 500


def read_nsight(source: Source) -> Iterator[Iterable[Item]]:
    try:
        with _on_disk(source) as path, closing(_connect(path)) as database:
            graphs = _graphs(source, database)
            yield [Profile(source.path), *graphs]
            # A report with every kernel inside a graph has no table of kernels.
            if not graphs or _columns(database, _KERNELS):
                yield from _kernels(source, database, has_graphs=bool(graphs))
            yield _busy(source, database)
    # SQLite's message can quote damaged bytes, which Python then fails to decode.
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise TraceError(f"{source.path}: the database is damaged ({error}); export it again") from error
    except OSError as error:
        raise TraceError(f"{source.path}: cannot be unpacked into TMPDIR: {error.strerror}") from error


@contextmanager
def _on_disk(source: Source) -> Iterator[str]:
    if source.is_plain_file:
        yield source.path
        return
    with tempfile.NamedTemporaryFile(suffix=".sqlite") as copy:
        copy.writelines(source.chunks())
        copy.flush()
        yield copy.name


def _connect(path: str) -> sqlite3.Connection:
    # Read-only alone would still make -wal and -shm files beside it. A scan may change threads.
    uri = f"{Path(path).absolute().as_uri()}?mode=ro&immutable=1"
    database = sqlite3.connect(uri, uri=True, check_same_thread=False)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    """Empty for a view too, whose query would be the file's to choose."""
    known = database.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", [table])
    return {row[1] for row in database.execute(f"PRAGMA table_info({table})")} if known.fetchone() else set()


def _graphs(source: Source, database: sqlite3.Connection) -> list[Item]:
    columns = _columns(database, _GRAPHS)
    if not {"start", "end"} <= columns:
        return []
    key = "k.graphId" if "graphId" in columns else "NULL"
    rows = database.execute(
        f"SELECT {key}, count(*), total(k.end - k.start), min(k.end - k.start), max(k.end - k.start) "
        f"FROM {_GRAPHS} k WHERE {_TIMED} GROUP BY {key}"
    )
    runs = [
        KernelRun(f"CUDA graph {integer(number) or ''}".strip(), count, total / 1e3, least / 1e3, most / 1e3)
        for number, count, total, least, most in rows
    ]
    return [*runs, source.problem(_GRAPH_ADVICE, damage=False)] if runs else []


def _busy(source: Source, database: sqlite3.Connection) -> Iterable[Item]:
    busy = BusyTimes()
    for table in (_KERNELS, _GRAPHS):
        if {"start", "end"} <= (columns := _columns(database, table)):
            device = "k.deviceId" if "deviceId" in columns else "NULL"
            for own, start, end in database.execute(
                f"SELECT {device}, k.start, k.end FROM {table} k WHERE {_TIMED}"
            ):
                starts, ends = busy.of(integer(own))
                starts.append(start / 1e3)
                ends.append(end / 1e3)
    return list(busy.records(source.path))


def _kernels(source: Source, database: sqlite3.Connection, has_graphs: bool) -> Iterator[Iterable[Item]]:
    columns = _columns(database, _KERNELS)
    names = [f"k.{name}" for name in ("demangledName", "shortName") if name in columns]
    if not names or not {"start", "end"} <= columns or not _columns(database, "StringIds"):
        raise TraceError(
            f"{source.path}: is an SQLite database without Nsight's table of CUDA kernels; "
            "record with `nsys profile --trace=cuda`"
        )
    gpu = "NULL, NULL"
    if "deviceId" in columns and {"id", "computeMajor", "computeMinor"} <= _columns(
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
        f"FROM {_KERNELS} k WHERE {_TIMED} GROUP BY {key}"
    )
    found = False
    while batch := rows.fetchmany(_BATCH):
        found = True
        yield [_run(source.path, *row) for row in batch]
    (untimed,) = database.execute(f"SELECT count(*) FROM {_KERNELS} k WHERE NOT ({_TIMED})").fetchone()
    if untimed:
        yield [source.problem(f"{untimed} kernel launch(es) have no valid times and were left out")]
    elif not found and not has_graphs:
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
