"""The help and the palette, both made from the actions themselves."""

from collections.abc import Sequence
from functools import partial

from irlens_tui.report.page import Section, text_line
from irlens_tui.ui.kit.actions import Action, Group
from irlens_tui.ui.kit.footer import Footer, Prompt
from irlens_tui.ui.kit.outline import Call
from irlens_tui.ui.kit.picker import Picker

_KEY_COLUMNS = 10
_LEGEND = (
    "In the tree:  +n -m changed   ↕ moved   · same   ≈ cosmetic   ↓ lowered   ? unknown   ★ autotune winner",
    "In the viewer:  - + edited   < > moved   dim: type or layout only   » a change beyond the edge",
)


def show_help(picker: Picker, groups: Sequence[Group]) -> None:
    def row(action: Action) -> Section:
        return Section([(f"{action.keys or 'palette'}  ".ljust(_KEY_COLUMNS), "key"), (action.help, "")])

    sections = [Section([(group.title, "title")], list(map(row, group.actions)), True) for group in groups]
    signs = Section([("Signs", "title")], list(map(text_line, _LEGEND)), True)
    picker.show("Keys", [*sections, signs], tall=True)


def show_palette(picker: Picker, footer: Footer, groups: Sequence[Group]) -> None:
    def run(group: Group, action: Action) -> None:
        group.activate()
        action.run()

    def row(group: Group, action: Action) -> Section:
        parts = [(action.help, ""), (f"  {action.keys}", "key"), (f"  {group.title.lower()}", "faint")]
        return Section(parts, target=Call(partial(run, group, action)))

    def accept(text: str) -> None:
        if picker.section:
            picker.enter()
        else:
            picker.close()

    picker.show("Commands", [row(group, action) for group in groups for action in group.actions])
    footer.ask(Prompt("command: ", accept, picker.filter, picker.close))
