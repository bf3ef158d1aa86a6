"""Which instructions can run at all, and which lie in a loop.

A backward branch is not enough: SASS ends with an unreachable branch to itself, and compilers move cold
blocks to the end. A loop is an edge to an instruction that dominates its source.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irlens_tui.ir.graph import Graph, Op
from irlens_tui.model.cancel import checkpoint

_START = -1
"""Stands before all the functions. Every other instruction is known here by its `Op.index`."""


class MachineLoop(NamedTuple):
    body: set[Op]
    ends: list[Op]
    """The instructions that lead to its header, and those that leave it."""


class ControlFlow(NamedTuple):
    reachable: list[Op]
    """In the order of the text."""
    in_loop: set[Op]
    loops: list[MachineLoop]


def control_flow(code: Graph) -> ControlFlow:
    successors = {op.index: [following.index for following in op.successors] for op in code.ops}
    entries = [*code.ops[:1], *(first for function in code.functions for first in function.successors)]
    successors[_START] = [entry.index for entry in entries]
    order = _reverse_postorder(successors)
    reachable = [code.op_at(index) for index in sorted(order) if index != _START]
    loops = []
    for header, body in _loop_bodies(order, successors).items():
        ends = [i for i in sorted(body) if header in successors[i] or not body.issuperset(successors[i])]
        loops.append(MachineLoop(set(map(code.op_at, body)), list(map(code.op_at, ends))))
    return ControlFlow(reachable, {op for loop in loops for op in loop.body}, loops)


def _reverse_postorder(successors: Mapping[int, Sequence[int]]) -> list[int]:
    """Order the reachable instructions so that only an edge that closes a cycle leads backward."""
    finished = []
    seen = {_START}
    path = [(_START, iter(successors[_START]))]
    while path:
        instruction, following = path[-1]
        unseen = next((other for other in following if other not in seen), None)
        if unseen is None:
            finished.append(instruction)
            path.pop()
        else:
            seen.add(unseen)
            path.append((unseen, iter(successors[unseen])))
    return finished[::-1]


def _loop_bodies(order: Sequence[int], successors: Mapping[int, Sequence[int]]) -> dict[int, set[int]]:
    """Collect the instructions of each loop, by its header."""
    position = {instruction: place for place, instruction in enumerate(order)}
    predecessors = defaultdict(list)
    for instruction in order:
        for successor in successors[instruction]:
            predecessors[successor].append(instruction)
    bodies: defaultdict[int, set[int]] = defaultdict(set)
    for source in order:
        for header in successors[source]:
            if position[header] <= position[source]:
                checkpoint()
                body = _leading_to(source, header, predecessors)
                # The header dominates the source unless the start can reach that without passing it.
                if _START not in body:
                    bodies[header] |= body
    return bodies


def _leading_to(source: int, header: int, predecessors: Mapping[int, Sequence[int]]) -> set[int]:
    """Collect the header, and all that can reach the source without passing through it."""
    body = {header}
    waiting = [source]
    while waiting:
        instruction = waiting.pop()
        if instruction not in body:
            body.add(instruction)
            waiting += predecessors[instruction]
    return body
