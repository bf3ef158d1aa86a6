"""Pairs the rows of two lists: the kernels, buffers or findings of two runs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Literal, TypeVar

Item = TypeVar("Item")
Presence = Literal["added", "removed", "paired", "unknown"]
"""`unknown` if one side has it, and the other could not be checked."""


def pair_rows(
    old: list[Item], new: list[Item], tiers: Sequence[Callable[[Item], Hashable]]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Each tier pairs, in order, the rows with equal keys that the tiers before it left over."""
    for identity in tiers:
        waiting: defaultdict[Hashable, list[Item]] = defaultdict(list)
        for row in reversed(old):
            waiting[identity(row)].append(row)
        unpaired = []
        for row in new:
            if waiting[identity(row)]:
                yield waiting[identity(row)].pop(), row
            else:
                unpaired.append(row)
        old, new = [row for rows in waiting.values() for row in reversed(rows)], unpaired
    yield from ((row, None) for row in old)
    yield from ((None, row) for row in new)


def presence(old: object, new: object) -> Presence:
    """Each is None where its side lacks the row."""
    if old is None:
        return "added"
    return "removed" if new is None else "paired"
