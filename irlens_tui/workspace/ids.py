"""Finds the entry that `--at` means."""

import posixpath
from collections.abc import Callable, Sequence

from irlens_tui.model.problem import TraceError
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_CANDIDATES_LISTED = 20


def find_exact(workspace: Workspace, wanted: str) -> Entry | None:
    entry: Entry | None = workspace.tree.root
    while entry is not None and entry.id != wanted:
        entry = next((c for c in workspace.tree.children(entry) if f"{wanted}/".startswith(f"{c.id}/")), None)
    return entry


def find_alike(workspace: Workspace, lineage: Sequence[Entry]) -> tuple[Entry | None, bool]:
    """What stands where an entry of an earlier reading stood, and whether it has the very same id.

    An edit changes a kernel's hash or a pass's number, so failing the id, the name decides.
    """
    found = None
    for old in lineage:
        children = list(workspace.tree.children(found or workspace.tree.root))
        slug = old.id.rpartition("/")[2]
        alike = [child for child in children if child.id.rpartition("/")[2] == slug]
        alike += [child for child in children if child.node.name == old.node.name]
        if not alike:
            return found, False
        found = alike[0]
    return found, found is not None and found.id == lineage[-1].id


def find(workspace: Workspace, wanted: str, release: bool = False) -> Entry:
    """An exact id wins, then a unique suffix, then a unique substring, and last a unique label.

    Each of these is tried on today's ids, and then on those of released versions.
    """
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
    """Today's ids of the entries that match best."""
    current: list[str] = []
    released: dict[str, str] = {}
    for entry in workspace.tree.walk(release=release):
        if wanted in entry.id:
            current.append(entry.id)
        released.update((former, entry.id) for former in _released_ids(entry) if wanted in former)
    rules: tuple[Callable[[str], bool], ...] = (
        lambda found: found == wanted,
        lambda found: found.endswith(f"/{wanted}"),
        lambda found: found.endswith(wanted),
        # All that is below a match matches too, which makes it no less unique.
        lambda found: wanted not in found.rpartition("/")[0],
    )
    for matches in rules:
        by_current = list(filter(matches, current))
        by_released = list(dict.fromkeys(released[former] for former in released if matches(former)))
        if len(by_current) != 1 and len(by_released) == 1:
            return by_released
        if by_current or by_released:
            return by_current or by_released
    return []


def _released_ids(entry: Entry) -> list[str]:
    parent = entry.parent
    if parent is None:
        return [""]
    above = _released_ids(parent)
    found = []
    for former in entry.node.former_ids or ["./" + entry.id.rpartition("/")[2]]:
        if not former.startswith(("./", "../")):
            found.append(former)
            continue
        # What is told from the parent's id of today also moves with the containers above that parent.
        places = [parent.id, *above] if entry.node.former_ids else above
        found += [posixpath.normpath(posixpath.join(place, former)) for place in places]
    return list(dict.fromkeys(found))


class NoSuchId(TraceError):
    pass


class AmbiguousId(TraceError):
    def __init__(self, message: str, candidates: list[str]) -> None:
        super().__init__(message)
        self.candidates = candidates
