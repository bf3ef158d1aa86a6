"""Many ranks in few words."""

from collections.abc import Sequence
from itertools import groupby


def rank_list(ranks: Sequence[int]) -> str:
    """As in "rank 1" and "ranks 0, 2-511"."""
    runs = [[rank for _, rank in run] for _, run in groupby(enumerate(ranks), lambda at: at[1] - at[0])]
    listed = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"rank {listed}" if len(ranks) == 1 else f"ranks {listed}"
