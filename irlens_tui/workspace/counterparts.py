"""Finds the like step in another config, range, recompile or rank."""

from irlens_tui.workspace.pairing import pair_children
from irlens_tui.workspace.tree import Entry, Tree


def counterpart(tree: Tree, entry: Entry, source: Entry, target: Entry) -> Entry | None:
    """What is to `target` as `entry` is to its ancestor `source`."""
    lineage = entry.lineage()
    for child in lineage[lineage.index(source) + 1 :]:
        pairs = pair_children(tree.children(source), tree.children(target))
        found = next((new for old, new in pairs if old is child), None)
        if found is None:
            return None
        source, target = child, found
    return target


def like_step(tree: Tree, entry: Entry, pinned: Entry) -> Entry | None:
    """The step of the pinned step's pipeline that is like `entry`, if the two pipelines are alternatives."""
    for own, other in zip(entry.lineage(), pinned.lineage(), strict=False):
        if own is not other:
            alternatives = own.node.family and own.node.family == other.node.family
            return counterpart(tree, entry, own, other) if alternatives else None
    return None
