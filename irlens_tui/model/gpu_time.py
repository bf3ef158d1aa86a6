"""Where a GPU's time went, as a profile's reader works it out. Times are microseconds."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

Part = Literal["compute", "communication", "copy", "idle"]


class Split(NamedTuple):
    """A stretch of one GPU's time. Each moment counts once, so the four parts add up to the wall time."""

    wall_us: float
    compute_us: float
    communication_us: float
    """Only where no compute runs beside it."""
    copy_us: float
    """Only where no kernel runs beside it."""
    idle_us: float
    overlap_us: float
    """Where compute and communication both run. It is a part of `compute_us`."""
    longest_gap_us: float

    @property
    def parts(self) -> dict[Part, float]:
        return {
            "compute": self.compute_us,
            "communication": self.communication_us,
            "copy": self.copy_us,
            "idle": self.idle_us,
        }

    @property
    def all_communication_us(self) -> float:
        return self.communication_us + self.overlap_us


class Gap(NamedTuple):
    """A time in which the GPU did nothing, on the profile's clock."""

    start_us: float
    end_us: float

    @property
    def duration_us(self) -> float:
        return self.end_us - self.start_us


class Copies(NamedTuple):
    direction: str
    """As in `host to device, pageable`, or `memset`."""
    copies: int
    bytes: int | None
    total_us: float
    """The sum of their durations, whatever ran beside them."""


class Phase(NamedTuple):
    """All the annotated ranges of one name."""

    name: str
    ranges: int
    split: Split


HostCalls = Callable[[Sequence[Gap]], Sequence[Sequence[str]]]
"""Says for each gap which calls the host was in, outermost first. It reads the input."""


class GpuTime(NamedTuple):
    path: str
    """The path of its Profile."""
    device: int | None
    start_us: float
    whole: Split
    """From the first start of a kernel or copy to the last end."""
    steps: Sequence[tuple[int, Split]]
    phases: Sequence[Phase]
    copies: Sequence[Copies]
    gap_count: int
    longest_gaps: Sequence[Gap]
    host_calls: HostCalls
    is_host_quick: bool
    """`host_calls` takes about as long as opening the profile did."""
