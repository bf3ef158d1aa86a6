"""The tabs at the bottom, one for each view."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from irlens_tui.model.progress import progress_to
from irlens_tui.model.records import OpGrouping
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Section, paragraph
from irlens_tui.report.table import Table
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.table import TablePane
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.session import Session
from irlens_tui.views.registry import TABS, Tab, tab_named
from irlens_tui.views.targets import GoTo, TableRow
from irlens_tui.views.view import STILL_READING, Request, View
from irlens_tui.workspace.tree import Entry
from irlens_tui.workspace.workspace import Workspace

_PARTIAL = "so far; the input is still being read"
_ROWS_WHILE_WORKING = 6
_HEADING_START = 2


class Tabs:
    """It owns a table and a list, and shows the one that the view needs under the row of names."""

    def __init__(self, theme: Theme, session: Session, clicked: Callable[[Tab], object]) -> None:
        self._session = session
        self._clicked = clicked
        self.table = TablePane(theme, session.tasks)
        self.section_list = SectionList(theme, "list", session.go)
        for pane in (self.table, self.section_list):
            pane.heading_clicked = self._click
            pane.display = False
        self.tab = TABS[0]
        self._benchmarks = False
        self._grouping: OpGrouping = "op"
        self._filling = session.tasks.new()
        self._pointed_at: Entry | None = None
        self._filled: tuple[View, Request] | None = None

    @property
    def pane(self) -> TablePane | SectionList:
        return self.section_list if self.tab.view.sections else self.table

    @property
    def wanted_height(self) -> int:
        """Return the rows to show it all. The first table gets its room early, so the code does not jump."""
        if self._filled is None:
            return _ROWS_WHILE_WORKING
        return max(self.pane.wanted_height, _ROWS_WHILE_WORKING)

    def with_rows(self) -> list[Tab]:
        workspace = self._session.workspace
        tabs = [tab for tab in TABS if workspace.has_rows(tab.has_rows)]
        if workspace.has_two_runs:
            return [tab for tab in tabs if tab.view.table_of_two_runs or tab.view.sections]
        return tabs

    @property
    def preferred(self) -> Tab:
        """Return the tab that profiles open on: the split of one run, or the kernels of two."""
        return TABS[0] if self._session.workspace.has_two_runs else tab_named("steps")

    def first_with_rows(self) -> Tab:
        """Pick the preferred tab, or else the first table."""
        return min(self.with_rows(), key=lambda tab: (tab is not self.preferred, tab.view.table is None))

    def shown(self) -> list[Tab]:
        with_rows = self.with_rows()
        return [tab for tab in TABS if tab in with_rows or tab is self.tab]

    def toggle_benchmarks(self) -> None:
        self._benchmarks = not self._benchmarks
        self._session.say(f"Launches {'include' if self._benchmarks else 'leave out'} autotune benchmarks")

    def table_actions(self) -> list[Action]:
        return [
            Action("enter", "inspect this row, and show its code", self._enter, Hint(0, "enter", "inspect")),
            Action("i", "inspect this row, and leave the code as it is", self._inspect),
            Action(
                "=",
                "group the ops by name, by shape, or by your line",
                self._regroup,
                Hint(3, "=", "group") if self.tab.name == "ops" else None,
                applies=self.tab.name == "ops",
            ),
            *self.table.actions(),
        ]

    def _regroup(self) -> None:
        if self.tab.name != "ops" or self._session.workspace.has_two_runs:
            raise CannotAct("Only the op table of one run can be grouped")
        groupings = get_args(OpGrouping)
        self._grouping = groupings[(groupings.index(self._grouping) + 1) % len(groupings)]

    def _enter(self) -> None:
        """Follow the row. One that leads to a page of its own needs no inspector beside that."""
        table, row = self.table.current()
        target = table.target(row)
        if target:
            self._session.go(target)
        if target is None or isinstance(target, GoTo):
            self._inspect()

    def _inspect(self) -> None:
        self._session.go(TableRow(*self.table.current()))

    def prepare(self, follows_scan: bool) -> None:
        """Fill the open tab. Unless it `follows_scan`, it is made again only once the input is read."""
        self.pane.heading = [(name, self._role_of(tab)) for tab, name in self._names().items()]
        view = self.tab.view
        workspace = self._session.workspace
        entry = self._session.selection.entry
        if self.tab.name == "kernels":
            self._point_at_kernel(entry)
        request = Request(grouping=self._grouping)
        if view.subject:
            request = Request(view.subject(workspace, entry) if entry else None, self._benchmarks)
        is_refill = self._filled == (view, request)
        awaits_end = workspace.is_reading() and not (follows_scan and view.follows_scan)
        if is_refill and (self._filling.running or awaits_end):
            return
        if not is_refill:
            self._filled = (view, request)
            self._say("Working…", "faint")
        key = (
            view,
            request,
            workspace.facts.version,
            workspace.health().total,
            workspace.is_empty(),
            workspace.is_reading(),
        )
        show = partial(self._show, keep_place=is_refill, is_partial=workspace.is_reading())
        self._filling.want(key, self._reporting(request, is_refill), show, self._say)

    def _show(self, page: Table | list[Section], keep_place: bool, is_partial: bool) -> None:
        self.pane.caption = [(_PARTIAL, "warning")] if is_partial else ()
        if isinstance(page, Table):
            self.table.show(page, keep_place)
            self._pointed_at = None
        else:
            self.section_list.fill(page, keep_place)

    def _point_at_kernel(self, entry: Entry | None) -> None:
        """Keep the row of the kernel on screen in view, while the user is elsewhere."""
        kernel = (
            next((above for above in entry.lineage() if above.node.kind == "kernel"), None) if entry else None
        )
        if kernel and kernel is not self._pointed_at and not self.table.active:
            self.table.point_at(lambda row: getattr(row, "entry", None) is kernel)
        self._pointed_at = kernel

    def _reporting(self, request: Request, is_refill: bool) -> Callable[[], Table | list[Section]]:
        """Return the work of making a page. Its progress takes the place of "Working…", but never of rows."""
        view = self.tab.view
        workspace = self._session.workspace
        make = _sections if view.sections else _table

        def say(progress: str) -> None:
            if self._filled == (view, request) and self._filling.running and not is_refill:
                self._say(f"Working… {progress}", "faint")

        def work() -> Table | list[Section]:
            with progress_to(lambda progress: self._session.tasks.post(partial(say, progress))):
                return make(view, workspace, request)

        return work

    def _say(self, message: str, role: str = "warning") -> None:
        self.pane.caption = ()
        self.table.show(Table([], [], message))
        self.section_list.filter("")
        self.section_list.fill([paragraph(message, role)])

    def _role_of(self, tab: Tab) -> str:
        if tab is not self.tab:
            return ""
        return "cursor" if self.pane.active else "title+resting"

    def _names(self) -> dict[Tab, str]:
        names = {tab: f" {tab.name.title()} " for tab in self.shown()}
        # The open tab stays in view, however many there are.
        room = self.pane.app.size.width - 3 * _HEADING_START
        while self.tab in list(names)[1:] and _end_of(self.tab, names) > room:
            del names[next(iter(names))]
        return names

    def _click(self, x: int) -> None:
        names = self._names()
        for tab in names:
            if x < _HEADING_START + _end_of(tab, names):
                self._clicked(tab)
                return


def _end_of(tab: Tab, names: dict[Tab, str]) -> int:
    """Return the column at which a tab's name ends."""
    return sum(map(len, list(names.values())[: list(names).index(tab) + 1]))


def _sections(view: View, workspace: Workspace, request: Request) -> list[Section]:
    assert view.sections is not None
    if workspace.has_two_runs and workspace.is_reading():
        return [paragraph(STILL_READING, "faint")]
    return list(view.sections(workspace, request))


def _table(view: View, workspace: Workspace, request: Request) -> Table:
    table = view.table_of(workspace, request)
    if unread := workspace.unread_ranks():
        note = f"{plural(unread, 'rank')} not read yet: open them in the tree, or all from the menu (?)."
        table.notes = [note, *table.notes]
    return table
