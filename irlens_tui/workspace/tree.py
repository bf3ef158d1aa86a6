"""The tree of nodes, with their ids. It grows on one thread while others read it."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from irlens_tui.model.cancel import checkpoint
from irlens_tui.model.failure import report_failure
from irlens_tui.model.node import RANK, Item, Node
from irlens_tui.model.problem import Problem
from irlens_tui.storage.raw_file import RawFile
from irlens_tui.storage.source import Source
from irlens_tui.workspace.facts import Facts

# Slashes, spaces, control characters, and bytes that were not UTF-8.
_UNFIT_FOR_ID = re.compile(r"[/\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+")
_ORDERING = threading.Lock()
"""Readers sort children on demand, which must not lose one that the scan adds meanwhile."""
_DAY_SECONDS = 24 * 3600


class Provenance(NamedTuple):
    """The producer and the file that an entry comes from."""

    producer: str
    source: Source | None
    """None if it was put together from a folder's files."""

    def written(self) -> str:
        """Return the time of the last write, with the date for an older file. Return "" for no file."""
        raw = self.source.raw if self.source else None
        if not isinstance(raw, RawFile) or raw.stamp is None:
            return ""
        seconds = raw.stamp.modified / 1e9
        form = "%H:%M:%S" if time.time() - seconds < _DAY_SECONDS else "%b %d %H:%M"
        return time.strftime(form, time.localtime(seconds))


class Entry:
    """A node in its place. Compared by identity."""

    __slots__ = (
        "_children",
        "_slugs",
        "_sorted",
        "id",
        "kept",
        "made",
        "node",
        "parent",
        "provenance",
        "revision",
        "stale",
        "visitors",
    )

    def __init__(self, node: Node, parent: Entry | None, slug: str) -> None:
        self.node = node
        self.parent = parent
        self.id: str = f"{parent.id}/{slug}" if parent and parent.id else slug
        self.stale = node.children is not None
        """Its lazy children have not been made since the node last changed."""
        self.revision = 0
        """How often its node was replaced. A node that has grown can be equal to the one before it."""
        self.made: tuple[Entry, ...] = ()
        self.kept = False
        """Someone holds on to its children, so they are never released."""
        self.visitors = 0
        self.provenance: Provenance | None = parent.provenance if parent else None
        self._children: list[Entry] | None = None
        self._slugs: dict[str, int] | None = None
        self._sorted = True

    @property
    def children(self) -> list[Entry]:
        """Return the children that are known so far. Use `Tree.children` to have the lazy ones made."""
        if not self._sorted:
            with _ORDERING:
                self._children = self._children and sorted(self._children, key=lambda child: child.node.order)
                self._sorted = True
        return self._children or []

    @property
    def label(self) -> str:
        return self.node.label or self.node.name

    def lineage(self) -> list[Entry]:
        """Return the entries from the top level down to this one."""
        return [*self.parent.lineage(), self] if self.parent else []

    def keep(self) -> None:
        """Keep this entry and its children from being released. Whatever is on screen must be kept."""
        for above in self.lineage():
            above.kept = True

    def known_descendants(self) -> Iterator[Entry]:
        for child in list(self.children):
            yield child
            yield from child.known_descendants()

    def adopt(self, node: Node) -> Entry:
        child = Entry(node, self, self._unused_slug(node))
        self._append(child)
        return child

    def move_under(self, parent: Entry) -> None:
        """Give it another parent. Its id, and those of all below it, change with that."""
        assert self.parent is not None
        self.parent.disown(self)
        old_id = self.id
        new_id = f"{parent.id}/{parent._unused_slug(self.node)}"
        for entry in (self, *self.known_descendants()):
            entry.id = new_id + entry.id.removeprefix(old_id)
        self.node = self.node._replace(parent=parent.node.key)
        self.parent = parent
        parent._append(self)
        if self.kept:
            parent.keep()

    def _unused_slug(self, node: Node) -> str:
        if self._children is None or self._slugs is None:
            self._children = []
            self._slugs = {}
        slug = wanted = _UNFIT_FOR_ID.sub("_", node.slug or node.name) or "_"
        while slug in self._slugs:
            self._slugs[wanted] += 1
            slug = f"{wanted}~{self._slugs[wanted]}"
        self._slugs[slug] = 1
        return slug

    def _append(self, child: Entry) -> None:
        assert self._children is not None
        with _ORDERING:
            if self._children and self._children[-1].node.order > child.node.order:
                self._sorted = False
            self._children.append(child)

    def replace_node(self, node: Node) -> None:
        with _ORDERING:
            if self.parent and node.order != self.node.order:
                self.parent._sorted = False
            self.node = node
            self.revision += 1
            self.stale = node.children is not None

    def disown(self, child: Entry) -> None:
        with _ORDERING:
            self._children = [other for other in self._children or () if other is not child]

    def forget_children(self) -> None:
        with _ORDERING:
            self._children = self._slugs = None
        self.made = ()
        self.stale = self.node.children is not None


def _is_step(entry: Entry) -> bool:
    return entry.node.kind == "step"


def _writer_group(node: Node, provenance: Provenance | None) -> Hashable:
    """Return the key of the writer's node under which a top-level node belongs, or None."""
    if node.family == RANK:  # A trace that names its rank knows best.
        return None
    return provenance.source.group if provenance and provenance.source else None


def is_within(entry: Entry | None, top: Entry | None) -> bool:
    """Say whether an entry is `top` or below it. The root, or no `top`, holds even what has no entry."""
    if top is None or top.parent is None:
        return True
    while entry is not None and entry is not top:
        entry = entry.parent
    return entry is top


class Tree:
    def __init__(
        self,
        read_if_waiting: Callable[[Hashable], None] = lambda key: None,
        is_step: Callable[[Entry], bool] = _is_step,
        releases: bool = True,
    ) -> None:
        """Start empty. `read_if_waiting` is given the key of each node whose children are wanted."""
        self._read_if_waiting = read_if_waiting
        self._is_step = is_step
        self._releases = releases
        self.root = Entry(Node(None, None, ""), None, "")
        self.facts = Facts()
        self.lock = threading.RLock()
        self.version = 0
        """Rises whenever anything is added."""
        self.subscribers: list[Callable[[], None]] = []
        self._entries: dict[Hashable, Entry] = {None: self.root}

    def notify(self) -> None:
        for changed in list(self.subscribers):
            changed()

    def merge(self, items: Iterable[Item], provenance: Provenance | None = None) -> list[Entry]:
        """Add the nodes to the tree, and all other items to the facts."""
        batch = list(items)
        if not batch:
            return []
        entries = []
        with self.lock:
            for item in batch:
                if isinstance(item, Node):
                    entries.append(self._add(item, provenance))
                else:
                    self.facts.add(item)
            self.version += 1
        self.notify()
        return entries

    def clear(self) -> None:
        with self.lock:
            for entry in list(self.root.known_descendants()):
                self._entries.pop(entry.node.key, None)
            self.root.forget_children()

    def get(self, key: Hashable | None) -> Entry | None:
        return None if key is None else self._entries.get(key)

    def regroup(self) -> None:
        """Move each entry at the top under the node of its writer, if that has since got one."""
        with self.lock:
            for entry in list(self.root.children):
                if group := _writer_group(entry.node, entry.provenance):
                    entry.move_under(self._entries[group])
                    self.version += 1

    def _add(self, node: Node, provenance: Provenance | None) -> Entry:
        if node.parent is None and (group := _writer_group(node, provenance)):
            node = node._replace(parent=group)
        entry = self._entries.get(node.key)
        if entry is None:
            entry = self._entries[node.key] = self._entries[node.parent].adopt(node)
            if provenance and node.family != RANK:
                entry.provenance = provenance
            if node.family == RANK:
                self.facts.rank_count += 1
        else:
            entry.replace_node(node)
        return entry

    def _remove(self, entry: Entry) -> None:
        if self._entries.pop(entry.node.key, None) and entry.parent:
            entry.parent.disown(entry)

    def children(self, entry: Entry) -> list[Entry]:
        """Return an entry's children. Lazy ones are read, so this is not for the UI thread."""
        if not entry.kept:
            entry.keep()
        return self._made_children(entry)

    def _made_children(self, entry: Entry) -> list[Entry]:
        self._read_if_waiting(entry.node.key)
        node = entry.node
        if entry.stale and node.children:
            try:
                items = list(node.children())
            except Exception as error:  # Damage deep in a record shows only now.
                items = [Problem("", report_failure(error, entry.id))]
            with self.lock:
                if entry.stale:  # Otherwise another thread was quicker, perhaps with a newer node.
                    self._replace_children(entry, items, is_current=entry.node is node)
        return entry.children

    def _replace_children(self, entry: Entry, items: list[Item], is_current: bool) -> None:
        made = tuple(self.merge(items))
        others = set(entry.made).difference(made)
        if is_current:
            for gone in others:
                self._remove(gone)
            entry.made = made
            entry.stale = False
        else:
            entry.made = (*made, *others)

    def walk(self, top: Entry | None = None, release: bool = False) -> Iterator[Entry]:
        """Yield every entry below `top`, in tree order.

        With `release`, lazy parts are dropped again afterwards: call `keep` on an entry to hold on to it.
        """
        top = top or self.root
        with self.lock:
            top.visitors += 1
        try:
            for child in list(self._made_children(top) if release else self.children(top)):
                checkpoint()
                yield child
                if child.stale or child.children or child.node.family == RANK:
                    yield from self.walk(child, release)
        finally:
            with self.lock:
                top.visitors -= 1
        if release and self._releases:
            self._release(top)

    def steps(self, top: Entry | None = None, release: bool = False) -> Iterator[Entry]:
        """Yield the steps at or below `top`."""
        if top is not None and self._is_step(top):
            yield top
        yield from filter(self._is_step, self.walk(top, release))

    def locate(self, key: Hashable, inside: Hashable | None = None) -> Entry | None:
        """Find an entry by its key. `inside` is the key of the node whose lazy children hold it, if any."""
        container = self.get(inside)
        entry = self.get(key)
        if container and entry is None:
            return next((below for below in self.walk(container) if below.node.key == key), None)
        if container and entry:
            entry.keep()
        return entry

    def is_removed(self, entry: Entry) -> bool:
        """Say whether the entry has left the tree, as when a followed dump shows a step to be nested."""
        return any(self._entries.get(above.node.key) is not above for above in entry.lineage())

    def successor(self, removed: Entry) -> Entry | None:
        """Find the entry that took the place of a removed one, under another parent."""
        top = next((above for above in reversed(removed.lineage()) if not self.is_removed(above)), None)
        if top is None:
            return None
        old = removed.node
        alike = [
            entry for entry in self.walk(top) if (entry.node.kind, entry.node.order) == (old.kind, old.order)
        ]
        # A step may be renamed after the pass that turns out to have run it.
        return next((entry for entry in alike if entry.node.name == old.name), alike[0] if alike else None)

    def _release(self, entry: Entry) -> None:
        """Drop lazy children after a visit. Making them again gives the same ids."""
        with self.lock:
            if entry.kept or entry.visitors or not entry.made:
                return
            descendants = list(entry.known_descendants())
            made = set(entry.made).union(*(descendant.made for descendant in descendants))
            if made.issuperset(descendants):
                for descendant in descendants:
                    del self._entries[descendant.node.key]
                entry.forget_children()
