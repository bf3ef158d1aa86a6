"""Finds the entry that `--at` means."""

from collections.abc import Callable, Sequence

from irlens_tui.model.problem import AmbiguousId, TraceError
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_CANDIDATES_LISTED = 20


def find_exact(workspace: Workspace, wanted: str) -> Entry | None:
    entry: Entry | None = workspace.tree.root
    while entry is not None and entry.id != wanted:
        entry = next((c for c in workspace.tree.children(entry) if f"{wanted}/".startswith(f"{c.id}/")), None)
    return entry


def find_alike(workspace: Workspace, lineage: Sequence[Entry]) -> tuple[Entry | None, bool]:
    """Find what stands where an entry of an earlier reading stood, and say whether it has the same id.

    An edit changes a kernel's hash or a pass's number, so failing the id, the name decides.
    """
    match = None
    for old in lineage:
        children = list(workspace.tree.children(match or workspace.tree.root))
        slug = old.id.rpartition("/")[2]
        alike = [child for child in children if child.id.rpartition("/")[2] == slug]
        alike += [child for child in children if child.node.name == old.node.name]
        if not alike:
            return match, False
        match = alike[0]
    return match, match is not None and match.id == lineage[-1].id


def find(workspace: Workspace, wanted: str, release: bool = False) -> Entry:
    """Find an entry by its exact id, else by a unique suffix, substring or label, in that order."""
    wanted = wanted.strip("/")
    if wanted and (entry := find_exact(workspace, wanted)):
        return entry
    candidates = _matching_ids(workspace, wanted, release) or [
        entry.id for entry in workspace.tree.walk(release=release) if wanted in entry.label
    ]
    if len(candidates) == 1 and (entry := find_exact(workspace, candidates[0])):
        return entry
    if not candidates:
        raise NoSuchId(f"no id matches {wanted!r}; `irlens-tui ls` lists them")
    listed = candidates[:_CANDIDATES_LISTED]
    if len(candidates) > len(listed):
        listed.append(f"… and {len(candidates) - len(listed)} more")
    raise AmbiguousId(f"{wanted!r} matches {len(candidates)} ids:", listed)


def _matching_ids(workspace: Workspace, wanted: str, release: bool) -> list[str]:
    """Return the ids that match `wanted` under the strictest rule that any id meets."""
    ids = [entry.id for entry in workspace.tree.walk(release=release) if wanted in entry.id]
    rules: tuple[Callable[[str], bool], ...] = (
        lambda entry_id: entry_id.endswith(f"/{wanted}"),
        lambda entry_id: entry_id.endswith(wanted),
        # All that is below a match matches too, which makes it no less unique.
        lambda entry_id: wanted not in entry_id.rpartition("/")[0],
    )
    for rule in rules:
        if matches := list(filter(rule, ids)):
            return matches
    return []


class NoSuchId(TraceError):
    pass
