"""The tabs at the bottom, one for each view."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar, get_args

from textual import events
from textual.strip import Strip

from irlens_tui.model.progress import progress_to
from irlens_tui.model.records import OpGrouping
from irlens_tui.model.wording import plural
from irlens_tui.report.page import Section, paragraph
from irlens_tui.report.table import Table
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.kit.canvas import Canvas
from irlens_tui.ui.kit.section_list import SectionList, filter_parts
from irlens_tui.ui.kit.table import TablePane
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.session import Session
from irlens_tui.views import ops
from irlens_tui.views.details import about_row
from irlens_tui.views.registry import VIEWS
from irlens_tui.views.view import STILL_READING, Request, View
from irlens_tui.workspace.workspace import Workspace

Page = TypeVar("Page")

_NUMBER_KEYS = "1234567890"
_FIXED_NUMBERS = 7
"""The first views keep their keys whatever the input. The keys that are left go to those that have rows."""


class Tabs(Canvas):
    """The row of names. It owns the two panes below it, and shows the one that the view needs."""

    def __init__(self, theme: Theme, session: Session, clicked: Callable[[View], object]) -> None:
        super().__init__(theme, "tabs")
        self._session, self._clicked = session, clicked
        self.table = TablePane(theme, session.tasks)
        self.section_list = SectionList(theme, "list", session.go)
        self.section_list.header_rows = 0
        self.view = VIEWS[0]
        self.is_open = False
        self._benchmarks = False
        self._grouping: OpGrouping = "op"
        self._filling = session.tasks.new()
        self._filled: tuple[View, Request] | None = None

    @property
    def pane(self) -> TablePane | SectionList:
        return self.section_list if self.view.sections else self.table

    def open(self, view: View) -> None:
        self.is_open, self.view = True, view

    def with_rows(self) -> list[View]:
        workspace = self._session.workspace
        views = [view for view in VIEWS if workspace.has_rows(view.has_rows)]
        if workspace.has_two_runs:
            return [view for view in views if view.table_of_two_runs or view.sections]
        return views

    def first_with_rows(self) -> View:
        """The details and the problems are about the others, so they come last."""
        return min(self.with_rows(), key=lambda view: view.table is None)

    def numbered(self) -> dict[View, str]:
        later = [view for view in self.with_rows() if view not in VIEWS[:_FIXED_NUMBERS]]
        return dict(zip([*VIEWS[:_FIXED_NUMBERS], *later], _NUMBER_KEYS, strict=False))

    def shown(self) -> list[View]:
        with_rows = self.with_rows()
        return [view for view in VIEWS if view in with_rows or view is self.view]

    def close(self) -> None:
        self.is_open = False

    def toggle_benchmarks(self) -> None:
        self._benchmarks = not self._benchmarks
        self._session.say(f"Launches {'include' if self._benchmarks else 'leave out'} autotune benchmarks")

    def table_actions(self) -> list[Action]:
        go = "go to the kernel; on a config, show it beside the winner"
        return [
            Action("enter", go, self._enter, Hint(0, "enter", "go"), brief="open, or go to the row"),
            Action(
                "i",
                "everything about this row, with its stack",
                self._about,
                Hint(5, "i", "about"),
                brief="all about this row",
            ),
            Action(
                "=",
                "group the ops by name, by shape, or by your line",
                self._regroup,
                Hint(3, "=", "group") if self.view is ops.VIEW else None,
                brief="ops by name, shape or line",
            ),
            *self.table.actions(),
        ]

    def _regroup(self) -> None:
        if self.view is not ops.VIEW or self._session.workspace.has_two_runs:
            raise CannotAct("Only the op table of one run can be grouped")
        groupings = get_args(OpGrouping)
        self._grouping = groupings[(groupings.index(self._grouping) + 1) % len(groupings)]

    def _enter(self) -> None:
        table, row = self.table.current()
        self._session.go(table.target(row) or about_row(table, row))

    def _about(self) -> None:
        self._session.go(about_row(*self.table.current()))

    def prepare(self) -> None:
        self.table.display, self.section_list.display = (
            pane is self.pane for pane in (self.table, self.section_list)
        )
        if not self.is_open:
            return
        view, workspace, entry = self.view, self._session.workspace, self._session.selection.entry
        request = Request(grouping=self._grouping)
        if view.subject:
            request = Request(view.subject(workspace, entry) if entry else None, self._benchmarks)
        is_refill = self._filled == (view, request)
        if is_refill and (self._filling.running or (workspace.is_reading() and not view.follows_scan)):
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
        if view.sections:
            fill = partial(self.section_list.fill, keep_place=is_refill)
            self._filling.want(key, self._reporting(_sections, request, is_refill), fill, self._say)
        else:
            show = partial(self.table.show, keep_place=is_refill)
            self._filling.want(key, self._reporting(_table, request, is_refill), show, self._say)

    def _reporting(
        self, make: Callable[[View, Workspace, Request], Page], request: Request, is_refill: bool
    ) -> Callable[[], Page]:
        """The work of making a page. Its progress takes the place of "Working…", but never of rows."""
        view, workspace = self.view, self._session.workspace

        def say(progress: str) -> None:
            if self._filled == (view, request) and self._filling.running and not is_refill:
                self._say(f"Working… {progress}", "faint")

        def work() -> Page:
            with progress_to(lambda progress: self._session.tasks.post(partial(say, progress))):
                return make(view, workspace, request)

        return work

    def _say(self, message: str, role: str = "warning") -> None:
        self.table.show(Table([], [], message))
        self.section_list.filter("")
        self.section_list.fill([paragraph(message, role)])

    def _names(self) -> dict[View, str]:
        numbers = self.numbered()
        names = {
            view: f" {numbers.get(view, '')} {view.name.title()} ".replace("  ", " ") for view in self.shown()
        }
        # The open tab stays in view, however many there are.
        while next(iter(names)) is not self.view and sum(map(len, names.values())) > self.size.width - 4:
            del names[next(iter(names))]
        return names

    def paint(self, width: int, height: int) -> Iterator[Strip]:
        names = [(name, "cursor" if view is self.view else "") for view, name in self._names().items()]
        yield self.rule([*names, *filter_parts(self.pane.query_text)], width)

    def on_click(self, event: events.Click) -> None:
        edge = 2
        for view, name in self._names().items():
            edge += len(name)
            if event.x < edge:
                self._clicked(view)
                self.post_message(self.pane.Touched(self.pane, clicked=False))
                return


def _sections(view: View, workspace: Workspace, request: Request) -> list[Section]:
    assert view.sections is not None
    if workspace.has_two_runs and workspace.is_reading():
        return [paragraph(STILL_READING, "faint")]
    return list(view.sections(workspace, request))


def _table(view: View, workspace: Workspace, request: Request) -> Table:
    table = view.table_of(workspace, request)
    if unread := workspace.unread_ranks():
        note = f"{plural(unread, 'rank')} not read yet: open them in the tree, or all from the palette."
        table.notes = [note, *table.notes]
    return table
