"""Replays a kernel. That is only worth trusting if it arrives at what was recorded."""

from collections.abc import Iterator, Sequence

from irlens_tui.diff.comparison import compare_texts
from irlens_tui.model.node import Item, Node
from irlens_tui.model.problem import Problem
from irlens_tui.workspace.tree import Entry, Tree

_DIFFERS = "not what ran", "This is not what ran: the replay's result differs from the recorded one."
_UNCHECKED = "unchecked", "This may not be what ran: the replay's result could not be checked."


def can_add_passes(kernel: Entry) -> bool:
    """Say whether the kernel can be replayed, and has not been yet."""
    return kernel.node.replay is not None and not any(child.node.kind == "group" for child in kernel.children)


def replay(tree: Tree, entry: Entry, python: str) -> list[Entry]:
    """Rerun the compiler, and add its passes below `entry`."""
    assert entry.node.replay is not None
    tree.children(entry)
    return tree.merge(_checked(tree, entry, list(entry.node.replay(python))))


def _checked(tree: Tree, replayed: Entry, items: Sequence[Item]) -> Iterator[Item]:
    """Yield the items. If they do not reproduce the recording, mark the top and add a note to each node."""
    statuses = set()
    for item in items:
        if isinstance(item, Node) and item.input.must_match:
            recorded = tree.get(item.input.base)
            statuses.add(compare_texts(recorded.node.text if recorded else None, item.text).status)
    if statuses <= {"same", "cosmetic"}:
        yield from items
        return
    mark, note = _UNCHECKED if statuses <= {"same", "cosmetic", "unknown"} else _DIFFERS
    for item in items:
        if isinstance(item, Node):
            marks = (*item.marks, mark) if item.parent == replayed.node.key else item.marks
            item = item._replace(marks=marks, note=f"{note} {item.note}".strip())
        yield item
    yield Problem(replayed.id, note, damage=False)
