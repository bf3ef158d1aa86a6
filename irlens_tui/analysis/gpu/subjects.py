"""Which entries are compiled kernels. Unlike the rest of this package, it is loaded at the start."""

from irlens_tui.workspace.facts import Facts
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.two_runs import TwoRuns
from irlens_tui.workspace.workspace import Workspace


def has_compiled_kernels(facts: Facts) -> bool:
    return any(kernel.has_stages for kernel in list(facts.kernels.values()))


def compiled_kernels(workspace: Workspace, top: Entry | None = None) -> list[Entry]:
    """List the compiled kernels, or only those around and below `top`."""
    known = workspace.facts.kernels
    keys = list(known)
    if top and top.parent:
        keys = [entry.node.key for entry in (*top.lineage(), *top.known_descendants())]
    kernels = (kernel for key in keys if (kernel := known.get(key)) and kernel.has_stages)
    return [entry for kernel in kernels if (entry := workspace.tree.get(kernel.node))]


def kernel_around(workspace: Workspace, entry: Entry) -> Entry | None:
    """Return the compiled kernel that this entry is, or is part of."""
    for above in reversed(entry.lineage()):
        kernel = workspace.facts.kernels.get(above.node.key)
        if kernel and kernel.has_stages:
            return above
    return None


def in_own_run(workspace: Workspace, entry: Entry) -> tuple[Workspace, Entry]:
    """Return the run that an entry belongs to, and its entry there. A pair stands for its new side."""
    if not isinstance(workspace, TwoRuns):
        return workspace, entry
    if workspace.tree.get(entry.node.key) is entry:
        old, new = workspace.partners(entry)
        entry = new or old or entry
    is_old = workspace.old.workspace.tree.get(entry.node.key) is entry
    return workspace.old.workspace if is_old else workspace.new.workspace, entry
