"""The keys of the tree, the tables and every list."""

from functools import partial

from irlens_tui.ui.keys.copying import Clip, CopyKeys
from irlens_tui.ui.kit.actions import Action, Group, Hint
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.section_list import SectionList
from irlens_tui.ui.kit.table import TablePane
from irlens_tui.ui.panes.layout import Layout
from irlens_tui.ui.panes.tree import TreePane
from irlens_tui.ui.session.session import Session

_TITLE = "Tree, tables and lists"


def list_groups(layout: Layout, footer: Footer, copier: CopyKeys, session: Session) -> list[Group]:
    active, tree, tabs, picker = layout.active, layout.tree, layout.tabs, layout.picker
    section_list = active if isinstance(active, SectionList) else tabs.section_list

    def leave_overview() -> None:
        if session.can_go_back:
            session.back()
        else:
            session.show(session.current())

    def filtering(pane: TreePane | TablePane | SectionList) -> list[Action]:
        def escape() -> None:
            if pane.query_text:
                pane.filter("")
            elif pane is layout.overview:
                leave_overview()
            else:
                layout.focus(layout.viewer)

        prompt = Prompt("filter: ", lambda text: pane.moved(), pane.filter, partial(pane.filter, ""))
        return [
            Action("/", "filter", partial(footer.ask, prompt), Hint(4, "/", "filter")),
            Action("escape", "clear the filter, or return to the viewer", escape, brief="clear, or go back"),
        ]

    def copying(pane: TablePane | SectionList) -> Action:
        return Action(
            "y",
            "copy as text",
            partial(copier.copy, Clip("list", ".txt", pane.as_text)),
            Hint(8, "y", "copy"),
        )

    opening = Hint(0, "enter", "go" if active in (picker, layout.overview) else "open")
    in_tree = Action(
        "enter",
        "open or close; on a step, go to the viewer (h and l fold)",
        tree.enter,
        opening,
        brief="open, or go to the row",
    )
    in_list = Action(
        "enter",
        "open or close the section, or go to the row",
        section_list.enter,
        opening,
        brief="open, or go to the row",
    )
    # Two runs open on their overview, which closes as a list does.
    is_first_list = active is layout.overview and session.workspace.has_two_runs
    is_first_list = is_first_list and not (section_list.query_text or session.is_loading)
    close = leave_overview if is_first_list else picker.escape
    closing = Action(
        "escape q", "close the list", close, Hint(1, "esc", "close"), waits=False, brief="close a list"
    )
    open_tabs = partial(layout.open_tab, tabs.view)
    return [
        Group(_TITLE, [in_tree, *filtering(tree)], active is tree, activate=partial(layout.focus, tree)),
        Group(
            _TITLE,
            [*tabs.table_actions(), *filtering(tabs.table), copying(tabs.table)],
            active is tabs.table,
            activate=open_tabs,
        ),
        Group(_TITLE, [in_list, *filtering(section_list), copying(section_list)], active is section_list),
        Group(_TITLE, [closing], active is picker or is_first_list),
    ]
