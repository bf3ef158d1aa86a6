"""Sorts a section's records into graphs and their lowerings. File order is not diff order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from irlens_tui.readers.torch import names
from irlens_tui.readers.torch.records import TorchRecord

_LOWERING_ARTIFACTS = ("fx_graph_", "inductor_", names.KERNEL_INFO)


@dataclass
class Lowering:
    """One run of Inductor: from a post-grad graph to code."""

    records: list[TorchRecord] = field(default_factory=list)
    stage: int = -1
    pass_number: int = -1

    @property
    def aot_number(self) -> str:
        """Return the `0` of `0_forward`, or "" until there is code."""
        return self._aot_id.partition("_")[0]

    @property
    def direction(self) -> str:
        """Return "forward", "backward" or "inference", or "" until there is code."""
        return self._aot_id.partition("_")[2]

    @property
    def _aot_id(self) -> str:
        return next((record.aot_id for record in self.records if record.aot_id), "")

    @property
    def cached(self) -> bool:
        return any(record.shows_cache_hit for record in self.records)


@dataclass
class TracedGraph:
    """What one call of the backend logged. A compile has several under DDP, or after a restart."""

    records: list[TorchRecord] = field(default_factory=list)
    """The stages before Inductor, and any pairs of before and after among them."""
    stages: set[str] = field(default_factory=set)
    forward: Lowering | None = None
    """Also the only lowering of an inference graph."""
    backward: Lowering | None = None
    detached: bool = False
    """A lowering on its own: the log does not say which graph it belongs to."""

    @property
    def trains(self) -> bool:
        # Old logs call an inference graph a forward graph, so that name alone shows nothing.
        by_code = self.forward is not None and self.forward.direction == "forward"
        return by_code or self.backward is not None or bool(self.stages & {names.JOINT, names.BACKWARD})


def lowering_stage(name: str) -> int | None:
    if name in names.LOWERING:
        return names.LOWERING[name]
    if name.startswith("vllm_post_grad."):
        return None if pass_number(name) is None else names.PASS
    return names.PASS if name.endswith("_post_grad") and not names.pair_side(name) else None


def pass_number(name: str) -> int | None:
    match = names.VLLM_PASS.fullmatch(name)
    return int(match[1]) if match and match[1] else None


def sort_records(records: Iterable[TorchRecord]) -> tuple[list[TracedGraph], list[TorchRecord]]:
    """Sort the records into graphs, and the artifacts that belong to no lowering."""
    runs: list[TracedGraph | Lowering] = []
    artifacts = []
    for record in records:
        name = record.name
        run = runs[-1] if runs else None
        if name in names.TRACING:
            if not isinstance(run, TracedGraph) or name in run.stages:
                runs.append(run := TracedGraph())
            run.stages.add(name)
        elif name.startswith(names.INDUCTOR_PASS):
            if run is None:
                runs.append(run := TracedGraph())
        elif (stage := lowering_stage(name)) is not None:
            number = pass_number(name) if stage == names.PASS else None
            if not isinstance(run, Lowering) or not _continues(run, stage, number):
                runs.append(run := Lowering())
            run.stage = stage
            if number is not None:
                run.pass_number = number
        elif names.pair_side(name) or name.startswith("vllm_post_grad."):
            if run is None:
                runs.append(run := TracedGraph())
        elif not (isinstance(run, Lowering) and name.startswith(_LOWERING_ARTIFACTS)):
            artifacts.append(record)
            continue
        run.records.append(record)
    return _Matcher().match(runs), artifacts


def _continues(lowering: Lowering, stage: int, number: int | None) -> bool:
    if stage == lowering.stage == names.PASS:
        return number is None or number >= lowering.pass_number
    return stage > lowering.stage


class _Matcher:
    """Gives each lowering to its graph, or to none where that would be a guess."""

    def __init__(self) -> None:
        self._graphs: list[TracedGraph] = []
        self._owed_backward: dict[str, TracedGraph] = {}
        """By AOT number, or where the code has none, by position."""
        self._unlowered = 0
        self._interleaved = False

    def match(self, runs: Iterable[TracedGraph | Lowering]) -> list[TracedGraph]:
        for run in runs:
            if isinstance(run, TracedGraph):
                self._graphs.append(run)
                self._unlowered += any(stage.startswith("aot_") for stage in run.stages)
                continue
            latest = self._graphs[-1] if self._graphs else None
            free = latest if latest and not (latest.forward or latest.backward) else None
            direction = run.direction
            if direction == "backward" or (not direction and free is None and self._owed_backward):
                self._add_backward(run, free)
            else:
                self._add_forward(run, free)
        return self._graphs

    def _add_forward(self, lowering: Lowering, graph: TracedGraph | None) -> None:
        # Cached graphs are loaded on several threads, and their records interleave.
        cached = lowering.cached
        self._interleaved = cached and (self._interleaved or self._unlowered > 1)
        if graph is None or self._interleaved:
            self._graphs.append(graph := TracedGraph(detached=bool(self._graphs)))
        self._unlowered = max(0, self._unlowered - 1) if cached else 0
        self._interleaved &= self._unlowered > 0
        graph.forward = lowering
        if graph.trains:
            self._owed_backward[lowering.aot_number or f"#{len(self._graphs)}"] = graph

    def _add_backward(self, lowering: Lowering, free: TracedGraph | None) -> None:
        owed = self._owed_backward
        graph = owed.pop(lowering.aot_number, None)
        if graph is None and len(owed) == 1:
            graph = owed.popitem()[1]  # Cached code keeps the number of the run that made it.
        if graph is None and not owed and free and free.trains:
            graph = free
        if graph is None:
            self._graphs.append(graph := TracedGraph(detached=bool(self._graphs)))
        graph.backward = lowering
