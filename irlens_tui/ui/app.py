"""The application: a stack of browsers, the keys, and leaving cleanly."""

import asyncio
import shutil
import signal
import subprocess
import threading

from textual import events
from textual.app import App

from irlens_tui.model.failure import shortage
from irlens_tui.model.problem import TraceError
from irlens_tui.terminal.tty import end_with_terminal, stop_process_group
from irlens_tui.ui.browser import Browser
from irlens_tui.ui.kit.theme import Theme
from irlens_tui.ui.session.settings import Settings
from irlens_tui.workspace.workspace import Workspace

_SIGNALLED = 128


class IrlensApp(App[None], inherit_bindings=False, inherit_css=False):
    CSS_PATH = "app.tcss"
    TITLE = "irlens-tui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        super().__init__()
        self.theme = "ansi-dark"  # The terminal's own foreground and background, light or dark.
        self._disable_tooltips = self._disable_notifications = True  # Each would add a widget to set up.
        self._settings = settings
        self._palette = Theme(settings.colours or "dark", settings.ascii)
        self._first: Browser | Workspace = workspace
        """The workspace is held only until its browser is made, so that a reload can free it."""
        self.failure: TraceError | None = None

    def get_default_screen(self) -> Browser:
        self._first = Browser(self.workspace, self._settings, self._palette, self)
        return self._first

    @property
    def workspace(self) -> Workspace:
        """Return the user's inputs, as last loaded."""
        return self._first.session.workspace if isinstance(self._first, Browser) else self._first

    @property
    def browser(self) -> Browser:
        assert isinstance(self.screen, Browser)
        return self.screen

    def on_mount(self) -> None:
        if self.is_headless:
            return
        loop = asyncio.get_running_loop()
        # Left alone, these signals would leave the terminal on the alternate screen with the mouse on.
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self.exit, None, _SIGNALLED + number)
        threading.Thread(target=end_with_terminal, daemon=True).start()

    def run_in_terminal(self, command: list[str]) -> None:
        if shutil.which(command[0]) is None:
            raise TraceError(f"{command[0]} was not found; set $EDITOR")
        with self.suspend():
            subprocess.run(command, check=False)

    def suspend_job(self) -> None:
        with self.suspend():
            stop_process_group()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self.exit()
        elif isinstance(event, events.Key):
            self.browser.press(event.key, (event.character or "") if event.is_printable else "")
        elif isinstance(event, events.Paste):
            if self.browser.footer.prompt:
                self.browser.press("paste", event.text.partition("\n")[0])
        else:
            await super().on_event(event)

    def write(self, sequence: str) -> None:
        """Write through Textual's own writer, so that the sequence never lands in the middle of a frame."""
        if sequence and self._driver:
            self._driver.write(sequence)

    def browse(self, workspace: Workspace) -> None:
        settings = self._settings._replace(select=None, at=None, demo=False, follow=False)
        self.push_screen(Browser(workspace, settings, self._palette, self))

    def leave(self) -> None:
        if len(self.screen_stack) > 1:
            self.browser.session.workspace.close()
            self.pop_screen()
        else:
            self.exit()

    def _handle_exception(self, error: Exception) -> None:
        """End with one line, in place of Textual's traceback, if the machine has run out of something."""
        if cause := shortage(error):
            self.fail(TraceError(cause))
        else:
            super()._handle_exception(error)

    def fail(self, error: TraceError) -> None:
        self.failure = error
        self.exit()
