"""The keys of the tree, the tables, the inspector and every list."""

from functools import partial

from irlens_tui.ui.keys.copying import Clip, CopyKeys
from irlens_tui.ui.kit.actions import Action, Hint
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.table import TablePane
from irlens_tui.ui.panes.layout import Layout
from irlens_tui.ui.panes.tree import TreePane
from irlens_tui.ui.session.session import Session

ListPane = TreePane | TablePane | SectionList


class ListKeys:
    def __init__(self, layout: Layout, footer: Footer, copier: CopyKeys, session: Session) -> None:
        self._layout = layout
        self._footer = footer
        self._copier = copier
        self._session = session

    def actions(self, pane: ListPane) -> list[Action]:
        filtering = Action("/", "filter the rows", partial(self.ask_filter, pane), Hint(4, "/", "filter"))
        actions = [filtering, self._going_back(pane)]
        if isinstance(pane, TreePane):
            hint = Hint(0, "enter", "replay" if pane.is_on_replay_row else "open")
            return [Action("enter", "open or close; on a step, go to its code", pane.enter, hint), *actions]
        if isinstance(pane, TablePane):
            actions += self._layout.tabs.table_actions()
        else:
            section = pane.section
            hint = Hint(0, "enter", "go" if section and section.target else "open")
            actions.append(Action("enter", "go to the row, or open or close the section", pane.enter, hint))
        if pane.has_class("menu"):
            return actions
        copy = partial(self._copier.copy, Clip("list", ".txt", pane.as_text))
        return [*actions, Action("y", "copy these rows as text", copy, Hint(8, "y", "copy"))]

    def ask_filter(self, pane: ListPane) -> None:
        def accept(text: str) -> None:
            if isinstance(pane, SectionList) and pane.has_class("menu") and pane.section:
                pane.enter()
            else:
                pane.moved()

        self._footer.ask(Prompt("filter: ", accept, pane.filter, partial(pane.filter, "")))

    def _going_back(self, pane: ListPane) -> Action:
        layout = self._layout
        hint = Hint(1, "esc", "back")
        if pane is layout.picker:
            return Action("escape q", "close this list", layout.picker.escape, hint, waits=False)
        if pane.query_text:
            return Action("escape", "clear the filter", partial(pane.filter, ""), Hint(1, "esc", "clear"))
        if pane is layout.inspector:
            return Action("escape q", "leave the inspector", layout.leave_inspector, hint, waits=False)
        if pane is layout.overview:
            # Two runs open on their overview, which closes as a list does.
            closes = self._session.workspace.has_two_runs and not self._session.is_loading
            keys = "escape q" if closes else "escape"
            return Action(keys, "leave the overview", self._leave_overview, hint)
        to_code = partial(layout.focus, layout.viewer)
        if layout.only_tables:
            return Action("escape", "", to_code, applies=False)
        return Action("escape", "go back to the code", to_code, hint)

    def _leave_overview(self) -> None:
        if self._session.can_go_back:
            self._session.back()
        else:
            self._session.show(self._session.current())
