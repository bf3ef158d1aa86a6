"""Each GPU's split of its time within its recording, and the rank that the others wait for."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from irlens_tui.analysis.recordings import recordings_in
from irlens_tui.model.gpu_time import GpuTime, Split
from irlens_tui.model.records import Profile
from irlens_tui.model.wording import duration, listed
from irlens_tui.workspace.facts import Facts

_TELLING_WAIT = 0.05
"""The share of the wall time by which the ranks' communication must differ to name a straggler."""
_PART_WORDS = {"compute": "compute", "communication": "communication", "copy": "copies", "idle": "idle"}


class TimedGpu(NamedTuple):
    time: GpuTime
    recording: str | None
    worker: str | None
    """`rank 3` or a host's file, if the recording has several files."""

    @property
    def name(self) -> str:
        device = "the GPU" if self.time.device is None else f"GPU {self.time.device}"
        return f"{device} of {self.worker}" if self.worker else device

    @property
    def full_name(self) -> str:
        return f"{self.name} in {self.recording}" if self.recording else self.name


class Straggler(NamedTuple):
    gpu: TimedGpu
    longest_wait_us: float
    """The most communication time that another GPU has."""

    @property
    def sentence(self) -> str:
        least = duration(self.gpu.time.whole.all_communication_us)
        return (
            f"The others probably wait for {self.gpu.name}: its communication kernels ran for {least}, "
            f"theirs for up to {duration(self.longest_wait_us)}, and such a kernel spins while it waits."
        )


def timed_gpus(facts: Facts) -> list[list[TimedGpu]]:
    """List the GPUs of each recording that has any, with the last recording first."""
    profiles = {profile.path: profile for profile in facts.of(Profile)}
    times = facts.of(GpuTime)
    recordings = []
    for recording in recordings_in(facts):
        gpus = [
            TimedGpu(time, recording.name, _worker(profiles[time.path]) if len(recording.paths) > 1 else None)
            for time in times
            if time.path in recording.paths
        ]
        recordings.append(sorted(gpus, key=lambda gpu: (len(gpu.worker or ""), gpu.worker or "")))
    return [gpus for gpus in recordings if gpus]


def _worker(profile: Profile) -> str:
    if isinstance(profile.worker, int):
        return f"rank {profile.worker}"
    return os.path.basename(profile.path).removesuffix(".xplane.pb")


def straggler_among(gpus: Sequence[TimedGpu]) -> Straggler | None:
    """Find the GPU with clearly the least communication time, among those that communicate."""
    waits = {at: gpu.time.whole.all_communication_us for at, gpu in enumerate(gpus)}
    waits = {at: wait for at, wait in waits.items() if wait}
    if len(waits) < 2:
        return None
    gpu = gpus[min(waits, key=waits.__getitem__)]
    longest = max(waits.values())
    is_clear = longest - min(waits.values()) >= _TELLING_WAIT * gpu.time.whole.wall_us
    return Straggler(gpu, longest) if is_clear else None


def percent(part: float, whole: float) -> str:
    """Word a share, and never round a part to nothing or to all."""
    share = 100 * part / whole
    if 0 < share < 1:
        return "under 1%"
    return "over 99%" if 99 < share < 100 else f"{share:.0f}%"


def split_in_words(splits: Sequence[Split]) -> str:
    """Word the parts of some GPUs' time, the largest first: `97% copies, 2% compute and 1% idle`."""
    wall = sum(split.wall_us for split in splits)
    totals = {part: sum(split.parts[part] for split in splits) for part in splits[0].parts}
    largest_first = sorted(totals.items(), key=lambda total: -total[1])
    return listed([f"{percent(time, wall)} {_PART_WORDS[part]}" for part, time in largest_first if time])
