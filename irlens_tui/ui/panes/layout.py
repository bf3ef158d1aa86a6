"""Which panes are open, and which has the keyboard."""

from collections.abc import Iterator
from functools import partial

from textual.widget import Widget

from irlens_tui.report.page import Target
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.panes.findings_count import FindingsCount
from irlens_tui.ui.panes.heights import BOX_ROWS, Need, lower_heights
from irlens_tui.ui.panes.inspector import Inspector
from irlens_tui.ui.panes.margins import Margins
from irlens_tui.ui.panes.model_places import ModelPlaces
from irlens_tui.ui.panes.overview import OverviewPane
from irlens_tui.ui.panes.tabs import Tabs
from irlens_tui.ui.panes.tree import TreePane
from irlens_tui.ui.session.session import Session
from irlens_tui.views.inspector import stack, values
from irlens_tui.views.inspector.row import inspect_row
from irlens_tui.views.inspector.topic import Inspection
from irlens_tui.views.registry import TABS, Tab, tab_named
from irlens_tui.views.targets import GoTo, OpenTab, OpenText, TableRow

_MIN_TREE_COLUMNS = 24
_MAX_TREE_COLUMNS = 60
_TREE_FROM = 70
"""In a narrower terminal the tree shows only while it has the keyboard."""
_BAR_ROWS = 2
"""The top line and the footer."""
_NUMBER_KEYS = "1234567890"


class SideBySide(Widget, inherit_css=False):
    """Its children cover it, so it draws nothing."""

    BLANK = True


class Layout:
    def __init__(self, theme: Theme, session: Session) -> None:
        self._session = session
        self._workspace = session.workspace
        self.viewer = session.viewer
        self.picker = session.picker
        self.tree = TreePane(theme, session, lambda: self.focus(self.viewer))
        self.overview = OverviewPane(theme, session)
        self.inspector = Inspector(theme, session)
        self.tabs = Tabs(theme, session, self.open_tab)
        self.findings = FindingsCount(session)
        self._margins = Margins(session)
        self._model_places = ModelPlaces(session, self._offer_outline)
        self._upper = SideBySide(self.tree, self.viewer, self.overview)
        self._focus = "viewer"
        self._focus_before_inspector = "viewer"
        self._tree_columns = 0
        self._inspector_rows = 0
        """Both only grow, so that the diff does not jump with each move."""
        self._tree_measured_for: object = None
        self._sizes: dict[Widget, int | str] = {}
        self._tree_wanted: bool | None = None
        self._tables_wanted: bool | None = None
        """None leaves each to the input and the size of the terminal."""
        self._inspector_wanted = True
        session.subscribe_to_targets(self._follow)

    def widgets(self) -> Iterator[Widget]:
        yield from (self._upper, self.inspector, self.tabs.table, self.tabs.section_list, self.picker)

    @property
    def only_tables(self) -> bool:
        """Say whether the input has no tree, as a profile has none."""
        return not self._workspace.is_empty() and not self._workspace.tree.root.children

    @property
    def has_chosen_tab(self) -> bool:
        return bool(self._tables_wanted)

    @property
    def main(self) -> Scrolling:
        return self.overview if self.overview.is_wanted else self.viewer

    def _named_panes(self) -> dict[str, Scrolling]:
        if self.only_tables:
            return {"tabs": self.tabs.pane, "inspector": self.inspector}
        return {"viewer": self.main, "tree": self.tree, "inspector": self.inspector, "tabs": self.tabs.pane}

    @property
    def focused(self) -> Scrolling:
        """Return the pane that has the keyboard, or gets it back when the open list closes."""
        return self._named_panes().get(self._focus, self.tabs.pane)

    @property
    def active(self) -> Scrolling:
        return self.picker if self.picker.display else self.focused

    def focus(self, pane: Scrolling) -> None:
        if pane is self.picker:
            return
        self.picker.close()
        if pane is not self.inspector:
            self.inspector.follow_cursor()
        elif self._focus != "inspector":
            self._focus_before_inspector = self._focus
        names = (name for name, other in self._named_panes().items() if other is pane)
        self._focus = next(names, "viewer")

    def inspect(self, section: str = "") -> None:
        """Give the keyboard to the inspector, on the cursor's line. `section` is opened."""
        if section and self.viewer.place is None:
            raise CannotAct("Put the cursor on a line of code first")
        self.inspector.follow_cursor()
        self.focus(self.inspector)
        if section:
            self.inspector.open_section(section)

    def leave_inspector(self) -> None:
        if not self.inspector.back():
            self.focus(self._named_panes().get(self._focus_before_inspector, self.tabs.pane))

    def _follow(self, target: Target) -> None:
        if isinstance(target, OpenTab):
            self.open_tab(tab_named(target.view))
        elif isinstance(target, TableRow):
            self._follow(inspect_row(target))
        elif isinstance(target, Inspection):
            self.focus(self.inspector)
            self.inspector.choose(target)
        elif isinstance(target, GoTo | OpenText) and self.focused is self.inspector:
            self.focus(self.viewer)

    def take_place_of(self, earlier: "Layout") -> None:
        """Keep the panes as the user had them before a reload."""
        self.tabs.tab = earlier.tabs.tab
        self._tree_wanted = earlier._tree_wanted
        self._tables_wanted = earlier._tables_wanted
        self._inspector_wanted = earlier._inspector_wanted

    def prepare(self, width: int, height: int) -> None:
        active = self.active
        for pane in (self.tree, self.viewer, self.overview, self.tabs.table, self.tabs.section_list):
            pane.active = pane is active
        self.picker.active = True
        self.inspector.active = self.focused is self.inspector
        self.tree.prepare()
        self._model_places.prepare()
        self.overview.prepare()
        if self.inspector.active or (self._inspector_wanted and not self.only_tables):
            self.inspector.prepare()
        self._arrange_columns(width)
        self._arrange_rows(height - _BAR_ROWS)
        # The first diff comes before a table that nobody has asked for.
        if self.tabs.pane.active or (self.tabs.pane.display and (self._session.step or self.only_tables)):
            self.tabs.prepare(follows_scan=self.only_tables or bool(self._tables_wanted))
            self._arrange_rows(height - _BAR_ROWS)

    def use_idle_time(self) -> None:
        self.tree.count_changes()
        self._margins.fill()
        self._model_places.fill()
        if self._session.step or self.only_tables:
            self.findings.prepare(asked=self.tabs.tab.name == "findings")

    def _arrange_columns(self, width: int) -> None:
        self.tree.display = self.focused is self.tree or self._shows_tree(width)
        self.viewer.display = self.main is self.viewer
        self.overview.display = self.main is self.overview
        # The narrower the terminal, the more of it the code needs.
        most = min(_MAX_TREE_COLUMNS, (width - 20) // 3)
        in_view = (self.tree.row_count, self.tree.top, self.tree.page, self._session.selection.entry)
        if self._tree_columns < most and in_view != self._tree_measured_for:
            self._tree_measured_for = in_view
            self._tree_columns = max(self._tree_columns, self.tree.wanted_width)
        columns = max(_MIN_TREE_COLUMNS, min(self._tree_columns, most))
        if self._sizes.get(self.tree) != columns:
            self._sizes[self.tree] = self.tree.styles.width = columns

    def _shows_tree(self, width: int) -> bool:
        if self._tree_wanted is not None:
            return self._tree_wanted
        top = self._workspace.tree.root.children
        has_one_row = self.tree.row_count == 1 and not top[0].children and not self._workspace.is_live()
        return width >= _TREE_FROM and not has_one_row

    def _arrange_rows(self, room: int) -> None:
        picker = self.picker
        table = self.tabs.pane
        heights: dict[Widget, int | str] = dict.fromkeys(self.widgets(), 0)
        filling: Widget = table if self.only_tables else self._upper
        if picker.display and picker.has_class("tall"):
            filling = picker
        elif picker.display and not picker.has_class("menu"):
            heights[picker] = lower_heights(room, 0, Need(picker.wanted_height, is_focused=True), Need())[0]
        else:
            notes = self.viewer.header_rows
            heights[self.inspector], heights[table] = lower_heights(room, notes, *self._lower_needs())
            if picker.display:
                heights[picker] = min(room, picker.wanted_height)
        heights[filling] = "1fr"
        for widget, rows in heights.items():
            if self._sizes.get(widget) != rows:
                self._sizes[widget] = rows
                widget.styles.height = rows
            if widget is not picker:  # It shows itself.
                widget.display = rows != 0

    def _lower_needs(self) -> tuple[Need, Need]:
        inspector = self.inspector
        if inspector.active or any(map(inspector.is_held_open, (stack.TITLE, values.TOPIC.title))):
            self._inspector_rows = max(self._inspector_rows, inspector.wanted_height)
        else:
            self._inspector_rows = BOX_ROWS + 1
        inspector_need = table_need = Need()
        if inspector.active or (self._inspector_wanted and not self.only_tables):
            inspector_need = Need(self._inspector_rows, inspector.active)
        if self._has_tables:
            table_need = Need(self.tabs.wanted_height, self.focused is self.tabs.pane)
        return inspector_need, table_need

    @property
    def _has_tables(self) -> bool:
        if self._tables_wanted is None:
            return tab_named("kernels") in self.tabs.with_rows()
        return self._tables_wanted

    def actions(self) -> list[Action]:
        """List the keys that show and hide the panes."""
        is_stack_open = self._inspector_wanted and self.inspector.is_held_open(stack.TITLE)
        stack_hint = Hint(16, "s", "hide stack" if is_stack_open else "stack")
        table_hint = Hint(6, "t", "hide") if self.active is self.tabs.pane else Hint(17, "t", "table")
        return [
            Action("s", "show the whole stack; again, hide it", self._toggle_stack, stack_hint),
            Action("t", "go to the tables; there, hide them", self._toggle_tables, table_hint),
            Action("T", "hide or show the tree", self._toggle_tree, Hint(21, "T", "tree")),
            Action("tab", "next pane", partial(self._cycle, 1), Hint(24, "tab", "pane")),
            Action("shift+tab", "previous pane", partial(self._cycle, -1)),
            Action("d", "keep each line's operands and users drawn", self._toggle_values),
        ]

    def tab_actions(self) -> list[Action]:
        """List the keys of the tabs. A digit stands for the same view whatever the input."""
        numbers = dict(zip(TABS, _NUMBER_KEYS, strict=False))
        with_rows = self.tabs.with_rows()
        turning = Hint(2, "( )", "tabs") if self.active is self.tabs.pane else None
        return [
            Action(")", "next tab", partial(self._turn_tab, 1), turning),
            Action("(", "previous tab", partial(self._turn_tab, -1)),
            *(
                Action(numbers.get(tab, ""), tab.name, partial(self.open_tab, tab), applies=tab in with_rows)
                for tab in TABS
            ),
        ]

    def _cycle(self, direction: int) -> None:
        """Go round the panes. Enter is the way into the inspector, so that is passed over."""
        panes = [self.main, self.tree]
        if self._has_tables:
            panes.append(self.tabs.pane)
        at = panes.index(self.focused) if self.focused in panes else 0
        self.focus(panes[(at + direction) % len(panes)])

    def _toggle_stack(self) -> None:
        self._inspector_wanted = not (self._inspector_wanted and self.inspector.is_held_open(stack.TITLE))
        self._hold_open(stack.TITLE, self._inspector_wanted)

    def _toggle_values(self) -> None:
        wanted = not (self._inspector_wanted and self.inspector.is_held_open(values.TOPIC.title))
        self._inspector_wanted |= wanted
        self._hold_open(values.TOPIC.title, wanted)

    def _hold_open(self, title: str, wanted: bool) -> None:
        self.inspector.hold_open(title, wanted)
        self._inspector_rows = 0
        if self.active is not self.tree:
            self.focus(self.viewer)

    def _toggle_tree(self) -> None:
        self._tree_wanted = not self.tree.display
        if self.active is self.tree:
            self.focus(self.viewer)

    def _toggle_tables(self) -> None:
        if self.active is self.tabs.pane:
            self._tables_wanted = False
            self.focus(self.viewer)
        elif self.tabs.tab in self.tabs.with_rows():
            self.open_tab(self.tabs.tab)
        else:
            self.open_tab(self.tabs.first_with_rows())

    def _turn_tab(self, direction: int) -> None:
        shown = self.tabs.shown()
        self.open_tab(shown[(shown.index(self.tabs.tab) + direction) % len(shown)])

    def _offer_outline(self) -> None:
        """Show the outline without taking the keyboard, unless the user has opened or closed a table."""
        if self._tables_wanted is None:
            self._tables_wanted = True
            self.tabs.tab = tab_named("outline")

    def open_tab(self, tab: Tab) -> None:
        self._tables_wanted = True
        self.tabs.tab = tab
        self.focus(self.tabs.pane)
