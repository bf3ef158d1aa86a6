"""A module's snapshots as steps, in the pipelines and passes that they were taken in."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

from irlens_tui.model.node import Item, Node, StepInput
from irlens_tui.model.problem import Problem, TraceError
from irlens_tui.readers.base import repeated_slug
from irlens_tui.readers.xla.caveats import NO_TEXT, Caveat, caveat, only_changes_dumped
from irlens_tui.readers.xla.files import FIRST, LAST, PIPELINE_START, DumpFile, Snapshot
from irlens_tui.readers.xla.nesting import HostPass, Nesting, Pipeline

_MIXED = (
    "Several runs wrote this module to one folder, so from step {} on its files are not compared; "
    "dump to an empty folder."
)
_NO_INPUT = "No earlier snapshot of this module was dumped."


class PassKey(NamedTuple):
    """The key of a node that a dump has only if its pattern matched."""

    parent: Hashable
    kind: Literal["pipeline", "pass", "step"]
    snapshot: Snapshot
    only_changes: bool
    """See `only_changes_dumped`. Another run learns from it whether the two patterns differ."""


class _Place(NamedTuple):
    """Where in the tree the next nodes go."""

    parent: Hashable
    outer_pass: str = ""

    def below(self, group: Node) -> "_Place":
        return _Place(group.key, self.outer_pass)


def pass_nodes(module: Hashable, files: Sequence[DumpFile]) -> Iterator[Item]:
    by_snapshot: dict[Snapshot, DumpFile] = {}
    for file in files:
        if file.snapshot and (file.is_hlo_text or file.snapshot not in by_snapshot):
            by_snapshot[file.snapshot] = file
    return _Steps(by_snapshot).nodes(_Place(module))


class _Steps:
    def __init__(self, files: dict[Snapshot, DumpFile]) -> None:
        self._files = files
        self._snapshots = sorted(files)
        self._previous = {later: earlier for earlier, later in pairwise(self._snapshots)}
        self._mixed_from = next(
            (a.number for a, b in pairwise(self._snapshots) if a.number == b.number), None
        )
        self._only_changes = only_changes_dumped(self._snapshots)
        self._stretches = _stretch_slugs(self._snapshots)
        self._keys: dict[Snapshot, Hashable] = {}

    def nodes(self, module: _Place) -> Iterator[Item]:
        if self._mixed_from is not None:
            yield Problem(self._files[self._snapshots[0]].source.path, _MIXED.format(self._mixed_from))
        nesting = Nesting(self._only_changes, self._differs)
        pipelines = nesting.pipelines([snapshot for snapshot in self._snapshots if snapshot.pipeline])
        first = [FIRST] if FIRST in self._files else []
        last = [LAST] if LAST in self._files else []
        yield from self._parts([*first, *pipelines, *last], module)

    def _differs(self, snapshot: Snapshot) -> bool:
        file = self._files[snapshot]
        previous = self._files[self._previous[snapshot]]
        try:
            return file.is_hlo_text and previous.is_hlo_text and file.size() != previous.size()
        except TraceError:
            return False  # Opening that step reports why.

    def _parts(self, parts: Sequence[Snapshot | Pipeline | HostPass], place: _Place) -> Iterator[Node]:
        totals = Counter(part.name for part in parts if isinstance(part, Pipeline))
        seen: Counter[str] = Counter()
        for part in parts:
            if isinstance(part, Pipeline):
                seen[part.name] += 1
                # In front, where a narrow tree does not cut it off.
                count = f"{seen[part.name]}/{totals[part.name]} " if totals[part.name] > 1 else ""
                yield from self._pipeline(part, count + part.name, place)
            elif isinstance(part, HostPass):
                yield from self._pass(part, place)
            else:
                yield self._step(part, place)

    def _pipeline(self, pipeline: Pipeline, label: str, place: _Place) -> Iterator[Node]:
        group = Node(
            PassKey(place.parent, "pipeline", pipeline.first, self._only_changes),
            place.parent,
            pipeline.name,
            slug=self._stretches[pipeline.first],
            label=label,
            order=pipeline.first.number,
        )
        yield group
        yield from self._parts(pipeline.parts, place.below(group))

    def _pass(self, outer: HostPass, place: _Place) -> Iterator[Node]:
        name = outer.end.after
        first = outer.pipelines[0].first.number
        slug = f"{name}.{first:04}-{outer.end.number:04}"
        key = PassKey(place.parent, "pass", outer.end, self._only_changes)
        group = Node(key, place.parent, name, slug=slug, order=first)
        yield group
        yield from self._parts([*outer.pipelines, outer.end], place.below(group)._replace(outer_pass=name))

    def _step(self, snapshot: Snapshot, place: _Place) -> Node:
        file = self._files[snapshot]
        previous = self._previous.get(snapshot)
        if previous:
            step_caveat = caveat(previous, snapshot, place.outer_pass, self._only_changes)
        else:
            step_caveat = Caveat() if snapshot == FIRST else Caveat(_NO_INPUT)
        if self._mixed_from is not None and snapshot.number >= self._mixed_from:
            previous = None
            step_caveat = Caveat(_MIXED.format(self._mixed_from), ("mixed runs",))
        # A node cannot move, so one that a later file shows to be nested must be a new node.
        key = PassKey(place.parent, "step", snapshot, self._only_changes)
        self._keys[snapshot] = key if snapshot.pipeline else (place.parent, snapshot)
        spans_passes = bool(step_caveat.marks) or (snapshot == LAST and previous is not None)
        step = Node(
            self._keys[snapshot],
            place.parent,
            snapshot.after,
            "step",
            order=snapshot.number,
            marks=step_caveat.marks,
            note=step_caveat.note if file.is_hlo_text else NO_TEXT,
            text=partial(file.text, "hlo") if file.is_hlo_text else None,
            input=StepInput(self._keys[previous] if previous else None, spans_passes=spans_passes),
            is_result=snapshot == LAST,
            details=file.details,
        )
        if not snapshot.pipeline:
            return step
        name = shown = snapshot.after
        if name == PIPELINE_START:
            name = place.outer_pass or name
            shown = place.outer_pass or "(start)"
        return step._replace(
            name=name,
            slug=f"{snapshot.number:04}.{name}",
            label=f"{snapshot.number} {shown}",
        )


def _stretch_slugs(snapshots: Sequence[Snapshot]) -> dict[Snapshot, str]:
    """Number each unbroken stretch of a pipeline within the module: `fusion`, `fusion~2`.

    A pipeline's id ends in that of its first stretch.
    """
    slugs = {}
    counts: Counter[str] = Counter()
    for previous, snapshot in pairwise([FIRST, *snapshots]):
        name = snapshot.pipeline
        if previous.pipeline != name or snapshot.after == PIPELINE_START:
            counts[name] += 1
        slugs[snapshot] = repeated_slug(name, counts[name])
    return slugs
