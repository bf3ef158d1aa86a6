"""Links two graphs where the new one was traced by running the old one, as the AOT graph is from Dynamo's.

Hardly an op stays the same, but each old op leaves one run of new ops, in order and under its source line.
`linear(x, w)` leaves `permute(w)` and `mm(x, permute)`. The last of a run has the old op's type, and the run
reads no more than the old op did. A new op is linked only if every way to cut the runs gives it one old op.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from irlens_tui.ir.graph import Op, Role, Value
from irlens_tui.model.cancel import checkpoint

_LONGEST_RUN = 48
"""Attention with a mask, the longest that was seen, leaves about 35 ops."""
_MOST_CUTS = 64
"""With more places at which one run may end, the types say too little, and the search is given up."""


def traced_from(old_ops: Sequence[Op], new_ops: Sequence[Op]) -> dict[Op, Op]:
    """Map new ops to the old ops that left them. Both lists hold the ops of one source line, in order."""
    runs_by_op: list[list[range]] = []
    starts = {0}
    for old in old_ops:
        checkpoint()
        runs = [run for start in starts for run in _possible_runs(old, new_ops, start)]
        runs_by_op.append(runs)
        starts = {run.stop for run in runs}
        if len(starts) > _MOST_CUTS:
            return {}
    # A backward pass comes later under the same source lines, so new ops may be left over after a gap.
    ends = {end for end in starts if end == len(new_ops) or (end and not _follows(new_ops, end))}
    makers: defaultdict[Op, set[Op]] = defaultdict(set)
    for old, runs in zip(reversed(old_ops), reversed(runs_by_op), strict=True):
        fitting = [run for run in runs if run.stop in ends]
        for run in fitting:
            for position in run:
                makers[new_ops[position]].add(old)
        ends = {run.start for run in fitting}
    return {new: possible.pop() for new, possible in makers.items() if len(possible) == 1}


def _possible_runs(old: Op, new_ops: Sequence[Op], start: int) -> Iterator[range]:
    wanted = _result_shape(old)
    available = [shape_of(operand) for operand in set(old.operands)]
    is_unused = not any(result.users for result in old.results)
    if is_unused or (old.role is Role.COPY and wanted in available):
        yield range(start, start)
    known: set[Value] = set()
    for position in range(start, min(start + _LONGEST_RUN, len(new_ops))):
        new = new_ops[position]
        if position > start and not _follows(new_ops, position):
            return
        for operand in set(new.operands) - known:
            if shape_of(operand) in available:
                available.remove(shape_of(operand))
            elif operand.type:
                return
        known.update(new.operands, new.results)
        if _result_shape(new) == wanted and _can_end_in(old, new):
            yield range(start, position + 1)


def _can_end_in(old: Op, new: Op) -> bool:
    if old.name == new.name and any(operand.owner.name and not operand.type for operand in new.operands):
        return old.form == new.form  # The parts of a tuple have one type, so their numbers must agree.
    return old.role is not Role.COPY or new.role is Role.COPY


def _follows(ops: Sequence[Op], position: int) -> bool:
    """Say whether no other op stands between one of these ops and the one before it."""
    between = ops[position].graph.parsed.statements[ops[position - 1].index + 1 : ops[position].index]
    return not any(statement.op for statement in between)


def _result_shape(op: Op) -> object:
    return shape_of(op.results[0]) if op.results else None


def shape_of(value: Value) -> object:
    """Return the element type and the sizes. Strides are left out, since tracing may choose others."""
    written = value.type or next((source.type for source in value.forwarded), None)
    return written and (written.element, written.shape)
