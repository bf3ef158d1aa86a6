"""Every action of the browser, in the order of the help."""

import os
from functools import partial
from typing import Protocol

from irlens_tui.model.problem import TraceError
from irlens_tui.model.stack import innermost_own
from irlens_tui.terminal.editor import editor_command
from irlens_tui.ui.keys.copying import CopyKeys
from irlens_tui.ui.keys.help import show_help
from irlens_tui.ui.keys.lists import list_groups
from irlens_tui.ui.keys.palette import show_palette
from irlens_tui.ui.keys.questions import QuestionKeys
from irlens_tui.ui.keys.stepping import StepKeys
from irlens_tui.ui.kit.actions import Action, CannotAct, Group, Hint
from irlens_tui.ui.kit.footer import ALWAYS, Footer
from irlens_tui.ui.panes.layout import Layout
from irlens_tui.ui.session.opening import Opener
from irlens_tui.ui.session.reloading import Reloader
from irlens_tui.ui.session.session import Session
from irlens_tui.ui.viewer.keys import ViewerKeys
from irlens_tui.ui.viewer.looks_keys import LooksKeys
from irlens_tui.ui.viewer.rewrite_keys import RewriteKeys
from irlens_tui.ui.viewer.search import Search
from irlens_tui.ui.viewer.value_keys import ValueKeys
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
        self._layout, self._footer, self._host = layout, footer, host
        self._session = session
        self._edit = Action(
            "E", "open this line's source in $EDITOR", self._open_editor, brief="open the source in $EDITOR"
        )
        self._stepping = StepKeys(session, lambda: opener.is_choosing)
        self._reload = Action(
            "ctrl+r",
            "read the input again, keeping the place",
            reloader.reload,
            waits=False,
            brief="reload the input",
        )
        self.copying = CopyKeys(session, host.write)
        self._questions = QuestionKeys(session, footer, host.browse)
        self._search = Search(session.viewer, footer, session.tasks)
        self._viewer = ViewerKeys(session.viewer, footer, self._search)
        self._looks = LooksKeys(session.viewer, footer)
        self._values = ValueKeys(session.viewer, session.remember)
        self._rewrites = RewriteKeys(session.viewer, footer, session.remember)

    def look_ahead(self) -> bool:
        return self._stepping.look_ahead()

    def prepare(self) -> None:
        self._stepping.prepare()
        self._search.prepare()

    def groups(self) -> list[Group]:
        layout, host, pane = self._layout, self._host, self._layout.active
        in_viewer, in_tree = pane is layout.viewer, pane is layout.tree
        general = [
            Action("?", "this help", self._help, Hint(ALWAYS, "?", "help"), waits=False),
            Action(
                "ctrl+p",
                "the palette: every command by name",
                self._palette,
                Hint(40, "^p", "palette"),
                brief="every command by name",
            ),
            self._reload,
            Action("ctrl+z", "suspend", host.suspend_job, waits=False),
            Action("q", "quit", host.leave, Hint(ALWAYS, "q", "quit"), waits=False),
            Action("ctrl+c", "quit, even from a prompt or list", host.exit, waits=False, brief="quit"),
        ]
        of_diff = [*self._viewer.anywhere(), *self._looks.actions(), *self._rewrites.actions()]
        return [
            Group("Steps", self._stepping.actions(), hinted=pane is layout.main or in_tree),
            Group("The diff", of_diff, hinted=in_viewer),
            Group("Copying", self.copying.actions(), hinted=in_viewer),
            Group("Questions", self._questions.actions(), hinted=in_viewer),
            Group("Panes", layout.actions(), hinted=pane is not layout.picker),
            Group("General", general),
            Group(
                "In the viewer",
                [*self._viewer.focused(), *self._values.actions(), self._edit],
                in_viewer,
                activate=partial(layout.focus, layout.viewer),
            ),
            *list_groups(layout, self._footer, self.copying, self._session),
            # Leaving a step that is still loading is what cancels it, so the tree's cursor never waits.
            Group("Moving", [move._replace(waits=not in_tree) for move in pane.movement()]),
        ]

    def hints(self) -> list[Hint]:
        actions = (a for group in self.groups() if group.active and group.hinted for a in group.actions)
        return [action.hint for action in actions if action.hint]

    def _open_editor(self) -> None:
        frames = self._layout.viewer.frames()
        if not frames:
            raise CannotAct("No source location is recorded for this line")
        frame = innermost_own(frames) or frames[-1]
        self._host.run_in_terminal(editor_command(frame.file, frame.line, os.environ))

    def _help(self) -> None:
        show_help(self._layout.picker, self.groups(), self._footer.size.width)

    def _palette(self) -> None:
        self._layout.picker.close()  # Or the keys of a list would be those of the palette itself.
        show_palette(self._layout.picker, self._footer, self.groups())
