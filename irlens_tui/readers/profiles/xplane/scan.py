"""Reads an xplane's GPU kernels at once, and its ops on request."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

from irlens_tui.model.node import Item
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.model.records import OpGrouping, OpLog, OpRun, Profile
from irlens_tui.readers.profiles.time_split import GpuTimes
from irlens_tui.readers.profiles.xplane.gpu import Activity, find_instructions, read_gpu
from irlens_tui.readers.profiles.xplane.hlo import STEP_THAT_RUNS, EmbeddedPrograms
from irlens_tui.readers.profiles.xplane.host import HOST, host_spans, read_steps
from irlens_tui.readers.profiles.xplane.kernels import kernel_runs
from irlens_tui.readers.profiles.xplane.messages import text
from irlens_tui.readers.profiles.xplane.ops import op_runs
from irlens_tui.readers.profiles.xplane.planes import Plane
from irlens_tui.readers.profiles.xplane.wire import UNBOUNDED, Damaged, Wire
from irlens_tui.storage.source import Source

_PLANE = 1
_REMARKS = {2: "error", 3: "warning"}
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}".encode()
_RUNS_PER_BATCH = 1000
_RECORDING_FOLDER = re.compile(r"(?:/plugins/profile/[^/]+|/\d{4}(?:_\d\d){5})$")
"""The folder that the profiler makes for one recording: `plugins/profile/2026_03_04_10_11_00`."""


def read_xplane(source: Source) -> Iterator[Iterable[Item]]:
    # The first length is in these bytes, and no plane is long enough to be spelt like this.
    if _REPLACEMENT in source.peek(8)[1:4]:
        raise TraceError(
            f"{source.path}: the profile is damaged: it was converted as if it were text, which replaced "
            "its bytes; copy the original again in binary mode"
        )
    profile = _Profile(source)
    for _ in profile.read():
        yield ()
    if not profile.planes:
        cause = profile.problems[0].message if profile.problems else "the profile is empty"
        raise TraceError(f"{source.path}: {cause}; copy or record it again")
    yield [Profile(source.path, "XLA", profile.job(), source.name)]
    runs = kernel_runs(profile.activities, profile.programs)
    while batch := list(islice(runs, _RUNS_PER_BATCH)):
        yield batch
    times = profile.times.records(source.path, lambda gaps, _: host_spans(profile.planes, Wire(source), gaps))
    yield [*profile.problems, *profile.new_losses(), *times]
    yield [OpLog(profile.ops, STEP_THAT_RUNS)]


class _Profile:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.planes: list[Plane] = []
        self.activities: list[Activity] = []
        self.times = GpuTimes()
        self.programs = EmbeddedPrograms(source)
        self.problems: list[Problem] = []
        self._ops: list[OpRun] | None = None

    def read(self) -> Iterator[None]:
        wire = Wire(self._source)
        at = 0
        try:
            for field in wire.fields(0, UNBOUNDED):
                if field.number == _PLANE:
                    yield from self._read_plane(Plane(field), wire)
                elif field.number in _REMARKS:
                    remark = (
                        f"the profiler's {_REMARKS[field.number]}: {text(wire.read(field.start, field.end))}"
                    )
                    self.problems.append(self._source.problem(remark, damage=False))
                at = field.end
        except Damaged as error:
            self._report(f"the data from byte {at} on {error}")
        for plane in self.planes:
            if plane.name == HOST and self.activities:
                yield from read_steps(plane, wire, self.times)
        yield from find_instructions(self.activities, self.programs)

    def _read_plane(self, plane: Plane, wire: Wire) -> Iterator[None]:
        try:
            yield from plane.load(wire)
        except Damaged as error:
            # The names come after the events, so a part of a plane is of no use.
            self._report(f"{plane.name[:40] or 'a plane'}, at byte {plane.field.at}, {error}")
            return
        self.planes.append(plane)
        for entry in plane.entries:
            self.programs.add(plane, entry)
            yield
        if plane.name.startswith("/device:GPU"):
            number = plane.name.rpartition(":")[2]
            work = self.times.devices[int(number) if number.isdecimal() and len(number) < 9 else None]
            yield from read_gpu(plane, wire, self.activities, work)

    def job(self) -> Hashable:
        """Identify the recording by its folder. Files that were moved must also have started together."""
        folder = os.path.abspath(self._source.folder)
        if _RECORDING_FOLDER.search(folder):
            return folder
        environments = (plane for plane in self.planes if plane.name == "Task Environment")
        return folder, tuple(plane.stats.get("profile_start_time") for plane in environments)

    def _report(self, damage: str) -> None:
        self.problems.append(self._source.problem(f"the profile is damaged: {damage} and was left out"))

    def new_losses(self) -> list[Problem]:
        return [self._source.problem(losses) for plane in self.planes if (losses := plane.new_losses())]

    def ops(self, grouping: OpGrouping) -> list[OpRun | Problem]:
        """Return the runs of the ops.

        They serve any grouping, since an instruction has one shape and line.
        """
        if self._ops is None:
            self._ops = list(op_runs(self.activities, self.planes, Wire(self._source), self.programs))
        return [*self._ops, *self.new_losses()]
