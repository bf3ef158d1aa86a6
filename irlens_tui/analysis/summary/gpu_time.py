"""How the split of the GPU time differs between two runs. The kernels alone show no copies or idling."""

from collections.abc import Sequence
from statistics import fmean

from irlens_tui.analysis.gpu_time import TimedGpu, split_in_words, timed_gpus
from irlens_tui.analysis.summary.rows import Row
from irlens_tui.model.gpu_time import Split
from irlens_tui.model.wording import duration
from irlens_tui.workspace.two_runs import TwoRuns

_TELLING_SHARE = 0.02
"""A part that changed by less of the wall time is not named."""


def time_split_change(runs: TwoRuns) -> tuple[Row, float] | None:
    """Compare the mean step, or without step marks the shares of the parts. Return a row and its weight."""
    recordings = [timed_gpus(run.facts) for run in (runs.old.workspace, runs.new.workspace)]
    if not all(recordings):
        return None
    old, new = (last for last, *_ in recordings)
    old_step = _mean_step(old)
    new_step = _mean_step(new)
    if old_step and new_step:
        return _step_change(old_step, new_step)
    return _share_change([gpu.time.whole for gpu in old], [gpu.time.whole for gpu in new])


def _mean_step(gpus: Sequence[TimedGpu]) -> Split | None:
    """Average the steps in which a GPU worked. A profiler may stop recording in the last one."""
    splits = [split for gpu in gpus for _, split in gpu.time.steps if split.idle_us < split.wall_us]
    return Split(*map(fmean, zip(*splits, strict=True))) if splits else None


def _step_change(old: Split, new: Split) -> tuple[Row, float]:
    longer = max(old.wall_us, new.wall_us)
    changes = {part: abs(new.parts[part] - time) / longer for part, time in old.parts.items()}
    parts = [
        f"{part} {duration(old.parts[part])} → {duration(new.parts[part])}"
        for part in sorted(changes, key=lambda part: -changes[part])
        if changes[part] >= _TELLING_SHARE
    ]
    text = "; ".join([f"mean step {duration(old.wall_us)} → {duration(new.wall_us)}", *parts])
    return Row("time", text, "mean step", old.wall_us, new.wall_us, table="steps"), max(changes.values())


def _share_change(old: Sequence[Split], new: Sequence[Split]) -> tuple[Row, float]:
    def shares(splits: Sequence[Split]) -> list[float]:
        wall = sum(split.wall_us for split in splits)
        return [sum(split.parts[part] for split in splits) / wall for part in splits[0].parts]

    weight = max(abs(after - before) for before, after in zip(shares(old), shares(new), strict=True))
    text = f"GPU time was {split_in_words(old)}; it is {split_in_words(new)}"
    return Row("time", text, "split of the GPU time", table="steps"), weight
