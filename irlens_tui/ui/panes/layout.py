"""Which panes are open, and which has the keyboard."""

from collections.abc import Iterator
from functools import partial

from textual.widget import Widget

from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.panes.findings_count import FindingsCount
from irlens_tui.ui.panes.graph import GraphPane
from irlens_tui.ui.panes.margins import Margins
from irlens_tui.ui.panes.overview import OverviewPane
from irlens_tui.ui.panes.stacks import StackPane
from irlens_tui.ui.panes.tabs import Tabs
from irlens_tui.ui.panes.tree import TreePane
from irlens_tui.ui.session.session import Session
from irlens_tui.views import findings
from irlens_tui.views.registry import VIEWS
from irlens_tui.views.view import View

_MIN_LIST_ROWS = 2
_MIN_TREE_COLUMNS = 24
_MAX_TREE_COLUMNS = 60
_TREE_SHARE = 0.3
_TREE_FROM = 70
"""In a narrower terminal the tree shows only while it has the keyboard."""


class Stacked(Widget):
    """Its children cover it, so it draws nothing."""

    BLANK = True


class SideBySide(Stacked):
    pass


class Layout:
    def __init__(self, theme: Theme, session: Session) -> None:
        self._workspace, self.viewer, self.picker = session.workspace, session.viewer, session.picker
        self.tree = TreePane(theme, session, lambda: self.focus(self.viewer))
        self.tabs = Tabs(theme, session, self.open_tab)
        self.stacks, self.graph = StackPane(theme, session), GraphPane(theme, self.viewer)
        self.overview, self.findings = OverviewPane(theme, session), FindingsCount(session)
        self._session, self._margins = session, Margins(session)
        session.subscribe_to_tabs(lambda name: self.open_tab(next(v for v in VIEWS if v.name == name)))
        main = SideBySide(self.viewer, self.overview, self.graph)
        self._upper = SideBySide(self.tree, Stacked(main, self.stacks), id="upper")
        self._tree_columns = self._stack_rows = 0
        """Both only grow, so that the diff does not jump with each move."""
        self._lower = Stacked(self.tabs, self.tabs.table, self.tabs.section_list, id="lower")
        self._lower.display = self.graph.display = False
        self._focus = "viewer"
        self._sizes: dict[Widget, int | None] = {}
        self._tree_wanted: bool | None = None
        self._graph_wanted: bool | None = None

    def widgets(self) -> Iterator[Widget]:
        yield from (self._upper, self._lower, self.picker)

    @property
    def _only_tables(self) -> bool:
        """A profile has no tree."""
        return not self._workspace.is_empty() and not self._workspace.tree.root.children

    @property
    def main(self) -> Scrolling:
        return self.overview if self.overview.is_wanted else self.viewer

    @property
    def is_viewer_lowest(self) -> bool:
        return self.main is self.viewer and not (
            self._lower.display or self.picker.display or self.stacks.display
        )

    def _focusable(self) -> dict[str, Scrolling]:
        if self._only_tables:
            return {"tabs": self.tabs.pane}
        panes: dict[str, Scrolling] = {"viewer": self.main, "tree": self.tree}
        if self.stacks.display:
            panes["stacks"] = self.stacks
        if self.tabs.is_open:
            panes["tabs"] = self.tabs.pane
        return panes

    @property
    def active(self) -> Scrolling:
        panes = self._focusable()
        return self.picker if self.picker.display else panes.get(self._focus) or next(iter(panes.values()))

    def focus(self, pane: Scrolling) -> None:
        if pane is not self.picker:
            self.picker.close()
            pane = self.main if pane is self.viewer else pane
            self._focus = next(
                (name for name, other in self._focusable().items() if other is pane), self._focus
            )

    def prepare(self, width: int) -> None:
        if self._only_tables:
            self.tabs.open(self.tabs.view)
        self.tree.prepare()
        self.stacks.prepare()
        self.tabs.prepare()
        self.overview.prepare()
        self._arrange(width)

    def use_idle_time(self) -> None:
        self.tree.count_changes()
        self._margins.fill()
        if self._session.step or self._only_tables:
            self.findings.prepare(asked=self.tabs.is_open and self.tabs.view is findings.VIEW)

    def _arrange(self, width: int) -> None:
        active, new = self.active, self.viewer.sheet.comparison.new
        is_graph = new is not None and new.language.draws_graph
        covered = self.picker.display and self.picker.has_class("tall")
        self.tree.display = active is self.tree or self._shows_tree(width)
        self.viewer.display, self.overview.display = self.main is self.viewer, self.main is self.overview
        wants_graph = is_graph if self._graph_wanted is None else self._graph_wanted
        self.graph.display = wants_graph and self.viewer.display
        self._tree_columns = max(self._tree_columns, self.tree.wanted_width)
        columns = max(_MIN_TREE_COLUMNS, min(self._tree_columns, _MAX_TREE_COLUMNS, int(width * _TREE_SHARE)))
        if self._sizes.get(self.tree) != columns:
            self._sizes[self.tree] = self.tree.styles.width = columns
        self._stack_rows = max(self._stack_rows, self.stacks.wanted_height) if self.stacks.display else 0
        self._fit(self.stacks, self._stack_rows)
        self._upper.display = not covered and not self._only_tables
        self._lower.display = self.tabs.is_open and not (
            covered or (self.picker.display and not self._only_tables)
        )
        self._fit(self._lower, None if self._only_tables else self.tabs.pane.wanted_height + 1)
        self._fit(self.picker, None if covered else self.picker.wanted_height)
        lists = (self.overview, self.stacks, self.tabs.table, self.tabs.section_list, self.picker)
        for pane in (self.tree, self.viewer, *lists):
            pane.active = pane is active
        self.tabs.active = self.tabs.pane.active

    def _shows_tree(self, width: int) -> bool:
        if self._tree_wanted is not None:
            return self._tree_wanted
        top = self._workspace.tree.root.children
        has_one_row = self.tree.row_count == 1 and not top[0].children and not self._workspace.is_live()
        return width >= _TREE_FROM and not has_one_row

    def _fit(self, widget: Widget, rows: int | None) -> None:
        """A short list leaves the room to the diff."""
        most = None if rows is None else max(_MIN_LIST_ROWS, rows)
        if self._sizes.get(widget) != most:
            self._sizes[widget] = widget.styles.max_height = most

    def actions(self) -> list[Action]:
        in_viewer, in_table = self.active is self.viewer, self.active is self.tabs.pane
        stacks = tables = numbers = None
        numbered = self.tabs.numbered()
        hiding = Hint(14, "H", "changes only") if self.active is self.tree else None
        if in_viewer:
            stacks, tables = Hint(31, "s", "stacks"), Hint(32, "t", "tables")
        elif in_table:
            tables, numbers = Hint(6, "t", "close"), Hint(2, "( )", "other tabs")
        return [
            Action(
                "tab",
                "next pane",
                partial(self._cycle, 1),
                Hint(18, "tab", "tree" if self.active is self.main else "next pane"),
                brief="next, previous pane",
            ),
            Action("shift+tab", "previous pane", partial(self._cycle, -1), brief="next, previous pane"),
            Action("s", "show or hide the stacks", self._toggle_stacks, stacks, brief="stacks"),
            Action("t", "show or hide the tables", self._toggle_tables, tables, brief="tables"),
            Action("T", "show or hide the tree", self._toggle_tree, brief="tree"),
            Action(
                "d",
                "draw this line's producers and consumers",
                self._toggle_graph,
                brief="producers and consumers",
            ),
            Action(
                "H",
                "hide or show the steps that changed nothing",
                self.tree.toggle_unchanged,
                hiding,
                brief="only steps that changed",
            ),
            *(
                Action(
                    numbered.get(view, ""),
                    f"the {view.name} tab",
                    partial(self.open_tab, view),
                    brief="a tab by its number",
                )
                for view in VIEWS
            ),
            Action(")", "the next tab", partial(self._turn_tab, 1), numbers, brief="next, previous tab"),
            Action("(", "the previous tab", partial(self._turn_tab, -1), brief="next, previous tab"),
            Action(
                "x",
                "show or hide autotune benchmarks among the launches",
                self.tabs.toggle_benchmarks,
                brief="benchmarks in launches",
            ),
        ]

    def _cycle(self, direction: int) -> None:
        self.picker.close()
        panes = list(self._focusable().values())
        self.focus(panes[(panes.index(self.active) + direction) % len(panes)])

    def _refuse_without_text(self) -> None:
        if self._only_tables:
            raise CannotAct("A profile has only tables; i shows a row's stack")

    def _toggle_stacks(self) -> None:
        self._refuse_without_text()
        self.stacks.display = not self.stacks.display

    def _toggle_tree(self) -> None:
        self._refuse_without_text()
        self._tree_wanted = not self.tree.display
        if self.active is self.tree:
            self.focus(self.viewer)

    def _toggle_graph(self) -> None:
        self._refuse_without_text()
        self._graph_wanted = not self.graph.display

    def _toggle_tables(self) -> None:
        self._refuse_without_text()
        if self.tabs.is_open:
            self.tabs.close()
        elif self.tabs.view in self.tabs.with_rows():
            self.open_tab(self.tabs.view)
        else:
            self.open_tab(self.tabs.first_with_rows())

    def _turn_tab(self, direction: int) -> None:
        views = self.tabs.shown()
        self.open_tab(views[(views.index(self.tabs.view) + direction) % len(views)])

    def open_tab(self, view: View) -> None:
        self.tabs.open(view)
        self.focus(self.tabs.pane)
