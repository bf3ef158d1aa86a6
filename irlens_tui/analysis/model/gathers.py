"""Why the partitioner gathers a tensor: how it was sharded, what read it, and how often the gather runs."""

from collections.abc import Iterator
from typing import NamedTuple

from irlens_tui.analysis.navigation import owner_of
from irlens_tui.analysis.program.collectives import collectives_in
from irlens_tui.diff.document import Document
from irlens_tui.ir.graph import Graph, Op, Role, Value
from irlens_tui.workspace.tree import Entry, Tree

ALL_GATHER = "all-gather"
_MAX_NESTING = 64


class Resharding(NamedTuple):
    step: Entry
    """The last one before the gather was added."""
    operand: Value
    user: Op


def runs_of(op: Op) -> int | None:
    """Count how often an op runs in one run of the program, or return None if a loop does not say."""
    runs = 1
    for _ in range(_MAX_NESTING):
        callers = op.parent.callers if op.parent else ()
        if not callers:
            return runs
        if len(callers) > 1 or callers[0].role is Role.CONDITIONAL:
            return None
        op = callers[0]
        if op.role is Role.LOOP:
            if op.trip_count is None:
                return None
            runs *= op.trip_count
    return None


def resharding_behind(tree: Tree, step: Entry, gather: Op) -> Resharding | None:
    """Find the gathered tensor and its user before partitioning. Return None unless all candidates agree."""
    before = _step_before_gather(tree, step, gather)
    if before is None or before.node.text is None:
        return None
    candidates = list(_sharded_reads(Document(before.node.text()).graph, gather))
    shardings = {(operand.sharding, user.name, user.results[0].sharding) for operand, user in candidates}
    if len(shardings) != 1:
        return None
    return Resharding(before, *candidates[0])


def _step_before_gather(tree: Tree, step: Entry, gather: Op) -> Entry | None:
    module = owner_of(step)
    if module is None or not gather.scope:
        return None
    previous = None
    for earlier in tree.steps(module):
        if earlier.node.text is None:
            continue
        collectives = collectives_in(earlier.node.text())
        if earlier is step or any(
            (each.op, each.cause) == (ALL_GATHER, gather.scope) for each in collectives
        ):
            return previous
        previous = earlier
    return None


def _sharded_reads(graph: Graph, gather: Op) -> Iterator[tuple[Value, Op]]:
    """Yield each tensor whose shard has the gather's operand's shape, with a user in the gather's scope.

    The partitioner gives a gather the scope of the op that needed it.
    """
    shard = gather.operands[0].type if gather.operands else None
    dimensions = gather.integers("dimensions")
    if shard is None or len(dimensions) != 1:
        return
    for user in graph.ops:
        if user.scope != gather.scope or user.frames != gather.frames or not user.results:
            continue
        for operand in user.operands:
            sharding = operand.sharding
            whole = operand.type and operand.type.fixed_shape
            if not (sharding and whole) or not dimensions[0] < len(whole) <= len(sharding.tiles):
                continue
            sizes = tuple(
                -(-size // max(1, tiles)) for size, tiles in zip(whole, sharding.tiles, strict=False)
            )
            if sizes == shard.shape and sharding.tiles[dimensions[0]] > 1:
                yield operand, user
