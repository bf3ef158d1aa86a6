"""Says so wherever a step's diff is not certain to be the work of one whole pass."""

from collections.abc import Sequence
from typing import NamedTuple

from irlens_tui.readers.xla.files import FIRST, LAST, PIPELINE_END, PIPELINE_START, Snapshot

NO_PASSES = "No passes were dumped; to see each one, add --xla_dump_hlo_pass_re=.* to XLA_FLAGS."
ONLY_FINAL = (
    "Only the final program was dumped, as after a hit in JAX's compilation cache; to see each pass, set "
    "JAX_ENABLE_COMPILATION_CACHE=false and add --xla_dump_hlo_pass_re=.* to XLA_FLAGS."
)
OTHER_PATTERN = (
    "only one run's file names show --xla_dump_hlo_pass_re=.*, which dumps just the passes that report a "
    "change; record both with the same pattern"
)
NO_TEXT = "The HLO was dumped only as protos or drawings; add --xla_dump_hlo_as_text to XLA_FLAGS."
_SHARED = ("and earlier",)
"""Marks a step whose diff may well be the work of other passes."""


class Caveat(NamedTuple):
    note: str = ""
    marks: tuple[str, ...] = ()


def only_changes_dumped(snapshots: Sequence[Snapshot]) -> bool:
    """Say whether the names prove that the pattern was `.*`, which skips only passes with no change.

    Any other pattern dumps both sides of each pass that it matches, so each file has a neighbour's name.
    """
    steps = [snapshot for snapshot in snapshots if snapshot.pipeline]
    if any(step.number != number for number, step in enumerate(steps)):
        return False  # The neighbour may just be missing, as that of the last step may be.
    ended = {step.after for step in steps}
    begun = {step.before for step in steps}
    closed = {step.pipeline for step in steps if step.before == PIPELINE_END}
    alone = [
        step for step in steps[:-1] if step.before not in ended and step.before not in ("", PIPELINE_END)
    ]
    if any(step.after != PIPELINE_START and step.after not in begun for step in alone):
        return True
    # The pattern `pipeline` dumps starts without their first pass too, but then also each end.
    # One start alone may be that of the pipeline that crashed.
    return sum(step.after == PIPELINE_START and step.pipeline not in closed for step in alone) > 1


def caveat(previous: Snapshot, snapshot: Snapshot, outer_pass: str, only_changes: bool) -> Caveat:
    """Return what to know about the diff between two snapshots, such as passes that were not dumped.

    `outer_pass` is the pass that the snapshot was taken in or at the end of, if that ran pipelines.
    """
    if snapshot == LAST:
        if previous == FIRST:
            return Caveat(NO_PASSES)
        return Caveat("Not a pass: this shows whatever ran after the last dumped one.")
    if snapshot.number != max(previous.number, -1) + 1:
        return Caveat(
            "The files of the steps just before are missing, so their changes show here too.", _SHARED
        )
    if snapshot.after == PIPELINE_START:
        if outer_pass:
            return Caveat(
                f"Part of {outer_pass}: what it did before it ran its pipeline {snapshot.pipeline}."
            )
        return Caveat(f"Not a pass: any change here was made before the pipeline {snapshot.pipeline} began.")
    if not snapshot.before:
        inside = f"A snapshot from inside the pass {snapshot.pipeline}."
        if snapshot.pipeline in (previous.pipeline, previous.before):
            return Caveat(inside)
        return _after(inside, _not_dumped(previous, only_changes))
    if previous.before != snapshot.after and snapshot.after in (previous.pipeline, outer_pass):
        return Caveat(f"The end of {snapshot.after}: only what it did after the step before shows here.")
    gap = Caveat() if previous.before == snapshot.after else _not_dumped(previous, only_changes)
    return _after(f"Run by the pass {outer_pass}.", gap) if outer_pass else gap


def _after(sentence: str, caveat: Caveat) -> Caveat:
    return caveat._replace(note=f"{sentence} {caveat.note}".rstrip())


def _not_dumped(previous: Snapshot, only_changes: bool) -> Caveat:
    if only_changes:
        return Caveat()  # The passes that XLA left out reported no change, so the diff is this pass's alone.
    since = f", from {previous.before} on," if previous.before not in ("", PIPELINE_END) else ""
    return Caveat(
        f"Earlier passes{since} were not dumped, so their changes show here too; "
        "--xla_dump_hlo_pass_re=.+ dumps them all.",
        _SHARED,
    )
