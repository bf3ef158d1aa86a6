"""The op rows of an xplane: those of the devices, or failing that the host's."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.records import OpRun, Peaks
from irlens_tui.model.stack import Frame
from irlens_tui.readers.json_text import string
from irlens_tui.readers.profiles.devices import GIB
from irlens_tui.readers.profiles.spans import Spans
from irlens_tui.readers.profiles.xplane.costs import instruction_arithmetic, instruction_cost
from irlens_tui.readers.profiles.xplane.gpu import COMMAND_BUFFER, Activity, split_op
from irlens_tui.readers.profiles.xplane.hlo import EmbeddedPrograms
from irlens_tui.readers.profiles.xplane.messages import text
from irlens_tui.readers.profiles.xplane.planes import EventLine, Plane, Stats, number, program_id
from irlens_tui.readers.profiles.xplane.shapes import shape_text
from irlens_tui.readers.profiles.xplane.wire import Wire

_TYPE_SUFFIX = re.compile(r"\[.*|(?<=\w)_\d+$", re.DOTALL)
_TENSORFLOW_OP = re.compile(r"[\w.][\w./>-]*:[A-Z_]\w*")
_LATEST_PS = 1 << 61


@dataclass(frozen=True, slots=True)
class _Op:
    name: str
    program: int | None = None
    module: str = ""
    op_name: str = ""
    type: str = ""
    recorded_cost: tuple[float | None, float | None] | None = None
    peaks: Peaks | None = None


@dataclass(slots=True)
class _Times:
    count: int = 0
    total_ps: int = 0
    self_ps: int = 0


_Totals = defaultdict[_Op, _Times]


def op_runs(
    activities: Sequence[Activity], planes: Sequence[Plane], wire: Wire, programs: EmbeddedPrograms
) -> Iterator[OpRun]:
    totals: _Totals = defaultdict(_Times)
    _add_gpu_ops(totals, activities)
    for plane in planes:
        if plane.name.startswith("/device:TPU"):
            _add_tpu_ops(totals, plane, wire)
    # Beside device ops, the host's are only their launches.
    if not totals:
        for plane in planes:
            if plane.name.startswith("/host:CPU"):
                _add_host_ops(totals, plane, wire)
    for op in sorted(totals, key=lambda op: op.program or 0):
        checkpoint()
        yield _run(op, totals[op], programs)


def _add_gpu_ops(totals: _Totals, activities: Iterable[Activity]) -> None:
    launches: defaultdict[tuple[_Op, str], list[int]] = defaultdict(list)
    for activity in activities:
        if op := _gpu_op(activity):
            totals[op].total_ps += activity.times.total
            totals[op].self_ps += activity.times.total
            launches[op, activity.gpu.name].append(activity.times.count)
    for (op, _), counts in launches.items():
        totals[op].count += _runs(counts)


def _runs(launches: Sequence[int]) -> int:
    """Infer how often an op ran on one GPU from how often each of its kernels did.

    Some kernels run several times for each op, and the profile may have missed a launch of others.
    """
    typical = sorted(launches)[(len(launches) - 1) // 2]
    return max(count for count in launches if count < 2 * typical)


def _gpu_op(activity: Activity) -> _Op | None:
    name, kind = split_op(activity.framework_op)
    if not name:
        name, kind = split_op(activity.hinted_op)
    op = _Op(activity.instruction, activity.program, activity.module, peaks=activity.gpu.peaks)
    if activity.op_name is not None:
        return op
    if activity.instruction.startswith(COMMAND_BUFFER):
        return replace(op, name=f"{activity.name} in {activity.instruction}", type="command buffer")
    return replace(op, name=op.name or name, op_name=name, type=kind) if op.name or name else None


def _add_tpu_ops(totals: _Totals, plane: Plane, wire: Wire) -> None:
    peaks = _tpu_peaks(plane.stats)
    on_device = plane.prefixes(["device_offset_ps", "device_duration_ps"])

    def describe(metadata: Any, stats: Stats) -> _Op:
        name = text(metadata.display_name) or text(metadata.name).partition(" ")[0].lstrip("%")
        op_name, kind = split_op(string(stats.get("tf_op")))
        cost = (number(stats, "flops"), number(stats, "bytes_accessed"))
        return _Op(name, program_id(stats), "", op_name, kind, None if cost == (None, None) else cost, peaks)

    def times(event: Any) -> tuple[int, int]:
        stats = plane.decode([stat for stat in event.stats if stat.startswith(on_device)])
        start = number(stats, "device_offset_ps")
        duration = number(stats, "device_duration_ps")
        return _host_times(event) if start is None or duration is None else (int(start), int(duration))

    _add_nested(
        totals, plane, wire, [line for line in plane.lines if line.name == "XLA Ops"], describe, times
    )


def _tpu_peaks(stats: Stats) -> Peaks | None:
    teraflops = number(stats, "peak_teraflops_per_second") or 0
    gigabytes = number(stats, "peak_hbm_bw_gigabytes_per_second") or 0
    name = string(stats.get("device_type_string")) or "the TPU"
    peaks = Peaks(name, teraflops * 1e3 or None, gigabytes * 1e9 / GIB or None, "as recorded in the profile")
    return peaks if teraflops or gigabytes else None


def _add_host_ops(totals: _Totals, plane: Plane, wire: Wire) -> None:
    def describe(metadata: Any, stats: Stats) -> _Op | None:
        name = text(metadata.name)
        instruction = string(stats.get("hlo_op"))
        if instruction:  # Launch calls and `end: x` markers carry the instruction too.
            op = _Op(instruction, program_id(stats), string(stats.get("hlo_module")))
            return op if name.startswith(instruction) else None
        if name.startswith("Iterator::"):
            return _Op(name, op_name=name, type="Dataset")
        op_name, kind = split_op(name)
        return (
            _Op(op_name, op_name=op_name, type=kind) if op_name and _TENSORFLOW_OP.fullmatch(name) else None
        )

    _add_nested(totals, plane, wire, plane.lines, describe, _host_times)


def _host_times(event: Any) -> tuple[int, int]:
    return event.offset_ps, event.duration_ps


def _add_nested(
    totals: _Totals,
    plane: Plane,
    wire: Wire,
    lines: Iterable[EventLine],
    describe: Callable[[Any, Stats], _Op | None],
    times: Callable[[Any], tuple[int, int]],
) -> None:
    """Add the times of lines in which a loop's event encloses the events of its body."""
    wanted = plane.prefixes(["hlo_op", "hlo_module", "program_id"])
    known: dict[Hashable, _Times | None] = {}
    for line in lines:
        spans: Spans[_Times] = Spans()
        for events in plane.events(wire, line):
            checkpoint()
            for event in events:
                key = (event.metadata_id, tuple([stat for stat in event.stats[:] if stat.startswith(wanted)]))
                if key not in known:
                    metadata = plane.metadata(key[0])
                    op = describe(metadata, plane.decode([*metadata.stats, *key[1]]))
                    known[key] = totals[op] if op else None
                if op_times := known[key]:
                    start, duration = times(event)
                    if abs(start) < _LATEST_PS and 0 <= duration < _LATEST_PS:
                        spans.add(start, start + duration, op_times)
        for at, _, duration, self_ps in spans.closing():
            op_times = spans.labels[at]
            op_times.count += 1
            op_times.total_ps += duration
            op_times.self_ps += self_ps


def _run(op: _Op, times: _Times, programs: EmbeddedPrograms) -> OpRun:
    program = programs.get(op.program)
    instruction = program.find(op.name) if program else None
    op_name = op.op_name
    kind = op.type
    cost = op.recorded_cost
    arithmetic = shape = source = None
    shared_with: tuple[Frame, ...] = ()
    if program and instruction:
        arithmetic = None if cost else instruction_arithmetic(program, instruction)
        shape = " ".join(map(shape_text, instruction.operands or [instruction.proto.shape]))
        source, shared_with = program.lines(instruction)
        op_name = op_name or instruction.op_name
        kind = kind or text(instruction.proto.metadata.op_type)
        kind = kind if op_name else instruction.opcode
        cost = cost or instruction_cost(program, instruction)
    flops, moved = (None if each is None else each * times.count for each in cost or (None, None))
    is_instruction = op.program is not None or bool(op.module)
    return OpRun(
        op.name,
        times.count,
        times.total_ps / 1e6,
        times.self_ps / 1e6,
        programs.title(op.program, op.module),
        op_name or None,
        kind or _TYPE_SUFFIX.sub("", op_name.rpartition("/")[2]) or None,
        flops,
        moved,
        cost_us=times.total_ps / 1e6,
        estimated=op.recorded_cost is None and (flops, moved) != (None, None),
        peaks=op.peaks if (flops, moved) != (None, None) else None,
        origin=partial(programs.origin, op.program, op.name if is_instruction else "", op.module),
        arithmetic=arithmetic,
        shape=shape,
        source=source,
        shared_with=shared_with,
        compiled=programs.compiled(op.program, op.name) if instruction else None,
    )
