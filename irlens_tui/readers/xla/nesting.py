"""How a module's pipelines nest. No file name says so, but the order of the files often proves it.

    3 spmd-partitioner  after shardy-xla, before spmd-partitioning
    4 spmd-cleanup      after pipeline-start
    5 spmd-cleanup      after dce
    6 spmd-partitioner  after spmd-partitioning

spmd-partitioner goes on at 6 without starting again, so spmd-cleanup ran inside it. The only pass that it
ran between 3 and 6 is spmd-partitioning, so spmd-cleanup ran inside that pass.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from irlens_tui.readers.xla.files import PIPELINE_END, PIPELINE_START, Snapshot


@dataclass
class Pipeline:
    """One run of a pipeline, such as one round of `simplification`."""

    name: str
    parts: list[Snapshot | Pipeline | HostPass] = field(default_factory=list)

    @property
    def first(self) -> Snapshot:
        first = self.parts[0]
        assert isinstance(first, Snapshot)
        return first

    @property
    def next_pass(self) -> str:
        """Return the pass that was to follow the pipeline's last snapshot."""
        return next(part.before for part in reversed(self.parts) if isinstance(part, Snapshot))


@dataclass
class HostPass:
    """A pass that ran pipelines of its own."""

    pipelines: list[Pipeline]
    end: Snapshot


@dataclass(frozen=True)
class Nesting:
    only_changes: bool
    """The dump has every pipeline's start, and every pass that reported a change."""
    differs: Callable[[Snapshot], bool]
    """Whether a snapshot's text is known to differ from the one before."""

    def pipelines(self, snapshots: Sequence[Snapshot]) -> list[Pipeline]:
        """Return the outermost pipelines among these snapshots."""
        pipelines: list[Pipeline] = []
        start = 0
        while start < len(snapshots):
            pipeline, start = self._pipeline_at(snapshots, start)
            if pipelines and pipelines[-1].next_pass == pipeline.name != pipelines[-1].name:
                pipelines[-1].parts.append(pipeline)
            else:
                pipelines.append(pipeline)
        return pipelines

    def _pipeline_at(self, snapshots: Sequence[Snapshot], start: int) -> tuple[Pipeline, int]:
        """Return the pipeline that begins at `start`, and the index after its end."""
        pipeline = Pipeline(snapshots[start].pipeline, [snapshots[start]])
        last = start
        for index in range(start + 1, len(snapshots)):
            snapshot = snapshots[index]
            if snapshot.pipeline != pipeline.name:
                continue
            between = snapshots[last + 1 : index]
            if snapshot.after == PIPELINE_START or (between and not self._goes_on(snapshots[last], snapshot)):
                break
            pipeline.parts += self._parts_up_to(snapshots[last], self.pipelines(between), snapshot)
            last = index
        return pipeline, last + 1

    def _goes_on(self, left: Snapshot, resumed: Snapshot) -> bool:
        """Say whether two snapshots are of one run of their pipeline.

        A narrow pattern can leave out a start.
        """
        if left.before in ("", PIPELINE_END):
            return False
        return self.only_changes or left.before == resumed.after

    def _parts_up_to(
        self, left: Snapshot, inner: list[Pipeline], resumed: Snapshot
    ) -> list[Snapshot | Pipeline | HostPass]:
        if any(pipeline.name == resumed.after for pipeline in inner):  # The pass is itself a pipeline.
            return [*inner, resumed]
        for index, pipeline in enumerate(inner):
            # Of several passes only the last reported a change, so it ran any pipeline that shows one.
            if left.before == resumed.after or (pipeline.name != left.before and self._changed(pipeline)):
                return [*inner[:index], HostPass(inner[index:], resumed)]
        return [*inner, resumed]

    def _changed(self, pipeline: Pipeline) -> bool:
        return len(pipeline.parts) > 1 or self.differs(pipeline.first)
