"""Which instructions can run at all, and which lie in a loop.

A backward branch is not enough: SASS ends with an unreachable branch to itself, and compilers move cold
blocks to the end. A loop is an edge to a block that dominates its source.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irlens_tui.analysis.gpu.instructions import Instruction
from irlens_tui.model.cancel import checkpoint

# bra.uni   BRA   s_branch
_BRANCH = re.compile(r"(?:bra|BRA|s_branch)(?:\.|$)")
# s_cbranch_execz   CALL.REL.NOINC   BRA.DIV
_CONDITIONAL = re.compile(r"s_cbranch_|CALL|BRA\.(?:DIV|CONV)")
_INDIRECT = re.compile(r"brx|BRX")
_EXIT = re.compile(r"(?:ret|exit|EXIT|RET|s_endpgm|s_setpc_b64)(?:\.|$)")
_WORD = re.compile(r"[\w$.]+")
_START = -1
"""A block before all functions."""


class Flow(NamedTuple):
    """Indices of instructions."""

    reachable: list[int]
    in_loop: set[int]


def control_flow(instructions: Sequence[Instruction]) -> Flow:
    starts = [
        index
        for index, each in enumerate(instructions)
        if each.labels or each.starts_function or _ends_block(instructions[index - 1])
    ]
    ends = dict(zip(starts, [*starts[1:], len(instructions)], strict=False))
    labelled = defaultdict(list)
    for start in starts:
        for label in instructions[start].labels:
            labelled[label].append(start)
    successors = {start: list(_successors(instructions, end - 1, labelled)) for start, end in ends.items()}
    successors[_START] = [start for start in starts if instructions[start].starts_function]
    order = _reverse_postorder(successors)
    looping = _loop_blocks(order, successors)
    return Flow(
        [index for start in sorted(order[1:]) for index in range(start, ends[start])],
        {index for start in looping for index in range(start, ends[start])},
    )


def _ends_block(instruction: Instruction) -> bool:
    return any(kind.match(instruction.op) for kind in (_BRANCH, _CONDITIONAL, _INDIRECT, _EXIT))


def _successors(
    instructions: Sequence[Instruction], at: int, labelled: dict[str, list[int]]
) -> Iterator[int]:
    last = instructions[at]
    if _INDIRECT.match(last.op):
        # Its table of targets is elsewhere, so any later label may be one.
        yield from (start for starts in labelled.values() for start in starts if start > at)
    elif _ends_block(last):
        for word in _WORD.findall(last.operands):
            # Inline assembly repeats a label, each in its own braces. The nearest is meant.
            if starts := labelled.get(word):
                after = bisect_left(starts, at)
                yield min(starts[max(0, after - 1) : after + 1], key=lambda start: abs(start - at))
    # In `BRA !UP0, target` the condition is an operand.
    is_conditional = last.is_predicated or _CONDITIONAL.match(last.op) or "," in last.operands
    falls_through = not _ends_block(last) or (is_conditional and not _INDIRECT.match(last.op))
    if falls_through and at + 1 < len(instructions) and not instructions[at + 1].starts_function:
        yield at + 1


def _reverse_postorder(successors: dict[int, list[int]]) -> list[int]:
    finished, seen = [], {_START}
    path = [(_START, iter(successors[_START]))]
    while path:
        block, following = path[-1]
        unseen = next((other for other in following if other not in seen), None)
        if unseen is None:
            finished.append(block)
            path.pop()
        else:
            seen.add(unseen)
            path.append((unseen, iter(successors[unseen])))
    return finished[::-1]


def _loop_blocks(order: list[int], successors: dict[int, list[int]]) -> set[int]:
    position = {block: index for index, block in enumerate(order)}
    predecessors = defaultdict(list)
    for block in order:
        for successor in successors[block]:
            predecessors[successor].append(block)
    looping: set[int] = set()
    for source in order:
        for header in successors[source]:
            if position[header] <= position[source]:
                checkpoint()
                body = _reaching(source, header, predecessors)
                # The header dominates the source unless the start can reach that without passing it.
                if _START not in body:
                    looping |= body
    return looping


def _reaching(source: int, header: int, predecessors: dict[int, list[int]]) -> set[int]:
    found, waiting = {header}, [source]
    while waiting:
        if (block := waiting.pop()) not in found:
            found.add(block)
            waiting += predecessors[block]
    return found
