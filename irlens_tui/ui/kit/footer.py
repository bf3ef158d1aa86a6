"""The bottom line, with its hints, messages and prompts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from textual.strip import Strip

from irlens_tui.report.page import Parts
from irlens_tui.ui.kit.actions import Hint
from irlens_tui.ui.kit.canvas import Canvas, width_of, wrapped

_MAX_MESSAGE_ROWS = 4
ALWAYS = 100
"""A hint of this rank stands last, and stays however narrow the terminal is."""


@dataclass
class Prompt:
    label: str
    accept: Callable[[str], object]
    changed: Callable[[str], object] = lambda text: None
    cancel: Callable[[], object] = lambda: None
    text: str = ""


class Footer(Canvas):
    _hints: Sequence[Hint] = ()
    message = ""
    prompt: Prompt | None = None

    def offer(self, hints: Sequence[Hint]) -> None:
        self._hints = sorted(hints)

    def say(self, message: str) -> None:
        """It stays until the next key."""
        self.message = message
        rows = min(_MAX_MESSAGE_ROWS, len(wrapped(message, self.size.width - 2)))
        if rows != self.size.height:
            self.styles.height = rows

    def ask(self, prompt: Prompt) -> None:
        self.prompt = prompt

    def type(self, key: str, text: str) -> bool:
        """Says whether the prompt took the key."""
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

    def paint(self, width: int, height: int) -> Iterator[Strip]:
        if self.prompt:
            room = max(1, width - len(self.prompt.label) - 3)
            yield self.strip(
                [(f" {self.prompt.label}", "key"), (self.prompt.text[-room:], ""), (" ", "cursor")], width
            )
        elif self.message:
            yield from (
                self.strip([(f" {line}", "warning")], width) for line in wrapped(self.message, width - 2)
            )
        else:
            hints = [hint for hint in self._hints if hint.rank < ALWAYS]
            always = self._hints[len(hints) :]
            while hints and width_of(_hint_parts([*hints, *always])) > width:
                hints.pop()
            yield self.strip(_hint_parts([*hints, *always]), width)


def _hint_parts(hints: Sequence[Hint]) -> Parts:
    return [part for hint in hints for part in ((f" {hint.keys}", "key"), (f" {hint.label} ", ""))]
