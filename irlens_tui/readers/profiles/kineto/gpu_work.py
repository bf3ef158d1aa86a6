"""Notes when each kernel, copy, launch and annotation of a PyTorch profile happened, in the first pass."""

import math
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from irlens_tui.readers.json_text import integer, mapping, string
from irlens_tui.readers.profiles.kineto.events import KinetoEvent
from irlens_tui.readers.profiles.time_split import GpuTimes, step_number

COPIES = ("gpu_memcpy", "gpu_memset", "Memcpy", "Memset")
LONGEST_US = 1e12
LATEST_US = 9e15
_NUMBERS = (int, float)


class GpuWork:
    def __init__(self) -> None:
        self.times = GpuTimes()
        self.launches = array("d")
        """Each call's time and correlation id. The ids grow with the time, so they are the order."""

    def add_copy(self, event: KinetoEvent) -> None:
        if span := span_of(event):
            args = mapping(event.get("args"))
            order = integer(args.get("correlation")) or math.nan
            device = self.times.devices[integer(args.get("device"))]
            device.add_copy(string(event.get("name")), integer(args.get("bytes")), *span, order)

    def add_range(self, event: KinetoEvent) -> None:
        """Note an annotation. Older profiles file a step's mark among the ops."""
        name = string(event.get("name"))
        is_wanted = event.get("cat") == "user_annotation" or step_number(name) is not None
        if is_wanted and (span := span_of(event)):
            self.times.add_range(name, *span)

    def first_launches(self, times: Sequence[float]) -> Sequence[float]:
        if not self.launches:
            return [-math.inf] * len(times)  # Nothing is known to be launched before any of them.
        least = [math.inf] * (len(times) + 1)
        for time, correlation in zip(self.launches[::2], self.launches[1::2], strict=True):
            place = bisect_right(times, time)
            if correlation < least[place]:
                least[place] = correlation
        return list(accumulate(reversed(least[1:]), min))[::-1]


def span_of(event: KinetoEvent) -> tuple[float, float] | None:
    """Return an event's start and end, if it has valid ones."""
    start = event.get("ts")
    duration = event.get("dur")
    if not (isinstance(start, _NUMBERS) and isinstance(duration, _NUMBERS)):
        return None
    return (start, start + duration) if abs(start) < LATEST_US and 0 <= duration < LONGEST_US else None
