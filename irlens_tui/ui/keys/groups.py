"""Every action of the browser, in the order of the menu."""

import os
from functools import partial
from typing import Protocol

from irlens_tui.model.problem import TraceError
from irlens_tui.model.stack import best_frame
from irlens_tui.report.page import Target
from irlens_tui.terminal.editor import editor_command
from irlens_tui.ui.keys.copying import CopyKeys
from irlens_tui.ui.keys.lists import ListKeys, ListPane
from irlens_tui.ui.keys.menu import Menu
from irlens_tui.ui.keys.questions import QuestionKeys
from irlens_tui.ui.keys.stepping import StepKeys
from irlens_tui.ui.kit.actions import Action, CannotAct, Group, Hint, without_shadowed_keys
from irlens_tui.ui.kit.footer import ALWAYS, Footer
from irlens_tui.ui.kit.scrolling import Scrolling
from irlens_tui.ui.panes.layout import Layout
from irlens_tui.ui.session.opening import Opener
from irlens_tui.ui.session.reloading import Reloader
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.viewer.keys import ViewerKeys
from irlens_tui.ui.viewer.looks_keys import LooksKeys
from irlens_tui.ui.viewer.rewrite_keys import RewriteKeys
from irlens_tui.ui.viewer.search import Search
from irlens_tui.ui.viewer.value_keys import ValueKeys
from irlens_tui.views.registry import tab_named
from irlens_tui.views.targets import EditSource
from irlens_tui.workspace.workspace import Workspace


class Host(Protocol):
    """What a browser needs of its app."""

    def write(self, sequence: str) -> None: ...
    def browse(self, workspace: Workspace) -> None: ...
    def leave(self) -> None: ...
    def exit(self) -> None: ...
    def fail(self, error: TraceError) -> None: ...
    def run_in_terminal(self, command: list[str]) -> None: ...
    def suspend_job(self) -> None: ...


class Keys:
    def __init__(
        self, session: Session, layout: Layout, footer: Footer, host: Host, opener: Opener, reloader: Reloader
    ) -> None:
        viewer = session.viewer
        self._session = session
        self._layout = layout
        self._host = host
        self._reloader = reloader
        self._menu = Menu(layout.picker)
        self._stepping = StepKeys(session, lambda: opener.is_choosing)
        self.copying = CopyKeys(session, host.write)
        self._questions = QuestionKeys(session, layout, footer, host.browse)
        self._lists = ListKeys(layout, footer, self.copying, session)
        self._search = Search(viewer, footer, session.tasks)
        self._viewer = ViewerKeys(viewer, footer, self._search, self._go_back)
        self._looks = LooksKeys(viewer, footer)
        self._values = ValueKeys(viewer, session.remember, layout.inspect)
        self._rewrites = RewriteKeys(viewer, footer, session.remember)
        session.subscribe_to_targets(self._follow)

    def look_ahead(self) -> bool:
        return self._stepping.look_ahead()

    def prepare(self) -> None:
        self._stepping.prepare()
        self._search.prepare()

    def groups(self) -> list[Group]:
        """List what can be done in the pane that has the keyboard."""
        layout = self._layout
        pane = layout.active
        in_viewer = pane is layout.viewer
        # Leaving a step that is still loading is what cancels it, so the tree's cursor never waits.
        moves = [move._replace(waits=pane is not layout.tree) for move in pane.movement()]
        here = Group("In this pane", self._actions_in(pane))
        moving = Group("Moving", moves, is_open=False)
        general = Group("General", self._general())
        tabs = Group("Tabs", layout.tab_actions(), is_open=False)
        if pane.has_class("menu"):
            groups = [here, moving, Group("Menu", self._menu.shortcuts()), general]
        elif layout.only_tables:
            groups = [here, Group("Ways to copy", [self.copying.writing()]), general, tabs, moving]
        else:
            groups = [
                here,
                Group("Steps", self._stepping.actions(), hinted=pane in (layout.main, layout.tree)),
                Group("Changes", [*self._viewer.anywhere(), *self._rewrites.actions()], hinted=in_viewer),
                Group("Questions", self._questions.actions(), hinted=in_viewer),
                Group("Panes", layout.actions(), hinted=pane not in (layout.picker, layout.inspector)),
                general,
                *self._submenus(),
                tabs,
                moving,
            ]
        return without_shadowed_keys(groups)

    def hints(self) -> list[Hint]:
        actions = (action for group in self.groups() if group.hinted for action in group.actions)
        return [action.hint for action in actions if action.hint]

    def _actions_in(self, pane: Scrolling) -> list[Action]:
        if isinstance(pane, ListPane):
            return self._lists.actions(pane)
        edit = Action("E", "open this line's source in $EDITOR", self._edit_source)
        return [*self._viewer.focused(self._session.can_go_back), *self._values.actions(), edit]

    def _submenus(self) -> list[Group]:
        layout = self._layout
        benchmarks = "show or hide autotune benchmarks among the launches"
        has_launches = tab_named("launches") in layout.tabs.shown()
        options = [
            *self._looks.actions(),
            *self._stepping.view_options(),
            Action("H", "hide or show the steps that changed nothing", layout.tree.toggle_unchanged),
            Action("x", benchmarks, layout.tabs.toggle_benchmarks, applies=has_launches),
        ]
        view = Group("View options", options, is_open=False)
        copy = Group("Ways to copy", self.copying.actions(), layout.active is layout.viewer, is_open=False)
        openers = [
            Action("V", "view options…", partial(self._menu.show_group, view)),
            Action("C", "ways to copy…", partial(self._menu.show_group, copy)),
        ]
        return [Group("Menus", openers), view, copy]

    def _general(self) -> list[Action]:
        host = self._host
        return [
            Action("?", "this menu", self._show_menu, Hint(ALWAYS, "?", "menu"), waits=False, applies=False),
            Action("L", "show the last list again", self._layout.picker.reopen),
            Action("ctrl+p", "find a command by its name", self._search_menu),
            Action("ctrl+r", "read the input again, keeping the place", self._reloader.reload, waits=False),
            Action("ctrl+z", "suspend", host.suspend_job, waits=False),
            Action("q", "quit", host.leave, Hint(ALWAYS, "q", "quit"), waits=False),
            Action("ctrl+c", "quit, even from a prompt or a list", host.exit, waits=False),
        ]

    def _show_menu(self) -> None:
        self._layout.picker.close()  # Or it would list the keys of the list that it replaces.
        self._menu.show_all(self.groups())

    def _search_menu(self) -> None:
        self._show_menu()
        self._lists.ask_filter(self._layout.picker)

    def _go_back(self) -> None:
        if self._session.can_go_back:
            self._session.back()

    def _edit_source(self) -> None:
        frame = best_frame(self._layout.viewer.frames())
        if frame is None:
            raise CannotAct("No source location is recorded for this line")
        self._session.go(EditSource(frame))

    def _follow(self, target: Target) -> None:
        if isinstance(target, EditSource):
            self._host.run_in_terminal(editor_command(target.frame.file, target.frame.line, os.environ))
