"""The tree of kernels, compiles, modules and their steps."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from textual.strip import Strip

from irlens_tui.diff.result import Counts
from irlens_tui.model.node import RANK
from irlens_tui.report.page import Parts
from irlens_tui.report.table import shorten
from irlens_tui.ui.kit.canvas import width_of
from irlens_tui.ui.kit.outline import filter_parts
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.session import Session
from irlens_tui.workspace.pairing import lone_rank
from irlens_tui.workspace.tree import Entry

MAX_MATCHES = 2000
_REMEMBERED_ROWS = 512
_SIGNS = {
    "same": ("·", "faint"),
    "cosmetic": ("≈", "faint"),
    "lowered": ("↓", "faint"),
    "unknown": ("?", "warning"),
    "changed": ("≠", "warning"),
    "added": ("+", "plus"),
    "removed": ("-", "minus"),
}


class TreePane(Scrolling):
    def __init__(self, theme: Theme, session: Session, leave: Callable[[], object]) -> None:
        """`leave` hands the keyboard to the viewer."""
        super().__init__(theme, "tree")
        self._session, self._workspace, self._labels = session, session.workspace, session.labels
        self._leave = leave
        self._expanding, self._counting, self._filtering = (session.tasks.new() for _ in range(3))
        session.subscribe(self.reveal)
        self.query_text = ""
        self._rows: list[Entry] = []
        self._expanded: set[Entry] = set()
        self._opened_in_passing: set[Entry] = set()
        self._matches: set[Entry] = set()
        self._above_matches: set[Entry] = set()
        self._version = -1
        # Few rows change between redraws, and drawing them all was a fifth of the time of a key.
        self._drawn = lru_cache(_REMEMBERED_ROWS)(self._draw)

    @property
    def row_count(self) -> int:
        return len(self._rows)

    @property
    def entry(self) -> Entry | None:
        return self._rows[self.cursor] if self.cursor < len(self._rows) else None

    @property
    def awaits_first_match(self) -> bool:
        return self._filtering.running and not self._matches

    @property
    def _root(self) -> Entry:
        root = self._workspace.tree.root
        return lone_rank(root) or root

    def rebuild(self, cursor_on: Entry | None = None) -> None:
        """The cursor stays on its entry, and at its height on the screen."""
        wanted, height = cursor_on or self.entry, self.cursor - self.top
        self._version, self._rows = self._workspace.tree.version, []
        self._add_rows(self._root, bool(self.query_text))
        if wanted in self._rows:
            self.cursor = self._rows.index(wanted)
            if cursor_on is None:
                self.top = self.cursor - height
            elif not self.top <= self.cursor < self.top + self.page - 2:
                self.top = self.cursor - self.page // 3

    def _add_rows(self, parent: Entry, filtered: bool) -> None:
        if not parent.kept:
            parent.keep()
        for child in parent.children:
            if filtered and child not in self._matches:
                if child in self._above_matches:
                    self._rows.append(child)
                    self._add_rows(child, True)
            else:
                self._rows.append(child)
                if child in self._expanded:
                    self._add_rows(child, False)

    def reveal(self, entry: Entry) -> None:
        """What was opened only to show an earlier step closes again."""
        above = set(entry.lineage()[:-1])
        self._expanded -= self._opened_in_passing - above
        self._opened_in_passing = (self._opened_in_passing & above) | (above - self._expanded)
        self._expanded |= above
        self.rebuild(entry)

    def prepare(self) -> None:
        tree = self._workspace.tree
        if self._version != tree.version:
            self.rebuild()
        stale = {entry: entry.node for entry in (self._root, *self._expanded) if entry.stale}
        if stale and not self._expanding.running:
            self._expanding.want(stale, lambda: list(map(tree.children, stale)), lambda _: self.rebuild())
        if self._session.is_loading:
            self._counting.cancel()

    def count_changes(self) -> None:
        """Of the visible rows. It is left for a moment when the user waits for nothing else."""
        counts, basis = self._session.counts, self._session.selection.basis
        visible = (self._rows[row] for row in self.visible_rows())
        wanted = [e for e in visible if counts.applies_to(e, basis) and not counts.known(e, basis)]
        if wanted and self.display and not self._counting.running:
            wanted.sort(key=lambda entry: entry.node.kind != "step")
            self._counting.stream(
                lambda: (counts.count(e, basis) for e in wanted), lambda _: None, self._ended
            )

    def _ended(self, failure: str) -> None:
        if failure:
            self._session.say(failure)

    def filter(self, text: str) -> None:
        words = text.lower().split()

        def search() -> Iterator[Entry]:
            inside = "\0"
            for entry in self._workspace.tree.walk(release=True):
                if not entry.id.startswith(inside):
                    said = " ".join((entry.id, self._labels.of(entry), *entry.node.marks)).lower()
                    if all(word in said for word in words):
                        inside = f"{entry.id}/"
                        entry.keep()
                        yield entry

        def found(entries: list[Entry]) -> None:
            first = None if self._matches else entries[0]
            self._matches.update(entries)
            self._above_matches.update(above for entry in entries for above in entry.lineage()[:-1])
            self.rebuild(first)

        kept = self.entry
        self.query_text, self._matches, self._above_matches = " ".join(words), set(), set()
        self._filtering.cancel()
        if words:
            self._filtering.stream(lambda: islice(search(), MAX_MATCHES), found, self._ended)
        if kept:
            self.reveal(kept)
        else:
            self.rebuild()

    def _has_children(self, entry: Entry) -> bool:
        return bool(entry.children) or entry.stale or entry.node.family == RANK

    def _expand(self, entry: Entry, wanted: bool) -> None:
        self._opened_in_passing.discard(entry)
        if wanted:
            self._expanded.add(entry)
            self._workspace.request_rank(entry.node.key)
        else:
            self._expanded.discard(entry)
        self.rebuild()

    def moved(self) -> None:
        if self.entry and self.entry is not self._session.selection.entry:
            self._session.show(self.entry, reveal=False)

    def shift(self, columns: int) -> None:
        entry = self.entry
        if entry and self._has_children(entry) and (entry in self._expanded) != (columns > 0):
            self._expand(entry, columns > 0)
        elif entry and columns > 0:
            self.move(1)
        elif entry and entry.parent in self._rows:
            self.move(self._rows.index(entry.parent) - self.cursor)

    def enter(self) -> None:
        if (entry := self.entry) and self._has_children(entry) and not entry.node.text:
            self._expand(entry, entry not in self._expanded)
        elif entry:
            self.moved()
            self._leave()

    def paint(self, width: int, height: int) -> Iterator[Strip]:
        edge, searching = self.strip([("│", "faint")], 1), ""
        if self._filtering.running:
            searching = "…"
        elif len(self._matches) >= MAX_MATCHES:
            searching = f" (first {MAX_MATCHES})"
        yield Strip.join(
            [self.rule([("Tree", "title"), *filter_parts(self.query_text + searching)], width - 1), edge]
        )
        rows = self.visible_rows()
        yield from (self._row(self._rows[row], self.row_role(row), width - 1) for row in rows)
        for row in range(len(rows), height - 1):
            nothing = not row and self.query_text and not searching
            yield Strip.join(
                [self.strip([(" nothing matches" if nothing else "", "faint")], width - 1), edge]
            )

    def _row(self, entry: Entry, role: str, width: int) -> Strip:
        depth = len(entry.lineage()) - len(self._root.lineage()) - 1
        is_open = entry in self._expanded or (entry in self._above_matches and entry not in self._matches)
        marker = "  "
        if self._has_children(entry):
            marker = "▾ " if is_open else "▸ "
        counts = self._session.counts.known(entry, self._session.selection.basis)
        quiet = entry.node.kind == "artifact" or (
            counts is not None and counts.status in ("same", "cosmetic")
        )
        marks = shorten(" ".join(entry.node.marks), width // 2)
        right = [(f" {marks}" if marks else "", "warning"), *(_count_parts(entry, counts) if counts else ())]
        left = [(" " * depth + marker, "faint"), (self._labels.of(entry), "faint" if quiet else "")]
        return self._drawn(tuple(left), tuple(right), role, width)

    def _draw(self, left: Parts, right: Parts, role: str, width: int) -> Strip:
        if role:
            left, right = [(text, "") for text, _ in left], [(text, "") for text, _ in right]
        room, edge = min(width, width_of(right)), self.strip([("│", "faint")], 1)
        return Strip.join([self.strip(left, width - room, role), self.strip(right, room, role), edge])


def _count_parts(entry: Entry, counts: Counts) -> Parts:
    if counts.status == "unknown" and entry.node.text and entry.node.base is None and not counts.damaged:
        return []  # The start of a pipeline.
    if counts.status != "changed" or counts.added is None:
        sign, role = _SIGNS[counts.status]
        return [(f" {sign}", role)]
    if not counts.added and not counts.removed:
        return [(f" ↕{counts.moved}", "arrow")]
    return [(f" +{counts.added}", "plus"), (f" -{counts.removed}", "minus")]
