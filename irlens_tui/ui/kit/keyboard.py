"""Sends each key to the prompt, the active pane or the browser, strictly in the order typed.

Textual's bindings reach a widget through its own queue, so the letters after a `/` could overtake it.
"""

import time
from collections import deque
from collections.abc import Callable
from functools import partial

from irlens_tui.ui.kit.actions import Action, CannotAct, Group
from irlens_tui.ui.kit.footer import Footer
from irlens_tui.ui.kit.tasks import reason_for

_REPEAT_LAG_SECONDS = 0.1
_PATIENCE_SECONDS = 1.0
"""A key that has waited longer for a step acts on what is on screen instead."""


class Keyboard:
    def __init__(
        self, footer: Footer, groups: Callable[[], list[Group]], loading: Callable[[], bool]
    ) -> None:
        self._footer = footer
        self._groups = groups
        self._loading = loading
        self._held: deque[tuple[str, str, float]] = deque()

    @property
    def held_until(self) -> float | None:
        return self._held[0][2] + _PATIENCE_SECONDS if self._held else None

    def _bound_to(self, key: str) -> Action | None:
        actions = (action for group in self._groups() for action in group.actions)
        return next((action for action in actions if key in action.keys.split()), None)

    def press(self, key: str, text: str) -> None:
        """Queue a key, and play the keys that need not wait. `text` is what the key types, if anything."""
        now = time.monotonic()
        # The repeats of a key that is kept down must not pile up, to be played after its release.
        repeating = self._held and not self._footer.prompt and all(held[0] == key for held in self._held)
        lagging = repeating and now - self._held[0][2] > _REPEAT_LAG_SECONDS
        if not lagging:
            self._held.append((key, text, now))
        self.release()

    def release(self) -> None:
        while self._held:
            key, text, pressed = self._held[0]
            action = self._bound_to(text.strip() or key)
            waits = key == "enter" if self._footer.prompt else action is not None and action.waits
            if waits and self._loading() and time.monotonic() - pressed < _PATIENCE_SECONDS:
                return
            self._held.popleft()
            self._footer.say("")
            self.perform(partial(self._dispatch, key, text, action))

    def _dispatch(self, key: str, text: str, action: Action | None) -> None:
        if self._footer.type(key, text):
            return
        if action:
            action.run()
        elif text:
            raise CannotAct(f"{text.strip() or key} does nothing here; ? shows what can be done")

    def perform(self, act: Callable[[], object]) -> None:
        try:
            act()
        except Exception as error:  # One odd text must not end the browser.
            self._footer.say(reason_for(error))
