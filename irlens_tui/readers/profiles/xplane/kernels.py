"""The kernel rows of an xplane: one for each kernel, launch shape and op, over all GPUs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from irlens_tui.model.records import Dims, KernelRun, Launchers
from irlens_tui.readers.profiles.tensor_cores import uses_tensor_cores
from irlens_tui.readers.profiles.xplane.gpu import Activity, split_op
from irlens_tui.readers.profiles.xplane.hlo import EmbeddedPrograms

_DETAIL = re.compile(r"(?<!\S)(\w+):(\d{1,18}(?:,\d{1,18}){0,2})(?!\S)")
"""`regs:32` or `grid:64,1,1`"""


class _Launch(NamedTuple):
    grid: Dims | None
    block: Dims | None
    registers: int | None
    shared_bytes: int | None


def kernel_runs(activities: Iterable[Activity], programs: EmbeddedPrograms) -> Iterator[KernelRun]:
    rows: defaultdict[tuple[str, _Launch, str | None, str], list[Activity]] = defaultdict(list)
    for activity in activities:
        if activity.details:
            op = activity.op_name or split_op(activity.framework_op)[0]
            rows[activity.name, _launch(activity.details), activity.gpu.arch, op].append(activity)
    for (name, launch, arch, op), alike in rows.items():
        times = replace(alike[0].times)
        for other in alike[1:]:
            times.add(other.times)
        hints = {split_op(activity.hinted_op)[0] if activity.op_name is None else "" for activity in alike}
        by_time = sorted(alike, key=lambda activity: -activity.times.total)
        longest = by_time[0]
        yield KernelRun(
            name,
            times.count,
            times.total / 1e6,
            times.least / 1e6,
            times.most / 1e6,
            *launch,
            arch,
            op or (hints.pop() if len(hints) == 1 else "") or None,
            tensor_cores=uses_tensor_cores(name),
            origin=partial(programs.origin, longest.program, longest.instruction, longest.module),
            launchers=partial(
                Launchers, (), tuple(dict.fromkeys(line for each in by_time for line in each.lines))
            ),
        )


@lru_cache(maxsize=4096)
def _launch(details: str) -> _Launch:
    """Parse a launch's details. The file's `occ_pct` is not used, since it can be a placeholder 0."""
    values = {key: tuple(map(int, value.split(","))) for key, value in _DETAIL.findall(details)}
    grid, block = ((*values[key], 1, 1)[:3] if key in values else None for key in ("grid", "block"))
    return _Launch(grid, block, values.get("regs", (0,))[0] or None, _shared_bytes(values))


def _shared_bytes(values: Mapping[str, Dims]) -> int | None:
    for keys in (("group_mem",), ("static_shared", "dynamic_shared"), ("shm",)):
        if sizes := [values[key][0] for key in keys if key in values]:
            return sum(sizes)
    return None
