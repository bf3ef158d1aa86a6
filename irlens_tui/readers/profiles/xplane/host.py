"""What the host of an xplane did: its step marks, and the calls that explain a GPU's gaps."""

from collections.abc import Iterator, Sequence

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.gpu_time import Gap
from irlens_tui.readers.profiles.time_split import GpuTimes, HostSpan
from irlens_tui.readers.profiles.xplane.messages import text
from irlens_tui.readers.profiles.xplane.planes import Plane
from irlens_tui.readers.profiles.xplane.wire import Wire

HOST = "/host:CPU"


def read_steps(plane: Plane, wire: Wire, times: GpuTimes) -> Iterator[None]:
    """Add the ranges of `jax.profiler.StepTraceAnnotation` and its like, pausing now and then."""
    of_steps = plane.prefixes(["step_num"])
    for line in plane.lines if of_steps else ():
        for events in plane.events(wire, line):
            for event in events:
                if marks := [stat for stat in event.stats[:] if stat.startswith(of_steps)]:
                    start = line.start_us + event.offset_ps / 1e6
                    step = plane.decode(marks).get("step_num")
                    times.add_range(f"step {step}", start, start + max(0, event.duration_ps) / 1e6)
            yield


def host_spans(planes: Sequence[Plane], wire: Wire, gaps: Sequence[Gap]) -> Iterator[HostSpan]:
    """Yield the host's events that are long enough to explain a gap."""
    shortest_ps = min((gap.duration_us for gap in gaps), default=0) * 1e6 / 2
    for plane in planes:
        for line in plane.lines if plane.name == HOST else ():
            for events in plane.events(wire, line):
                checkpoint()
                for event in events:
                    if event.duration_ps >= shortest_ps:
                        start = line.start_us + event.offset_ps / 1e6
                        name = text(plane.metadata(event.metadata_id).name)
                        yield HostSpan(line.id, start, start + event.duration_ps / 1e6, name)
