"""The keys that follow a value to its definition and its uses. Enter inspects, or opens what is folded."""

from collections.abc import Callable

from irlens_tui.diff.matching import NONE
from irlens_tui.ui.kit.actions import Action, CannotAct, Hint
from irlens_tui.ui.viewer.lines import Caption, Place
from irlens_tui.ui.viewer.pane import Viewer
from irlens_tui.ui.viewer.rewrite_sheet import RewriteSheet


class ValueKeys:
    def __init__(self, viewer: Viewer, before_jump: Callable[[], None], inspect: Callable[[], None]) -> None:
        self._inspect = inspect
        self._viewer = viewer
        self._before_jump = before_jump

    def actions(self) -> list[Action]:
        line = self._viewer.line
        opens = line is not None and (line.fold or line.caption)
        return [
            Action(
                "enter",
                "inspect this line, or open what is folded",
                self._enter,
                Hint(10, "enter", "unfold" if opens else "inspect"),
            ),
            Action(".", "next value on this line", lambda: self._next_word(1)),
            Action(",", "previous value on this line", lambda: self._next_word(-1)),
            Action("^", "go to the value's definition", self._go_to_definition),
            Action("c", "go to the value's next use", self._next_use),
        ]

    def _value(self) -> tuple[Place, int]:
        place = self._viewer.place
        value = self._viewer.value
        if place is None or value is None:
            raw = place is not None and self._viewer.sheet.document(place.on_new).dialect.is_verbatim
            raise CannotAct(
                "Values are not tracked in raw or plain text" if raw else "This line names no value"
            )
        return place, value

    def _next_word(self, direction: int) -> None:
        self._value()
        self._viewer.word = (self._viewer.word + direction) % len(self._viewer.words())

    def _enter(self) -> None:
        viewer = self._viewer
        if viewer.line and viewer.line.fold:
            viewer.sheet.unfold(viewer.line.fold)
        elif viewer.rewrites and viewer.line and viewer.line.caption:
            self._toggle_sites(viewer.rewrites, viewer.line.caption)
        else:
            self._inspect()

    def _go_to_definition(self) -> None:
        viewer = self._viewer
        place, value = self._value()
        parsed = viewer.sheet.document(place.on_new).parsed
        # On a definition, the place to go is where its first operand comes from.
        candidates = (value, *parsed.statements[place.statement].operands)
        value = next((each for each in candidates if parsed.owner[each] != place.statement), NONE)
        if value == NONE:
            raise CannotAct("This is its definition, and it has no operands")
        self._jump(Place(place.on_new, parsed.owner[value]), value)

    def _toggle_sites(self, sheet: RewriteSheet, caption: Caption) -> None:
        viewer = self._viewer
        # Moves and missed places make sense only in place.
        if caption.is_missed or sheet.rewrite_at(viewer.cursor) is None:
            self._before_jump()
            viewer.go_in_place(caption.about)
            return
        number = sheet.hunk_at(viewer.cursor)
        sheet.toggle(number)
        viewer.end_selection()
        viewer.go(sheet.first_change(number), viewer.on_new)

    def _next_use(self) -> None:
        place, value = self._value()
        graph = self._viewer.sheet.document(place.on_new).graph
        users = [statement for statement in graph.statements_using(value) if statement != place.statement]
        if not users:
            raise CannotAct("Nothing else uses this value")
        self._jump(Place(place.on_new, next((at for at in users if at > place.statement), users[0])), value)

    def _jump(self, place: Place, value: int) -> None:
        self._before_jump()
        self._viewer.go_to(place)
        self._viewer.word = next((at for at, word in enumerate(self._viewer.words()) if word[2] == value), 0)
