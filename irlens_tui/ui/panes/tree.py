"""The tree of kernels, compiles, modules and their steps."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from irlens_tui.model.node import RANK, Node
from irlens_tui.ui.kit.canvas import Segments
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.panes.finding_marks import FindingMarks
from irlens_tui.ui.panes.tree_counts import TreeCounts
from irlens_tui.ui.panes.tree_filter import TreeFilter
from irlens_tui.ui.panes.tree_row import RowText
from irlens_tui.ui.session.session import Session
from irlens_tui.views.targets import Replay
from irlens_tui.workspace.pairing import lone_rank
from irlens_tui.workspace.replay import can_add_passes
from irlens_tui.workspace.tree import Entry

_REMEMBERED_ROWS = 512
_COUNT_COLUMNS = 11
_SHORT_COUNT_COLUMNS = 6
_NOTE_COLUMNS = 30
_REPLAY_ROW = Node("replay row", None, "passes: enter replays", "artifact")
_ABOUT_REPLAY = "The trace has no passes. Enter compiles the kernel again with {python}, to record them."


class TreePane(Scrolling):
    def __init__(self, theme: Theme, session: Session, leave: Callable[[], object]) -> None:
        """Make the tree. `leave` hands the keyboard to the viewer."""
        super().__init__(theme, "tree")
        self._session = session
        self._workspace = session.workspace
        self._labels = session.labels
        self._leave = leave
        self._expanding = session.tasks.new()
        self._counts = TreeCounts(session)
        self._findings = FindingMarks(session)
        self.filtering = TreeFilter(session)
        session.subscribe(self.reveal)
        self._rows: list[Entry] = []
        self._expanded: set[Entry] = set()
        self._opened_in_passing: set[Entry] = set()
        self._version = -1
        self._hides_unchanged = False
        self._lone_steps: set[Entry] = set()
        """Each stands in the row of its group, which holds nothing else."""
        self._row_labels: dict[int, str] = {}
        self._replay_rows: dict[Entry, Entry] = {}
        # Few rows change between redraws, and drawing them all was a fifth of the time of a key.
        self._drawn = lru_cache(_REMEMBERED_ROWS)(self._draw)

    @property
    def row_count(self) -> int:
        return len(self._rows)

    @property
    def entry(self) -> Entry | None:
        return self._rows[self.cursor] if self.cursor < len(self._rows) else None

    @property
    def _root(self) -> Entry:
        root = self._workspace.tree.root
        return lone_rank(root) or root

    def rebuild(self, cursor_on: Entry | None = None) -> None:
        """Make the rows anew. The cursor stays on its entry, and at its height on the screen."""
        wanted = cursor_on or self.entry
        height = self.cursor - self.top
        self._version = self._workspace.tree.version
        self._rows = []
        self._lone_steps = set()
        self._row_labels = {}
        self._add_rows(self._root, bool(self.query_text), wanted)
        if wanted in self._rows:
            self.cursor = self._rows.index(wanted)
            if cursor_on is None:
                self.top = self.cursor - height
            else:
                self._bring_cursor_into_view()

    def _bring_cursor_into_view(self) -> None:
        if not self.top <= self.cursor < self.top + self.page - 2:
            self.top = self.cursor - self.page // 3

    def _add_rows(self, parent: Entry, filtered: bool, wanted: Entry | None) -> None:
        if not parent.kept:
            parent.keep()
        for child in parent.children:
            if filtered and child not in self.filtering.matches:
                if child in self.filtering.above_matches:
                    self._rows.append(child)
                    self._add_rows(child, True, wanted)
                continue
            if len(child.children) == 1 and child is not wanted and _is_lone_step(child.children[0]):
                child = child.children[0]
                child.keep()
                self._lone_steps.add(child)
            if (
                self._hides_unchanged
                and self._counts.is_quiet(child)
                and not (wanted and child in wanted.lineage())
            ):
                continue
            self._rows.append(child)
            if child in self._expanded:
                self._add_rows(child, False, wanted)
            if child.node.starts_replay and can_add_passes(parent):
                self._rows.append(self._replay_row(parent))

    def _replay_row(self, kernel: Entry) -> Entry:
        """Return the row that stands where a kernel's passes would. Only this pane knows of it."""
        if kernel not in self._replay_rows:
            self._replay_rows[kernel] = Entry(_REPLAY_ROW, kernel, "")
        return self._replay_rows[kernel]

    @property
    def is_on_replay_row(self) -> bool:
        return self.entry is not None and self.entry.node is _REPLAY_ROW

    def toggle_unchanged(self) -> None:
        self._hides_unchanged = not self._hides_unchanged
        self.rebuild()
        self._session.say(f"Steps that changed nothing are {'hidden' if self._hides_unchanged else 'shown'}")

    def reveal(self, entry: Entry) -> None:
        """Open the groups above an entry, and close those that were opened only to show an earlier step."""
        if entry.parent is None:
            return
        above = set(entry.lineage()[:-1])
        if entry in self._expanded:
            above.add(entry)
        expanded_before = set(self._expanded)
        self._expanded -= self._opened_in_passing - above
        self._opened_in_passing = (self._opened_in_passing & above) | (above - self._expanded)
        self._expanded |= above
        # From one step to another, the rows stay as they are. Making 10,000 of them anew would slow the key.
        is_step_to_step = self.entry is not None and self.entry.node.kind == entry.node.kind == "step"
        keeps_rows = is_step_to_step and self._expanded == expanded_before
        if keeps_rows and not (self._hides_unchanged or self.query_text) and entry in self._rows:
            self.cursor = self._rows.index(entry)
            self._bring_cursor_into_view()
        else:
            self.rebuild(entry)

    def prepare(self) -> None:
        tree = self._workspace.tree
        if self._version != tree.version:
            if self.entry and not self.query_text:
                self._open_new_groups_above(self.entry)
            self.rebuild()
        stale = {entry: entry.revision for entry in (self._root, *self._expanded) if entry.stale}
        if stale and not self._expanding.running:
            self._expanding.want(stale, lambda: list(map(tree.children, stale)), lambda _: self.rebuild())
        if self._session.is_loading:
            self._counts.task.cancel()

    def _open_new_groups_above(self, entry: Entry) -> None:
        """Keep the cursor's row in view when a log's first writer moves under its own name."""
        top = entry.lineage()[0]
        if top is not entry and top.node.family == RANK:
            self._expanded.add(top)

    def count_changes(self) -> None:
        """Count the changes of the visible rows. This is called when the user waits for nothing else."""
        if self._counts.task.running or not self.display:
            return
        visible = [self._rows[row] for row in self.visible_rows() if self._rows[row].node is not _REPLAY_ROW]
        self._findings.examine_rows(visible)
        self._counts.count(visible, self._expanded, self._version, self._counted)

    def _counted(self) -> None:
        if self._hides_unchanged:
            self.rebuild()

    def filter(self, text: str) -> None:
        words = text.lower().split()
        kept = self.entry
        self.query_text = " ".join(words)
        self.filtering.start(words, self.rebuild)
        if kept:
            self.reveal(kept)
        self.rebuild(kept)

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
        if self.is_on_replay_row:
            self._session.say(_ABOUT_REPLAY.format(python=self._session.settings.python))
        elif self.entry and self.entry is not self._session.selection.entry:
            self._session.choose(self.entry)

    def shift(self, columns: int) -> None:
        entry = self.entry
        if entry and self._has_children(entry) and (entry in self._expanded) != (columns > 0):
            self._expand(entry, columns > 0)
        elif entry and columns > 0:
            self.move(1)
        elif entry and (above := [e for e in entry.lineage()[:-1] if e in self._rows]):
            self.move(self._rows.index(above[-1]) - self.cursor)

    def enter(self) -> None:
        entry = self.entry
        if entry and entry.parent and self.is_on_replay_row:
            self._session.go(Replay(entry.parent))
        elif entry and self._has_children(entry) and not entry.node.text:
            self._expand(entry, entry not in self._expanded)
        elif entry:
            self.moved()
            self._leave()

    def top_edge(self, width: int) -> Segments:
        remarks = "  changes only" if self._hides_unchanged else ""
        if self.query_text:
            remarks += f"  /{self.query_text}{self.filtering.caveat}"
        return self.rule([("Tree", "title"), (remarks, "warning")], width)

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        yield from (self._drawn(self._text(row), self.row_role(row), width) for row in self.visible_rows())
        if self.query_text and not (self._rows or self.filtering.caveat):
            yield self.segments([(" nothing matches", "faint")], width)

    @property
    def wanted_width(self) -> int:
        """Return the width that the visible rows need, with the counts that they may yet get."""
        texts = [self._text(row)._replace(counts=()) for row in self.visible_rows()]
        extras = [
            max(_COUNT_COLUMNS, min(len(text.note), _NOTE_COLUMNS) + _SHORT_COUNT_COLUMNS) for text in texts
        ]
        return max((text.width + extra + 2 for text, extra in zip(texts, extras, strict=True)), default=0)

    def _text(self, row: int) -> RowText:
        entry = self._rows[row]
        depth = len(entry.lineage()) - len(self._root.lineage()) - 1
        is_open = entry in self._expanded or (
            entry in self.filtering.above_matches and entry not in self.filtering.matches
        )
        note = self._labels.run_of(entry) or entry.node.what
        marks = entry.node.marks
        marker = "  "
        if entry in self._lone_steps and entry.parent:
            depth = depth - 1
            note = entry.parent.label
            marks = (*entry.parent.node.marks, *marks)
        elif self._has_children(entry):
            marker = "▾ " if is_open else "▸ "
        elif entry.node is _REPLAY_ROW:  # It gives up its indent before any of its words.
            indent = " " * min(depth + len(marker), self.size.width - len(entry.label))
            return RowText(indent, entry.label, "accent", (), "", False, "", (), ())
        counts, short_counts = self._counts.parts(entry, is_open)
        role = "faint" if entry.node.kind == "artifact" or self._counts.is_quiet(entry) else ""
        around = range(max(0, row - 2), min(row + 3, len(self._rows)))
        neighbours = tuple(self._label(at) for at in around if self._rows[at].parent is entry.parent)
        label = self._label(row)
        marks = (*self._findings.mark(entry), *marks)
        # Half a time or file name still tells two runs apart, but "Triton k…" is only clutter.
        may_cut_note = note != entry.node.what
        return RowText(
            indent=" " * depth + marker,
            label=label,
            role=role,
            neighbours=neighbours,
            note=note,
            may_cut_note=may_cut_note,
            marks=" ".join(marks),
            counts=counts,
            short_counts=short_counts,
        )

    def _label(self, row: int) -> str:
        if row not in self._row_labels:
            self._row_labels[row] = self._labels.of(self._rows[row])
        return self._row_labels[row]

    def _draw(self, text: RowText, role: str, width: int) -> Segments:
        parts = [(words, "" if role else part_role) for words, part_role in text.fitted(width)]
        return self.segments(parts, width, role)


def _is_lone_step(entry: Entry) -> bool:
    group = entry.parent
    is_plain_group = group is not None and group.node.kind == "group" and not group.node.what
    return is_plain_group and entry.node.kind == "step" and not (entry.children or entry.stale)
