"""The bottom line, with its hints and prompts, and the messages above it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from irlens_tui.report.page import Parts
from irlens_tui.ui.kit.actions import Hint
from irlens_tui.ui.kit.canvas import Canvas, Segments, width_of, wrapped
from irlens_tui.ui.kit.theme import Theme

_MAX_MESSAGE_ROWS = 4
_MAX_HINTS = 11
"""More would not be read."""
ALWAYS = 100
"""A hint of this rank stands last, and stays however narrow the terminal is."""


@dataclass
class Prompt:
    label: str
    accept: Callable[[str], object]
    changed: Callable[[str], object] = lambda text: None
    cancel: Callable[[], object] = lambda: None
    text: str = ""


class Notice(Canvas):
    """A message. It lies over the panes' last rows, so that neither they move nor the footer is hidden."""

    _lines: Sequence[str] = ()

    def show(self, message: str, room: int) -> None:
        self._lines = wrapped(message, room - 2)[:_MAX_MESSAGE_ROWS]
        self.display = bool(message)
        if message:
            self.styles.height = len(self._lines)

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        return (self.segments([(f" {line}", "")], width, "notice") for line in self._lines)


class Footer(Canvas):
    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, "footer")
        self.notice = Notice(theme, "notice")
        self.notice.display = False
        self.message = ""
        self.prompt: Prompt | None = None
        self._hints: Sequence[Hint] = ()

    def offer(self, hints: Sequence[Hint]) -> None:
        self._hints = sorted(hints)

    def say(self, message: str) -> None:
        """Show a message until the next key."""
        if message != self.message:
            self.message = message
            self.notice.show(message, self.app.size.width)

    def ask(self, prompt: Prompt) -> None:
        self.prompt = prompt

    def type(self, key: str, text: str) -> bool:
        """Hand a key to the prompt, and say whether it took the key."""
        prompt = self.prompt
        if prompt is None:
            return False
        if key in ("enter", "escape") or (key == "backspace" and not prompt.text):
            self.prompt = None
            if key == "enter":
                prompt.accept(prompt.text)
            else:
                prompt.cancel()
            return True
        edits = {
            "backspace": prompt.text[:-1],
            "ctrl+u": "",
            "ctrl+w": prompt.text.rstrip().rpartition(" ")[0],
        }
        if key not in edits and not text:
            return False
        prompt.text = edits.get(key, prompt.text + text)
        prompt.changed(prompt.text)
        return True

    def paint(self, width: int, height: int) -> Iterator[Segments]:
        if self.prompt:
            room = max(1, width - len(self.prompt.label) - 3)
            yield self.segments(
                [(f" {self.prompt.label}", "key"), (self.prompt.text[-room:], ""), (" ", "cursor")], width
            )
        else:
            hints = [hint for hint in self._hints if hint.rank < ALWAYS][:_MAX_HINTS]
            always = [hint for hint in self._hints if hint.rank >= ALWAYS]
            while hints and width_of(_hint_parts([*hints, *always])) > width:
                hints.pop()
            yield self.segments(_hint_parts([*hints, *always]), width)


def _hint_parts(hints: Sequence[Hint]) -> Parts:
    return [part for hint in hints for part in ((f" {hint.keys}", "key"), (f" {hint.label} ", ""))]
