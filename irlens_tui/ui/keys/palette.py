"""The palette: every action by name."""

from collections.abc import Sequence
from functools import partial

from irlens_tui.report.page import Section
from irlens_tui.ui.kit.actions import Action, Group
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.picker import Picker
from irlens_tui.ui.kit.section_list import Callback


def show_palette(picker: Picker, footer: Footer, groups: Sequence[Group]) -> None:
    def run(group: Group, action: Action) -> None:
        group.activate()
        action.run()

    def row(group: Group, action: Action) -> Section:
        parts = [(action.help, ""), (f"  {action.keys}", "key"), (f"  {group.title.lower()}", "faint")]
        return Section(parts, target=Callback(partial(run, group, action)))

    def accept(text: str) -> None:
        if picker.section:
            picker.enter()
        else:
            picker.close()

    picker.show("Commands", [row(group, action) for group in groups for action in group.actions])
    footer.ask(Prompt("command: ", accept, picker.filter, picker.close))
