"""Places ops by the weights that are read before and after them, where only the weights have names.

An op that applies a weight is an anchor, and is in that weight's module. Any other op is in the innermost
module that holds both the last anchor before it and the next one after it.

That leaves the ops between two layers, such as the residual add of one and the start of the next one's norm.
The model's ends tell them apart: what also stands before the first layer starts a layer, and what also
stands after the last one ends it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import attrgetter
from statistics import median_low
from typing import NamedTuple

from irlens_tui.ir.graph import Op, Value
from irlens_tui.ir.module_path import Instance, ModulePath, common_path, instance_in
from irlens_tui.ir.modules.flow import DataFlow
from irlens_tui.model.cancel import checkpoint

_depth = attrgetter("depth")


class Weight(NamedTuple):
    module: ModulePath
    name: str

    @property
    def role(self) -> Hashable:
        """Return what it shares with the same weight of every other layer."""
        layer = instance_in(self.module)
        if layer is None:
            return self
        return layer.series, self.module[len(layer.path) :], self.name


class _Anchor(NamedTuple):
    module: ModulePath
    depth: int
    """The length of the longest chain of ops that leads to it."""
    weight: Weight
    use: int
    """From 1. The backward pass and the optimiser read a weight again."""

    @property
    def role(self) -> Hashable:
        """Return what it shares with its like in every other layer."""
        return self.weight.role, self.use


class _Border(NamedTuple):
    """Describes an op whose two anchors are not in one layer."""

    left: Instance | None
    entered: Instance | None

    @property
    def is_between_layers(self) -> bool:
        return bool(self.left and self.entered and self.left.series == self.entered.series)


def weight_readers(flow: DataFlow, weights: Iterable[Value]) -> tuple[dict[Op, Value], dict[Op, list[Value]]]:
    """Find the ops that only prepare one weight, as a transpose does, and the ops that then apply weights."""
    origins = {weight.number: weight for weight in weights}
    preparing: dict[Op, Value] = {}
    applying: dict[Op, list[Value]] = {}
    for op, numbers in flow.reads.items():
        if origins.keys().isdisjoint(numbers):
            continue
        read = [origins[number] for number in numbers if number in origins]
        if len(numbers) == 1:
            preparing[op] = read[0]
            origins.update({result.number: read[0] for result in op.results})
        else:
            applying[op] = read
    return preparing, applying


def place_by_weights(flow: DataFlow, weights: Mapping[Value, Weight]) -> dict[Op, ModulePath]:
    return _Placer(flow, weights).place()


class _Placer:
    def __init__(self, flow: DataFlow, weights: Mapping[Value, Weight]) -> None:
        self._flow = flow
        preparing, applying = weight_readers(flow, weights)
        shared = _shared_weights(weights, applying)
        self._paths = {op: weights[value].module for op, value in preparing.items() if value not in shared}
        self._anchors: dict[Op, _Anchor] = {}
        depths = _depths(flow)
        uses = Counter[Value]()
        for op, values in applying.items():
            read = [value for value in values if value not in shared]
            if module := common_path(weights[value].module for value in read):
                uses[read[0]] += 1
                self._anchors[op] = _Anchor(module, depths[op], weights[read[0]], uses[read[0]])
                self._paths[op] = module
        self._last = self._nearest_anchors(flow.ops, flow.producers, choose=max)
        self._next = self._nearest_anchors(reversed(flow.ops), flow.users, choose=min)
        self._anchor_counts = Counter(
            anchor.module[:length]
            for anchor in self._anchors.values()
            for length in range(1, len(anchor.module) + 1)
        )
        first_uses = (anchor for anchor in self._anchors.values() if anchor.use == 1)
        self._end_of_forward = max(first_uses, key=lambda anchor: anchor.depth, default=None)
        self._borders: dict[Op, _Border] = {}

    def _nearest_anchors(
        self, ops: Iterable[Op], neighbours: Mapping[Op, list[Op]], choose: Callable[..., _Anchor]
    ) -> dict[Op, _Anchor]:
        """Find each op's deepest anchor upstream with `max`, or its shallowest one downstream with `min`."""
        checkpoint()
        nearest = dict(self._anchors)
        for op in ops:
            if op not in nearest:
                reached = [nearest[other] for other in neighbours[op] if other in nearest]
                if reached:
                    nearest[op] = choose(reached, key=_depth) if len(reached) > 1 else reached[0]
        return nearest

    def place(self) -> dict[Op, ModulePath]:
        for op in self._flow.ops:
            checkpoint()
            if op not in self._paths and op not in self._flow.constants:
                self._place_between_anchors(op)
        self._place_starts()
        self._place_ends()
        self._place_by_neighbours()
        return self._paths

    def _place_between_anchors(self, op: Op) -> None:
        before = self._last[op].module if op in self._last else ()
        after = self._next[op].module if op in self._next else ()
        common = common_path((before, after))
        if before and not after:
            # No weight is applied to its result, so it goes with its operands.
            producers = [other for other in self._flow.producers[op] if other not in self._flow.constants]
            if not any(other in self._borders or other in self._anchors for other in producers):
                self._paths[op] = common_path(self._paths.get(other, ()) for other in producers)
                return
        elif before and self._last[op].use < self._next[op].use:
            if self._last[op] is self._end_of_forward:  # The loss comes after the model.
                after = common = ()
            elif before == after and self._layer(before, len(before) - 1) is None:
                common = before[:-1]  # It is saved for the backward pass by whatever follows that module.
        self._paths[op] = common
        border = _Border(self._layer(before, len(common)), self._layer(after, len(common)))
        if border.left or border.entered:
            self._borders[op] = border

    def _layer(self, module: ModulePath, depth: int) -> Instance | None:
        """Find the layer that an anchor is in. A lone `Linear` in a list has no ops around its anchor."""
        layer = instance_in(module, depth)
        if layer and self._anchor_counts[layer.path] > 1:
            return layer
        return None

    def _place_starts(self) -> None:
        """Place each op whose like leads into several layers, and also comes from outside the layers."""
        alike: defaultdict[Hashable, dict[Op, Instance]] = defaultdict(dict)
        for op, border in self._borders.items():
            if border.entered:
                alike[self._next[op].role, _kind(op, self._flow.users[op])][op] = border.entered
        self._starts = self._place_repeated(alike.values())

    def _place_ends(self) -> None:
        """Place each op whose like follows several layers, and also leads out of the layers."""
        alike: defaultdict[Hashable, dict[Op, Instance]] = defaultdict(dict)
        starts_after = {self._follows(op) for op in self._starts if self._borders[op].is_between_layers}
        for op, border in self._borders.items():
            if border.left and op not in self._starts and self._follows(op) not in starts_after:
                alike[self._follows(op)][op] = border.left
        self._ends = self._place_repeated(alike.values())

    def _follows(self, op: Op) -> Hashable:
        return self._last[op].role, _kind(op, self._flow.producers[op])

    def _place_repeated(self, groups: Iterable[dict[Op, Instance]]) -> set[Op]:
        placed = set[Op]()
        for layers in groups:
            is_at_an_end = not all(self._borders[op].is_between_layers for op in layers)
            if is_at_an_end and len(set(layers.values())) > 1:
                self._paths.update((op, layer.path) for op, layer in layers.items())
                placed.update(layers)
        return placed

    def _place_by_neighbours(self) -> None:
        """Place the ops that only one layer has, if they come after its start or before its end."""
        rest = [op for op in self._borders if op not in self._starts and op not in self._ends]
        for op in rest:
            layer = self._borders[op].entered
            if layer and self._any_in(self._flow.producers[op], self._starts, layer):
                self._paths[op] = layer.path
                self._starts.add(op)
        for op in reversed(rest):
            layer = self._borders[op].left
            if layer and op not in self._starts and self._any_in(self._flow.users[op], self._ends, layer):
                self._paths[op] = layer.path
                self._ends.add(op)

    def _any_in(self, ops: list[Op], placed: set[Op], layer: Instance) -> bool:
        return any(op in placed and self._paths[op] == layer.path for op in ops)


def _depths(flow: DataFlow) -> dict[Op, int]:
    """Give each op the length of the longest chain of ops that leads to it."""
    depths: dict[Op, int] = {}
    for op, producers in flow.producers.items():
        deepest = 0
        for producer in producers:
            if producer in depths and depths[producer] > deepest:
                deepest = depths[producer]
        depths[op] = deepest + 1
    return depths


def _kind(op: Op, neighbours: list[Op]) -> Hashable:
    """Say what an op shares with its like in another layer: its source line, or else its surroundings."""
    if op.frames:
        return op.name, op.frames
    return op.statement.key, frozenset(neighbour.name for neighbour in neighbours)


def _shared_weights(weights: Mapping[Value, Weight], applying: Mapping[Op, list[Value]]) -> set[Value]:
    """Find the weights that say nothing of where an op is, such as a rotary table that all layers read.

    Dynamo names such a weight after the first layer that reads it.
    """
    uses = Counter(value for read in applying.values() for value in set(read))
    if not uses:
        return set()
    usual = median_low(uses.values())
    roles = Counter(weight.role for weight in weights.values())
    shared = set()
    for value, count in uses.items():
        weight = weights[value]
        most = usual if instance_in(weight.module) else 2 * usual
        if count > most and roles[weight.role] == 1:
            shared.add(value)
    return shared
